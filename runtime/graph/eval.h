#ifndef RUNTIME_GRAPH_EVAL_H
#define RUNTIME_GRAPH_EVAL_H

#include "runtime/graph/node.h"

/* Evaluates a tensor that tni_is_overdue has picked. A failure is left for the read to find. */
void tni_eval_early(tn_tensor t);

#endif
