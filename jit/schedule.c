#include "jit/schedule.h"

enum {

    GPU_VECTOR_BYTES = 16,
    GPU_ACCUMULATOR_BYTES = 32,
    GPU_THREADS_PER_UNIT = 2048,
    GPU_STEPS_PER_MEMBER = 8,
    GPU_MIN_ITEMS_ACROSS = 16, /* keeps a team's neighbours coalesced where it walks down columns */
    GPU_SCAN_TEAM = 16,        /* each member adds up the shares of all the others */
    ROUTINE_WIDTH = 8,
    SHORT_STEP = 4,
    BAND_ROWS = 16,
    CPU_BAND_ROWS = 32,
    CPU_MIN_TILE_ROWS = 3,
    CPU_MIN_SPAN_VECTORS = 1024, /* less work than this is not worth waking another core */
    CPU_TASKS_PER_UNIT = 16,
    CPU_SWEEP_VECTORS = 64
};

int64_t tni_loop_factor(const lowered *k, affine index, const loop *l, int i)
{
    int64_t factor = tni_index_factor(index, l->axes[i]);
    if (i + 1 == l->count)
        return factor;
    int inner = l->axes[i + 1];
    return factor - tni_index_factor(index, inner) * k->axes[inner].extent;
}

static bool is_access(const value *v)
{
    return v->kind == IN_LOAD || v->kind == IN_STORE;
}

static bool walks_row(const lowered *k, affine index)
{
    for (int axis = 0; axis < k->axis_count; axis++)
        if (k->axes[axis].role == AXIS_REDUCED && tni_index_factor(index, axis) != 0)
            return true;
    return false;
}

/* Those that move along an axis by 1 up to `step`, forwards. */
static int close_accesses(const lowered *k, int axis, int step, bool only_in_rows)
{
    int count = 0;
    for (int i = 0; i < k->values.count; i++) {
        const value *v = &k->values.at[i];
        int64_t factor = tni_index_factor(v->index, axis);
        count += is_access(v) && factor >= 1 && factor <= step &&
                 (!only_in_rows || walks_row(k, v->index));
    }
    return count;
}

static int64_t extent_of_role(const lowered *k, axis_role role)
{
    int64_t extent = 1;
    for (int axis = 0; axis < k->axis_count; axis++)
        extent *= k->axes[axis].role == role ? k->axes[axis].extent : 1;
    return extent;
}

static bool can_carry_lanes(const lowered *k, int axis)
{
    if (k->axes[axis].role != AXIS_REDUCED || k->order == ORDER_ANY)
        return k->axes[axis].role != AXIS_PART && axis != k->tiled_axis;
    bool innermost = axis + 1 == k->axis_count || k->axes[axis + 1].role != AXIS_REDUCED;
    return k->order == ORDER_KEPT && innermost;
}

/* Vectors run along the axis that memory does, unless its kind has too few elements to fill one.
 * A kernel that only maps follows its output. */
static int choose_lane_axis(const compiler *c, const lowered *k, bool has_steps)
{
    int64_t enough = c->device->gpu_schedule ? 8 : CPU_WIDTH;
    int best = has_steps ? NONE : k->axis_count - 1;
    int64_t best_score = -1;
    for (int axis = 0; has_steps && axis < k->axis_count; axis++) {
        if (!can_carry_lanes(k, axis))
            continue;
        int64_t filled = min64(extent_of_role(k, k->axes[axis].role), enough);
        /* Where nothing in the row is contiguous, short steps are the next best. */
        int64_t close =
            max64(close_accesses(k, axis, 1, false), close_accesses(k, axis, SHORT_STEP, true));
        int64_t score = filled * (k->values.count + 1) + close;
        if (score >= best_score) {
            best = axis;
            best_score = score;
        }
    }
    return best;
}

static int choose_width(const compiler *c, const lowered *k, int lane_axis)
{
    if (!c->device->gpu_schedule)
        return CPU_WIDTH;
    int widest = 0;
    int widest_sum = 1;
    for (int i = 0; i < k->values.count; i++) {
        const value *v = &k->values.at[i];
        const dtype_info *type = &tni_dtypes[v->dtype];
        if (is_access(v) && tni_index_factor(v->index, lane_axis) == 1)
            widest = (int)max64(widest, type->size);
        if (accumulates(v->kind))
            widest_sum = (int)max64(widest_sum, tni_dtypes[type->computed_as].size);
    }
    return (int)min64(GPU_VECTOR_BYTES / (widest ? widest : 4), GPU_ACCUMULATOR_BYTES / widest_sum);
}

static bool merges_freely(const lowered *k, int outer, int inner)
{
    loop pair = {{outer, inner}, 2, 0};
    bool free = k->axes[outer].role == k->axes[inner].role && outer != k->tiled_axis;
    for (int i = 0; free && i < k->values.count; i++)
        free = tni_loop_factor(k, k->values.at[i].index, &pair, 0) == 0;
    for (int i = 0; free && i < k->space.atoms.count; i++)
        free = tni_loop_factor(k, k->space.atoms.at[i].dividend, &pair, 0) == 0;
    return free;
}

/* A kept axis along which some load is contiguous while it strides across the lanes, or NONE. */
static int transposed_axis(const lowered *k, int lane_axis, int64_t least_rows)
{
    for (int i = 0; i < k->values.count; i++) {
        affine index = k->values.at[i].index;
        int64_t across = tni_index_factor(index, lane_axis);
        for (int axis = 0; axis < k->axis_count && (across > 1 || across < -1); axis++)
            if (tni_index_factor(index, axis) == 1 && k->axes[axis].extent >= least_rows)
                return axis;
    }
    return NONE;
}

/* Lanes that span axes which do not merge keep vectors full and contiguous operands aligned, at the
 * price of an index for each lane in the other operands. That is cheap on a GPU. */
static bool lanes_should_span(const compiler *c, int64_t run, int width, bool transposed)
{
    bool unaligned = c->device->gpu_schedule && run % width != 0 && !transposed;
    return (c->device->gpu_schedule ? run < width : 2 * run <= width) || unaligned;
}

static void assign_loops(const compiler *c, const lowered *k, int lane_axis, schedule *s)
{
    int run_start = lane_axis;
    int64_t run = k->axes[lane_axis].extent;
    while (run_start > 0 && merges_freely(k, run_start - 1, run_start))
        run *= k->axes[--run_start].extent;
    int down = s->has_steps
                   ? NONE
                   : transposed_axis(k, lane_axis,
                                     c->device->gpu_schedule ? BAND_ROWS : CPU_MIN_TILE_ROWS);
    bool span = lanes_should_span(c, run, s->width, down != NONE) ||
                (s->lanes_along_row && k->order == ORDER_KEPT);
    span &= s->lanes_along_row || k->tiled_axis == NONE;
    if (span || down >= run_start)
        down = NONE;
    for (int axis = 0; axis < k->axis_count; axis++) {
        axis_role role = k->axes[axis].role;
        if ((axis >= run_start && axis <= lane_axis) || axis == down)
            continue;
        loop_role own = role == AXIS_REDUCED ? LOOP_STEPS : LOOP_ITEMS;
        append_axis(k, &s->loops[span && role == k->axes[lane_axis].role ? LOOP_LANES : own], axis);
    }
    for (int axis = run_start; axis <= lane_axis; axis++)
        append_axis(k, &s->loops[LOOP_LANES], axis);
    if (down != NONE) {
        append_axis(k, &s->loops[LOOP_ITEMS], down);
        s->band =
            c->device->gpu_schedule ? BAND_ROWS : (int)min64(CPU_BAND_ROWS, k->axes[down].extent);
    }
}

static int64_t largest_team(const device_traits *device, const lowered *k, const schedule *s)
{
    for (int i = 0; i < k->values.count; i++)
        if (is_scan(k->values.at[i].kind))
            return s->lanes_along_row ? min64(GPU_SCAN_TEAM, device->group_size) : 1;
    if (!s->has_steps || k->order == ORDER_SERIAL)
        return 1;
    return s->lanes_along_row ? device->group_size
                              : max64(device->group_size / GPU_MIN_ITEMS_ACROSS, 1);
}

/* A team grows until its members have few steps each, and further if the device would idle. */
static void spread_over_gpu(const device_traits *device, int64_t largest, schedule *s)
{
    int64_t to_fill = (int64_t)device->compute_units * GPU_THREADS_PER_UNIT / s->items;
    int64_t team = ceil_div(s->steps_per_part, GPU_STEPS_PER_MEMBER);
    if (s->lanes_along_row)
        team = max64(team, min64(s->steps_per_part, 8)); /* 128 adjacent bytes at once */
    else
        team = min64(team, to_fill);
    if (s->items <= device->compute_units)
        team = largest;
    s->team_size = (int)ceil_power_of_two(clamp64(team, 1, largest));
    s->local_size = device->group_size;
    s->global_size = round_up(s->items * s->team_size, s->local_size);
}

static void spread_over_cpu(const device_traits *device, schedule *s)
{
    int64_t tasks = (int64_t)device->compute_units * CPU_TASKS_PER_UNIT;
    s->span = max64(ceil_div(s->items, tasks), ceil_div(CPU_MIN_SPAN_VECTORS, s->steps_per_part));
    if (s->sweeps)
        s->span = max64(s->span, ceil_div(s->vectors, max64(s->vectors / CPU_SWEEP_VECTORS, 1)));
    s->team_size = 1;
    s->local_size = 1;
    s->global_size = ceil_div(s->items, s->span);
}

/* A map over many rows loops along each, so that what a row's addresses share is worked out once.
 */
static bool has_many_rows(const device_traits *device, const schedule *s)
{
    return s->band == 1 && s->loops[LOOP_LANES].extent > s->width &&
           s->loops[LOOP_ITEMS].extent >= (int64_t)device->compute_units * CPU_TASKS_PER_UNIT;
}

schedule tni_schedule(const compiler *c, const lowered *k, int64_t bytes_moved)
{
    schedule s = {.loops = {{.extent = 1}, {.extent = 1}, {.extent = 1}}, .band = 1};
    s.has_steps = extent_of_role(k, AXIS_REDUCED) > 1;
    int lane_axis = choose_lane_axis(c, k, s.has_steps);
    s.width = choose_width(c, k, lane_axis);
    s.lanes_along_row = lane_axis != NONE && k->axes[lane_axis].role == AXIS_REDUCED;
    if (lane_axis != NONE)
        assign_loops(c, k, lane_axis, &s);
    for (int axis = 0; lane_axis == NONE && axis < k->axis_count; axis++)
        append_axis(k, &s.loops[k->axes[axis].role == AXIS_REDUCED ? LOOP_STEPS : LOOP_ITEMS],
                    axis);
    if (!c->device->gpu_schedule && !s.has_steps && has_many_rows(c->device, &s))
        s.has_steps = s.lanes_along_row = true;
    s.streams = !c->device->gpu_schedule && bytes_moved > c->device->cache_bytes &&
                k->order != ORDER_SERIAL;
    s.vectors = ceil_div(s.loops[LOOP_LANES].extent, s.width);
    s.items = round_up(s.loops[LOOP_ITEMS].extent, s.band) * (s.lanes_along_row ? 1 : s.vectors);
    s.steps = s.loops[LOOP_STEPS].extent * (s.lanes_along_row ? s.vectors : 1);
    s.parts = extent_of_role(k, AXIS_PART);
    s.steps_per_part = k->part_length ? k->part_length / (s.lanes_along_row ? s.width : 1)
                                      : ceil_div(s.steps, s.parts);
    /* Walking down one column at a time would take a cache line from each page. */
    s.sweeps = !c->device->gpu_schedule && s.has_steps && !s.lanes_along_row && k->tile == 1 &&
               k->order != ORDER_SERIAL && s.vectors >= 4 && bytes_moved > 256 * KIB &&
               close_accesses(k, lane_axis, 1, true) > 0;
    if (c->device->gpu_schedule)
        spread_over_gpu(c->device, largest_team(c->device, k, &s), &s);
    else
        spread_over_cpu(c->device, &s);
    return s;
}

schedule tni_schedule_items(const device_traits *device, int64_t items, int64_t work_per_item)
{
    schedule s = {.width = ROUTINE_WIDTH, .items = items, .steps_per_part = work_per_item};
    if (device->gpu_schedule)
        spread_over_gpu(device, 1, &s);
    else
        spread_over_cpu(device, &s);
    return s;
}
