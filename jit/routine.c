#include "jit/routine.h"

#include "jit/emit.h"

enum { CPU_MERGE_SPAN = 32768, GPU_MERGE_SPAN = 8 };

/* On a GPU a run's keys are spread through the row, so that neighbours read neighbouring ones. */
static void plan_selection(const compiler *c, int node, launch *out)
{
    const op *o = op_of(c, node);
    int64_t runs = o->shape[1] / o->runs.length;
    bool spread = c->device->gpu_schedule;
    int64_t sizes[] = {op_of(c, input_of(c, node, 0))->shape[1],
                       runs,
                       o->runs.length,
                       o->runs.chunk,
                       spread ? 1 : o->runs.chunk,
                       spread ? runs : 1};
    schedule s = tni_schedule_items(c->device, o->shape[0] * runs, o->runs.chunk);
    tni_emit_routine(c, node, sizes, COUNT_OF(sizes), &s, out);
}

static void plan_network(const compiler *c, int node, launch *out)
{
    const op *o = op_of(c, node);
    int64_t runs = o->shape[1] / o->runs.length;
    int64_t all_runs = o->shape[0] * runs;
    int64_t padded = ceil_power_of_two(o->runs.chunk);
    int64_t sizes[] = {op_of(c, input_of(c, node, 0))->shape[1],
                       runs,
                       o->runs.length,
                       o->runs.chunk,
                       padded,
                       all_runs};
    int64_t items =
        c->device->gpu_schedule
            ? ceil_div(all_runs, GPU_SORT_BYTES / 8 / o->shape[2] / padded) * c->device->group_size
            : ceil_div(all_runs, CPU_SORT_LANES);
    schedule s = tni_schedule_items(c->device, items, 8 * padded);
    tni_emit_routine(c, node, sizes, COUNT_OF(sizes), &s, out);
}

static void plan_merge(const compiler *c, int node, launch *out)
{
    const op *o = op_of(c, node);
    const op *before = op_of(c, input_of(c, node, 0));
    int64_t span = min64(c->device->gpu_schedule ? GPU_MERGE_SPAN : CPU_MERGE_SPAN, o->shape[1]);
    int64_t spans = ceil_div(o->shape[1], span);
    int64_t sizes[] = {before->shape[1],
                       before->runs.length,
                       o->shape[1],
                       o->runs.length,
                       span,
                       spans,
                       out->bytes > c->device->cache_bytes};
    schedule s = tni_schedule_items(c->device, o->shape[0] * spans, span);
    tni_emit_routine(c, node, sizes, COUNT_OF(sizes), &s, out);
}

static void plan_segments(const compiler *c, int node, launch *out)
{
    const op *values = op_of(c, input_of(c, node, 2));
    schedule s = tni_schedule_items(c->device, op_size(values), 1);
    tni_emit_routine(c, node, values->shape, 2, &s, out);
}

void tni_plan_routine(const compiler *c, int node, launch *out)
{
    const op *o = op_of(c, node);
    output result = {.node = node};
    bool reads_target = false;
    for (int i = op_has_target(o); i < o->arity; i++) {
        int operand = tni_add_stored_operand(c, input_of(c, node, i), out);
        reads_target |= operand == out->target;
        out->bytes += op_bytes(op_of(c, operand));
    }
    if (op_has_target(o) && !reads_target)
        PUSH(c->kept, result.donors, out->target);
    PUSH(c->kept, out->outputs, result);
    PUSH(c->kept, out->nodes, node);
    out->bytes += op_bytes(op_of(c, op_has_target(o) ? input_of(c, node, 2) : node));
    if (o->kind == OP_SORT)
        plan_network(c, node, out);
    else if (o->kind == OP_SELECT)
        plan_selection(c, node, out);
    else if (o->kind == OP_MERGE)
        plan_merge(c, node, out);
    else
        plan_segments(c, node, out);
}

int tni_add_stored_operand(const compiler *c, int node, launch *out)
{
    for (; op_of(c, node)->kind == OP_RESHAPE; node = input_of(c, node, 0))
        PUSH(c->kept, out->nodes, node);
    PUSH(c->kept, out->nodes, node);
    return node;
}
