/* Tensors from the host, from another device, and from one value. */
#include "runtime/ops/build.h"

#include <inttypes.h>
#include <stdlib.h>
#include <tensorcl/create.h>

bool tni_check_data(call *c, tn_dtype dtype, tn_dims shape, const void *data, size_t bytes)
{
    if (!tni_check_dtype(c, dtype) || !tni_check_shape(c, shape))
        return false;
    int64_t expected = size_of(shape) * tni_dtypes[dtype].size;
    if (bytes != (uint64_t)expected)
        tni_reject(c, TN_ERROR_ARGUMENT, "%s%s has %" PRId64 " bytes, but the array has %zu",
                   tn_dtype_name(dtype), DIMS_TEXT(shape), expected, bytes);
    else if (!data && bytes > 0)
        tni_reject(c, TN_ERROR_ARGUMENT, "the array is NULL");
    return !c->failed;
}

/* Nothing else can see the node yet, so the lock can be let go while the data travels. */
node *tni_upload(call *c, tn_device *device, tn_dtype dtype, tn_dims shape, const void *data)
{
    node *n = tni_make(c, device, (op){.kind = OP_INPUT, .dtype = (uint8_t)dtype}, shape, NULL);
    if (!n || op_size(&n->op) == 0)
        return n;
    tni_graph_unlock();
    buffer *b = tni_buffer_acquire(device, op_bytes(&n->op));
    bool written = b && tni_buffer_write(b, data, (size_t)op_bytes(&n->op)) == TN_OK;
    tni_graph_lock();
    tni_node_attach(n, b);
    return written ? n : tni_reject_as_failed(c);
}

/* For a device without f64. What is uploaded is as a kernel's registers would hold it. */
static node *upload_doubles_as(call *c, tn_device *device, tn_dtype dtype, tn_dims shape,
                               const char *doubles)
{
    tn_dtype held = tni_dtypes[dtype].computed_as;
    size_t size = tn_dtype_size(held);
    size_t count = (size_t)size_of(shape);
    char *narrow = malloc(count * size + 1);
    if (!narrow)
        return tni_adopt(c, NULL);
    for (size_t i = 0; i < count; i++) {
        weak_scalar value = {.class = CLASS_FLOAT};
        memcpy(&value.real, doubles + i * sizeof(double), sizeof(double));
        uint64_t bits = tni_register_bits(value, dtype);
        memcpy(narrow + i * size, &bits, size);
    }
    node *n = tni_upload(c, device, held, shape, narrow);
    free(narrow);
    return n;
}

tn_tensor tn_from_data_as(tn_device *device, tn_dtype dtype, tn_dims shape, tn_dtype data_dtype,
                          const void *data, size_t bytes)
{
    call c = tni_call_begin("from_data");
    if (!tni_check_placement(&c, device, dtype) ||
        !tni_check_data(&c, data_dtype, shape, data, bytes))
        return tni_call_end(&c, NULL);
    node *n = data_dtype == TN_F64 && !tni_device_info(device)->has_f64
                  ? upload_doubles_as(&c, device, dtype, shape, data)
                  : tni_upload(&c, device, data_dtype, shape, data);
    return tni_call_end(&c, tni_cast(&c, n, dtype));
}

tn_tensor tn_from_data(tn_device *device, tn_dtype dtype, tn_dims shape, const void *data,
                       size_t bytes)
{
    return tn_from_data_as(device, dtype, shape, dtype, data, bytes);
}

node *tni_to_device(call *c, node *x, tn_device *device)
{
    if (c->failed || !tni_check_placement(c, device, x->op.dtype) || x->device == device)
        return c->failed ? NULL : x;
    if (x->kind == NODE_SCALAR)
        return tni_constant(c, device, x->op.dtype, TN_NO_DIMS, x);
    op move = {.kind = OP_TRANSFER, .dtype = x->op.dtype, .arity = 1};
    node *moved = tni_make(c, device, move, tni_dims_of(x), &x);
    if (!x->fault)
        return moved;
    move.dtype = x->fault->op.dtype;
    return tni_depend_on_fault(c, moved, tni_make(c, device, move, TN_NO_DIMS, &x->fault));
}

tn_tensor tn_to_device(tn_tensor x, tn_device *device)
{
    call c = tni_call_begin("to_device");
    return tni_call_end(&c, tni_to_device(&c, tni_argument(&c, x), device));
}

node *tni_filled_like(call *c, const node *x, tn_dims shape, const node *scalar)
{
    if (c->failed)
        return NULL;
    return tni_depend_on_fault(c, tni_constant(c, x->device, x->op.dtype, shape, scalar), x->fault);
}

static tn_tensor end_filled(call *c, tn_device *device, tn_dtype dtype, tn_dims shape, node *scalar)
{
    tni_check_placement(c, device, dtype);
    return tni_call_end(c, tni_constant(c, device, dtype, shape, scalar));
}

static tn_tensor end_filled_like(call *c, tn_tensor x, node *scalar)
{
    node *n = tni_tensor_argument(c, x);
    return n ? end_filled(c, n->device, n->op.dtype, tni_dims_of(n), scalar)
             : tni_call_end(c, NULL);
}

tn_tensor tn_full(tn_device *device, tn_dtype dtype, tn_dims shape, tn_tensor value)
{
    call c = tni_call_begin("full");
    return end_filled(&c, device, dtype, shape, tni_scalar_argument(&c, value, "value"));
}

tn_tensor tn_full_like(tn_tensor x, tn_tensor value)
{
    call c = tni_call_begin("full_like");
    return end_filled_like(&c, x, tni_scalar_argument(&c, value, "value"));
}

#define FILLED(name, value) \
    tn_tensor tn_##name(tn_device *device, tn_dtype dtype, tn_dims shape) \
    { \
        call c = tni_call_begin(#name); \
        return end_filled(&c, device, dtype, shape, INT(&c, value)); \
    }
FILLED(empty, 0)
FILLED(zeros, 0)
FILLED(ones, 1)

tn_tensor tn_zeros_like(tn_tensor x)
{
    call c = tni_call_begin("zeros_like");
    return end_filled_like(&c, x, INT(&c, 0));
}

tn_tensor tn_ones_like(tn_tensor x)
{
    call c = tni_call_begin("ones_like");
    return end_filled_like(&c, x, INT(&c, 1));
}
