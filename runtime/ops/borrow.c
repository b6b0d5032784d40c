/* Tensors in memory that belongs to the caller, and DLPack. */
#include "runtime/ops/build.h"

#include <dlpack/dlpack.h>
#include <stdlib.h>
#include <tensorcl/opencl.h>
#include <tensorcl/tensorcl.h>

enum { DLPACK_BOOL = 6 }; /* older headers lack the name */

/* Ends the loan if the call fails, or has no need of the memory. */
static tn_tensor end_borrowing(call *c, node *result, const loan *l)
{
    tn_tensor t = tni_call_end(c, result);
    if (l->give_back)
        l->give_back(l->context);
    return t;
}

/* Clears `l->give_back` once a buffer has taken the loan over. */
static node *borrow(call *c, tn_device *device, tn_dtype dtype, tn_dims shape, loan *l)
{
    if (l->host && !tni_device_can_borrow(device, l->host))
        return tni_upload(c, device, dtype, shape, l->host);
    node *n = tni_make(c, device, (op){.kind = OP_INPUT, .dtype = (uint8_t)dtype}, shape, NULL);
    if (!n || op_size(&n->op) == 0)
        return n;
    buffer *b = tni_buffer_borrow(device, op_bytes(&n->op), l);
    if (!b)
        return tni_reject_as_failed(c);
    l->give_back = NULL;
    tni_node_attach(n, b);
    return n;
}

tn_tensor tn_from_data_lent(tn_device *device, tn_dtype dtype, tn_dims shape, const void *data,
                            size_t bytes, void (*give_back)(void *context), void *context)
{
    call c = tni_call_begin("from_data_lent");
    loan l = {.host = (void *)data, .give_back = give_back, .context = context};
    bool usable =
        tni_check_placement(&c, device, dtype) && tni_check_data(&c, dtype, shape, data, bytes);
    return end_borrowing(&c, usable ? borrow(&c, device, dtype, shape, &l) : NULL, &l);
}

tn_tensor tn_from_buffer(tn_device *device, tn_dtype dtype, tn_dims shape, cl_mem memory)
{
    call c = tni_call_begin("from_buffer");
    bool usable = tni_check_placement(&c, device, dtype);
    return tni_call_end(&c, usable ? borrow(&c, device, dtype, shape, &(loan){.memory = memory})
                                   : NULL);
}

static DLDataType dlpack_type(tn_dtype dtype)
{
    static const uint8_t codes[] = {[CLASS_FLOAT] = kDLFloat,
                                    [CLASS_SIGNED] = kDLInt,
                                    [CLASS_UNSIGNED] = kDLUInt,
                                    [CLASS_BOOL] = DLPACK_BOOL};
    return (DLDataType){dtype == TN_BF16 ? kDLBfloat : codes[tni_dtypes[dtype].class],
                        (uint8_t)(8 * tni_dtypes[dtype].size), 1};
}

static tn_dtype dtype_of_dlpack(call *c, DLDataType type)
{
    for (tn_dtype dtype = 0; is_dtype(dtype); dtype++)
        if (memcmp(&type, (DLDataType[]){dlpack_type(dtype)}, sizeof type) == 0)
            return dtype;
    tni_reject(c, TN_ERROR_DTYPE, "no dtype has the code %d, %d bits and %d lanes", type.code,
               type.bits, type.lanes);
    return TN_U8;
}

/* The tensor as a view of a vector. Its elements lie from `*low` up to `*high`, around its first.
 */
static view strided_view(call *c, const DLTensor *t, int64_t *low, int64_t *high)
{
    view v = {.shape = {.count = t->ndim}};
    if (!tni_check_range(c, "the rank", t->ndim, 0, TN_MAX_RANK) ||
        !tni_check_list(c, t->shape, t->ndim, 0))
        return v;
    for (int i = 0; i < t->ndim; i++)
        v.shape.at[i] = t->shape[i];
    int128 ends[2] = {0, 1};
    for (int i = 0; i < t->ndim && tni_check_shape(c, v.shape); i++) {
        v.step[i] = t->shape[i] < 2 ? 0
                    : t->strides    ? t->strides[i]
                                    : product(t->shape + i + 1, t->ndim - i - 1);
        v.source_axis[i] = v.step[i] == 0 ? NO_AXIS : 0;
        ends[v.step[i] > 0] += (int128)v.step[i] * (t->shape[i] - 1);
    }
    if (ends[1] - ends[0] > MAX_ELEMENTS || t->byte_offset > MAX_ELEMENTS)
        tni_reject(c, TN_ERROR_SHAPE, "the strides or the offset reach past 2^56 elements");
    *low = (int64_t)ends[0];
    *high = (int64_t)ends[1];
    return v;
}

static node *import(call *c, tn_device *device, const DLTensor *t, loan *l)
{
    int64_t low = 0;
    int64_t high = 0;
    tn_dtype dtype = dtype_of_dlpack(c, t->dtype);
    view v = strided_view(c, t, &low, &high);
    if (c->failed || !tni_check_placement(c, device, dtype))
        return NULL;
    if (size_of(v.shape) == 0)
        return tni_constant(c, device, dtype, v.shape, INT(c, 0));
    int64_t size = tni_dtypes[dtype].size;
    int64_t start = (int64_t)t->byte_offset + low * size;
    if (t->device.device_type == kDLCPU && t->data) {
        l->host = (char *)t->data + start;
        start = 0;
    } else if (t->device.device_type == kDLOpenCL && start >= 0 && start % size == 0) {
        l->memory = t->data;
    } else {
        return tni_reject(
            c, TN_ERROR_ARGUMENT,
            "the data must be in host memory, or at a whole element of an OpenCL buffer; "
            "its device type is %d",
            t->device.device_type);
    }
    node *all = borrow(c, device, dtype, TN_DIMS(start / size + high - low), l);
    bool in_order = start == 0 && high - low == size_of(v.shape);
    for (int i = 0; i < t->ndim; i++)
        in_order &= t->shape[i] == 1 || v.step[i] == product(t->shape + i + 1, t->ndim - i - 1);
    v.offsets[0] = (uint64_t)(start / size);
    return in_order ? tni_reshape(c, all, v.shape) : tni_make_viewing(c, OP_VIEW, &v, &all);
}

static void call_deleter(void *context)
{
    DLManagedTensor *managed = context;
    if (managed && managed->deleter)
        managed->deleter(managed);
}

tn_tensor tn_from_dlpack(tn_device *device, DLManagedTensor *source)
{
    call c = tni_call_begin("from_dlpack");
    loan l = {.give_back = call_deleter, .context = source};
    return end_borrowing(&c,
                         source ? import(&c, device, &source->dl_tensor, &l)
                                : tni_reject(&c, TN_ERROR_ARGUMENT, "the tensor is NULL"),
                         &l);
}

typedef struct exported {
    DLManagedTensor managed;
    tn_dims shape;
    tn_tensor held; /* or, on the host: */
    void *copy;
} exported;

static void delete_exported(DLManagedTensor *managed)
{
    exported *e = managed->manager_ctx;
    tn_release(e->held);
    free(e->copy);
    free(e);
}

static tn_status fill_in_data(exported *e, tn_tensor t, bool on_host)
{
    enum { ALIGNMENT = 256 }; /* as DLPack asks */
    DLTensor *out = &e->managed.dl_tensor;
    size_t bytes = (size_t)tn_size(t) * tn_dtype_size(tn_dtype_of(t));
    if (on_host) {
        out->device = (DLDevice){kDLCPU, 0};
        out->data = e->copy =
            aligned_alloc(ALIGNMENT, (size_t)round_up((int64_t)bytes + 1, ALIGNMENT));
        return e->copy ? tn_into_data(t, e->copy, bytes) : tni_fail_out_of_memory();
    }
    e->held = tn_keep(t);
    out->data = bytes > 0 ? tn_buffer_of(e->held) : NULL;
    if (bytes > 0 ? !out->data : tn_into_data(t, NULL, 0) != TN_OK)
        return tn_last_status();
    out->device = (DLDevice){kDLOpenCL, tni_device_info(tn_device_of(t))->index};
    return tn_synchronize(tn_device_of(t));
}

DLManagedTensor *tn_to_dlpack(tn_tensor t, bool on_host)
{
    if (tn_check(t) != TN_OK)
        return NULL;
    exported *e = malloc(sizeof *e);
    if (!e) {
        tni_fail_out_of_memory();
        return NULL;
    }
    *e =
        (exported){.shape = tn_shape(t), .managed = {.manager_ctx = e, .deleter = delete_exported}};
    e->managed.dl_tensor = (DLTensor){
        .ndim = e->shape.count, .dtype = dlpack_type(tn_dtype_of(t)), .shape = e->shape.at};
    if (fill_in_data(e, t, on_host) == TN_OK)
        return &e->managed;
    delete_exported(&e->managed);
    return NULL;
}
