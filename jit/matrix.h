/* The operands of a matrix product as strides into buffers, which is how both engines read them. */
#ifndef JIT_MATRIX_H
#define JIT_MATRIX_H

#include "jit/compiler.h"
#include "jit/plan.h"

/* Looks through views for an operand's buffer. False if strides cannot describe it there. */
bool tni_matrix_of(const compiler *c, int node, matrix *out);

/* Whether BLAS can take those strides. */
bool tni_matrix_suits_blas(const compiler *c, const matrix *m);

/* Of an OP_MATMUL or OP_GEMM whose operands tni_matrix_of can describe. */
const gemm *tni_gemm_of(const compiler *c, int node);

/* Adds the nodes and the bytes of a product's operands to its launch. */
void tni_add_matrices(const compiler *c, int node, launch *out);

#endif
