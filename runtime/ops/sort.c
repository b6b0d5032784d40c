/* Every dtype and direction becomes unsigned keys, so the kernels know just one order. */
#include "runtime/ops/build.h"

#include <tensorcl/order.h>

/* Sign and magnitude become two's complement, which has one zero. */
static node *float_as_ordered_integer(call *c, node *x, tn_dtype integer)
{
    node *bits = tni_bitcast(c, x, integer);
    node *top = INT(c, tni_highest(integer));
    node *magnitude = MAP(c, BITWISE_AND, bits, top);
    node *ordered = MAP(c, WHERE, MAP(c, SIGNBIT, bits), MAP(c, NEG, magnitude), magnitude);
    return MAP(c, WHERE, MAP(c, ISNAN, x), top, ordered);
}

node *tni_sort_keys(call *c, node *x)
{
    if (c->failed)
        return NULL;
    tn_dtype dtype = x->op.dtype;
    bool wide = tni_dtypes[dtype].size == 8;
    if (is_float(dtype))
        x = float_as_ordered_integer(c, tni_cast(c, x, accumulator_dtype(dtype)),
                                     wide ? TN_I64 : TN_I32);
    node *keys = tni_cast(c, x, wide ? TN_U64 : TN_U32);
    bool has_sign = is_float(dtype) || tni_dtypes[dtype].class == CLASS_SIGNED;
    return has_sign ? MAP(c, BITWISE_XOR, keys, INT(c, (int128)1 << (wide ? 63 : 31))) : keys;
}

node *tni_sorted_entries(call *c, node *keys, int64_t k)
{
    if (c->failed ||
        !tni_check_range(c, "the length of a sorted axis", keys->op.shape[1], 0, UINT32_MAX))
        return NULL;
    tn_dims shape = TN_DIMS(keys->op.shape[0], k, keys->op.dtype == TN_U64 ? 2 : 1);
    return tni_make(c, keys->device, (op){.kind = OP_SORT, .dtype = TN_U64, .arity = 1}, shape,
                    &keys);
}

node *tni_sorted_indices(call *c, node *x, int axis, int64_t k, bool descending)
{
    if (c->failed)
        return NULL;
    int last = x->op.rank - 1;
    node *keys = tni_sort_keys(c, tni_move_axes(c, x, TN_DIMS(axis), TN_DIMS(last)));
    if (descending)
        keys = MAP(c, BITWISE_NOT, keys);
    tn_dims shape = tni_dims_of(keys);
    node *entries = tni_sorted_entries(
        c, tni_reshape(c, keys, TN_DIMS(product(shape.at, last), shape.at[last])), k);
    node *places =
        tni_cast(c, tni_narrow(c, entries, 2, tni_dims_of(entries).at[2] - 1, 1), TN_U32);
    return tni_move_axes(c, tni_reshape(c, places, with_size(shape, last, k)), TN_DIMS(last),
                         TN_DIMS(axis));
}

typedef struct ordering {
    call call;
    node *values, *indices;
} ordering;

/* All elements, unless there is a `k`. */
static ordering order(const char *name, tn_tensor x, int64_t axis, const int64_t *k,
                      bool descending)
{
    ordering o = {.call = tni_call_begin(name)};
    node *n = tni_tensor_argument(&o.call, x);
    int along = tni_axis(&o.call, n, axis);
    int64_t length = tni_dims_of(n).at[along];
    if (k)
        tni_check_range(&o.call, "k", *k, 0, length);
    node *places = tni_sorted_indices(&o.call, n, along, k ? *k : length, descending);
    o.values = tni_lookup(&o.call, n, along, places);
    o.indices = tni_cast(&o.call, places, TN_I64);
    return o;
}

tn_tensor tn_sort(tn_tensor x, int64_t axis, bool descending)
{
    ordering o = order("sort", x, axis, NULL, descending);
    return tni_call_end(&o.call, o.values);
}

tn_tensor tn_argsort(tn_tensor x, int64_t axis, bool descending)
{
    ordering o = order("argsort", x, axis, NULL, descending);
    return tni_call_end(&o.call, o.indices);
}

tn_pair tn_sort_with_indices(tn_tensor x, int64_t axis, bool descending)
{
    ordering o = order("sort_with_indices", x, axis, NULL, descending);
    return tni_call_end_pair(&o.call, o.values, o.indices);
}

tn_tensor tn_topk(tn_tensor x, int64_t k, int64_t axis)
{
    ordering o = order("topk", x, axis, &k, true);
    return tni_call_end(&o.call, o.values);
}

tn_tensor tn_argtopk(tn_tensor x, int64_t k, int64_t axis)
{
    ordering o = order("argtopk", x, axis, &k, true);
    return tni_call_end(&o.call, o.indices);
}

tn_pair tn_topk_with_indices(tn_tensor x, int64_t k, int64_t axis)
{
    ordering o = order("topk_with_indices", x, axis, &k, true);
    return tni_call_end_pair(&o.call, o.values, o.indices);
}
