/* Scheduling: how a kernel's axes become vectors, loops and work-items on a kind of device. */
#ifndef JIT_SCHEDULE_H
#define JIT_SCHEDULE_H

#include "jit/lower.h"

enum { CPU_WIDTH = 16 }; /* always, so that each maths function has one implementation */

/* Several axes that one counter runs through in row-major order. */
typedef struct loop {
    int axes[MAX_LOOP_AXES], count;
    int64_t extent;
} loop;

static inline void append_axis(const lowered *k, loop *l, int axis)
{
    l->axes[l->count++] = axis;
    l->extent *= k->axes[axis].extent;
}

typedef enum loop_role {
    LOOP_ITEMS, /* kept axes, one value for each item */
    LOOP_STEPS, /* reduced axes, one value for each step */
    LOOP_LANES, /* the axes that vectors run along, all kept or all reduced */
    LOOP_COUNT
} loop_role;

typedef struct schedule {
    const struct blocking *product; /* if set, items are its blocks, and LOOP_ITEMS its rows */
    loop loops[LOOP_COUNT];
    bool has_steps, lanes_along_row, streams, sweeps;
    int width;
    int band; /* consecutive items go down this many rows before they go across, or 1 */
    int team_size;
    int64_t vectors; /* that cover LOOP_LANES */
    int64_t items, steps_per_part, steps, parts, span;
    int64_t global_size, local_size;
} schedule;

schedule tni_schedule(const compiler *c, const lowered *k, int64_t bytes_moved);

/* For a routine: independent items, each about as much work as that many vectors. */
schedule tni_schedule_items(const device_traits *device, int64_t items, int64_t work_per_item);

/* With f the loop's counter, an index's terms on the loop's axes sum to that of
 * tni_loop_factor(index, l, i) * (f / the extents after axis i), over i. Where the index treats two
 * neighbouring axes as one, the factor is 0 and that division is never made. */
int64_t tni_loop_factor(const lowered *k, affine index, const loop *l, int i);

#endif
