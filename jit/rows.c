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
    const op *o = op_of(c, node);
    row_layout layout = layout_of(op_of(c, input_of(c, node, o->kind == OP_SCATTER)), o->axes);
    layout.parts = max64(o->parts.count, 1);
    layout.part_length = o->parts.length;
    layout.order = o->kind == OP_SCATTER                       ? ORDER_SERIAL
                   : o->kind == OP_SCAN || o->parts.length > 0 ? ORDER_KEPT
                                                               : ORDER_ANY;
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
    bool equal = a->count == b->count && a->parts == b->parts && a->order == b->order &&
                 a->part_length == b->part_length;
    for (int i = 0; equal && i < a->count; i++)
        equal = a->extent[i] == b->extent[i] && a->reduced[i] == b->reduced[i];
    return equal;
}
