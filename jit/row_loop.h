/* The source of one loop over a row, with its reductions and scans. */
#ifndef JIT_ROW_LOOP_H
#define JIT_ROW_LOOP_H

#include "jit/statement.h"

static inline int items_per_group(const kernel_code *code)
{
    return code->group_size / code->team_size;
}

/* Work-items with neighbouring numbers read neighbouring memory: along a row they are members of
 * one team, and across columns they belong to different ones. */
static inline int member_stride(const kernel_code *code)
{
    return code->lanes_along_row ? 1 : items_per_group(code);
}

void tni_write_row_loop(writer *w, int loop);

/* All the loops of a kernel that `sweeps`, for the items from `first` to `end`. */
void tni_write_sweeps(writer *w);

#endif
