#include "jit/emit.h"

#include "jit/emitter.h"

#include <string.h>

static int emit_value(emitter *e, const value *v)
{
    static const argument_kind scalar_sources[] = {ARG_PARAMETER, ARG_MULTIPLIER, ARG_SHIFT};
    instruction in = make(v->kind, NONE, NONE, NONE);
    in.primitive = (uint8_t)v->primitive;
    in.dtype = (uint8_t)v->dtype;
    for (int i = 0; i < v->operand_count; i++)
        in.operands[i] = e->values[v->operands[i]];
    tni_emit_atoms(e, v->index);
    if (v->kind == IN_SPLAT) {
        argument source = {scalar_sources[v->form], .node = v->node};
        in.operands[0] = tni_emit_parameter(e, IN_SCALAR, v->dtype, source);
    } else if (v->kind == IN_SKIP_FROM) {
        in.operands[2] = in.operands[0];
        in.operands[0] = tni_emit_lane_terms(e, tni_emit_base(e, v->index), v->index);
        in.operands[1] = tni_emit_literal(e, (uint64_t)v->limit);
    } else if (v->kind == IN_PRODUCT) {
        in.per_lane = true;
    } else if (v->kind == IN_FROM_INDEX) {
        in.operands[0] = tni_emit_lane_terms(e, tni_emit_base(e, v->index), v->index);
    } else if (v->kind == IN_LOAD || v->kind == IN_STORE) {
        in.operands[2] = in.operands[0];
        bool is_output = v->kind == IN_STORE || v->node == e->first_output;
        /* A scatter comes back to an element even if its index never changes. */
        in.per_step = is_output && e->k->order == ORDER_SERIAL && e->s->has_steps;
        in.operands[0] = tni_emit_buffer(e, is_output ? IN_OUTPUT : IN_INPUT, v->node);
        tni_emit_address(e, v, &in);
        in.per_lane = in.access != ACCESS_SINGLE;
    }
    return tni_emit_instruction(e, in);
}

/* Takes the lanes' share out of the item or step `counter`, and returns the rest. */
static int emit_lanes(emitter *e, int counter, bool has_rest)
{
    const schedule *s = e->s;
    int rest = has_rest ? tni_emit_division(e, &counter, s->vectors) : NONE;
    int width = tni_emit_literal(e, (uint64_t)s->width);
    int first = e->counters[LOOP_LANES] = tni_emit_binary(e, IN_MUL, counter, width);
    e->header->live_lanes = width;
    if (e->header->has_tail) {
        int left = tni_emit_binary(e, IN_SUB,
                                   tni_emit_size(e, (uint64_t)s->loops[LOOP_LANES].extent), first);
        e->header->live_lanes = tni_emit_binary(e, IN_MIN, left, width);
    }
    instruction indices = make(IN_LANE_INDICES, first, e->header->live_lanes, NONE);
    indices.per_lane = true;
    e->lane_indices = tni_emit_instruction(e, indices);
    return rest;
}

static int emit_banded_items(emitter *e, int item)
{
    int64_t rows = e->s->loops[LOOP_ITEMS].extent;
    int within_band = item;
    int band = emit_lanes(e, tni_emit_division(e, &within_band, e->s->band), true);
    int row = tni_emit_term(e, within_band, band, e->s->band);
    tni_emit_binary(e, IN_SKIP_FROM, row, tni_emit_size(e, (uint64_t)rows));
    return row;
}

static void emit_step_range(emitter *e)
{
    kernel_code *header = e->header;
    header->first_step = tni_emit_literal(e, 0);
    header->end_step = header->steps_per_part = tni_emit_size(e, (uint64_t)e->s->steps);
    if (e->s->parts == 1)
        return;
    int per_part = header->steps_per_part = tni_emit_size(e, (uint64_t)e->s->steps_per_part);
    header->first_step =
        tni_emit_binary(e, IN_MUL, tni_counter_quotient(e, LOOP_ITEMS, 0), per_part);
    header->end_step = tni_emit_binary(
        e, IN_MIN, tni_emit_binary(e, IN_ADD, header->first_step, per_part), header->end_step);
}

static void emit_item_range(emitter *e)
{
    e->header->items = tni_emit_size(e, (uint64_t)e->s->items);
    e->header->span = e->header->gpu_schedule ? NONE : tni_emit_size(e, (uint64_t)e->s->span);
}

static void emit_counters(emitter *e)
{
    const schedule *s = e->s;
    emit_item_range(e);
    int item = tni_emit_instruction(e, make(IN_ITEM, NONE, NONE, NONE));
    if (s->product) {
        tni_emit_block(e, s->product, item);
        item = tni_emit_instruction(e, make(IN_ROW, NONE, NONE, NONE));
    } else if (s->band > 1)
        item = emit_banded_items(e, item);
    else if (!s->lanes_along_row)
        item = emit_lanes(e, item, s->loops[LOOP_ITEMS].count > 0);
    e->counters[LOOP_ITEMS] = item;
    if (!s->has_steps)
        return;
    if (!s->product)
        emit_step_range(e);
    instruction counter = make(IN_STEP, NONE, NONE, NONE);
    counter.per_step = true;
    int step = tni_emit_instruction(e, counter);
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
                 .first_output = g->lead,
                 .size_room = c->device->max_arguments - g->arguments};
    memset(e.quotients, NONE, sizeof e.quotients);
    e.atoms = unset_list(c->scratch, k->space.atoms.count);
    e.values = unset_list(c->scratch, k->values.count);
    emit_counters(&e);
    for (int i = 0; i < k->values.count; i++)
        e.values[i] = emit_value(&e, &k->values.at[i]);

    kernel_code *code = finish(&e);
    if (!s->product)
        tni_assign_stages(code, ceil_div(s->steps_per_part, s->team_size), c->scratch);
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
        int added =
            tni_emit_parameter(&e, operand == node ? IN_OUTPUT : IN_INPUT, op_of(c, operand)->dtype,
                               (argument){ARG_BUFFER, .node = operand});
        first = first == NONE ? added : first;
    }
    for (int i = 0; i < count; i++)
        tni_emit_size(&e, (uint64_t)sizes[i]);
    instruction call = make(IN_CALL, first, NONE, NONE);
    call.literal = o->kind;
    call.primitive = o->primitive;
    call.dtype = (uint8_t)(op_has_target(o) ? o->dtype : o->shape[2] == 1 ? TN_U32 : TN_U64);
    tni_emit_instruction(&e, call);
    finish(&e);
}
