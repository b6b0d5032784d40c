/* The word in a fault (see node.h): the operation that met a bad index, and the size of its axis.
 */
#ifndef RUNTIME_GRAPH_FAULT_H
#define RUNTIME_GRAPH_FAULT_H

#include <tensorcl/types.h>

/* Always positive. */
int64_t tni_fault_word(const char *operation, int64_t size);

/* TN_OK for 0. Any other word is recorded as this thread's failure. */
tn_status tni_fault_status(int64_t word);

#endif
