/* The instructions that find a product's block in its operands and in its result. */
#include "jit/emitter.h"

/* A stride of 1 is part of the code, so that the driver's compiler sees whole vectors. */
static int emit_stride(emitter *e, int64_t stride)
{
    return stride == 1 ? tni_emit_literal(e, 1) : tni_emit_size(e, (uint64_t)stride);
}

static int emit_offset(emitter *e, const matrix *m)
{
    int sum = m->offset != 0 ? tni_emit_size(e, (uint64_t)m->offset) : tni_emit_literal(e, 0);
    for (int i = 0; i < m->offset_terms.count; i++) {
        offset_term t = m->offset_terms.at[i];
        sum = tni_emit_term(e, sum, tni_emit_offset(e, t.node, t.parameter), t.factor);
    }
    return sum;
}

static int add_multiple(emitter *e, int sum, int index, int64_t factor)
{
    return tni_emit_binary(e, IN_ADD, sum,
                           tni_emit_binary(e, IN_MUL, index, tni_emit_size(e, (uint64_t)factor)));
}

static void emit_operands(emitter *e, const gemm *g, int32_t *facts)
{
    facts[FACT_A] = tni_emit_buffer(e, IN_INPUT, g->a.node);
    facts[FACT_B] = tni_emit_buffer(e, IN_INPUT, g->b.node);
    facts[FACT_A_START] = emit_offset(e, &g->a);
    facts[FACT_B_START] = emit_offset(e, &g->b);
    facts[FACT_A_ROW] = emit_stride(e, g->a.row_stride);
    facts[FACT_A_STEP] = emit_stride(e, g->a.column_stride);
    facts[FACT_B_STEP] = emit_stride(e, g->b.row_stride);
    facts[FACT_B_COLUMN] = emit_stride(e, g->b.column_stride);
}

/* `which` counts the result's matrices: each of the batch, for one part after another. */
static void emit_matrix(emitter *e, const blocking *b, int which, int32_t *facts)
{
    const gemm *g = b->gemm;
    facts[FACT_RESULT_ROW] = tni_emit_binary(e, IN_MUL, which, facts[FACT_M]);
    for (int axis = g->batch_rank - 1; axis >= 0; axis--) {
        int place = which;
        if (axis > 0 || b->parts > 1)
            which = tni_emit_division(e, &place, g->batch[axis]);
        facts[FACT_A_START] = add_multiple(e, facts[FACT_A_START], place, g->a.batch_stride[axis]);
        facts[FACT_B_START] = add_multiple(e, facts[FACT_B_START], place, g->b.batch_stride[axis]);
    }
    facts[FACT_K_START] = tni_emit_literal(e, 0);
    facts[FACT_K_END] = tni_emit_size(e, (uint64_t)g->a.columns);
    if (b->parts == 1)
        return;
    int length = tni_emit_size(e, (uint64_t)b->part_length);
    facts[FACT_K_START] = tni_emit_binary(e, IN_MUL, which, length);
    facts[FACT_K_END] = tni_emit_binary(e, IN_MIN, facts[FACT_K_END],
                                        tni_emit_binary(e, IN_ADD, facts[FACT_K_START], length));
}

void tni_emit_block(emitter *e, const blocking *b, int item)
{
    e->header->product = b->code;
    int32_t *facts = e->header->product.facts;
    emit_operands(e, b->gemm, facts);
    facts[FACT_M] = tni_emit_size(e, (uint64_t)b->gemm->a.rows);
    facts[FACT_N] = tni_emit_size(e, (uint64_t)b->gemm->b.columns);
    facts[FACT_DEPTH] = tni_emit_size(e, (uint64_t)b->depth);
    facts[FACT_BLOCK_ROWS] = tni_emit_size(e, (uint64_t)b->block_rows);
    facts[FACT_BLOCK_VECTORS] = tni_emit_size(e, (uint64_t)b->block_vectors);
    int across = item;
    int down = tni_emit_division(e, &across, b->column_blocks);
    int which = tni_emit_division(e, &down, b->row_blocks);
    facts[FACT_FIRST_ROW] = tni_emit_binary(e, IN_MUL, down, facts[FACT_BLOCK_ROWS]);
    facts[FACT_FIRST_VECTOR] = tni_emit_binary(e, IN_MUL, across, facts[FACT_BLOCK_VECTORS]);
    emit_matrix(e, b, which, facts);
    e->header->product.epilogue = e->code.count;
}
