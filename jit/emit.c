#include "jit/emit.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_PICKED_STRIDE = 8 };

typedef struct emitted_sum {
    affine terms;
    int instruction;
} emitted_sum;

typedef struct emitter {
    const compiler *c;
    const lowered *k;
    const schedule *s;
    launch *out;
    kernel_code *header;
    LIST(instruction) code;
    LIST(emitted_sum) sums;
    int first_output;
    int size_room; /* how many more sizes fit among the arguments */
    int counters[LOOP_COUNT];
    int lane_indices;                         /* LOOP_LANES' counter for each lane */
    int quotients[LOOP_COUNT][MAX_LOOP_AXES]; /* of a counter by the extents after an axis */
    int *atoms, *values;                      /* their instructions, or NONE until needed */
} emitter;

static instruction make(instruction_kind kind, int a, int b, int c)
{
    return (instruction){.kind = (uint8_t)kind, .operands = {a, b, c}};
}

static int add(emitter *e, instruction in)
{
    for (int i = 0; i < MAX_INPUTS && in.operands[i] != NONE; i++) {
        const instruction *operand = &e->code.at[in.operands[i]];
        in.per_lane |= operand->per_lane;
        in.per_step |= operand->per_step;
        in.stage = (uint8_t)max64(in.stage, operand->stage);
    }
    if (is_scan(in.kind)) {
        in.per_step = true;
        in.per_lane |= e->s->lanes_along_row;
    } else if (in.kind == IN_REDUCE) {
        in.per_lane &= !e->s->lanes_along_row;
        in.per_step = false;
        in.stage++;
    }
    return PUSH(e->c->scratch, e->code, in);
}

static int binary(emitter *e, instruction_kind kind, int a, int b)
{
    return add(e, make(kind, a, b, NONE));
}

static int literal(emitter *e, uint64_t number)
{
    instruction in = make(IN_LITERAL, NONE, NONE, NONE);
    in.literal = e->header->wide_indices ? number : (uint32_t)number;
    return add(e, in);
}

static int parameter(emitter *e, instruction_kind kind, tn_dtype dtype, argument source)
{
    instruction in = make(kind, NONE, NONE, NONE);
    in.dtype = (uint8_t)dtype;
    source.bytes = tni_dtypes[tni_dtypes[dtype].computed_as].size;
    PUSH(e->c->kept, e->out->arguments, source);
    return add(e, in);
}

static tn_dtype index_dtype(const emitter *e)
{
    return e->header->wide_indices ? TN_U64 : TN_U32;
}

/* Negative numbers wrap, and so does the arithmetic on them. */
static int size(emitter *e, uint64_t number)
{
    if (e->size_room-- <= 0)
        return literal(e, number);
    return parameter(e, IN_SIZE, index_dtype(e), (argument){ARG_NUMBER, .number = number});
}

static int buffer(emitter *e, instruction_kind kind, const value *access)
{
    int seen = 0;
    for (int i = 0; i < e->code.count; i++) {
        if (e->code.at[i].kind > IN_SCALAR)
            continue;
        const argument *source = &e->out->arguments.at[seen++];
        if (source->kind == ARG_BUFFER && source->node == access->node)
            return i;
    }
    return parameter(e, kind, access->dtype, (argument){ARG_BUFFER, .node = access->node});
}

/* An index has its top bit clear, so one multiplication, addition and shift divide it. */
static int divide(emitter *e, int index, int64_t divisor)
{
    int shift = ceil_log2((uint64_t)divisor);
    uint128 excess = ((uint128)1 << shift) - (uint64_t)divisor;
    uint128 multiplier = (excess << (e->header->wide_indices ? 64 : 32)) / (uint64_t)divisor + 1;
    int multiplier_size = size(e, (uint64_t)multiplier);
    return add(e, make(IN_DIVIDE, index, multiplier_size, size(e, (uint64_t)shift)));
}

/* Returns the quotient, and leaves the remainder in `index`. */
static int divide_off(emitter *e, int *index, int64_t divisor)
{
    int quotient = divide(e, *index, divisor);
    *index = binary(e, IN_SUB, *index, binary(e, IN_MUL, quotient, size(e, (uint64_t)divisor)));
    return quotient;
}

static int add_term(emitter *e, int sum, int index, int64_t factor)
{
    int scaled = factor == 1 ? index : binary(e, IN_MUL, index, size(e, (uint64_t)factor));
    return sum == NONE ? scaled : binary(e, IN_ADD, sum, scaled);
}

static int counter_quotient(emitter *e, loop_role role, int i)
{
    const loop *l = &e->s->loops[role];
    int counter = role == LOOP_LANES ? e->lane_indices : e->counters[role];
    int64_t divisor = 1;
    for (int inner = i + 1; inner < l->count; inner++)
        divisor *= e->k->axes[l->axes[inner]].extent;
    if (e->quotients[role][i] == NONE)
        e->quotients[role][i] = divisor == 1 ? counter : divide(e, counter, divisor);
    return e->quotients[role][i];
}

static int add_loop_terms(emitter *e, int sum, affine index, loop_role role)
{
    const loop *l = &e->s->loops[role];
    for (int i = 0; i < l->count; i++) {
        int64_t factor = tni_loop_factor(e->k, index, l, i);
        if (factor != 0)
            sum = add_term(e, sum, counter_quotient(e, role, i), factor);
    }
    return sum;
}

/* Indices that differ only by a constant, such as those in a tile, share the rest. */
static int emit_terms(emitter *e, affine terms)
{
    for (int i = 0; i < e->sums.count; i++)
        if (tni_index_equal(e->sums.at[i].terms, terms))
            return e->sums.at[i].instruction;
    int sum = add_loop_terms(e, NONE, terms, LOOP_ITEMS);
    for (int i = 0; i < terms.count; i++)
        if (terms.terms[i].atom >= e->k->axis_count)
            sum = add_term(e, sum, e->atoms[terms.terms[i].atom], terms.terms[i].factor);
    sum = add_loop_terms(e, sum, terms, LOOP_STEPS);
    PUSH(e->c->scratch, e->sums, (emitted_sum){terms, sum});
    return sum;
}

/* All of an index that is not on LOOP_LANES, or NONE. */
static int emit_base(emitter *e, affine index)
{
    int sum = emit_terms(e, (affine){0, index.count, index.terms});
    return index.constant != 0 ? add_term(e, sum, size(e, (uint64_t)index.constant), 1) : sum;
}

static int add_lane_terms(emitter *e, int base, affine index)
{
    int sum = add_loop_terms(e, base, index, LOOP_LANES);
    return sum == NONE ? literal(e, 0) : sum;
}

static int emit_atom(emitter *e, const atom *a)
{
    if (a->kind == ATOM_OFFSET)
        return parameter(e, IN_SIZE, index_dtype(e),
                         (argument){ARG_PARAMETER, .node = a->id, .number = (uint64_t)a->part});
    if (a->kind == ATOM_VALUE)
        return add(e, make(IN_TO_INDEX, e->values[a->id], NONE, NONE));
    int index = add_lane_terms(e, emit_base(e, a->dividend), a->dividend);
    if (a->kind == ATOM_CLAMPED)
        return binary(e, IN_MIN, index, size(e, (uint64_t)a->max));
    if (a->kind == ATOM_QUOTIENT)
        return divide(e, index, a->divisor);
    divide_off(e, &index, a->divisor);
    return index;
}

static void mark_atoms(const emitter *e, affine index, bool *needed)
{
    for (int i = 0; i < index.count; i++)
        needed[index.terms[i].atom] = e->atoms[index.terms[i].atom] == NONE;
}

/* An atom is built only from earlier ones. */
static void emit_atoms(emitter *e, affine index)
{
    if (index.count == 0)
        return;
    int last = index.terms[index.count - 1].atom;
    bool *needed = NEW(e->c->scratch, bool, last + 1);
    mark_atoms(e, index, needed);
    for (int id = last; id >= e->k->axis_count; id--)
        if (needed[id])
            mark_atoms(e, e->k->space.atoms.at[id].dividend, needed);
    for (int id = e->k->axis_count; id <= last; id++)
        if (needed[id])
            e->atoms[id] = emit_atom(e, &e->k->space.atoms.at[id]);
}

/* For an index that runs with the lanes: whether all else in it is a whole number of vectors. */
static bool is_aligned(const emitter *e, affine index)
{
    const loop *lanes = &e->s->loops[LOOP_LANES];
    bool aligned = index.constant % e->s->width == 0;
    for (int i = 0; aligned && i < index.count; i++) {
        aligned = index.terms[i].factor % e->s->width == 0;
        for (int j = 0; j < lanes->count; j++)
            aligned |= lanes->axes[j] == index.terms[i].atom;
    }
    return aligned;
}

/* How far apart an index's lanes are, or 0 if that varies. */
static int64_t lane_stride(const emitter *e, affine index)
{
    const loop *lanes = &e->s->loops[LOOP_LANES];
    for (int i = 0; i + 1 < lanes->count; i++)
        if (tni_loop_factor(e->k, index, lanes, i) != 0)
            return 0;
    return lanes->count > 0 ? tni_loop_factor(e->k, index, lanes, lanes->count - 1) : 0;
}

/* Whether the innermost loop of a work-item moves an index along by one. */
static bool creeps(const emitter *e, affine index)
{
    const loop *inner = &e->s->loops[e->s->has_steps ? LOOP_STEPS : LOOP_ITEMS];
    bool moves = e->s->has_steps ? !e->s->lanes_along_row && !e->s->sweeps : e->s->band > 1;
    return moves && tni_index_factor(index, inner->axes[inner->count - 1]) == 1;
}

/* A CPU is slow to gather, so it reads whole vectors and shuffles them. False if it cannot. */
static bool emit_strided_load(emitter *e, const value *v, int base, instruction *in)
{
    int64_t stride = lane_stride(e, v->index);
    int64_t width = e->s->width;
    bool tiled = stride > MAX_PICKED_STRIDE / 2 && creeps(e, v->index);
    int64_t last_start =
        op_size(op_of(e->c, v->node)) - (tiled ? (width - 1) * stride + width : width * stride);
    if (stride < 2 || last_start < 0 || (!tiled && stride > MAX_PICKED_STRIDE))
        return false;
    in->access = tiled ? ACCESS_TILED : ACCESS_STRIDED;
    in->operands[2] = tiled ? size(e, (uint64_t)stride) : literal(e, (uint64_t)stride);
    in->operands[1] =
        add_term(e, base, binary(e, IN_MUL, e->counters[LOOP_LANES], in->operands[2]), 1);
    in->literal = (uint64_t)size(e, (uint64_t)last_start);
    if (tiled) /* two tiles across, or where there are few across, the next band */
        size(e, (uint64_t)(e->s->vectors > 8 ? 2 * width * stride : 2 * e->s->band));
    return true;
}

static void emit_scattered_address(emitter *e, const value *v, int base, bool may_shuffle,
                                   instruction *in)
{
    in->operands[1] = add_lane_terms(e, base, v->index);
    in->access = e->code.at[in->operands[1]].per_lane ? ACCESS_SCATTERED : ACCESS_SINGLE;
    bool regular = base == NONE || !e->code.at[base].per_lane;
    if (may_shuffle && in->access == ACCESS_SCATTERED &&
        (!regular || llabs(lane_stride(e, v->index)) <= 1)) {
        in->access = ACCESS_LOOKED_UP;
        in->operands[2] = size(e, (uint64_t)op_size(op_of(e->c, v->node)));
    }
}

static bool is_looked_up(const emitter *e, affine index)
{
    for (int i = 0; i < index.count; i++)
        if (e->k->space.atoms.at[index.terms[i].atom].kind == ATOM_VALUE)
            return true;
    return false;
}

static void emit_address(emitter *e, const value *v, instruction *in)
{
    int base = emit_base(e, v->index);
    bool regular = base == NONE || !e->code.at[base].per_lane;
    if (regular && lane_stride(e, v->index) == 1) {
        /* A part of a cache line is written past the cache only if the rest follows at once. */
        bool streams = v->kind == IN_STORE && e->s->streams &&
                       (tni_dtypes[v->dtype].size >= 4 || e->s->band == 1);
        access_mode aligned = streams ? ACCESS_STREAMING : ACCESS_ALIGNED;
        in->access = (uint8_t)(is_aligned(e, v->index) ? aligned : ACCESS_VECTOR);
        in->operands[1] = add_term(e, base, e->counters[LOOP_LANES], 1);
        in->prefetches = v->kind == IN_LOAD && e->s->streams && e->k->tile == 1 &&
                         op_bytes(op_of(e->c, v->node)) > MIB && !is_looked_up(e, v->index);
        const loop *steps = &e->s->loops[LOOP_STEPS];
        if (in->prefetches && e->s->sweeps) /* the same place in the next step */
            in->operands[2] =
                size(e, (uint64_t)tni_index_factor(v->index, steps->axes[steps->count - 1]));
        return;
    }
    /* Whole vectors would take in elements that other work-items are scattering to. */
    bool may_shuffle = !e->header->gpu_schedule && v->kind == IN_LOAD && v->node != e->first_output;
    if (!(may_shuffle && regular && emit_strided_load(e, v, base, in)))
        emit_scattered_address(e, v, base, may_shuffle, in);
}

static int emit_value(emitter *e, const value *v)
{
    static const argument_kind scalar_sources[] = {ARG_PARAMETER, ARG_MULTIPLIER, ARG_SHIFT};
    instruction in = make(v->kind, NONE, NONE, NONE);
    in.primitive = (uint8_t)v->primitive;
    in.dtype = (uint8_t)v->dtype;
    for (int i = 0; i < v->operand_count; i++)
        in.operands[i] = e->values[v->operands[i]];
    emit_atoms(e, v->index);
    if (v->kind == IN_SPLAT) {
        argument source = {scalar_sources[v->form], .node = v->node};
        in.operands[0] = parameter(e, IN_SCALAR, v->dtype, source);
    } else if (v->kind == IN_SKIP_FROM) {
        in.operands[2] = in.operands[0];
        in.operands[0] = add_lane_terms(e, emit_base(e, v->index), v->index);
        in.operands[1] = literal(e, (uint64_t)v->limit);
    } else if (v->kind == IN_FROM_INDEX) {
        in.operands[0] = add_lane_terms(e, emit_base(e, v->index), v->index);
    } else if (v->kind == IN_LOAD || v->kind == IN_STORE) {
        in.operands[2] = in.operands[0];
        bool is_output = v->kind == IN_STORE || v->node == e->first_output;
        /* A scatter comes back to an element even if its index never changes. */
        in.per_step = is_output && e->k->order == ORDER_SERIAL && e->s->has_steps;
        in.operands[0] = buffer(e, is_output ? IN_OUTPUT : IN_INPUT, v);
        emit_address(e, v, &in);
        in.per_lane = in.access != ACCESS_SINGLE;
    }
    return add(e, in);
}

/* Takes the lanes' share out of the item or step `counter`, and returns the rest. */
static int emit_lanes(emitter *e, int counter, bool has_rest)
{
    const schedule *s = e->s;
    int rest = has_rest ? divide_off(e, &counter, s->vectors) : NONE;
    int width = literal(e, (uint64_t)s->width);
    int first = e->counters[LOOP_LANES] = binary(e, IN_MUL, counter, width);
    e->header->live_lanes = width;
    if (e->header->has_tail) {
        int left = binary(e, IN_SUB, size(e, (uint64_t)s->loops[LOOP_LANES].extent), first);
        e->header->live_lanes = binary(e, IN_MIN, left, width);
    }
    instruction indices = make(IN_LANE_INDICES, first, e->header->live_lanes, NONE);
    indices.per_lane = true;
    e->lane_indices = add(e, indices);
    return rest;
}

static int emit_banded_items(emitter *e, int item)
{
    int64_t rows = e->s->loops[LOOP_ITEMS].extent;
    int within_band = item;
    int band = emit_lanes(e, divide_off(e, &within_band, e->s->band), true);
    int row = add_term(e, within_band, band, e->s->band);
    binary(e, IN_SKIP_FROM, row, size(e, (uint64_t)rows));
    return row;
}

static void emit_step_range(emitter *e)
{
    kernel_code *header = e->header;
    header->first_step = literal(e, 0);
    header->end_step = header->steps_per_part = size(e, (uint64_t)e->s->steps);
    if (e->s->parts == 1)
        return;
    int per_part = header->steps_per_part = size(e, (uint64_t)e->s->steps_per_part);
    header->first_step = binary(e, IN_MUL, counter_quotient(e, LOOP_ITEMS, 0), per_part);
    header->end_step =
        binary(e, IN_MIN, binary(e, IN_ADD, header->first_step, per_part), header->end_step);
}

static void emit_item_range(emitter *e)
{
    e->header->items = size(e, (uint64_t)e->s->items);
    e->header->span = e->header->gpu_schedule ? NONE : size(e, (uint64_t)e->s->span);
}

static void emit_counters(emitter *e)
{
    const schedule *s = e->s;
    emit_item_range(e);
    int item = add(e, make(IN_ITEM, NONE, NONE, NONE));
    if (s->band > 1)
        item = emit_banded_items(e, item);
    else if (!s->lanes_along_row)
        item = emit_lanes(e, item, s->loops[LOOP_ITEMS].count > 0);
    e->counters[LOOP_ITEMS] = item;
    if (!s->has_steps)
        return;
    emit_step_range(e);
    instruction counter = make(IN_STEP, NONE, NONE, NONE);
    counter.per_step = true;
    int step = add(e, counter);
    e->counters[LOOP_STEPS] =
        s->lanes_along_row ? emit_lanes(e, step, s->loops[LOOP_STEPS].count > 0) : step;
}

static kernel_code header_for(const compiler *c, const schedule *s, const launch *l)
{
    int64_t largest = s->items;
    for (int i = 0; i < l->nodes.count; i++)
        largest = max64(largest, op_size(op_of(c, l->nodes.at[i])));
    return (kernel_code){.gpu_schedule = c->device->gpu_schedule,
                         .group_size = (int32_t)s->local_size,
                         .team_size = s->team_size,
                         .width = s->width,
                         .wide_indices =
                             largest > INT32_MAX - MIB, /* counters overshoot a little */
                         .lanes_along_row = s->lanes_along_row,
                         .banded = s->band > 1,
                         .sweeps = s->sweeps,
                         .has_tail = s->loops[LOOP_LANES].extent % s->width != 0};
}

static kernel_code *finish(const emitter *e)
{
    e->header->count = e->code.count;
    kernel_code *code = tni_arena_alloc(e->c->kept, code_bytes(e->header));
    *code = *e->header;
    memcpy(code->at, e->code.at, (size_t)code->count * sizeof code->at[0]);
    e->out->code = code;
    e->out->global_size = (size_t)e->s->global_size;
    e->out->local_size = (size_t)e->s->local_size;
    return code;
}

static int *unset_list(arena *memory, int count)
{
    return memset(NEW(memory, int, count), NONE, (size_t)count * sizeof(int));
}

void tni_emit(const compiler *c, const group *g, const lowered *k, const schedule *s, launch *out)
{
    kernel_code header = header_for(c, s, out);
    emitter e = {c,
                 k,
                 s,
                 out,
                 &header,
                 .first_output = g->outputs.at[0],
                 .size_room = c->device->max_arguments - g->arguments};
    memset(e.quotients, NONE, sizeof e.quotients);
    e.atoms = unset_list(c->scratch, k->space.atoms.count);
    e.values = unset_list(c->scratch, k->values.count);
    emit_counters(&e);
    for (int i = 0; i < k->values.count; i++)
        e.values[i] = emit_value(&e, &k->values.at[i]);

    tni_assign_stages(finish(&e), ceil_div(s->steps_per_part, s->team_size), c->scratch);
}

void tni_emit_routine(const compiler *c, int node, const int64_t *sizes, int count,
                      const schedule *s, launch *out)
{
    const op *o = op_of(c, node);
    kernel_code header = header_for(c, s, out);
    emitter e = {
        c, NULL, s, out, &header, .first_output = node, .size_room = c->device->max_arguments};
    emit_item_range(&e);
    int first = NONE;
    for (int i = op_has_target(o); i <= o->arity; i++) {
        int operand = i < o->arity ? below_reshapes(c, input_of(c, node, i)) : node;
        int added = parameter(&e, operand == node ? IN_OUTPUT : IN_INPUT, op_of(c, operand)->dtype,
                              (argument){ARG_BUFFER, .node = operand});
        first = first == NONE ? added : first;
    }
    for (int i = 0; i < count; i++)
        size(&e, (uint64_t)sizes[i]);
    instruction call = make(IN_CALL, first, NONE, NONE);
    call.literal = o->kind;
    call.primitive = o->primitive;
    call.dtype = (uint8_t)(op_has_target(o) ? o->dtype : o->shape[2] == 1 ? TN_U32 : TN_U64);
    add(&e, call);
    finish(&e);
}
