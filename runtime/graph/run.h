/* Running a plan over a snapshot. */
#ifndef RUNTIME_GRAPH_RUN_H
#define RUNTIME_GRAPH_RUN_H

#include "runtime/graph/snapshot.h"

/* Commits launch by launch, so that after a failure each node is either evaluated or as it was.
 * Lets go of nodes after their last use. The graph lock must not be held. */
tn_status tni_run(snapshot *s);

#endif
