/* Tensors over several devices, written in the public API. */
#include "runtime/ops/build.h"

#include <math.h>
#include <stdlib.h>
#include <tensorcl/tensorcl.h>

static tn_tensor checked_list(const void *items, int count)
{
    call c = tni_call_begin(NULL);
    tni_check_list(&c, items, count, 1);
    return tni_call_end(&c, INT(&c, 0));
}

/* Ends a composite whose results are in `out`, unless `outcome` or one of them is an error. */
static tn_status end_list(tn_tensor outcome, tn_tensor *out, int count)
{
    for (int i = 0; i < count && tn_check(outcome) == TN_OK; i++)
        outcome = out[i];
    tn_status status = tn_check(outcome);
    count = out ? count : 0;
    call c = tni_call_resume();
    result_list list = tni_list_begin(&c, max64(count, 0), out, (int)max64(count, 0));
    tni_argument(&c, outcome);
    for (int i = 0; i < list.count && !c.failed; i++)
        list.nodes[i] = tni_argument(&c, out[i]);
    return tni_call_end_list(&c, &list) < 0 && status == TN_OK ? tn_last_status() : status;
}

/* The sum of the weights, having checked them and the axis. */
static tn_tensor total_weight(tn_tensor x, int64_t *axis, const double *weights, int count)
{
    call c = tni_call_begin(NULL);
    *axis = tni_axis(&c, tni_argument(&c, x), *axis);
    double total = weights ? 0 : count;
    for (int i = 0; weights && i < count; i++)
        total += weights[i] >= 0 ? weights[i] : NAN;
    if (!(total > 0 && isfinite(total)))
        tni_reject(&c, TN_ERROR_ARGUMENT,
                   "the weights must be finite, not negative, and not all 0");
    return tni_call_end(&c, tni_real(&c, total));
}

tn_status tn_shard(tn_tensor x, int64_t axis, tn_device *const *devices, const double *weights,
                   int count, tn_tensor *out)
{
    tni_composite_begin("shard");
    tn_tensor outcome = checked_list(out ? devices : NULL, count);
    double total = 0;
    if (tn_check(outcome) == TN_OK)
        outcome = total_weight(x, &axis, weights, count);
    bool usable = tn_scalar_value(outcome, &total) == TN_OK;
    int64_t length = usable ? tn_shape(x).at[axis] : 0;
    int64_t start = 0;
    double so_far = 0;
    for (int i = 0; usable && i < count; i++) {
        so_far += weights ? weights[i] : 1;
        int64_t end =
            i + 1 == count ? length : min64(llround(so_far / total * (double)length), length);
        out[i] = tn_to_device(tn_narrow(x, axis, start, end - start), devices[i]);
        start = end;
    }
    return end_list(outcome, out, count);
}

tn_status tn_replicate(tn_tensor x, tn_device *const *devices, int count, tn_tensor *out)
{
    tni_composite_begin("replicate");
    tn_tensor outcome = checked_list(out ? devices : NULL, count);
    for (int i = 0; i < count && tn_check(outcome) == TN_OK; i++)
        out[i] = tn_to_device(x, devices[i]);
    return end_list(outcome, out, count);
}

tn_tensor tn_unshard(const tn_tensor *shards, int count, int64_t axis, tn_device *device)
{
    tni_composite_begin("unshard");
    tn_tensor result = checked_list(shards, count);
    if (tn_check(result) != TN_OK)
        return tni_composite_end(result);
    tn_tensor *moved = calloc((size_t)count, sizeof *moved);
    for (int i = 0; moved && i < count; i++)
        moved[i] = tn_to_device(shards[i], device);
    result =
        moved ? tn_concat(moved, count, axis) : tn_error(TN_ERROR_MEMORY, "out of host memory");
    free(moved);
    return tni_composite_end(result);
}

static tn_tensor checked_alike(const tn_tensor *shards, int count, tn_reduction reduction)
{
    call c = tni_call_begin(NULL);
    tni_check_range(&c, "the reduction", reduction, TN_REDUCE_SUM, TN_REDUCE_MAX);
    node *first = tni_check_list(&c, shards, count, 1) ? tni_tensor_argument(&c, shards[0]) : NULL;
    for (int i = 1; first && i < count; i++) {
        node *other = tni_tensor_argument(&c, shards[i]);
        if (other &&
            (other->op.dtype != first->op.dtype || !tni_has_shape(other, tni_dims_of(first))))
            tni_reject(&c, other->op.dtype != first->op.dtype ? TN_ERROR_DTYPE : TN_ERROR_SHAPE,
                       "tensor %d is %s%s, but the first is %s%s", i,
                       tn_dtype_name(other->op.dtype), SHAPE_TEXT(other),
                       tn_dtype_name(first->op.dtype), SHAPE_TEXT(first));
    }
    return tni_call_end(&c, first);
}

static tn_tensor combined(tn_tensor first, const tn_tensor *shards, int count,
                          tn_reduction reduction)
{
    tn_dtype dtype =
        reduction == TN_REDUCE_MEAN ? float_dtype(tn_dtype_of(first)) : tn_dtype_of(first);
    tn_tensor result = tn_cast(first, accumulator_dtype(dtype));
    for (int i = 1; i < count; i++) {
        tn_tensor other =
            tn_cast(tn_to_device(shards[i], tn_device_of(first)), accumulator_dtype(dtype));
        result = (reduction == TN_REDUCE_MAX ? tn_maximum : tn_add)(result, other);
    }
    return tn_cast(reduction == TN_REDUCE_MEAN ? tn_div(result, tn_int(count)) : result, dtype);
}

tn_status tn_all_reduce(const tn_tensor *shards, int count, tn_reduction reduction, tn_tensor *out)
{
    tni_composite_begin("all_reduce");
    tn_tensor result = checked_alike(out ? shards : NULL, count, reduction);
    if (tn_check(result) == TN_OK)
        result = combined(result, shards, count, reduction);
    for (int i = 0; i < count && tn_check(result) == TN_OK; i++)
        out[i] = tn_device_of(shards[i]) ? tn_to_device(result, tn_device_of(shards[i])) : result;
    return end_list(result, out, count);
}
