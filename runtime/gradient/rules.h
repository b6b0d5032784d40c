/* Each rule takes `g`, the gradient for a step's result, to that for its input number `which`. NULL
 * stands for 0, and also for a failed call. */
#ifndef RUNTIME_GRADIENT_RULES_H
#define RUNTIME_GRADIENT_RULES_H

#include "runtime/graph/tape.h"
#include "runtime/ops/build.h"

typedef node *gradient_rule(call *c, const step *s, int which, node *g);

gradient_rule tni_map_gradient;                        /* maps.c */
gradient_rule tni_view_gradient, tni_update_gradient;  /* views.c */
gradient_rule tni_take_gradient, tni_scatter_gradient; /* combining.c */
gradient_rule tni_reduce_gradient, tni_scan_gradient, tni_matmul_gradient;

/* Keeps the axes. f16 and bf16 accumulate in f32. */
static inline node *summed(call *c, node *x, unsigned axes)
{
    tn_dtype dtype = x ? x->op.dtype : TN_F32;
    return axes ? tni_cast(
                      c,
                      tni_reduce(c, PRIM_ADD, tni_cast(c, x, accumulator_dtype(dtype)), axes, true),
                      dtype)
                : x;
}

/* Not a product with the mask, which would let NaN and infinity through. */
static inline node *only_where(call *c, node *mask, node *x)
{
    return MAP(c, WHERE, mask, x, INT(c, 0));
}

#endif
