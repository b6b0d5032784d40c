/* Describing a matrix product in the strides that BLAS takes. */
#ifndef JIT_GEMM_H
#define JIT_GEMM_H

#include "jit/index.h"
#include "jit/plan.h"

/* Looks through views for a matmul operand's buffer. False if BLAS cannot read it there. */
bool tni_matrix_of(const compiler *c, int node, matrix *out);

void tni_plan_gemm(const compiler *c, int node, launch *out);

#endif
