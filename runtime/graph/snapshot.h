/* Turning roots into a trace, and deciding what else to store on the way. */
#ifndef RUNTIME_GRAPH_SNAPSHOT_H
#define RUNTIME_GRAPH_SNAPSHOT_H

#include "runtime/graph/node.h"

typedef LIST(node *) node_list;

/* All that a plan depends on. Its bytes key the plan cache. */
typedef struct trace {
    int32_t device, fusion;
    int64_t count;
    trace_node nodes[];
} trace;

static inline size_t trace_bytes(const trace *t)
{
    return sizeof *t + (size_t)t->count * sizeof t->nodes[0];
}

typedef struct snapshot {
    tn_device *device;
    trace *trace;
    node_list nodes; /* in the trace's order, each with a reference until it is set to NULL */
} snapshot;

typedef enum reach { ONE_DEVICE, ALL_DEVICES } reach;

/* Lists the pending graph with inputs first, and leaves each node's place in its `scratch`. Needs
 * the graph lock. */
node_list tni_walk(arena *memory, node_list roots, reach how_far);

/* For each node of a walk, the stored bytes beneath it, counting shared ones once for each way
 * down. */
int64_t *tni_pinned_bytes(arena *memory, node_list order);

/* Storing a value unasked must not cost much more memory than leaving it lazy. */
static inline bool worth_storing(const node *n, int64_t affordable)
{
    return n->inputs[0] && !op_is_view(&n->op) && op_bytes(&n->op) <= max64(affordable, MIB);
}

/* Takes the pending graph of `roots`, which are lazy and on one device. For an early evaluation,
 * the values that the program has kept are stored too. Needs the graph lock. */
snapshot tni_snapshot(arena *memory, node_list roots, bool fusion, bool early);

/* Whether a new node's pending graph has grown so deep, or pins so much memory, that it should be
 * evaluated now. Needs the graph lock. */
bool tni_is_overdue(node *n);

#endif
