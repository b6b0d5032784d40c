#include "jit/matrix.h"

#include "jit/index.h"

bool tni_matrix_of(const compiler *c, int node, matrix *out)
{
    const op *o = op_of(c, node);
    index_space space = {.memory = c->scratch, .axis_to_split = NONE};
    digit digits[TN_MAX_RANK];
    for (int i = 0; i < o->rank; i++) {
        atom axis = {.kind = ATOM_AXIS, .id = i, .max = o->shape[i] - 1};
        digits[i] = (digit){tni_index_atom(&space, axis), o->shape[i]};
    }
    position at = {o->rank, digits};
    for (; is_fused_view(c, node); node = input_of(c, node, 0))
        if (op_of(c, node)->kind == OP_VIEW)
            at = tni_position_in_source(&space, c, node, at);

    affine index = tni_position_flat(&space, at);
    *out = (matrix){.node = node,
                    .rows = o->shape[o->rank - 2],
                    .columns = o->shape[o->rank - 1],
                    .row_stride = tni_index_factor(index, o->rank - 2),
                    .column_stride = tni_index_factor(index, o->rank - 1),
                    .offset = index.constant};
    for (int i = 0; i < index.count; i++) {
        term t = index.terms[i];
        const atom *a = &space.atoms.at[t.atom];
        if (a->kind == ATOM_OFFSET)
            PUSH(c->kept, out->offset_terms, (offset_term){a->id, a->part, t.factor});
        else if (a->kind != ATOM_AXIS)
            return false;
        else if (a->id < o->rank - 2)
            out->batch_stride[a->id] = t.factor;
    }
    return true;
}

bool tni_matrix_suits_blas(const compiler *c, const matrix *m)
{
    bool suits = op_size(op_of(c, m->node)) <= INT32_MAX;
    for (int i = 0; i < TN_MAX_RANK; i++)
        suits &= m->batch_stride[i] >= 0;
    matrix other = transposed(*m);
    return suits && (is_row_major(m) || is_row_major(&other));
}

/* Merges batch axes wherever both operands step through them evenly. */
static void collapse_batch(gemm *g, const op *a, const op *b)
{
    for (int axis = 0; axis < a->rank - 2; axis++) {
        int64_t size = max64(a->shape[axis], b->shape[axis]);
        int64_t a_stride = g->a.batch_stride[axis];
        int64_t b_stride = g->b.batch_stride[axis];
        int last = g->batch_rank - 1;
        if (size == 1)
            continue;
        if (last < 0 || g->a.batch_stride[last] != a_stride * size ||
            g->b.batch_stride[last] != b_stride * size) {
            last = g->batch_rank++;
            g->batch[last] = 1;
        }
        g->batch[last] *= size;
        g->a.batch_stride[last] = a_stride;
        g->b.batch_stride[last] = b_stride;
    }
}

/* A batch of evenly spaced rows against one matrix is one taller product. */
static void fold_batch_into_rows(gemm *g, bool for_blas)
{
    int last = g->batch_rank - 1;
    if (last < 0 || g->b.batch_stride[last] != 0)
        return;
    matrix taller = g->a;
    taller.rows *= g->batch[last];
    taller.row_stride = g->a.rows == 1 ? g->a.batch_stride[last] : g->a.row_stride;
    if (g->a.batch_stride[last] == g->a.rows * taller.row_stride &&
        (!for_blas || is_row_major(&taller))) {
        g->a = taller;
        g->batch_rank--;
    }
}

const gemm *tni_gemm_of(const compiler *c, int node)
{
    bool for_blas = op_of(c, node)->kind == OP_GEMM;
    gemm *g = NEW(c->kept, gemm, 1);
    tni_matrix_of(c, input_of(c, node, 0), &g->a);
    tni_matrix_of(c, input_of(c, node, 1), &g->b);
    collapse_batch(g, op_of(c, input_of(c, node, 0)), op_of(c, input_of(c, node, 1)));
    fold_batch_into_rows(g, for_blas);
    if (g->b.columns == 1 &&
        !for_blas) { /* a column is stored like a row, and that fills vectors */
        matrix row = transposed(g->b);
        g->b = transposed(g->a);
        g->a = row;
        g->swapped = true;
        fold_batch_into_rows(g, false);
    }
    if (g->batch_rank == 0)
        g->batch[g->batch_rank++] = 1;
    return g;
}

void tni_add_matrices(const compiler *c, int node, launch *out)
{
    const gemm *g = c->products[node];
    for (int i = 0; i < 2; i++) {
        int stored = (i == g->swapped ? &g->a : &g->b)->node;
        int operand = input_of(c, node, i);
        out->bytes += min64(op_bytes(op_of(c, operand)), op_bytes(op_of(c, stored)));
        for (; operand != stored; operand = input_of(c, operand, 0))
            PUSH(c->kept, out->nodes, operand);
        PUSH(c->kept, out->nodes, stored);
    }
}
