#include "jit/lower.h"

#include "jit/path.h"
#include "jit/plan.h"

#include <string.h>

enum { TILE_ROWS = 8, MIN_TILED_WIDTH = 16, MAX_TILED_VALUES = 64 };

/* The value of a node at one flat index. */
typedef struct memo {
    struct memo *next;
    affine flat;
    int value;
} memo;

typedef struct lowering {
    compiler *c;
    int group;
    lowered out;
    position element; /* of the shape that is reduced, or of the output if nothing is */
    position row;
    int64_t tiled_extent; /* of the tiled axis, before it was */
} lowering;

static int value_of(lowering *l, int node, position at);

static int add(lowering *l, value v)
{
    return PUSH(l->c->scratch, l->out.values, v);
}

static int add_scalar(lowering *l, int node, scalar_form form)
{
    tn_dtype dtype = op_of(l->c, node)->dtype;
    return add(l, (value){.kind = IN_SPLAT, .dtype = dtype, .node = node, .form = form});
}

static int add_quotient(lowering *l, int node, int dividend, int divisor)
{
    value v = {IN_QUOTIENT, .dtype = op_of(l->c, node)->dtype, {dividend, divisor}, 2};
    if (divides_by_scalar(l->c, node)) {
        v.kind = IN_QUOTIENT_BY;
        v.operands[1] = add_scalar(l, input_of(l->c, node, 1), SCALAR_MULTIPLIER);
        v.operands[v.operand_count++] = add_scalar(l, input_of(l->c, node, 1), SCALAR_SHIFT);
    }
    return add(l, v);
}

static int lower_over_inputs(lowering *l, int node, instruction_kind kind, position at)
{
    const op *o = op_of(l->c, node);
    int operands[MAX_INPUTS] = {0};
    int count = o->arity;
    for (int i = 0; i < count; i++)
        operands[i] = value_of(l, input_of(l->c, node, i), at);
    if (kind == IN_PRIMITIVE && tni_primitives[o->primitive].rule == RULE_DIVIDE &&
        is_integer(o->dtype))
        operands[count++] = add_quotient(l, node, operands[0], operands[1]);
    return add(l, (value){kind,
                          o->primitive,
                          o->dtype,
                          {operands[0], operands[1], operands[2]},
                          .operand_count = count});
}

/* `at` in a shape of [before, any, after], with the middle digit taken from the node's indices. */
static digit *looked_up(lowering *l, int node, position at, const op *source, int axis)
{
    int64_t after = product(source->shape + axis + 1, source->rank - axis - 1);
    int64_t before = product(op_of(l->c, input_of(l->c, node, 1))->shape, axis);
    int64_t shape[] = {before, op_size(op_of(l->c, input_of(l->c, node, 1))) / before / after,
                       after};
    atom index = {.kind = ATOM_VALUE, .max = source->shape[axis] - 1};
    index.id = value_of(l, input_of(l->c, node, 1), at);
    digit *digits = NEW(l->c->scratch, digit, 3);
    memcpy(digits, tni_position_in_shape(&l->out.space, at, shape, 3).digits, 3 * sizeof *digits);
    digits[1] = (digit){tni_index_atom(&l->out.space, index), source->shape[axis]};
    return digits;
}

static int lower_take(lowering *l, int node, position at)
{
    int source = input_of(l->c, node, 0);
    digit *digits = looked_up(l, node, at, op_of(l->c, source), op_of(l->c, node)->axes);
    return value_of(l, source, (position){3, digits});
}

static int add_combination(lowering *l, const op *o, int a, int b)
{
    return add(l, (value){IN_PRIMITIVE, o->primitive, o->dtype, {a, b}, .operand_count = 2});
}

static int lower_scan(lowering *l, int node)
{
    const op *o = op_of(l->c, node);
    int element = value_of(l, input_of(l->c, node, 0), l->element);
    int running = add(l, (value){o->exclusive ? IN_SCAN_BEFORE : IN_SCAN,
                                 o->primitive,
                                 o->dtype,
                                 {element},
                                 .operand_count = 1});
    if (o->arity == 1)
        return running;
    return add_combination(l, o, value_of(l, input_of(l->c, node, 1), l->row), running);
}

static int compute(lowering *l, int node, position at, affine flat)
{
    const op *o = op_of(l->c, node);
    if (is_stored(l->c, node) && l->c->home[node] != l->group)
        return add(l, (value){.kind = IN_LOAD, .dtype = o->dtype, .node = node, .index = flat});
    switch (o->kind) {
    case OP_CONSTANT:
        return add_scalar(l, node, SCALAR_PLAIN);
    case OP_IOTA:
        return add(l, (value){.kind = IN_FROM_INDEX, .dtype = o->dtype, .index = flat});
    case OP_MAP:
        return lower_over_inputs(l, node, IN_PRIMITIVE, at);
    case OP_CAST:
        return lower_over_inputs(l, node, IN_CAST, at);
    case OP_BITCAST:
        return lower_over_inputs(l, node, IN_BITCAST, at);
    case OP_SCAN:
        return lower_scan(l, node);
    case OP_MATMUL:
        return add(l, (value){.kind = IN_PRODUCT, .dtype = o->dtype});
    case OP_TAKE:
        return lower_take(l, node, at);
    default: /* grouping has made sure that a reduction is wanted at the kernel's own row */
        return lower_over_inputs(l, node, IN_REDUCE, l->element);
    }
}

static memo *remember(lowering *l, int node, affine flat)
{
    memo **memos = &l->c->memos[node];
    if (!*memos)
        PUSH(l->c->scratch, l->out.nodes, node);
    for (memo *known = *memos; known; known = known->next)
        if (tni_index_equal(known->flat, flat))
            return known;
    memo *added = NEW(l->c->scratch, memo, 1);
    *added = (memo){*memos, flat, NONE};
    return *memos = added;
}

/* Recurses no deeper than the group has operations. */
static int value_of(lowering *l, int node, position at)
{
    const compiler *c = l->c;
    while (op_is_view(op_of(c, node)) && (!is_stored(c, node) || c->home[node] == l->group)) {
        remember(l, node, (affine){0});
        if (op_of(c, node)->kind == OP_VIEW)
            at = tni_position_in_source(&l->out.space, c, node, at);
        node = input_of(c, node, 0);
    }
    bool same_everywhere = op_of(c, node)->kind == OP_CONSTANT && !is_stored(c, node);
    memo *known =
        remember(l, node, same_everywhere ? (affine){0} : tni_position_flat(&l->out.space, at));
    if (known->value == NONE)
        known->value = compute(l, node, at, known->flat);
    return known->value;
}

static value lower_scatter(lowering *l, const group *g, int node)
{
    const op *o = op_of(l->c, node);
    remember(l, node, (affine){0});
    digit digits[4] = {{.extent = 1}};
    if (g->rows.parts > 1)
        digits[0] = l->row.digits[0];
    memcpy(digits + 1, looked_up(l, node, l->element, o, 1), 3 * sizeof *digits);
    value store = {.kind = IN_STORE, .dtype = o->dtype, .operand_count = 1, .node = node};
    store.index = tni_position_flat(&l->out.space, (position){4, digits});
    store.operands[0] = value_of(l, input_of(l->c, node, 2), l->element);
    if (o->primitive != PRIM_COPY) {
        int old = add(l, (value){IN_LOAD, .dtype = o->dtype, .node = node, .index = store.index});
        store.operands[0] = add_combination(l, o, old, store.operands[0]);
    }
    return store;
}

static value lower_output(lowering *l, const group *g, int node)
{
    const op *o = op_of(l->c, node);
    if (o->kind == OP_SCATTER)
        return lower_scatter(l, g, node);
    bool per_row = o->kind == OP_PARTIAL || op_size(o) == g->rows.rows;
    position at = per_row ? l->row : l->element;
    value store = {.kind = IN_STORE, .dtype = o->dtype, .operand_count = 1, .node = node};
    store.operands[0] = value_of(l, o->kind == OP_UPDATE ? input_of(l->c, node, 1) : node, at);
    if (o->kind == OP_UPDATE) {
        remember(l, node, (affine){0});
        at = tni_position_in_source(&l->out.space, l->c, node, at);
    }
    store.index = tni_position_flat(&l->out.space, at);
    return store;
}

static affine counter_of(lowering *l, int axis)
{
    return tni_index_atom(&l->out.space,
                          (atom){ATOM_AXIS, axis, .max = l->out.axes[axis].extent - 1});
}

static affine rows_before_tile(lowering *l)
{
    return tni_index_sum(&l->out.space, counter_of(l, l->out.tiled_axis), l->out.tile, (affine){0});
}

/* The last tile is moved back to end with the axis. */
static affine tile_start(lowering *l)
{
    affine start = rows_before_tile(l);
    if (l->tiled_extent % l->out.tile == 0)
        return start;
    return tni_index_atom(&l->out.space, (atom){ATOM_CLAMPED, .dividend = start,
                                                .max = l->tiled_extent - l->out.tile});
}

static position position_without(lowering *l, axis_role left_out, int within_tile)
{
    digit *digits = NEW(l->c->scratch, digit, l->out.axis_count);
    int count = 0;
    for (int i = 0; i < l->out.axis_count; i++) {
        digits[count] = (digit){counter_of(l, i), l->out.axes[i].extent};
        if (i == l->out.tiled_axis) {
            digits[count] = (digit){tile_start(l), l->tiled_extent};
            digits[count].value.constant += within_tile;
        }
        count += l->out.axes[i].role != left_out;
    }
    return (position){count, digits};
}

/* Leaves the rows that the last tile shares with the one before to that one. */
static void skip_overlap(lowering *l, int within_tile, int after)
{
    affine wanted = rows_before_tile(l);
    add(l, (value){IN_SKIP_FROM, .operands = {after}, .operand_count = 1, .limit = within_tile + 1,
                   .index = tni_index_sum(&l->out.space, tile_start(l), -1, wanted)});
}

static void lower_outputs(lowering *l, const group *g)
{
    compiler *c = l->c;
    l->out.space = (index_space){.memory = c->scratch, .axis_to_split = NONE};
    l->out.values.count = l->out.nodes.count = 0;
    for (int i = 0; i < l->out.axis_count; i++)
        counter_of(l, i); /* an axis is the atom of its own number */
    /* Stores come after every load, so that an output can take over an input's buffer. */
    int outputs = g->outputs.count;
    value *stores = NEW(c->scratch, value, outputs * l->out.tile);
    for (int i = outputs * l->out.tile - 1; i >= 0; i--) {
        l->element = position_without(l, AXIS_PART, i / outputs);
        l->row = position_without(l, AXIS_REDUCED, i / outputs);
        stores[i] = lower_output(l, g, g->outputs.at[i % outputs]);
    }
    for (int i = outputs * l->out.tile - 1; i >= 0; i--) {
        if (l->tiled_extent % l->out.tile != 0)
            skip_overlap(l, i / outputs, stores[i].operands[0]);
        add(l, stores[i]);
    }
    for (int i = 0; i < l->out.nodes.count; i++)
        c->memos[l->out.nodes.at[i]] = NULL;
}

/* Whether the kernel walks along some input that is the same all along a kept axis, as a matrix
 * product does its right operand. */
static bool rereads_along(const lowered *k, int axis)
{
    for (int i = 0; i < k->values.count; i++) {
        affine index = k->values.at[i].index;
        unsigned roles = 0;
        for (int t = 0; k->values.at[i].kind == IN_LOAD && t < index.count; t++)
            roles |=
                index.terms[t].atom < k->axis_count ? 1U << k->axes[index.terms[t].atom].role : 0;
        if (roles == (1U << AXIS_KEPT | 1U << AXIS_REDUCED) && tni_index_factor(index, axis) == 0)
            return true;
    }
    return false;
}

/* Computing several such rows at once shares those loads, and keeps more sums in flight. */
static bool choose_tile(lowering *l, const group *g)
{
    lowered *k = &l->out;
    int last = k->axis_count - 1;
    while (last >= 0 && k->axes[last].role != AXIS_KEPT)
        last--;
    int axis = last - 1;
    while (axis >= 0 && !(k->axes[axis].role == AXIS_KEPT && rereads_along(k, axis)))
        axis--;
    bool only_reduces = g->reductions == 1 && g->outputs.count == 1 && g->row_path == PATH_OUTPUT;
    if (axis < 0 || !only_reduces || k->order != ORDER_ANY ||
        k->axes[last].extent < MIN_TILED_WIDTH || k->values.count > MAX_TILED_VALUES)
        return false;
    k->tiled_axis = axis;
    l->tiled_extent = k->axes[axis].extent;
    l->out.tile = (int)min64(TILE_ROWS, l->tiled_extent);
    k->axes[axis].extent = ceil_div(l->tiled_extent, l->out.tile);
    return true;
}

static void add_axis(lowered *k, int64_t extent, axis_role role)
{
    if (extent > 1)
        k->axes[k->axis_count++] = (loop_axis){extent, role};
}

static bool split_suggested_axis(lowered *k)
{
    int axis = k->space.axis_to_split;
    if (axis == NONE || k->axis_count == MAX_LOOP_AXES)
        return false;
    memmove(&k->axes[axis + 1], &k->axes[axis], (size_t)(k->axis_count++ - axis) * sizeof *k->axes);
    k->axes[axis].extent /= k->space.split_size;
    k->axes[axis + 1].extent = k->space.split_size;
    return true;
}

/* It starts with the fewest axes, and tries again with one more for as long as a view wants one. */
lowered tni_lower(compiler *c, const group *g, int group_id)
{
    lowering l = {c, group_id,
                  .out = {.tile = 1,
                          .tiled_axis = NONE,
                          .order = g->rows.order,
                          .part_length = g->rows.part_length}};
    int first = g->lead;
    if (g->rows.count == 0) {
        int shaped = op_has_target(op_of(c, first)) ? input_of(c, first, 1) : first;
        int64_t columns = g->product == NONE ? 1 : c->products[g->product]->b.columns;
        add_axis(&l.out, op_size(op_of(c, shaped)) / columns, AXIS_KEPT);
        add_axis(&l.out, columns, AXIS_KEPT);
    }
    add_axis(&l.out, g->rows.parts, AXIS_PART);
    for (int i = 0; i < g->rows.count; i++)
        add_axis(&l.out, g->rows.extent[i], g->rows.reduced[i] ? AXIS_REDUCED : AXIS_KEPT);
    do
        lower_outputs(&l, g);
    while (split_suggested_axis(&l.out));
    if (choose_tile(&l, g))
        lower_outputs(&l, g);
    return l.out;
}
