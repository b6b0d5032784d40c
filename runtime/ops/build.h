/* The builders that operations share. call.h has their conventions. */
#ifndef RUNTIME_OPS_BUILD_H
#define RUNTIME_OPS_BUILD_H

#include "runtime/ops/call.h"

/* scalar.c */

node *tni_integer(call *c, int128 value);
node *tni_real(call *c, double value);
bool tni_scalar_fits(const node *scalar, tn_dtype dtype);
double tni_scalar_as_real(const node *scalar);

/* A primitive over weak scalars, computed in `class`. */
node *tni_fold(call *c, primitive p, dtype_class class, node *const *operands);

/* A weak scalar in every element. An integer that does not fit is rejected. */
node *tni_constant(call *c, tn_device *device, tn_dtype dtype, tn_dims shape, const node *scalar);

/* A weak scalar becomes a constant of `dtype` there. A tensor stays as it is. */
node *tni_on_default_device(call *c, node *x, tn_dtype dtype);

/* An argument, with a weak scalar put on the default device. */
node *tni_tensor_argument(call *c, tn_tensor t);

/* promote.c */

/* The dtype in which tensors and weak scalars meet. TN_DTYPE_COUNT on failure. */
tn_dtype tni_promote(call *c, node *const *operands, int count);

/* elementwise.c */

node *tni_cast(call *c, node *x, tn_dtype dtype);

/* A tensor or weak scalar as a tensor of exactly this dtype and shape. */
node *tni_conform(call *c, node *x, tn_device *device, tn_dtype dtype, tn_dims shape);

/* Promotes and broadcasts. */
node *tni_map(call *c, primitive p, node *const *operands);
#define MAP(c, p, ...) tni_map(c, PRIM_##p, (node *[MAX_INPUTS]){__VA_ARGS__})

/* views.c */

typedef struct view {
    tn_dims shape;
    int8_t source_axis[TN_MAX_RANK];
    int64_t step[TN_MAX_RANK];
    uint64_t offsets[TN_MAX_RANK];
} view;

view tni_slice_view(call *c, const node *x, const tn_range *ranges, int count);

/* An OP_VIEW of inputs[0], or an OP_UPDATE of that view with inputs[1]. */
node *tni_make_viewing(call *c, op_kind kind, const view *v, node *const *inputs);

node *tni_reshape(call *c, node *x, tn_dims shape);
node *tni_broadcast(call *c, node *x, tn_dims shape);

/* Widens `shape` to what it and `other` broadcast to. False if they do not. */
bool tni_broadcast_shapes(tn_dims *shape, tn_dims other);

/* reduce.c */

/* In x's own dtype, which may not be f16 or bf16. */
node *tni_reduce(call *c, primitive p, node *x, unsigned axes, bool keepdims);

#endif
