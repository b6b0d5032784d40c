/* How a reduction divides a shape into rows, in a form that compares equal across reshapes. A
 * broadcast has such a layout too: that of the reduction which it undoes. */
#ifndef JIT_ROWS_H
#define JIT_ROWS_H

#include "jit/compiler.h"

typedef enum row_order {
    ORDER_ANY,
    ORDER_KEPT,  /* steps and lanes follow the row from its start to its end */
    ORDER_SERIAL /* and each step is one element, taken by the same work-item as the last */
} row_order;

typedef struct row_layout {
    int count; /* runs of neighbouring axes that are all reduced or all kept; 0 for no layout */
    int64_t extent[TN_MAX_RANK];
    bool reduced[TN_MAX_RANK];
    int64_t rows, length, parts;
    int64_t part_length; /* where it matters which elements a part has; else 0 */
    row_order order;
} row_layout;

/* Also of a scan or a scatter. */
row_layout tni_rows_of_reduction(const compiler *c, int node);

/* No layout unless the view does nothing but broadcast. */
row_layout tni_rows_of_broadcast(const compiler *c, int view);

bool tni_rows_equal(const row_layout *a, const row_layout *b);

#endif
