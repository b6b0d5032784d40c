/* Buffers over memory that belongs to the caller. */
#include "runtime/device/internal.h"

#include <inttypes.h>
#include <stdlib.h>

enum { WIDEST_VECTOR = 128 }; /* kernels count on a buffer's being aligned to it */

bool tni_device_can_borrow(const tn_device *device, const void *host)
{
    return device->info.shares_host_memory && (uintptr_t)host % WIDEST_VECTOR == 0;
}

static tn_status check_buffer(tn_device *device, cl_mem memory, int64_t bytes, bool *aligned)
{
    cl_context context = NULL;
    cl_mem_flags flags = 0;
    size_t size = 0;
    void *host = NULL;
    const struct {
        cl_mem_info property;
        size_t bytes;
        void *value;
    } queries[] = {{CL_MEM_CONTEXT, sizeof(cl_context), &context},
                   {CL_MEM_FLAGS, sizeof flags, &flags},
                   {CL_MEM_SIZE, sizeof size, &size},
                   {CL_MEM_HOST_PTR, sizeof host, &host}};
    cl_int code = memory ? CL_SUCCESS : CL_INVALID_MEM_OBJECT;
    for (int i = 0; i < COUNT_OF(queries) && code == CL_SUCCESS; i++)
        code = clGetMemObjectInfo(memory, queries[i].property, queries[i].bytes, queries[i].value,
                                  NULL);
    if (code != CL_SUCCESS)
        return code == CL_INVALID_MEM_OBJECT
                   ? tni_fail(TN_ERROR_ARGUMENT, "that is not an OpenCL buffer")
                   : tni_cl_status(device, code, "asking about a buffer");
    if (context != device->context)
        return tni_fail(
            TN_ERROR_DEVICE,
            "the buffer belongs to another context than device %d; see tn_device_from_queue",
            device->info.index);
    if (size < (uint64_t)bytes)
        return tni_fail(TN_ERROR_ARGUMENT,
                        "the tensor has %" PRId64 " bytes, but the buffer has %zu", bytes, size);
    if (flags & CL_MEM_WRITE_ONLY)
        return tni_fail(TN_ERROR_ARGUMENT,
                        "kernels may not read the buffer, since it is CL_MEM_WRITE_ONLY");
    *aligned = (uintptr_t)host % WIDEST_VECTOR == 0;
    return TN_OK;
}

/* Puts a copy that kernels can read in the place of the caller's buffer. */
static tn_status realign(buffer *b)
{
    cl_int code = CL_SUCCESS;
    buffer original = *b;
    b->memory =
        clCreateBuffer(b->device->context, CL_MEM_READ_WRITE, (size_t)b->capacity, NULL, &code);
    return b->memory ? tni_buffer_copy(b, &original, (size_t)b->capacity)
                     : tni_cl_status(b->device, code, "allocating a buffer");
}

static tn_status wrap(buffer *b, const loan *l)
{
    cl_int code = CL_SUCCESS;
    if (l->host) {
        b->memory = clCreateBuffer(b->device->context,
                                   CL_MEM_USE_HOST_PTR |
                                       (l->writable ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY),
                                   (size_t)b->capacity, l->host, &code);
        return tni_cl_status(b->device, code, "borrowing an array");
    }
    bool aligned = false;
    if (check_buffer(b->device, l->memory, b->capacity, &aligned) != TN_OK)
        return tn_last_status();
    if (aligned && (code = clRetainMemObject(l->memory)) != CL_SUCCESS)
        return tni_cl_status(b->device, code, "retaining a buffer");
    b->memory = l->memory;
    return aligned ? TN_OK : realign(b);
}

buffer *tni_buffer_borrow(tn_device *device, int64_t bytes, const loan *l)
{
    if (tni_device_open(device) != TN_OK)
        return NULL;
    buffer *b = calloc(1, sizeof *b);
    if (!b) {
        tni_fail_out_of_memory();
        return NULL;
    }
    *b = (buffer){.device = device, .capacity = bytes, .borrowed = true, .loan = *l};
    if (wrap(b, l) == TN_OK)
        return b;
    tni_buffer_free(b);
    return NULL;
}

/* A marker tells when the queue has got past the last kernel that could read the memory. */
void tni_loan_end(buffer *b)
{
    tn_device *device = b->device;
    if (!b->loan.give_back) {
        tni_buffer_free(b);
        return;
    }
    if (clEnqueueMarkerWithWaitList(device->queue, 0, NULL, &b->last_use) != CL_SUCCESS)
        clFinish(device->queue);
    b->next_free = device->ended_loans;
    device->ended_loans = b;
}

static buffer *take_returnable(tn_device *device)
{
    pthread_mutex_lock(&device->lock);
    buffer *taken = NULL;
    buffer *waiting = device->ended_loans;
    device->ended_loans = NULL;
    while (waiting) {
        buffer *b = waiting;
        waiting = b->next_free;
        bool unused = tni_buffer_is_idle(b);
        b->next_free = unused ? taken : device->ended_loans;
        if (unused)
            taken = b;
        else
            device->ended_loans = b;
    }
    pthread_mutex_unlock(&device->lock);
    return taken;
}

static void give_back(buffer *list)
{
    while (list) {
        loan l = list->loan;
        buffer *next = list->next_free;
        tni_buffer_free(list);
        l.give_back(l.context);
        list = next;
    }
}

void tni_device_return_loans(tn_device *device)
{
    give_back(device->ended_loans ? take_returnable(device) : NULL);
}

void tni_device_return_all_loans(tn_device *device)
{
    for (buffer *b = device->ended_loans; b; b = b->next_free)
        if (b->last_use)
            clWaitForEvents(1, &b->last_use);
    give_back(atomic_exchange(&device->ended_loans, NULL));
}
