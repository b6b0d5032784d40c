/* Handles and scopes. Everything here needs the graph lock. */
#ifndef RUNTIME_GRAPH_HANDLE_H
#define RUNTIME_GRAPH_HANDLE_H

#include "runtime/graph/node.h"

/* Never NULL: a bad handle gives an error node. */
node *tni_handle_node(tn_tensor t);

/* A handle in this thread's scope, with a reference of its own. For NULL, or when there is no room
 * for one more, the handle of an out-of-memory error. */
tn_tensor tni_handle_new(node *n);

/* TN_OK, or an error node's status, with its message as this thread's latest failure. */
tn_status tni_node_status(const node *n);

/* Ends this thread's innermost scope, and moves its newest handles, `results`, to the one around.
 */
void tni_scope_end_keeping(const tn_tensor *results, int count);

void tni_handles_release_all(void);

#endif
