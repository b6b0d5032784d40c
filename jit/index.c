#include "jit/index.h"

bool tni_index_equal(affine a, affine b)
{
    bool equal = a.constant == b.constant && a.count == b.count;
    for (int i = 0; equal && i < a.count; i++)
        equal = a.terms[i].atom == b.terms[i].atom && a.terms[i].factor == b.terms[i].factor;
    return equal;
}

int64_t tni_index_factor(affine index, int atom)
{
    for (int i = 0; i < index.count; i++)
        if (index.terms[i].atom == atom)
            return index.terms[i].factor;
    return 0;
}

static bool same_atom(const atom *a, const atom *b)
{
    return a->kind == b->kind && a->id == b->id && a->part == b->part && a->divisor == b->divisor &&
           tni_index_equal(a->dividend, b->dividend);
}

affine tni_index_atom(index_space *space, atom wanted)
{
    int id = 0;
    while (id < space->atoms.count && !same_atom(&space->atoms.at[id], &wanted))
        id++;
    if (id == space->atoms.count)
        PUSH(space->memory, space->atoms, wanted);
    term *only = NEW(space->memory, term, 1);
    *only = (term){id, 1};
    return (affine){0, wanted.max > 0, only};
}

affine tni_index_sum(index_space *space, affine a, int64_t factor, affine b)
{
    term *terms = NEW(space->memory, term, a.count + b.count);
    int count = 0;
    for (int i = 0, j = 0; i < a.count || j < b.count;) {
        bool from_a = j == b.count || (i < a.count && a.terms[i].atom <= b.terms[j].atom);
        term sum = {from_a ? a.terms[i].atom : b.terms[j].atom, 0};
        if (from_a)
            sum.factor += a.terms[i++].factor * factor;
        if (j < b.count && b.terms[j].atom == sum.atom)
            sum.factor += b.terms[j++].factor;
        if (sum.factor != 0)
            terms[count++] = sum;
    }
    return (affine){a.constant * factor + b.constant, count, terms};
}

static bool always_below(const index_space *space, affine index, int64_t limit)
{
    int64_t low = index.constant;
    int64_t high = index.constant;
    for (int i = 0; i < index.count; i++) {
        int64_t reach = index.terms[i].factor * space->atoms.at[index.terms[i].atom].max;
        *(reach < 0 ? &low : &high) += reach;
    }
    return low >= 0 && high < limit;
}

static void suggest_split(index_space *space, affine index, int64_t divisor)
{
    for (int i = 0; i < index.count && space->axis_to_split == NONE; i++) {
        const atom *a = &space->atoms.at[index.terms[i].atom];
        int64_t stride = max64(index.terms[i].factor, -index.terms[i].factor);
        if (a->kind != ATOM_AXIS || divisor % stride != 0)
            continue;
        int64_t inner = divisor / stride;
        if (inner <= a->max && (a->max + 1) % inner == 0) {
            space->axis_to_split = a->id;
            space->split_size = inner;
        }
    }
}

/* Takes the innermost `size` off a digit whose extent it divides, and returns it. */
static affine split_digit(index_space *space, digit *whole, int64_t size)
{
    affine index = whole->value;
    whole->extent /= size;
    if (whole->extent == 1) {
        whole->value = (affine){0};
        return index;
    }
    term *multiples = NEW(space->memory, term, index.count);
    affine high = {index.constant / size, 0, multiples};
    for (int i = 0; i < index.count; i++)
        if (index.terms[i].factor % size == 0)
            multiples[high.count++] = (term){index.terms[i].atom, index.terms[i].factor / size};
    affine low = tni_index_sum(space, high, -size, index);
    if (always_below(space, low, size)) {
        whole->value = high;
        return low;
    }
    suggest_split(space, low, size);
    whole->value =
        tni_index_atom(space, (atom){ATOM_QUOTIENT, 0, 0, index, size, whole->extent - 1});
    return tni_index_atom(space, (atom){ATOM_REMAINDER, 0, 0, index, size, size - 1});
}

affine tni_position_flat(index_space *space, position at)
{
    affine flat = {0};
    for (int i = 0; i < at.count; i++)
        flat = tni_index_sum(space, flat, at.digits[i].extent, at.digits[i].value);
    return flat;
}

position tni_position_in_shape(index_space *space, position at, const int64_t *shape, int rank)
{
    digit *digits = NEW(space->memory, digit, rank);
    digit rest = {.extent = 1};
    int unused = at.count;
    for (int axis = rank - 1; axis >= 0; axis--) {
        while (rest.extent % shape[axis] != 0) {
            digit outer = at.digits[--unused];
            rest.value = tni_index_sum(space, outer.value, rest.extent, rest.value);
            rest.extent *= outer.extent;
        }
        digits[axis].extent = shape[axis];
        if (shape[axis] > 1)
            digits[axis].value = split_digit(space, &rest, shape[axis]);
    }
    return (position){rank, digits};
}

static const op *viewed_shape(const compiler *c, int node)
{
    return op_of(c, op_of(c, node)->kind == OP_UPDATE ? input_of(c, node, 1) : node);
}

/* The largest offset that keeps the view inside that axis. At 0, the offset is known. */
static int64_t slack(const compiler *c, int node, int source_axis)
{
    const op *view = op_of(c, node);
    const op *shaped = viewed_shape(c, node);
    int64_t room = op_of(c, input_of(c, node, 0))->shape[source_axis] - 1;
    for (int i = 0; i < shaped->rank; i++)
        if (view->source_axis[i] == source_axis)
            room -= (shaped->shape[i] - 1) * max64(view->step[i], -view->step[i]);
    return room;
}

int tni_view_offset_count(const compiler *c, int node)
{
    if (op_of(c, node)->kind == OP_RESHAPE)
        return 0;
    int count = 0;
    for (int axis = 0; axis < op_of(c, input_of(c, node, 0))->rank; axis++)
        count += slack(c, node, axis) > 0;
    return count;
}

position tni_position_in_source(index_space *space, const compiler *c, int node, position at)
{
    const op *view = op_of(c, node);
    const op *shaped = viewed_shape(c, node);
    const op *source = op_of(c, input_of(c, node, 0));
    digit *digits = NEW(space->memory, digit, source->rank);
    for (int axis = 0; axis < source->rank; axis++) {
        atom offset = {.kind = ATOM_OFFSET, .id = node, .part = axis, .max = slack(c, node, axis)};
        digits[axis].extent = source->shape[axis];
        if (offset.max > 0)
            digits[axis].value = tni_index_atom(space, offset);
    }
    at = tni_position_in_shape(space, at, shaped->shape, shaped->rank);
    for (int i = 0; i < shaped->rank; i++) {
        if (view->source_axis[i] == NO_AXIS)
            continue;
        affine *coordinate = &digits[view->source_axis[i]].value;
        *coordinate = tni_index_sum(space, at.digits[i].value, view->step[i], *coordinate);
        coordinate->constant += (shaped->shape[i] - 1) * max64(-view->step[i], 0);
    }
    return (position){source->rank, digits};
}
