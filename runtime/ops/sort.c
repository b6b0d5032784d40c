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

/* Undoes tni_sort_keys, so that x need not be read all over again. Only zeros and NaNs, whose keys
 * have lost something, are looked up. */
static node *values_of(call *c, node *keys, node *x, int axis, node *places)
{
    if (c->failed)
        return NULL;
    if (is_followed(x)) /* no gradient passes through the keys */
        return tni_lookup(c, x, axis, places);
    tn_dtype dtype = x->op.dtype;
    tn_dtype integer = keys->op.dtype == TN_U64 ? TN_I64 : TN_I32;
    if (!is_float(dtype) && tni_dtypes[dtype].class != CLASS_SIGNED)
        return tni_cast(c, keys, dtype);
    node *sign = INT(c, tni_lowest(integer));
    node *ordered = MAP(c, BITWISE_XOR, tni_cast(c, keys, integer), sign);
    if (!is_float(dtype))
        return tni_cast(c, ordered, dtype);
    node *bits = MAP(c, BITWISE_OR, MAP(c, ABS, ordered), MAP(c, BITWISE_AND, ordered, sign));
    node *decoded = tni_bitcast(c, bits, accumulator_dtype(dtype));
    node *lost = MAP(c, LOGICAL_OR, MAP(c, LOGICAL_NOT, ordered), MAP(c, ISNAN, decoded));
    node *original = tni_lookup(c, x, axis, MAP(c, WHERE, lost, places, INT(c, 0)));
    return MAP(c, WHERE, lost, original, tni_cast(c, decoded, dtype));
}

typedef struct ordering {
    call call;
    node *values, *indices;
} ordering;

static void order_last_axis(ordering *o, node *x, int64_t k, bool descending)
{
    call *c = &o->call;
    tn_dims shape = tni_dims_of(x);
    int last = (int)max64(shape.count - 1, 0);
    node *keys =
        tni_reshape(c, tni_sort_keys(c, x), TN_DIMS(product(shape.at, last), shape.at[last]));
    node *entries = tni_sorted_entries(c, descending ? MAP(c, BITWISE_NOT, keys) : keys, k);
    if (c->failed)
        return;
    bool wide = keys->op.dtype == TN_U64;
    shape.at[last] = k;
    node *first_words = tni_reshape(c, tni_narrow(c, entries, 2, 0, 1), shape);
    node *places = tni_cast(c, tni_reshape(c, tni_narrow(c, entries, 2, wide, 1), shape), TN_U32);
    keys = wide ? first_words : tni_cast(c, MAP(c, SHIFT_RIGHT, first_words, INT(c, 32)), TN_U32);
    o->values = values_of(c, descending ? MAP(c, BITWISE_NOT, keys) : keys, x, last, places);
    o->indices = tni_cast(c, places, TN_I64);
}

/* All elements, unless there is a `k`. */
static ordering order(const char *name, tn_tensor x, int64_t axis, const int64_t *k,
                      bool descending)
{
    ordering o = {.call = tni_call_begin(name)};
    node *n = tni_tensor_argument(&o.call, x);
    tn_dims along = TN_DIMS(tni_axis(&o.call, n, axis));
    tn_dims last = TN_DIMS(tni_axis(&o.call, n, -1));
    int64_t length = tni_dims_of(n).at[along.at[0]];
    if (k)
        tni_check_range(&o.call, "k", *k, 0, length);
    order_last_axis(&o, tni_move_axes(&o.call, n, along, last), k ? *k : length, descending);
    o.values = tni_move_axes(&o.call, o.values, last, along);
    o.indices = tni_move_axes(&o.call, o.indices, last, along);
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
