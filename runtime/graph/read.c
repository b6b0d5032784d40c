/* Reading a value back to the host. */
#include "base/error.h"
#include "runtime/graph/handle.h"

#include <inttypes.h>
#include <string.h>
#include <tensorcl/eval.h>

static tn_status check_fault(const node *fault)
{
    int64_t word = 0; /* one more than the size of the axis */
    tn_status status = fault ? tni_buffer_read(fault->buffer, &word, sizeof word) : TN_OK;
    if (status != TN_OK || word == 0)
        return status;
    return tni_fail(TN_ERROR_INDEX, "take: an index is out of range for an axis of size %" PRId64,
                    word - 1);
}

static void read_scalar(const node *n, void *data, size_t bytes)
{
    float real = (float)n->scalar.real;
    uint64_t integer = (uint64_t)n->scalar.integer;
    memcpy(data, n->scalar.class == CLASS_FLOAT ? (void *)&real : (void *)&integer, bytes);
}

static tn_status check_destination(const node *n, const void *data, size_t bytes)
{
    if (tni_node_status(n) != TN_OK)
        return n->error.status;
    if (bytes != (uint64_t)op_bytes(&n->op))
        return tni_fail(TN_ERROR_ARGUMENT,
                        "into_data: %s%s has %" PRId64 " bytes, but the array has %zu",
                        tn_dtype_name(n->op.dtype), tni_dims_text(n->op.shape, n->op.rank).chars,
                        op_bytes(&n->op), bytes);
    return data || bytes == 0 ? TN_OK : tni_fail(TN_ERROR_ARGUMENT, "into_data: the array is NULL");
}

static tn_status read_node(tn_tensor t, node *n, void *data, size_t bytes)
{
    tn_status status = check_destination(n, data, bytes);
    if (status == TN_OK)
        status = tn_eval(&t, 1);
    if (status == TN_OK)
        status = check_fault(n->fault);
    if (status != TN_OK || bytes == 0)
        return status;
    if (n->kind == NODE_TENSOR)
        return tni_buffer_read(storage_of(n)->buffer, data, bytes);
    read_scalar(n, data, bytes);
    return TN_OK;
}

tn_status tn_into_data(tn_tensor t, void *data, size_t bytes)
{
    tni_graph_lock();
    node *n = tni_node_retain(tni_handle_node(t)); /* another thread may release the handle */
    tni_graph_unlock();
    tn_status status = read_node(t, n, data, bytes);
    tni_graph_lock();
    tni_node_release(n);
    tni_graph_unlock();
    return status;
}
