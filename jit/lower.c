#include "jit/lower.h"

#include <string.h>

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

static position position_without(lowering *l, axis_role left_out)
{
    digit *digits = NEW(l->c->scratch, digit, l->out.axis_count);
    int count = 0;
    for (int i = 0; i < l->out.axis_count; i++) {
        loop_axis axis = l->out.axes[i];
        atom counter = {.kind = ATOM_AXIS, .id = i, .max = axis.extent - 1};
        affine index = tni_index_atom(&l->out.space, counter);
        if (axis.role != left_out)
            digits[count++] = (digit){index, axis.extent};
    }
    return (position){count, digits};
}

static void lower_outputs(lowering *l, const group *g)
{
    compiler *c = l->c;
    l->out.space = (index_space){.memory = c->scratch, .axis_to_split = NONE};
    l->out.values.count = l->out.nodes.count = 0;
    l->element = position_without(l, AXIS_PART);
    l->row = position_without(l, AXIS_REDUCED);
    /* Stores come after every load, so that an output can take over an input's buffer. */
    value *stores = NEW(c->scratch, value, g->outputs.count);
    for (int i = g->outputs.count - 1; i >= 0; i--)
        stores[i] = lower_output(l, g, g->outputs.at[i]);
    for (int i = g->outputs.count - 1; i >= 0; i--)
        add(l, stores[i]);
    for (int i = 0; i < l->out.nodes.count; i++)
        c->memos[l->out.nodes.at[i]] = NULL;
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
    lowering l = {c, group_id, .out = {.order = g->rows.order, .part_length = g->rows.part_length}};
    int first = g->outputs.at[0];
    if (g->rows.count == 0) {
        int shaped = op_has_target(op_of(c, first)) ? input_of(c, first, 1) : first;
        add_axis(&l.out, op_size(op_of(c, shaped)), AXIS_KEPT);
    }
    add_axis(&l.out, g->rows.parts, AXIS_PART);
    for (int i = 0; i < g->rows.count; i++)
        add_axis(&l.out, g->rows.extent[i], g->rows.reduced[i] ? AXIS_REDUCED : AXIS_KEPT);
    do
        lower_outputs(&l, g);
    while (split_suggested_axis(&l.out));
    return l.out;
}
