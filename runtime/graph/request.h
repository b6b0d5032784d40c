/* From the caller's roots to a snapshot for each device. */
#ifndef RUNTIME_GRAPH_REQUEST_H
#define RUNTIME_GRAPH_REQUEST_H

#include "runtime/graph/round.h"

typedef struct request {
    const tn_tensor *handles; /* the roots are these, or if this is NULL: */
    node *const *nodes;
    int count;
    bool early;
    bool values_only; /* and not the faults behind them */
    bool runs;        /* and so needs its pending transfers made first */

    arena memory;
    jmp_buf out_of_memory;
    round_plan round;         /* if it has transfers, there are no: */
    LIST(snapshot) snapshots; /* one for each device that has work */
} request;

/* These take the graph lock. A request has to be closed even if opening it failed. */
tn_status tni_request_open(request *r);
void tni_request_close(request *r);

#endif
