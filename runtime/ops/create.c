#include "runtime/ops/build.h"

#include <inttypes.h>
#include <math.h>
#include <tensorcl/create.h>

static bool check_placement(call *c, tn_device *device, tn_dtype dtype)
{
    if (!c->failed && tni_device_check(device) != TN_OK)
        tni_reject_as_failed(c);
    return tni_check_dtype(c, dtype);
}

static node *scalar_argument(call *c, tn_tensor t, const char *role)
{
    node *n = tni_argument(c, t);
    if (n && n->kind != NODE_SCALAR)
        return tni_reject(c, TN_ERROR_ARGUMENT, "the %s must be a weak scalar, such as tn_int(1)",
                          role);
    return n;
}

/* Nothing else can see the node yet, so the lock can be let go while the data travels. */
static node *upload(call *c, node *n, const void *data, size_t bytes)
{
    tni_graph_unlock();
    buffer *b = tni_buffer_acquire(n->device, (int64_t)bytes);
    bool written = b && tni_buffer_write(b, data, bytes) == TN_OK;
    tni_graph_lock();
    tni_node_attach(n, b);
    return written ? n : tni_reject_as_failed(c);
}

tn_tensor tn_from_data(tn_device *device, tn_dtype dtype, tn_dims shape, const void *data,
                       size_t bytes)
{
    call c = tni_call_begin("from_data");
    check_placement(&c, device, dtype);
    node *n = tni_make(&c, device, (op){.kind = OP_INPUT, .dtype = (uint8_t)dtype}, shape, NULL);
    if (n && bytes != (uint64_t)op_bytes(&n->op))
        tni_reject(&c, TN_ERROR_ARGUMENT, "%s%s has %" PRId64 " bytes, but the array has %zu",
                   tn_dtype_name(dtype), SHAPE_TEXT(n), op_bytes(&n->op), bytes);
    else if (!data && bytes > 0)
        tni_reject(&c, TN_ERROR_ARGUMENT, "the array is NULL");
    else if (n && bytes > 0)
        n = upload(&c, n, data, bytes);
    return tni_call_end(&c, n);
}

tn_tensor tn_full(tn_device *device, tn_dtype dtype, tn_dims shape, tn_tensor value)
{
    call c = tni_call_begin("full");
    node *scalar = scalar_argument(&c, value, "value");
    check_placement(&c, device, dtype);
    return tni_call_end(&c, tni_constant(&c, device, dtype, shape, scalar));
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
    node *iota =
        tni_make(c, device, (op){.kind = OP_IOTA, .dtype = (uint8_t)dtype}, TN_DIMS(length), NULL);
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
    if (!check_placement(c, device, dtype))
        return NULL;
    int64_t length = arange_length(c, start, stop, step);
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
    node *first = scalar_argument(&c, start, "start");
    node *limit = scalar_argument(&c, stop, "stop");
    node *values = arange(&c, device, dtype, first, limit, scalar_argument(&c, step, "step"));
    return tni_call_end(&c, tni_cast(&c, values, dtype));
}
