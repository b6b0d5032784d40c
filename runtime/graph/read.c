/* Reading values back to the host. No buffer is held meanwhile: a device's queue is in order, so
 * whatever uses one next comes after the read. */
#include "base/error.h"
#include "runtime/graph/eval.h"
#include "runtime/graph/fault.h"
#include "runtime/graph/handle.h"

#include <inttypes.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <tensorcl/opencl.h>
#include <tensorcl/read.h>
#include <tensorcl/tensor.h>

typedef struct pending_read {
    tn_device *device;
    event *end; /* set on the last read from each device */
    int64_t fault_word;
} pending_read;

struct tn_reading {
    listener listener;
    tn_reading_callback callback;
    void *context;
    atomic_int unfinished; /* devices that the callback still waits for */
    atomic_bool failed;
    sem_t called;
    int count;
    pending_read at[];
};

static void read_scalar(const node *n, void *data, size_t bytes)
{
    float real = (float)n->scalar.real;
    uint64_t integer = (uint64_t)n->scalar.integer;
    memcpy(data, n->scalar.class == CLASS_FLOAT ? (void *)&real : (void *)&integer, bytes);
}

static tn_status check_destination(const node *n, const tn_read *read, bool prefix)
{
    if (tni_node_status(n) != TN_OK)
        return n->error.status;
    size_t whole = (size_t)op_bytes(&n->op);
    if (prefix ? read->bytes > whole || read->bytes % tn_dtype_size(n->op.dtype) != 0
               : read->bytes != whole)
        return tni_fail(TN_ERROR_ARGUMENT, "into_data: %s%s has %zu bytes, but the array has %zu",
                        tn_dtype_name(n->op.dtype), tni_dims_text(n->op.shape, n->op.rank).chars,
                        whole, read->bytes);
    return read->data || read->bytes == 0
               ? TN_OK
               : tni_fail(TN_ERROR_ARGUMENT, "into_data: the array is NULL");
}

static tn_status enqueue(tn_reading *r, node *n, const tn_read *read)
{
    pending_read *p = &r->at[r->count++];
    p->device = n->device;
    int earlier = r->count - 2;
    while (earlier >= 0 && r->at[earlier].device != p->device)
        earlier--;
    if (earlier >= 0) {
        p->end = r->at[earlier].end;
        r->at[earlier].end = NULL;
    }
    tn_status status = TN_OK;
    if (n->fault)
        status =
            tni_buffer_begin_read(n->fault->buffer, &p->fault_word, sizeof p->fault_word, &p->end);
    if (status != TN_OK || read->bytes == 0)
        return status;
    if (n->kind == NODE_TENSOR)
        return tni_buffer_begin_read(storage_of(n)->buffer, read->data, read->bytes, &p->end);
    read_scalar(n, read->data, read->bytes);
    return TN_OK;
}

/* `nodes` has room for one for each read. They are held, since another thread may release a handle.
 */
static tn_status start(tn_reading *r, node **nodes, const tn_read *reads, int count, bool prefix)
{
    tn_status status = TN_OK;
    tni_graph_lock();
    for (int i = 0; i < count; i++) {
        nodes[i] = tni_node_retain(tni_handle_node(reads[i].tensor));
        status = status == TN_OK ? check_destination(nodes[i], &reads[i], prefix) : status;
    }
    tni_graph_unlock();
    if (status == TN_OK)
        status = tni_eval_nodes(nodes, count);
    for (int i = 0; i < count && status == TN_OK; i++)
        status = enqueue(r, nodes[i], &reads[i]);
    tni_graph_lock();
    for (int i = 0; i < count; i++)
        tni_node_release(nodes[i]);
    tni_graph_unlock();
    return status;
}

static tn_status first_fault(const tn_reading *r)
{
    tn_status status = TN_OK;
    for (int i = 0; i < r->count && status == TN_OK; i++)
        status = tni_fault_status(r->at[i].fault_word);
    return status;
}

/* It waits even after a failure, so that nothing writes to the caller's arrays later. */
static tn_status finish(tn_reading *r, tn_status status)
{
    for (int i = 0; i < r->count; i++) {
        tn_status waited = r->at[i].end ? tni_event_finish(r->at[i].device, r->at[i].end) : TN_OK;
        status = status == TN_OK ? waited : status;
    }
    if (r->callback) {
        while (sem_wait(&r->called) != 0) { /* a signal came first */
        }
        sem_destroy(&r->called);
    }
    status = status == TN_OK ? first_fault(r) : status;
    free(r);
    return status;
}

static tn_status begin_reading(const tn_read *reads, int count, bool prefix, tn_reading **reading)
{
    *reading = NULL;
    if (count < 0 || (count > 0 && !reads))
        return tni_fail(TN_ERROR_ARGUMENT,
                        "into_data: the reads are NULL, or their count of %d is negative", count);
    tn_reading *r = calloc(1, sizeof *r + (size_t)count * (sizeof *r->at + sizeof(node *)));
    if (!r)
        return tni_fail_out_of_memory();
    tn_status status = start(r, (node **)(r->at + count), reads, count, prefix);
    if (status != TN_OK)
        return finish(r, status);
    *reading = r;
    return TN_OK;
}

static tn_status read_now(const tn_read *reads, int count, bool prefix)
{
    tn_reading *r = NULL;
    tn_status status = begin_reading(reads, count, prefix, &r);
    return r ? finish(r, TN_OK) : status;
}

tn_status tn_into_data(tn_tensor t, void *data, size_t bytes)
{
    return read_now(&(tn_read){t, data, bytes}, 1, false);
}

tn_status tn_into_data_prefix(tn_tensor t, void *data, size_t bytes)
{
    return read_now(&(tn_read){t, data, bytes}, 1, true);
}

tn_status tn_into_data_many(const tn_read *reads, int count)
{
    return read_now(reads, count, false);
}

tn_status tn_into_data_async(const tn_read *reads, int count, tn_reading **reading)
{
    if (!reading)
        return tni_fail(TN_ERROR_ARGUMENT, "into_data_async: the place for the reading is NULL");
    tn_status status = begin_reading(reads, count, false, reading);
    for (int i = 0; *reading && i < count; i++)
        if ((*reading)->at[i].end)
            tni_device_flush((*reading)->at[i].device);
    return status;
}

static void note_arrival(listener *l, bool succeeded)
{
    tn_reading *r = (tn_reading *)l;
    if (!succeeded)
        r->failed = true;
    if (--r->unfinished > 0)
        return;
    r->callback(r->failed ? tni_fail(TN_ERROR_DEVICE, "reading back failed") : first_fault(r),
                r->context);
    sem_post(&r->called);
}

tn_status tn_reading_notify(tn_reading *reading, tn_reading_callback callback, void *context)
{
    if (!reading || !callback || reading->callback)
        return tni_fail(
            TN_ERROR_ARGUMENT,
            "reading_notify: the reading or the callback is NULL, or the reading has one already");
    reading->listener.notify = note_arrival;
    reading->callback = callback;
    reading->context = context;
    reading->unfinished = 1;
    sem_init(&reading->called, 0, 0);
    for (int i = 0; i < reading->count; i++) {
        if (reading->at[i].end) {
            reading->unfinished++;
            tni_event_listen(reading->at[i].end, &reading->listener);
        }
    }
    note_arrival(&reading->listener, true);
    return TN_OK;
}

bool tn_reading_done(const tn_reading *reading)
{
    for (int i = 0; reading && i < reading->count; i++)
        if (reading->at[i].end && !tni_event_done(reading->at[i].end))
            return false;
    return true;
}

tn_status tn_reading_wait(tn_reading *reading)
{
    return reading ? finish(reading, TN_OK)
                   : tni_fail(TN_ERROR_ARGUMENT, "reading_wait: the reading is NULL");
}

/* A copy of a lazy value that nothing else can see, to be computed in the array; or NULL. */
static node *copy_into(node *n, void *data, size_t bytes)
{
    if (n->kind != NODE_TENSOR || !storage_of(n)->inputs[0] || bytes != (size_t)op_bytes(&n->op) ||
        !data || tni_device_check(n->device) != TN_OK || !tni_device_can_borrow(n->device, data))
        return NULL;
    op copy = {.kind = OP_MAP,
               .primitive = PRIM_COPY,
               .dtype = n->op.dtype,
               .rank = n->op.rank,
               .arity = 1};
    memcpy(copy.shape, n->op.shape, sizeof copy.shape);
    node *made = tni_node_new(n->device, &copy, NULL, &n);
    if (made)
        made->destination =
            tni_buffer_borrow(n->device, (int64_t)bytes, &(loan){.host = data, .writable = true});
    return made;
}

tn_status tn_into_data_lent(tn_tensor t, void *data, size_t bytes)
{
    tni_graph_lock();
    node *copy = copy_into(tni_handle_node(t), data, bytes);
    tn_tensor own = copy ? tni_handle_new(copy) : TN_NONE;
    tn_device *device = copy ? copy->device : NULL;
    tni_node_release(copy);
    tni_graph_unlock();
    tn_status status = tn_into_data(device ? own : t, data, bytes);
    if (device && status != TN_OK) /* a kernel may have been launched */
        tn_synchronize(device);
    tn_release(own);
    return status;
}

cl_mem tn_buffer_of(tn_tensor t)
{
    if (tn_into_data_prefix(t, NULL, 0) != TN_OK)
        return NULL;
    tni_graph_lock();
    buffer *b = storage_of(tni_handle_node(t))->buffer;
    cl_mem memory = b ? tni_buffer_memory(b) : NULL;
    tni_graph_unlock();
    if (!memory)
        tni_fail(TN_ERROR_ARGUMENT, "buffer_of: an empty tensor or a weak scalar has no buffer");
    return memory;
}
