#include "runtime/graph/eval.h"

#include "base/error.h"
#include "runtime/graph/handle.h"
#include "runtime/graph/plan_cache.h"
#include "runtime/graph/request.h"
#include "runtime/graph/run.h"

#include <tensorcl/eval.h>

/* The transfers beneath its source have been made, so this recurses only once. */
static tn_status transfer(node *n)
{
    tni_graph_lock();
    node *source = n->buffer ? NULL : tni_node_retain(storage_of(n->inputs[0]));
    tni_graph_unlock();
    if (!source)
        return TN_OK;
    tn_status status = tni_eval_nodes(&source, 1);
    buffer *b = status == TN_OK ? tni_buffer_acquire(n->device, op_bytes(&n->op)) : NULL;
    status =
        b ? tni_buffer_transfer(b, source->buffer, (size_t)op_bytes(&n->op)) : tn_last_status();
    tni_graph_lock();
    if (status == TN_OK)
        tni_node_attach(n, b);
    else
        tni_buffer_release(b);
    tni_node_release(source);
    tni_graph_unlock();
    return status;
}

static tn_status evaluate(request wanted)
{
    tn_status status = TN_OK;
    wanted.runs = true;
    for (bool again = true; again && status == TN_OK;) {
        request r = wanted;
        status = tni_request_open(&r);
        again = r.transfers.count > 0;
        for (int i = 0; i < r.transfers.count && status == TN_OK; i++)
            status = transfer(r.transfers.at[i]);
        for (int i = 0; i < r.snapshots.count && status == TN_OK; i++)
            status = tni_run(&r.snapshots.at[i]);
        tni_request_close(&r);
    }
    return status;
}

tn_status tn_eval(const tn_tensor *roots, int count)
{
    return evaluate((request){.handles = roots, .count = count});
}

tn_status tni_eval_nodes(node *const *roots, int count)
{
    return evaluate((request){.nodes = roots, .count = count});
}

void tni_eval_early(tn_tensor t)
{
    if (evaluate((request){.handles = &t, .count = 1, .early = true}) == TN_OK)
        return;
    tni_graph_lock();
    tni_handle_node(t)->depth = 0; /* so that not every later operation tries again */
    tni_graph_unlock();
}

void tn_shutdown(void)
{
    tni_graph_lock();
    tni_handles_release_all();
    tni_graph_unlock();
    tni_plan_cache_clear();
    tni_devices_shut_down();
}
