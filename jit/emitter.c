/* Single instructions, and the arithmetic of indices. */
#include "jit/emitter.h"

int tni_emit_instruction(emitter *e, instruction in)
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

int tni_emit_binary(emitter *e, instruction_kind kind, int a, int b)
{
    return tni_emit_instruction(e, make(kind, a, b, NONE));
}

int tni_emit_literal(emitter *e, uint64_t number)
{
    instruction in = make(IN_LITERAL, NONE, NONE, NONE);
    in.literal = e->header->wide_indices ? number : (uint32_t)number;
    return tni_emit_instruction(e, in);
}

int tni_emit_parameter(emitter *e, instruction_kind kind, tn_dtype dtype, argument source)
{
    instruction in = make(kind, NONE, NONE, NONE);
    in.dtype = (uint8_t)dtype;
    source.bytes = tni_dtypes[tni_dtypes[dtype].computed_as].size;
    PUSH(e->c->kept, e->out->arguments, source);
    return tni_emit_instruction(e, in);
}

static tn_dtype index_dtype(const emitter *e)
{
    return e->header->wide_indices ? TN_U64 : TN_U32;
}

int tni_emit_buffer(emitter *e, instruction_kind kind, int node)
{
    int seen = 0;
    for (int i = 0; i < e->code.count; i++) {
        if (e->code.at[i].kind > IN_SCALAR)
            continue;
        const argument *source = &e->out->arguments.at[seen++];
        if (source->kind == ARG_BUFFER && source->node == node)
            return i;
    }
    return tni_emit_parameter(e, kind, op_of(e->c, node)->dtype,
                              (argument){ARG_BUFFER, .node = node});
}

int tni_emit_offset(emitter *e, int node, int parameter)
{
    return tni_emit_parameter(
        e, IN_SIZE, index_dtype(e),
        (argument){ARG_PARAMETER, .node = node, .number = (uint64_t)parameter});
}

int tni_emit_size(emitter *e, uint64_t number)
{
    if (e->size_room-- <= 0)
        return tni_emit_literal(e, number);
    return tni_emit_parameter(e, IN_SIZE, index_dtype(e), (argument){ARG_NUMBER, .number = number});
}

/* An index has its top bit clear, so one multiplication, addition and shift divide it. */
static int divide(emitter *e, int index, int64_t divisor)
{
    int shift = ceil_log2((uint64_t)divisor);
    uint128 excess = ((uint128)1 << shift) - (uint64_t)divisor;
    uint128 multiplier = (excess << (e->header->wide_indices ? 64 : 32)) / (uint64_t)divisor + 1;
    int multiplier_size = tni_emit_size(e, (uint64_t)multiplier);
    return tni_emit_instruction(
        e, make(IN_DIVIDE, index, multiplier_size, tni_emit_size(e, (uint64_t)shift)));
}

int tni_emit_division(emitter *e, int *index, int64_t divisor)
{
    int quotient = divide(e, *index, divisor);
    *index =
        tni_emit_binary(e, IN_SUB, *index,
                        tni_emit_binary(e, IN_MUL, quotient, tni_emit_size(e, (uint64_t)divisor)));
    return quotient;
}

int tni_emit_term(emitter *e, int sum, int index, int64_t factor)
{
    int scaled =
        factor == 1 ? index : tni_emit_binary(e, IN_MUL, index, tni_emit_size(e, (uint64_t)factor));
    return sum == NONE ? scaled : tni_emit_binary(e, IN_ADD, sum, scaled);
}

int tni_counter_quotient(emitter *e, loop_role role, int i)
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
            sum = tni_emit_term(e, sum, tni_counter_quotient(e, role, i), factor);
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
            sum = tni_emit_term(e, sum, e->atoms[terms.terms[i].atom], terms.terms[i].factor);
    sum = add_loop_terms(e, sum, terms, LOOP_STEPS);
    PUSH(e->c->scratch, e->sums, (emitted_sum){terms, sum});
    return sum;
}

int tni_emit_base(emitter *e, affine index)
{
    int sum = emit_terms(e, (affine){0, index.count, index.terms});
    return index.constant != 0
               ? tni_emit_term(e, sum, tni_emit_size(e, (uint64_t)index.constant), 1)
               : sum;
}

int tni_emit_lane_terms(emitter *e, int base, affine index)
{
    int sum = add_loop_terms(e, base, index, LOOP_LANES);
    return sum == NONE ? tni_emit_literal(e, 0) : sum;
}

static int emit_atom(emitter *e, const atom *a)
{
    if (a->kind == ATOM_OFFSET)
        return tni_emit_offset(e, a->id, a->part);
    if (a->kind == ATOM_VALUE)
        return tni_emit_instruction(e, make(IN_TO_INDEX, e->values[a->id], NONE, NONE));
    int index = tni_emit_lane_terms(e, tni_emit_base(e, a->dividend), a->dividend);
    if (a->kind == ATOM_CLAMPED)
        return tni_emit_binary(e, IN_MIN, index, tni_emit_size(e, (uint64_t)a->max));
    if (a->kind == ATOM_QUOTIENT)
        return divide(e, index, a->divisor);
    tni_emit_division(e, &index, a->divisor);
    return index;
}

static void mark_atoms(const emitter *e, affine index, bool *needed)
{
    for (int i = 0; i < index.count; i++)
        needed[index.terms[i].atom] = e->atoms[index.terms[i].atom] == NONE;
}

/* An atom is built only from earlier ones. */
void tni_emit_atoms(emitter *e, affine index)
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
