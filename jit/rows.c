#include "jit/rows.h"

static row_layout layout_of(const op *shaped, unsigned reduced_axes)
{
    row_layout layout = {.rows = 1, .length = 1, .parts = 1};
    for (int i = 0; i < shaped->rank; i++) {
        if (shaped->shape[i] == 1)
            continue;
        bool reduced = reduced_axes >> i & 1;
        if (layout.count == 0 || layout.reduced[layout.count - 1] != reduced) {
            layout.reduced[layout.count] = reduced;
            layout.extent[layout.count++] = 1;
        }
        layout.extent[layout.count - 1] *= shaped->shape[i];
        *(reduced ? &layout.length : &layout.rows) *= shaped->shape[i];
    }
    return layout;
}

row_layout tni_rows_of_reduction(const compiler *c, int node)
{
    const op *reduction = op_of(c, node);
    row_layout layout = layout_of(op_of(c, input_of(c, node, 0)), reduction->axes);
    if (reduction->kind == OP_PARTIAL)
        layout.parts = reduction->shape[0];
    return layout;
}

row_layout tni_rows_of_broadcast(const compiler *c, int view)
{
    const op *o = op_of(c, view);
    unsigned repeated = 0;
    int previous = NO_AXIS;
    for (int i = 0; i < o->rank; i++) {
        if (o->source_axis[i] == NO_AXIS || o->shape[i] == 1)
            repeated |= 1U << i;
        else if (o->source_axis[i] > previous && o->step[i] == 1)
            previous = (int)o->source_axis[i];
        else
            return (row_layout){0};
    }
    row_layout layout = layout_of(o, repeated);
    bool whole_source = layout.rows == op_size(op_of(c, input_of(c, view, 0)));
    return whole_source && layout.length > 1 ? layout : (row_layout){0};
}

bool tni_rows_equal(const row_layout *a, const row_layout *b)
{
    bool equal = a->count == b->count && a->parts == b->parts;
    for (int i = 0; equal && i < a->count; i++)
        equal = a->extent[i] == b->extent[i] && a->reduced[i] == b->reduced[i];
    return equal;
}

/* Adjacent kept elements, where there are enough for vectors to run across them, else 0. */
static int64_t column_count(const row_layout *layout)
{
    int last = layout->count - 1;
    return last >= 0 && !layout->reduced[last] && layout->extent[last] >= 16 ? layout->extent[last]
                                                                             : 0;
}

static int64_t cpu_parts(const device_traits *device, const row_layout *layout)
{
    if (layout->rows * layout->length < 128 * KIB)
        return 1;
    /* Walking down a column takes a cache line from each row, and the prefetcher follows only a
     * few dozen rows at once. */
    int64_t columns = column_count(layout);
    if (columns > 0)
        return layout->length / max64(32, 32 * KIB / columns);
    int64_t busy = 4 * (int64_t)device->compute_units;
    int64_t wanted = max64(4 * busy, layout->length / (64 * KIB));
    return layout->rows < busy ? min64(layout->length / (16 * KIB), wanted) : 1;
}

static int64_t gpu_parts(const device_traits *device, const row_layout *layout)
{
    int64_t busy = 16 * (int64_t)device->compute_units; /* work-groups */
    if (column_count(layout) > 0)
        return layout->length > 512 ? min64(layout->length / 128, busy * 256 / layout->rows) : 1;
    if (layout->length <= 64 * KIB || layout->rows >= busy / 4)
        return 1;
    return min64(layout->length / (4 * KIB), 2 * busy / layout->rows);
}

static int64_t part_count(const compiler *c, int node)
{
    row_layout layout = tni_rows_of_reduction(c, node);
    int64_t for_speed = (c->device->gpu_schedule ? gpu_parts : cpu_parts)(c->device, &layout);
    int64_t for_accuracy = ceil_div(layout.length, column_count(&layout) ? 64 * KIB : MIB);
    return max64(for_speed, for_accuracy);
}

static void split(compiler *c, int node, int64_t parts)
{
    trace_node partial = c->nodes.at[node];
    partial.op = (op){.kind = OP_PARTIAL,
                      .primitive = partial.op.primitive,
                      .dtype = partial.op.dtype,
                      .rank = 2,
                      .arity = 1,
                      .axes = partial.op.axes,
                      .shape = {parts, op_size(&partial.op)}};
    partial.store = STORE_PARTIAL;
    int added = PUSH(c->scratch, c->nodes, partial);
    PUSH(c->scratch, c->order, added);
    c->nodes.at[node].inputs[0] = added;
    c->nodes.at[node].op.axes = 1;
}

void tni_split_reductions(compiler *c)
{
    int traced = c->nodes.count;
    for (int node = 0; node < traced; node++) {
        int64_t parts = 0;
        while (op_of(c, node)->kind == OP_REDUCE && (parts = part_count(c, node)) > 1)
            split(c, node, parts);
        PUSH(c->scratch, c->order, node);
    }
}
