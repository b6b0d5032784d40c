/* Running the pending graph, and seeing what it would run. */
#ifndef TENSORCL_EVAL_H
#define TENSORCL_EVAL_H

#include <tensorcl/types.h>

/* Enqueues the work for `roots`, sharing kernels among them, and stores each on its device. It
 * waits only for the first launch of a new kernel. After a failure, every handle keeps its value.
 */
TN_API tn_status tn_eval(const tn_tensor *roots, int count);

/* Turns fusion on or off for this thread's evaluations, and returns the setting before. Off, each
 * operation is a kernel of its own. Threads start with it on, unless TENSORCL_FUSION is 0. */
TN_API bool tn_set_fusion(bool on);

/* Describes the kernels that tn_eval would run: what is in each and why each fusion stopped.
 * Nothing is run or compiled. Free the text with tn_free. NULL on failure. */
TN_API char *tn_explain(const tn_tensor *roots, int count, bool with_source);

/* The same as a Graphviz graph, with a box for each kernel. Free the text with tn_free. NULL on
 * failure. */
TN_API char *tn_graphviz(const tn_tensor *roots, int count);

/* Waits for the devices and frees everything. Handles and devices become invalid, and the library
 * can be used again. It is optional, and no other thread may be inside the library meanwhile. */
TN_API void tn_shutdown(void);

#endif
