/* Reductions and scans by one primitive. */
#include "runtime/ops/build.h"

#include <math.h>
#include <tensorcl/reduce.h>

node *tni_identity(call *c, primitive p, tn_dtype dtype)
{
    if (p == PRIM_ADD || p == PRIM_MUL)
        return INT(c, p == PRIM_MUL);
    if (is_float(dtype))
        return tni_real(c, p == PRIM_MAXIMUM ? -INFINITY : INFINITY);
    return INT(c, p == PRIM_MAXIMUM ? tni_lowest(dtype) : tni_highest(dtype));
}

node *tni_reduce(call *c, primitive p, node *x, unsigned axes, bool keepdims)
{
    if (c->failed)
        return NULL;
    tn_dims shape = reduced_shape(tni_dims_of(x), axes, keepdims);
    int64_t length = reduced_length(tni_dims_of(x), axes);
    if (length == 1)
        return tni_reshape(c, x, shape);
    if (length == 0 && p != PRIM_ADD && p != PRIM_MUL)
        return tni_reject(c, TN_ERROR_SHAPE, "an axis to reduce in %s is empty", SHAPE_TEXT(x));
    if (length == 0)
        return tni_filled_like(c, x, shape, tni_identity(c, p, x->op.dtype));
    op reduce = {OP_REDUCE, (uint8_t)p, x->op.dtype, .arity = 1, .axes = (uint8_t)axes};
    return tni_make(c, x->device, reduce, shape, &x);
}

node *tni_scan(call *c, primitive p, node *x, int axis, bool exclusive)
{
    if (c->failed)
        return NULL;
    if (x->op.shape[axis] == 1)
        return exclusive ? tni_filled_like(c, x, tni_dims_of(x), tni_identity(c, p, x->op.dtype))
                         : x;
    op scan = {OP_SCAN,
               (uint8_t)p,
               x->op.dtype,
               .arity = 1,
               .axes = (uint8_t)(1U << axis),
               .exclusive = exclusive};
    return tni_make(c, x->device, scan, tni_dims_of(x), &x);
}

/* The argument in the result's dtype: `wanted`, or if that is NULL the primitive's usual one. */
static node *operand(call *c, primitive p, tn_tensor x, const tn_dtype *wanted)
{
    node *n = tni_tensor_argument(c, x);
    if (c->failed || (wanted && !tni_check_dtype(c, *wanted)))
        return NULL;
    return tni_cast(c, n,
                    wanted                           ? *wanted
                    : p == PRIM_ADD || p == PRIM_MUL ? sum_dtype(n->op.dtype)
                                                     : n->op.dtype);
}

static tn_tensor end_reduced(call *c, primitive p, node *x, tn_dims axes, bool keepdims)
{
    unsigned mask = tni_axis_mask(c, x, axes);
    if (c->failed)
        return tni_call_end(c, NULL);
    node *wide = tni_cast(c, x, accumulator_dtype(x->op.dtype));
    return tni_call_end(c, tni_cast(c, tni_reduce(c, p, wide, mask, keepdims), x->op.dtype));
}

static tn_tensor end_scanned(call *c, primitive p, node *x, int64_t axis, bool exclusive,
                             bool reverse)
{
    int along = tni_axis(c, x, axis);
    if (c->failed)
        return tni_call_end(c, NULL);
    unsigned flipped = (unsigned)reverse << along;
    node *wide = tni_flip(c, tni_cast(c, x, accumulator_dtype(x->op.dtype)), flipped);
    node *running = tni_cast(c, tni_scan(c, p, wide, along, exclusive), x->op.dtype);
    return tni_call_end(c, tni_flip(c, running, flipped));
}

#define DTYPE_PARAMETER tn_dtype dtype,

#define REDUCTION(name, p, dtype_parameter, input) \
    tn_tensor tn_##name(tn_tensor x, dtype_parameter tn_dims axes, bool keepdims) \
    { \
        call c = tni_call_begin(#name); \
        return end_reduced(&c, p, input, axes, keepdims); \
    }

#define SCAN(name, p, dtype_parameter, wanted) \
    tn_tensor tn_##name(tn_tensor x, dtype_parameter int64_t axis, bool exclusive, bool reverse) \
    { \
        call c = tni_call_begin(#name); \
        return end_scanned(&c, p, operand(&c, p, x, wanted), axis, exclusive, reverse); \
    }

static node *truth_of(call *c, tn_tensor x)
{
    return tni_cast(c, tni_tensor_argument(c, x), TN_BOOL);
}

REDUCTION(sum, PRIM_ADD, , operand(&c, PRIM_ADD, x, NULL))
REDUCTION(prod, PRIM_MUL, , operand(&c, PRIM_MUL, x, NULL))
REDUCTION(sum_as, PRIM_ADD, DTYPE_PARAMETER, operand(&c, PRIM_ADD, x, &dtype))
REDUCTION(prod_as, PRIM_MUL, DTYPE_PARAMETER, operand(&c, PRIM_MUL, x, &dtype))
REDUCTION(max, PRIM_MAXIMUM, , tni_tensor_argument(&c, x))
REDUCTION(min, PRIM_MINIMUM, , tni_tensor_argument(&c, x))
REDUCTION(max_abs, PRIM_MAXIMUM, , MAP(&c, ABS, tni_tensor_argument(&c, x)))
REDUCTION(any, PRIM_ADD, , truth_of(&c, x))
REDUCTION(all, PRIM_MUL, , truth_of(&c, x))
REDUCTION(count_nonzero, PRIM_ADD, , tni_cast(&c, truth_of(&c, x), TN_I64))

SCAN(cumsum, PRIM_ADD, , NULL)
SCAN(cumprod, PRIM_MUL, , NULL)
SCAN(cumsum_as, PRIM_ADD, DTYPE_PARAMETER, &dtype)
SCAN(cumprod_as, PRIM_MUL, DTYPE_PARAMETER, &dtype)
SCAN(cummax, PRIM_MAXIMUM, , NULL)
SCAN(cummin, PRIM_MINIMUM, , NULL)
