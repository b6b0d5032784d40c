#ifndef RUNTIME_GRAPH_EVAL_H
#define RUNTIME_GRAPH_EVAL_H

#include "runtime/graph/node.h"

/* tn_eval for nodes that the caller holds. Neither of these may be called with the graph lock. */
tn_status tni_eval_nodes(node *const *roots, int count);

/* Evaluates a tensor that tni_is_overdue has picked. A failure is left for the read to find. */
void tni_eval_early(tn_tensor t);

#endif
