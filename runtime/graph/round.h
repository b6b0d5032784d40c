/* An evaluation that spans devices goes in rounds. Each makes the transfers that have the most
 * others waiting on them, and meanwhile starts whatever needs none. */
#ifndef RUNTIME_GRAPH_ROUND_H
#define RUNTIME_GRAPH_ROUND_H

#include "runtime/graph/snapshot.h"

/* Each node in these has a reference. */
typedef struct round {
    node_list transfers, sources; /* in pairs */
    LIST(int64_t) offsets;        /* in bytes, into each source */
    node_list meanwhile;
} round_plan;

/* It stays empty if no transfer is pending beneath the roots. Needs the graph lock. */
void tni_plan_round(arena *memory, node_list roots, round_plan *out);

#endif
