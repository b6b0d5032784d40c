#include "jit/gemm.h"

static bool looks_through(const compiler *c, int node)
{
    return op_is_view(op_of(c, node)) && !is_stored(c, node);
}

/* One of the two axes must be contiguous, and rows must not overlap. */
static bool set_layout(matrix *m, const int64_t sizes[2], const int64_t strides[2])
{
    for (int inner = 1; inner >= 0; inner--) {
        int outer = 1 - inner;
        m->transposed = inner == 0;
        m->leading = sizes[outer] == 1 ? sizes[inner] : strides[outer];
        if ((sizes[inner] == 1 || strides[inner] == 1) && m->leading >= sizes[inner])
            return true;
    }
    return false;
}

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
    for (; looks_through(c, node); node = input_of(c, node, 0))
        if (op_of(c, node)->kind == OP_VIEW)
            at = tni_position_in_source(&space, c, node, at);

    affine index = tni_position_flat(&space, at);
    *out = (matrix){.node = node, .offset = index.constant};
    for (int i = 0; i < index.count; i++) {
        term t = index.terms[i];
        const atom *a = &space.atoms.at[t.atom];
        if (a->kind == ATOM_OFFSET)
            PUSH(c->kept, out->offset_terms, (offset_term){a->id, a->part, t.factor});
        else if (a->kind == ATOM_AXIS && t.factor > 0)
            out->batch_stride[a->id] = t.factor;
        else
            return false;
    }
    bool fits_an_int = op_size(op_of(c, node)) <= INT32_MAX;
    return set_layout(out, o->shape + o->rank - 2, out->batch_stride + o->rank - 2) && fits_an_int;
}

/* Merges batch axes wherever both operands step through them evenly. */
static void collapse_batch(gemm *g, const op *result)
{
    for (int axis = 0; axis < result->rank - 2; axis++) {
        int64_t size = result->shape[axis];
        int64_t a = g->a.batch_stride[axis];
        int64_t b = g->b.batch_stride[axis];
        int last = g->batch_rank - 1;
        if (size == 1)
            continue;
        if (last < 0 || g->a.batch_stride[last] != a * size ||
            g->b.batch_stride[last] != b * size) {
            last = g->batch_rank++;
            g->batch[last] = 1;
        }
        g->batch[last] *= size;
        g->a.batch_stride[last] = a;
        g->b.batch_stride[last] = b;
    }
}

/* A batch of evenly spaced rows against one matrix is one taller product. */
static void fold_batch_into_rows(gemm *g)
{
    int last = g->batch_rank - 1;
    if (last >= 0 && g->b.batch_stride[last] == 0 && !g->a.transposed &&
        g->a.batch_stride[last] == g->m * g->a.leading) {
        g->m *= g->batch[last];
        g->batch_rank--;
    }
    if (g->batch_rank == 0)
        g->batch[g->batch_rank++] = 1;
}

static void add_operand(const compiler *c, int node, matrix *m, launch *out)
{
    tni_matrix_of(c, node, m);
    out->bytes += min64(op_bytes(op_of(c, node)), op_bytes(op_of(c, m->node)));
    for (; looks_through(c, node); node = input_of(c, node, 0))
        PUSH(c->kept, out->nodes, node);
    PUSH(c->kept, out->nodes, node);
}

void tni_plan_gemm(const compiler *c, int node, launch *out)
{
    const op *result = op_of(c, node);
    gemm *g = NEW(c->kept, gemm, 1);
    add_operand(c, input_of(c, node, 0), &g->a, out);
    add_operand(c, input_of(c, node, 1), &g->b, out);
    g->m = result->shape[result->rank - 2];
    g->n = result->shape[result->rank - 1];
    g->k = op_of(c, input_of(c, node, 0))->shape[result->rank - 1];
    collapse_batch(g, result);
    fold_batch_into_rows(g);
    out->gemm = g;
    out->bytes += op_bytes(result);
    PUSH(c->kept, out->nodes, node);
    PUSH(c->kept, out->outputs, (output){.node = node});
}
