/* How a reduction divides a shape into rows, in a form that compares equal across reshapes. A
 * broadcast has such a layout too: that of the reduction which it undoes. */
#ifndef JIT_ROWS_H
#define JIT_ROWS_H

#include "jit/compiler.h"

typedef struct row_layout {
    int count; /* runs of neighbouring axes that are all reduced or all kept; 0 for no layout */
    int64_t extent[TN_MAX_RANK];
    bool reduced[TN_MAX_RANK];
    int64_t rows, length, parts;
} row_layout;

row_layout tni_rows_of_reduction(const compiler *c, int node);

/* No layout unless the view does nothing but broadcast. */
row_layout tni_rows_of_broadcast(const compiler *c, int view);

bool tni_rows_equal(const row_layout *a, const row_layout *b);

/* Fills in `order`, putting a partial reduction before each that is too long for one pass. */
void tni_split_reductions(compiler *c);

#endif
