/* Launches of the kernels that are written out in kernels/sort.cl. */
#ifndef JIT_ROUTINE_H
#define JIT_ROUTINE_H

#include "jit/compiler.h"
#include "jit/plan.h"

void tni_plan_routine(const compiler *c, int node, launch *out);

/* Adds a node that is in memory, and the reshapes above it, to a launch. Returns the stored one. */
int tni_add_stored_operand(const compiler *c, int node, launch *out);

#endif
