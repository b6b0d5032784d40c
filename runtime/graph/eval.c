#include "runtime/graph/eval.h"

#include "base/error.h"
#include "runtime/graph/handle.h"
#include "runtime/graph/plan_cache.h"
#include "runtime/graph/request.h"
#include "runtime/graph/run.h"

#include <stdlib.h>
#include <tensorcl/eval.h>

static tn_status evaluate(request wanted);

static tn_status evaluate_values(node_list roots)
{
    return evaluate((request){.nodes = roots.at, .count = roots.count, .values_only = true});
}

typedef struct shipment {
    buffer *arriving;
    transfer *transfer;
} shipment;

static tn_status send(const node *n, const node *source, int64_t offset, shipment *s)
{
    s->arriving = tni_buffer_acquire(n->device, op_bytes(&n->op));
    s->transfer = s->arriving
                      ? tni_transfer_begin(s->arriving, source->buffer, offset, op_bytes(&n->op))
                      : NULL;
    return s->transfer ? TN_OK : tn_last_status();
}

static tn_status receive(node *n, shipment *s, tn_status status)
{
    if (status == TN_OK)
        status = tni_transfer_finish(s->transfer);
    tni_transfer_free(s->transfer);
    tni_graph_lock();
    if (status == TN_OK)
        tni_node_attach(n, s->arriving);
    else
        tni_buffer_release(s->arriving);
    tni_graph_unlock();
    return status;
}

/* A transfer sets out straight after its producer, and the host waits only once every device has
 * been given what it can do. Nothing evaluated here awaits a transfer, so this recurses only once.
 */
static tn_status run_round(const round_plan *r)
{
    shipment *shipments = calloc((size_t)r->transfers.count, sizeof *shipments);
    if (!shipments)
        return tni_fail_out_of_memory();
    tn_status status = evaluate_values(r->sources);
    for (int i = 0; i < r->transfers.count && status == TN_OK; i++)
        status = send(r->transfers.at[i], r->sources.at[i], r->offsets.at[i], &shipments[i]);
    if (status == TN_OK)
        status = evaluate_values(r->meanwhile);
    for (int i = 0; i < r->transfers.count; i++)
        status = receive(r->transfers.at[i], &shipments[i], status);
    free(shipments);
    return status;
}

static tn_status evaluate(request wanted)
{
    tn_status status = TN_OK;
    wanted.runs = true;
    for (bool again = true; again && status == TN_OK;) {
        request r = wanted;
        status = tni_request_open(&r);
        again = status == TN_OK && r.round.transfers.count > 0;
        if (again)
            status = run_round(&r.round);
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
