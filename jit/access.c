#include "jit/emitter.h"

#include <stdlib.h>

enum { MAX_PICKED_STRIDE = 8, MAX_LOOKED_UP_STRIDE = 4 };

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

static bool same_in_all_lanes(const emitter *e, int base)
{
    return base == NONE || !e->code.at[base].per_lane;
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
    in->operands[2] =
        tiled ? tni_emit_size(e, (uint64_t)stride) : tni_emit_literal(e, (uint64_t)stride);
    in->operands[1] = tni_emit_term(
        e, base, tni_emit_binary(e, IN_MUL, e->counters[LOOP_LANES], in->operands[2]), 1);
    in->literal = (uint64_t)tni_emit_size(e, (uint64_t)last_start);
    if (tiled) /* two tiles across, or where there are few across, the next band */
        tni_emit_size(e,
                      (uint64_t)(e->s->vectors > 8 ? 2 * width * stride : 2 * (int64_t)e->s->band));
    return true;
}

static void emit_scattered_address(emitter *e, const value *v, int base, bool may_shuffle,
                                   instruction *in)
{
    in->operands[1] = tni_emit_lane_terms(e, base, v->index);
    in->access = e->code.at[in->operands[1]].per_lane ? ACCESS_SCATTERED : ACCESS_SINGLE;
    bool regular = same_in_all_lanes(e, base);
    if (may_shuffle && in->access == ACCESS_SCATTERED &&
        (!regular || llabs(lane_stride(e, v->index)) <= MAX_LOOKED_UP_STRIDE)) {
        in->access = ACCESS_LOOKED_UP;
        in->operands[2] = tni_emit_size(e, (uint64_t)op_size(op_of(e->c, v->node)));
    }
}

static bool is_looked_up(const emitter *e, affine index)
{
    for (int i = 0; i < index.count; i++)
        if (e->k->space.atoms.at[index.terms[i].atom].kind == ATOM_VALUE)
            return true;
    return false;
}

void tni_emit_address(emitter *e, const value *v, instruction *in)
{
    int base = tni_emit_base(e, v->index);
    bool regular = same_in_all_lanes(e, base);
    if (regular && lane_stride(e, v->index) == 1) {
        /* A part of a cache line is written past the cache only if the rest follows at once. */
        bool streams = v->kind == IN_STORE && e->s->streams &&
                       (tni_dtypes[v->dtype].size >= 4 || e->s->band == 1);
        access_mode aligned = streams ? ACCESS_STREAMING : ACCESS_ALIGNED;
        in->access = (uint8_t)(is_aligned(e, v->index) ? aligned : ACCESS_VECTOR);
        in->operands[1] = tni_emit_term(e, base, e->counters[LOOP_LANES], 1);
        /* A plain store reads its line first, and a band has too many rows for the CPU to foresee
         * that. */
        bool reads = v->kind == IN_LOAD || (in->access != ACCESS_STREAMING && e->s->band > 1);
        in->prefetches = reads && e->s->streams && e->k->tile == 1 &&
                         op_bytes(op_of(e->c, v->node)) > MIB && !is_looked_up(e, v->index);
        const loop *steps = &e->s->loops[LOOP_STEPS];
        if (in->prefetches && e->s->sweeps) /* the same place in the next step */
            in->operands[2] = tni_emit_size(
                e, (uint64_t)tni_index_factor(v->index, steps->axes[steps->count - 1]));
        return;
    }
    /* Whole vectors would take in elements that other work-items are scattering to. */
    bool may_shuffle = !e->header->gpu_schedule && v->kind == IN_LOAD && v->node != e->first_output;
    if (!(may_shuffle && regular && emit_strided_load(e, v, base, in)))
        emit_scattered_address(e, v, base, may_shuffle, in);
}
