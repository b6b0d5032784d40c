/* Reductions that are built from several. */
#include "runtime/ops/build.h"

#include <math.h>
#include <tensorcl/reduce.h>

typedef struct reduction {
    call call;
    node *x;
    tn_dtype dtype; /* of x */
    unsigned axes;
    bool keepdims;
    int64_t length;
} reduction;

static reduction begin(const char *name, tn_tensor x, tn_dims axes, bool keepdims)
{
    reduction r = {tni_call_begin(name), .keepdims = keepdims};
    r.x = tni_tensor_argument(&r.call, x);
    r.axes = tni_axis_mask(&r.call, r.x, axes);
    r.dtype = r.x ? r.x->op.dtype : TN_F32;
    r.length = reduced_length(tni_dims_of(r.x), r.axes);
    return r;
}

/* These keep the axes, and `finished` drops them if it should. */
static node *reduced(reduction *r, primitive p, node *terms)
{
    return tni_reduce(&r->call, p, terms, r->axes, true);
}

static node *finished(reduction *r, node *result, tn_dtype dtype)
{
    return tni_reshape(&r->call, tni_cast(&r->call, result, dtype),
                       reduced_shape(tni_dims_of(r->x), r->axes, r->keepdims));
}

static node *as_floats(reduction *r)
{
    return tni_cast(&r->call, r->x, accumulator_dtype(float_dtype(r->dtype)));
}

/* Sums quotients and remainders apart, so that neither overflows. */
static node *truncated_mean(reduction *r)
{
    call *c = &r->call;
    node *n = INT(c, r->length);
    node *x = tni_cast(c, r->x, sum_dtype(r->dtype));
    if (tni_dtypes[r->dtype].size < 8 && r->length <= INT32_MAX)
        return MAP(c, TRUNC_DIV, reduced(r, PRIM_ADD, x), n);
    tni_check_range(c, "the number of elements in an exact mean", r->length, 0, (int64_t)1 << 32);
    node *rests = reduced(r, PRIM_ADD, tni_cast(c, MAP(c, REMAINDER, x, n), TN_U64));
    node *carried = tni_cast(c, MAP(c, FLOOR_DIV, rests, n), sum_dtype(r->dtype));
    node *floored = MAP(c, ADD, reduced(r, PRIM_ADD, MAP(c, FLOOR_DIV, x, n)), carried);
    node *too_low =
        MAP(c, LOGICAL_AND, MAP(c, LESS, floored, INT(c, 0)), MAP(c, REMAINDER, rests, n));
    return MAP(c, ADD, floored, too_low);
}

static node *mean(reduction *r, tn_dtype result)
{
    call *c = &r->call;
    if (!tni_check_dtype(c, result))
        return NULL;
    if (is_integer(result) && !is_float(r->dtype))
        return truncated_mean(r);
    tn_dtype wide = result == TN_F64 || r->dtype == TN_F64 ? TN_F64 : TN_F32;
    /* Integers that cannot overflow a 64-bit sum are added exactly. */
    bool exact = !is_float(r->dtype) && tni_dtypes[r->dtype].size < 8 && r->length <= INT32_MAX;
    node *sum = reduced(r, PRIM_ADD, tni_cast(c, r->x, exact ? TN_I64 : wide));
    return MAP(c, DIV, tni_cast(c, sum, wide), INT(c, r->length));
}

tn_tensor tn_mean(tn_tensor x, tn_dims axes, bool keepdims)
{
    reduction r = begin("mean", x, axes, keepdims);
    tn_dtype dtype = float_dtype(r.dtype);
    return tni_call_end(&r.call, finished(&r, mean(&r, dtype), dtype));
}

tn_tensor tn_mean_as(tn_tensor x, tn_dtype dtype, tn_dims axes, bool keepdims)
{
    reduction r = begin("mean_as", x, axes, keepdims);
    return tni_call_end(&r.call, finished(&r, mean(&r, dtype), dtype));
}

/* The deviations' own sum measures the rounding of the mean, and takes it out again. */
static node *variance(reduction *r, double correction)
{
    call *c = &r->call;
    node *n = INT(c, r->length);
    node *x = as_floats(r);
    node *deviations = MAP(c, SUB, x, MAP(c, DIV, reduced(r, PRIM_ADD, x), n));
    node *squares = reduced(r, PRIM_ADD, MAP(c, SQUARE, deviations));
    node *drift = reduced(r, PRIM_ADD, deviations);
    node *corrected = MAP(c, SUB, squares, MAP(c, MUL, drift, MAP(c, DIV, drift, n)));
    node *total =
        MAP(c, WHERE, MAP(c, ISINF, squares), squares, MAP(c, MAXIMUM, corrected, INT(c, 0)));
    double freedom = (double)r->length - correction;
    return MAP(c, DIV, total, tni_real(c, freedom > 0 ? freedom : NAN));
}

tn_tensor tn_var(tn_tensor x, tn_dims axes, bool keepdims, double correction)
{
    reduction r = begin("var", x, axes, keepdims);
    return tni_call_end(&r.call, finished(&r, variance(&r, correction), float_dtype(r.dtype)));
}

tn_tensor tn_std(tn_tensor x, tn_dims axes, bool keepdims, double correction)
{
    reduction r = begin("std", x, axes, keepdims);
    node *root = MAP(&r.call, SQRT, variance(&r, correction));
    return tni_call_end(&r.call, finished(&r, root, float_dtype(r.dtype)));
}

tn_tensor tn_logsumexp(tn_tensor x, tn_dims axes, bool keepdims)
{
    reduction r = begin("logsumexp", x, axes, keepdims);
    call *c = &r.call;
    node *wide = as_floats(&r);
    node *peak = tni_without_gradient(c, reduced(&r, r.length > 0 ? PRIM_MAXIMUM : PRIM_ADD, wide));
    node *shift = MAP(c, WHERE, MAP(c, ISFINITE, peak), peak, INT(c, 0));
    node *sum = reduced(&r, PRIM_ADD, MAP(c, EXP, MAP(c, SUB, wide, shift)));
    return tni_call_end(c,
                        finished(&r, MAP(c, ADD, MAP(c, LOG, sum), shift), float_dtype(r.dtype)));
}

static node *places_in_row(reduction *r, tn_dtype dtype)
{
    return tni_iota(&r->call, r->x->device, dtype,
                    reduced_shape(tni_dims_of(r->x), ~r->axes, true));
}

/* One pass, over a sort key with the place below it. Complements make the least come out on top. */
static node *place_by_keys(reduction *r, primitive p)
{
    call *c = &r->call;
    node *x = r->x;
    if (p == PRIM_MINIMUM)
        x = is_float(r->dtype) ? MAP(c, NEG, x) : MAP(c, BITWISE_NOT, x);
    node *keys = MAP(c, SHIFT_LEFT, tni_cast(c, tni_sort_keys(c, x), TN_U64), INT(c, 32));
    node *entries = MAP(c, BITWISE_OR, keys, MAP(c, BITWISE_NOT, places_in_row(r, TN_U32)));
    return MAP(c, BITWISE_NOT, tni_cast(c, reduced(r, PRIM_MAXIMUM, entries), TN_U32));
}

static node *place_by_comparing(reduction *r, node *x, node *extreme)
{
    call *c = &r->call;
    node *found = MAP(c, LOGICAL_OR, MAP(c, EQUAL, x, extreme), MAP(c, ISNAN, x));
    node *places =
        MAP(c, WHERE, found, places_in_row(r, index_dtype_for(r->length)), INT(c, r->length));
    return reduced(r, PRIM_MINIMUM, places);
}

/* Sets the values, and returns their indices. */
static node *find_extremes(reduction *r, primitive p, node **values)
{
    node *wide = tni_cast(&r->call, r->x, accumulator_dtype(r->dtype));
    node *extreme = reduced(r, p, wide);
    *values = finished(r, extreme, r->dtype);
    if (r->call.failed)
        return NULL;
    bool packs = tni_dtypes[r->dtype].size <= 4 && r->length <= UINT32_MAX;
    return finished(r, packs ? place_by_keys(r, p) : place_by_comparing(r, wide, extreme), TN_I64);
}

#define EXTREMES(name, p) \
    tn_tensor tn_arg##name(tn_tensor x, tn_dims axes, bool keepdims) \
    { \
        reduction r = begin("arg" #name, x, axes, keepdims); \
        return tni_call_end(&r.call, find_extremes(&r, p, &(node *){NULL})); \
    } \
\
    tn_pair tn_##name##_with_indices(tn_tensor x, tn_dims axes, bool keepdims) \
    { \
        reduction r = begin(#name "_with_indices", x, axes, keepdims); \
        node *values = NULL; \
        node *indices = find_extremes(&r, p, &values); \
        return tni_call_end_pair(&r.call, values, indices); \
    }
EXTREMES(max, PRIM_MAXIMUM)
EXTREMES(min, PRIM_MINIMUM)
