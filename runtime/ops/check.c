#include "runtime/ops/check.h"

#include <inttypes.h>

static bool check_count(call *c, tn_dims dims)
{
    if (dims.count < 0 || dims.count > TN_MAX_RANK)
        tni_reject(c, TN_ERROR_SHAPE, "a rank or number of axes must be 0 to %d, not %d",
                   TN_MAX_RANK, dims.count);
    return !c->failed;
}

bool tni_check_shape(call *c, tn_dims shape)
{
    int64_t size = 1;
    for (int i = 0; check_count(c, shape) && i < shape.count; i++) {
        if (shape.at[i] < 0)
            tni_reject(c, TN_ERROR_SHAPE, "the shape %s has a negative size", DIMS_TEXT(shape));
        else if (__builtin_mul_overflow(size, max64(shape.at[i], 1), &size) || size > MAX_ELEMENTS)
            tni_reject(c, TN_ERROR_SHAPE, "the shape %s is past the limit of 2^56 elements",
                       DIMS_TEXT(shape));
    }
    return !c->failed;
}

bool tni_check_dtype(call *c, tn_dtype dtype)
{
    if (!is_dtype(dtype))
        tni_reject(c, TN_ERROR_DTYPE, "%d is not a dtype", (int)dtype);
    return !c->failed;
}

bool tni_check_placement(call *c, tn_device *device, tn_dtype dtype)
{
    if (!c->failed && tni_device_check(device) != TN_OK)
        tni_reject_as_failed(c);
    return tni_check_dtype(c, dtype);
}

bool tni_check_list(call *c, const void *items, int count, int least)
{
    if (count < least)
        tni_reject(c, TN_ERROR_ARGUMENT, "it needs a list of at least %d, not %d", least, count);
    else if (!items && count > 0)
        tni_reject(c, TN_ERROR_ARGUMENT, "the list is NULL");
    return !c->failed;
}

bool tni_check_length(call *c, const char *what, tn_dims list, int count)
{
    if (check_count(c, list) && list.count != count)
        tni_reject(c, TN_ERROR_SHAPE, "%s should have a length of %d, but is %s", what, count,
                   DIMS_TEXT(list));
    return !c->failed;
}

bool tni_check_range(call *c, const char *what, int64_t value, int64_t low, int64_t high)
{
    if (value < low && high == INT64_MAX)
        tni_reject(c, TN_ERROR_ARGUMENT, "%s must be at least %" PRId64 ", not %" PRId64, what, low,
                   value);
    else if (value < low || value > high)
        tni_reject(c, TN_ERROR_ARGUMENT, "%s must be %" PRId64 " to %" PRId64 ", not %" PRId64,
                   what, low, high, value);
    return !c->failed;
}

int tni_axis_in(call *c, tn_dims shape, int64_t axis)
{
    if (axis < -shape.count || axis >= shape.count)
        tni_reject(c, TN_ERROR_AXIS, "the shape %s has no axis %" PRId64, DIMS_TEXT(shape), axis);
    return c->failed ? 0 : (int)(axis < 0 ? axis + shape.count : axis);
}

int tni_axis(call *c, const node *x, int64_t axis)
{
    return tni_axis_in(c, tni_dims_of(x), axis);
}

int tni_new_axis(call *c, const node *x, int added, int64_t axis)
{
    int rank = tni_dims_of(x).count + added;
    if (check_count(c, (tn_dims){.count = rank}) && (axis < -rank || axis >= rank))
        tni_reject(c, TN_ERROR_AXIS, "a result of rank %d has no axis %" PRId64, rank, axis);
    return c->failed ? 0 : (int)(axis < 0 ? axis + rank : axis);
}

tn_dims tni_axes_in(call *c, tn_dims shape, tn_dims axes)
{
    tn_dims counted = TN_NO_DIMS;
    unsigned seen = 0;
    for (int i = 0; check_count(c, axes) && i < axes.count; i++) {
        int axis = tni_axis_in(c, shape, axes.at[i]);
        if (seen >> axis & 1)
            tni_reject(c, TN_ERROR_SHAPE, "the axes %s name axis %d twice", DIMS_TEXT(axes), axis);
        seen |= 1U << axis;
        append_dim(&counted, axis);
    }
    return c->failed ? TN_NO_DIMS : counted;
}

unsigned tni_axis_mask(call *c, const node *x, tn_dims axes)
{
    if (!c->failed && axes.count == TN_ALL_AXES.count)
        return (1U << x->op.rank) - 1;
    tn_dims counted = tni_axes_in(c, tni_dims_of(x), axes);
    unsigned mask = 0;
    for (int i = 0; i < counted.count; i++)
        mask |= 1U << counted.at[i];
    return mask;
}
