/* Questions about a handle. */
#include "runtime/graph/handle.h"

#include <string.h>
#include <tensorcl/tensor.h>

typedef struct facts {
    tn_dims shape;
    tn_dtype dtype;
    tn_device *device;
    const char *message;
} facts;

static facts facts_of(tn_tensor t)
{
    facts f = {{.count = -1}, TN_DTYPE_COUNT, NULL, ""};
    tni_graph_lock();
    const node *n = tni_handle_node(t);
    if (n->kind == NODE_ERROR) {
        f.message = n->error.message;
    } else {
        f.shape.count = n->op.rank;
        memcpy(f.shape.at, n->op.shape, sizeof f.shape.at);
        f.dtype = n->op.dtype;
        f.device = n->device;
    }
    tni_graph_unlock();
    return f;
}

tn_status tn_check(tn_tensor t)
{
    tni_graph_lock();
    tn_status status = tni_node_status(tni_handle_node(t));
    tni_graph_unlock();
    return status;
}

const char *tn_error_message(tn_tensor t)
{
    return facts_of(t).message;
}

tn_dims tn_shape(tn_tensor t)
{
    return facts_of(t).shape;
}

int64_t tn_size(tn_tensor t)
{
    tn_dims shape = tn_shape(t);
    return shape.count < 0 ? -1 : product(shape.at, shape.count);
}

tn_dtype tn_dtype_of(tn_tensor t)
{
    return facts_of(t).dtype;
}

tn_device *tn_device_of(tn_tensor t)
{
    return facts_of(t).device;
}
