#include "runtime/ops/build.h"

#include <tensorcl/elementwise.h>
#include <tensorcl/reduce.h>
#include <tensorcl/tensor.h>

static node *zeros_for(call *c, node *x, tn_dims shape)
{
    node *zeros = tni_constant(c, x->device, x->op.dtype, shape, tni_integer(c, 0));
    return tni_depend_on_fault(c, zeros, x->fault);
}

static int64_t reduced_length(const node *x, unsigned axes)
{
    int64_t length = 1;
    for (int i = 0; i < x->op.rank; i++)
        length *= axes >> i & 1 ? x->op.shape[i] : 1;
    return length;
}

node *tni_reduce(call *c, primitive p, node *x, unsigned axes, bool keepdims)
{
    if (c->failed)
        return NULL;
    tn_dims shape = TN_NO_DIMS;
    for (int i = 0; i < x->op.rank; i++)
        if (keepdims || !(axes >> i & 1))
            shape.at[shape.count++] = axes >> i & 1 ? 1 : x->op.shape[i];
    int64_t length = reduced_length(x, axes);
    if (length == 1)
        return tni_reshape(c, x, shape);
    if (length == 0)
        return p == PRIM_ADD ? zeros_for(c, x, shape)
                             : tni_reject(c, TN_ERROR_SHAPE, "an axis to reduce in %s is empty",
                                          SHAPE_TEXT(x));
    op reduce = {OP_REDUCE, (uint8_t)p, x->op.dtype, .arity = 1, .axes = (uint8_t)axes};
    return tni_make(c, x->device, reduce, shape, &x);
}

static tn_dtype sum_dtype(tn_dtype dtype)
{
    return is_float(dtype) ? dtype : tni_dtypes[dtype].class == CLASS_UNSIGNED ? TN_U64 : TN_I64;
}

static tn_tensor reduce_call(primitive p, tn_tensor x, tn_dims axes, bool keepdims)
{
    call c = tni_call_begin(tni_reductions[p].name);
    node *n = tni_tensor_argument(&c, x);
    unsigned mask = tni_axis_mask(&c, n, axes);
    if (c.failed)
        return tni_call_end(&c, NULL);
    tn_dtype result = p == PRIM_ADD ? sum_dtype(n->op.dtype) : n->op.dtype;
    n = tni_reduce(&c, p, tni_cast(&c, n, is_half(result) ? TN_F32 : result), mask, keepdims);
    return tni_call_end(&c, tni_cast(&c, n, result));
}

tn_tensor tn_sum(tn_tensor x, tn_dims axes, bool keepdims)
{
    return reduce_call(PRIM_ADD, x, axes, keepdims);
}

tn_tensor tn_max(tn_tensor x, tn_dims axes, bool keepdims)
{
    return reduce_call(PRIM_MAXIMUM, x, axes, keepdims);
}

tn_tensor tn_min(tn_tensor x, tn_dims axes, bool keepdims)
{
    return reduce_call(PRIM_MINIMUM, x, axes, keepdims);
}

tn_tensor tn_softmax(tn_tensor x, int64_t axis)
{
    tni_composite_begin("softmax");
    tn_dtype dtype = tn_dtype_of(x);
    dtype = is_dtype(dtype) && is_float(dtype) ? dtype : TN_F32;
    tn_tensor wide = tn_cast(x, tni_dtypes[dtype].computed_as);
    /* An empty axis has no max, and an empty result needs none. */
    tn_tensor peak = (tn_size(x) == 0 ? tn_sum : tn_max)(wide, TN_DIMS(axis), true);
    tn_tensor powers = tn_exp(tn_sub(wide, peak));
    return tni_composite_end(tn_cast(tn_div(powers, tn_sum(powers, TN_DIMS(axis), true)), dtype));
}

tn_tensor tn_mean(tn_tensor x, tn_dims axes, bool keepdims)
{
    call c = tni_call_begin("mean");
    node *n = tni_tensor_argument(&c, x);
    unsigned mask = tni_axis_mask(&c, n, axes);
    if (c.failed)
        return tni_call_end(&c, NULL);
    tn_dtype result = is_float(n->op.dtype) ? n->op.dtype : TN_F32;
    /* Integers that cannot overflow a 64-bit sum are added exactly. */
    bool exact = !is_float(n->op.dtype) && tni_dtypes[n->op.dtype].size < 8;
    tn_dtype total = exact ? TN_I64 : tni_dtypes[result].computed_as;
    node *sum = tni_reduce(&c, PRIM_ADD, tni_cast(&c, n, total), mask, keepdims);
    node *mean = MAP(&c, DIV, sum, tni_integer(&c, reduced_length(n, mask)));
    return tni_call_end(&c, tni_cast(&c, mean, result));
}
