/* Grouping: which values are stored, and which of them share a kernel. */
#ifndef JIT_GROUP_H
#define JIT_GROUP_H

#include "jit/rows.h"

/* One launch. Whatever lies between its outputs and other stored values is computed inside it. */
typedef struct group {
    int_list outputs;
    int lead;                /* the first of them, which sets the kernel's shape */
    int product;             /* the OP_MATMUL that all else in it follows, or NONE */
    row_layout rows;         /* shared by all its reductions */
    int row_path, full_path; /* how a row's result and a row's elements are reached, or NONE */
    int arguments;           /* at most this many buffers, scalars and offsets */
    int operations, reductions;
} group;

typedef LIST(group) group_list;

/* Marks the values that must be stored however the rest is grouped. */
void tni_mark_required_stores(compiler *c);

/* Fills in `home` and each node's store reason. The groups run from the last to the first. */
group_list tni_group(compiler *c);

#endif
