/* Cutting long work into parts or passes, so that it is parallel and its sums stay accurate. */
#ifndef JIT_SPLIT_H
#define JIT_SPLIT_H

#include "jit/compiler.h"

/* Fills in `order`, adding the temporaries that long reductions, scans, sorts and products need. */
void tni_split(compiler *c);

/* A scatter of `m` values into each of `lines` separate lines of `n` elements is one of:
 *  - serial along each line, with `parts` 1;
 *  - the same into `parts` private copies of the lines, which are then reduced;
 *  - `sorted` by index, with a work-item for each element that is hit. */
typedef struct scatter_method {
    int64_t parts;
    bool sorted;
} scatter_method;

scatter_method tni_scatter_method(const device_traits *device, int64_t lines, int64_t n, int64_t m);

#endif
