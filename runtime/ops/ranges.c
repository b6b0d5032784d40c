/* Tensors whose elements follow from their places. */
#include "runtime/ops/build.h"

#include <math.h>
#include <tensorcl/create.h>

node *tni_iota(call *c, tn_device *device, tn_dtype dtype, tn_dims shape)
{
    return tni_make(c, device, (op){.kind = OP_IOTA, .dtype = (uint8_t)dtype}, shape, NULL);
}

static node *iota_as(call *c, tn_device *device, tn_dtype dtype, tn_dims shape)
{
    if (!tni_check_placement(c, device, dtype) || !tni_check_shape(c, shape))
        return NULL;
    return tni_cast(c, tni_iota(c, device, index_dtype_for(size_of(shape)), shape), dtype);
}

tn_tensor tn_iota(tn_device *device, tn_dtype dtype, tn_dims shape)
{
    call c = tni_call_begin("iota");
    return tni_call_end(&c, iota_as(&c, device, dtype, shape));
}

tn_tensor tn_iota_along(tn_device *device, tn_dtype dtype, tn_dims shape, int64_t axis)
{
    call c = tni_call_begin("iota_along");
    if (!tni_check_shape(&c, shape))
        return tni_call_end(&c, NULL);
    int along = tni_axis_in(&c, shape, axis);
    node *line = iota_as(&c, device, dtype, along_axis(shape.count, along, shape.at[along]));
    return tni_call_end(&c, tni_broadcast(&c, line, shape));
}

node *tni_diagonal_numbers(call *c, tn_device *device, int64_t rows, int64_t columns)
{
    tni_check_shape(c, TN_DIMS(rows, columns));
    tn_dtype dtype = index_dtype_for(max64(rows, columns));
    node *row = tni_iota(c, device, dtype, TN_DIMS(rows, 1));
    return MAP(c, SUB, tni_iota(c, device, dtype, TN_DIMS(columns)), row);
}

tn_tensor tn_eye(tn_device *device, tn_dtype dtype, int64_t rows, int64_t columns, int64_t k)
{
    call c = tni_call_begin("eye");
    tni_check_placement(&c, device, dtype);
    node *diagonals = tni_diagonal_numbers(&c, device, rows, columns);
    return tni_call_end(&c, tni_cast(&c, MAP(&c, EQUAL, diagonals, INT(&c, k)), dtype));
}

/* Each half counts from its own end, so both ends are exact. */
static node *linspace(call *c, tn_device *device, tn_dtype dtype, double start, double stop,
                      int64_t count, int64_t steps)
{
    if (!is_float(dtype))
        return tni_reject(c, TN_ERROR_DTYPE, "it needs a float dtype, not %s",
                          tn_dtype_name(dtype));
    tn_dtype wide = accumulator_dtype(dtype);
    node *place = tni_iota(c, device, index_dtype_for(count), TN_DIMS(count));
    node *late = MAP(c, GREATER, place, INT(c, steps / 2));
    node *distance =
        tni_cast(c, MAP(c, WHERE, late, MAP(c, SUB, place, INT(c, steps)), place), wide);
    double step = steps > 0 ? (double)(((long double)stop - start) / (long double)steps) : 0;
    node *first = tni_constant(c, device, wide, TN_DIMS(count), tni_real(c, start));
    node *end = MAP(c, WHERE, late, tni_real(c, stop), first);
    node *between = MAP(c, ADD, end, MAP(c, MUL, distance, tni_real(c, step)));
    return tni_cast(c, MAP(c, WHERE, distance, between, end), dtype);
}

tn_tensor tn_linspace(tn_device *device, tn_dtype dtype, double start, double stop, int64_t count,
                      bool endpoint)
{
    call c = tni_call_begin("linspace");
    if (!tni_check_placement(&c, device, dtype) ||
        !tni_check_range(&c, "the count", count, 0, INT64_MAX))
        return tni_call_end(&c, NULL);
    return tni_call_end(&c, linspace(&c, device, dtype, start, stop, count, count - endpoint));
}

/* Past the limit on elements, any large number will do. */
static int64_t arange_length(call *c, const node *start, const node *stop, const node *step)
{
    double real_step = tni_scalar_as_real(step);
    double length = ceil((tni_scalar_as_real(stop) - tni_scalar_as_real(start)) / real_step);
    if (real_step == 0 || !isfinite(real_step) || !isfinite(length)) {
        tni_reject(c, TN_ERROR_ARGUMENT, "the step is 0, or a bound or the step is not finite");
        return 0;
    }
    if (is_float(start->op.dtype) || is_float(stop->op.dtype) || is_float(step->op.dtype))
        return (int64_t)fmin(fmax(length, 0), 0x1p62);
    int128 sign = real_step < 0 ? -1 : 1;
    int128 distance = (stop->scalar.integer - start->scalar.integer) * sign;
    int128 count = distance > 0 ? (distance - 1) / (step->scalar.integer * sign) + 1 : 0;
    return count > INT64_MAX ? INT64_MAX : (int64_t)count;
}

static node *ramp(call *c, tn_device *device, tn_dtype dtype, int64_t length, node *start,
                  node *step)
{
    node *iota = tni_iota(c, device, dtype, TN_DIMS(length));
    return MAP(c, ADD, start, MAP(c, MUL, iota, step));
}

/* Unsigned arithmetic wraps to the right bits even where i * step alone would not fit. */
static node *integer_ramp(call *c, tn_device *device, tn_dtype dtype, int64_t length, node *start,
                          node *step)
{
    int128 first = start->scalar.integer;
    if (length > 0) {
        tni_constant(c, device, dtype, TN_NO_DIMS, start);
        tni_constant(c, device, dtype, TN_NO_DIMS,
                     tni_integer(c, first + (length - 1) * step->scalar.integer));
    }
    bool wide = tni_dtypes[dtype].size == 8;
    int128 mask = wide ? UINT64_MAX : UINT32_MAX;
    return ramp(c, device, wide ? TN_U64 : TN_U32, length, tni_integer(c, first & mask),
                tni_integer(c, step->scalar.integer & mask));
}

static node *arange(call *c, tn_device *device, tn_dtype dtype, node *start, node *stop, node *step)
{
    if (!tni_check_placement(c, device, dtype))
        return NULL;
    int64_t length = arange_length(c, start, stop, step);
    if (c->failed)
        return NULL;
    if (is_float(dtype))
        return ramp(c, device, tni_dtypes[dtype].computed_as, length, start, step);
    if (dtype == TN_BOOL || is_float(tni_promote(c, (node *[]){start, stop, step}, 3)))
        return tni_reject(c, TN_ERROR_DTYPE,
                          "it needs a float dtype, or an integer dtype with "
                          "integer bounds and step");
    return integer_ramp(c, device, dtype, length, start, step);
}

tn_tensor tn_arange(tn_device *device, tn_dtype dtype, tn_tensor start, tn_tensor stop,
                    tn_tensor step)
{
    call c = tni_call_begin("arange");
    node *first = tni_scalar_argument(&c, start, "start");
    node *limit = tni_scalar_argument(&c, stop, "stop");
    node *values = arange(&c, device, dtype, first, limit, tni_scalar_argument(&c, step, "step"));
    return tni_call_end(&c, tni_cast(&c, values, dtype));
}
