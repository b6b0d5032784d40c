/* Gradients through the operations that combine many elements into one. */
#include "runtime/gradient/rules.h"

static node *is_zero(call *c, node *x)
{
    return MAP(c, EQUAL, x, INT(c, 0));
}

static node *zeros_as_ones(call *c, node *x)
{
    return MAP(c, WHERE, is_zero(c, x), INT(c, 1), x);
}

/* The product of all the factors but x, given that of those which are not 0, and how many are. */
static node *product_of_others(call *c, node *x, node *product, node *zeros)
{
    node *no_other_zero = MAP(c, EQUAL, zeros, is_zero(c, x));
    return only_where(c, no_other_zero, MAP(c, DIV, product, zeros_as_ones(c, x)));
}

/* Where the extreme is NaN, it came from the NaNs. */
static node *reaches(call *c, node *x, node *extreme)
{
    return MAP(c, LOGICAL_OR, MAP(c, EQUAL, x, extreme), MAP(c, ISNAN, x));
}

static node *as_count(call *c, node *mask, const node *like)
{
    return tni_cast(c, mask, accumulator_dtype(like->op.dtype));
}

node *tni_reduce_gradient(call *c, const step *s, int which, node *g)
{
    node *x = s->inputs[which];
    unsigned axes = s->op.axes;
    tn_dims kept = reduced_shape(tni_dims_of(x), axes, true);
    g = tni_reshape(c, g, kept);
    if (s->op.primitive == PRIM_ADD)
        return tni_broadcast(c, g, tni_dims_of(x));
    if (s->op.primitive == PRIM_MUL) {
        node *product = tni_reduce(c, PRIM_MUL, zeros_as_ones(c, x), axes, true);
        return MAP(
            c, MUL, g,
            product_of_others(c, x, product, summed(c, as_count(c, is_zero(c, x), x), axes)));
    }
    node *y = tni_reshape(c, s->result, kept);
    node *ties = summed(c, as_count(c, reaches(c, x, y), x), axes);
    return only_where(c, reaches(c, x, y), MAP(c, DIV, g, ties));
}

static node *sum_from_the_end(call *c, const op *scan, node *x)
{
    node *running = tni_scan(c, PRIM_ADD, tni_flip(c, x, scan->axes), __builtin_ctz(scan->axes),
                             scan->exclusive);
    return tni_flip(c, running, scan->axes);
}

/* Past a row's first 0 nothing has any effect, and that 0 itself counts as a 1. */
static node *running_product_gradient(call *c, const step *s, node *g)
{
    node *x = s->inputs[0];
    int axis = __builtin_ctz(s->op.axes);
    node *in_time = is_zero(c, tni_scan(c, PRIM_ADD, as_count(c, is_zero(c, x), x), axis, true));
    node *first_zero = MAP(c, LOGICAL_AND, in_time, is_zero(c, x));
    node *without =
        tni_scan(c, PRIM_MUL, MAP(c, WHERE, first_zero, INT(c, 1), x), axis, s->op.exclusive);
    node *before =
        MAP(c, DIV, sum_from_the_end(c, &s->op, MAP(c, MUL, g, s->result)), zeros_as_ones(c, x));
    return only_where(
        c, in_time,
        MAP(c, WHERE, first_zero, sum_from_the_end(c, &s->op, MAP(c, MUL, g, without)), before));
}

/* Adds each of `g` to zeros like x, where `at` says along one axis. */
static node *added_at(call *c, const node *x, int axis, node *at, node *g)
{
    node *zeros = tni_constant(c, x->device, x->op.dtype, tni_dims_of(x), INT(c, 0));
    at = tni_reshape(c, at, folded_around(tni_dims_of(at), axis, 1));
    return tni_scatter_folded(c, PRIM_ADD, zeros, folded_around(tni_dims_of(x), axis, 1), at, g);
}

node *tni_scan_gradient(call *c, const step *s, int which, node *g)
{
    if (s->op.primitive == PRIM_ADD)
        return sum_from_the_end(c, &s->op, g);
    if (s->op.primitive == PRIM_MUL)
        return running_product_gradient(c, s, g);
    node *x = s->inputs[which];
    int axis = __builtin_ctz(s->op.axes);
    int64_t length = x->op.shape[axis];
    node *places =
        tni_iota(c, x->device, index_dtype_for(length), along_axis(x->op.rank, axis, length));
    node *leads =
        reaches(c, x, s->op.exclusive ? tni_scan(c, s->op.primitive, x, axis, false) : s->result);
    node *leader = tni_scan(c, PRIM_MAXIMUM, only_where(c, leads, places), axis, s->op.exclusive);
    return added_at(c, x, axis, MAP(c, MAXIMUM, leader, INT(c, 0)),
                    s->op.exclusive ? only_where(c, places, g) : g);
}

node *tni_take_gradient(call *c, const step *s, int which, node *g)
{
    return added_at(c, s->inputs[which], s->op.axes, s->inputs[1], g);
}

static node *scattered(call *c, const step *s, primitive p, node *target, node *values)
{
    return tni_scatter_folded(c, p, target, tni_dims_of(target), s->inputs[1], values);
}

/* What a tensor of the target's shape has for each element of the target, or of the values. */
static node *seen_by(call *c, const step *s, int which, node *x)
{
    return which == 0 ? x : tni_lookup(c, x, 1, s->inputs[1]);
}

static node *assignment_gradient(call *c, const step *s, int which, node *g)
{
    tn_dims shape = tni_dims_of(s->inputs[2]);
    tn_dtype dtype = index_dtype_for(shape.at[1]);
    node *turns =
        tni_broadcast(c, tni_iota(c, g->device, dtype, TN_DIMS(1, shape.at[1], 1)), shape);
    node *last = scattered(c, s, PRIM_MAXIMUM,
                           tni_constant(c, g->device, dtype, tni_dims_of(g), INT(c, -1)), turns);
    return only_where(c, MAP(c, EQUAL, seen_by(c, s, which, last), which == 0 ? INT(c, -1) : turns),
                      seen_by(c, s, which, g));
}

node *tni_scatter_gradient(call *c, const step *s, int which, node *g)
{
    node *target = s->inputs[0];
    node *values = s->inputs[2];
    if (s->op.primitive == PRIM_ADD)
        return seen_by(c, s, which, g);
    if (s->op.primitive == PRIM_COPY)
        return assignment_gradient(c, s, which, g);
    if (s->op.primitive == PRIM_MUL) {
        node *product =
            scattered(c, s, PRIM_MUL, zeros_as_ones(c, target), zeros_as_ones(c, values));
        node *zeros = scattered(c, s, PRIM_ADD, as_count(c, is_zero(c, target), g),
                                as_count(c, is_zero(c, values), g));
        return MAP(c, MUL, seen_by(c, s, which, g),
                   product_of_others(c, s->inputs[which], seen_by(c, s, which, product),
                                     seen_by(c, s, which, zeros)));
    }
    node *wins[] = {reaches(c, target, s->result), NULL,
                    reaches(c, values, seen_by(c, s, 2, s->result))};
    node *ties = scattered(c, s, PRIM_ADD, as_count(c, wins[0], g), as_count(c, wins[2], g));
    return only_where(c, wins[which], seen_by(c, s, which, MAP(c, DIV, g, ties)));
}

static node *transposed_matrices(call *c, node *x)
{
    int rank = tni_dims_of(x).count;
    return tni_move_axes(c, x, TN_DIMS(rank - 1), TN_DIMS(rank - 2));
}

/* The batch axes in `folded` join the rows. */
static node *with_longer_columns(call *c, node *x, unsigned folded)
{
    tn_dims shape = tni_dims_of(x);
    int rows = shape.count - 2;
    tn_dims from = TN_NO_DIMS;
    tn_dims to = TN_NO_DIMS;
    for (int axis = rows - 1; axis >= 0; axis--) {
        if (folded >> axis & 1) {
            append_dim(&to, rows - 1 - from.count);
            append_dim(&from, axis);
            shape.at[rows] *= shape.at[axis];
            shape.at[axis] = 1;
        }
    }
    return tni_reshape(c, tni_move_axes(c, x, from, to), shape);
}

/* Both gradients are left.T @ right, summed over the batch axes along which the input was repeated.
 */
node *tni_matmul_gradient(call *c, const step *s, int which, node *g)
{
    const op *own = &s->inputs[which]->op;
    int rows = own->rank - 2;
    unsigned repeated = 0;
    for (int axis = 0; axis < rows; axis++)
        repeated |= (unsigned)(own->shape[axis] != s->op.shape[axis]) << axis;
    node *left = which == 0 ? transposed_matrices(c, g) : s->inputs[0];
    node *right = which == 0 ? transposed_matrices(c, s->inputs[1]) : g;
    /* Making the sum part of the product copies the left input's operands. Leaving it stores each
     * term. */
    int64_t inner = tni_dims_of(left).at[rows];
    if (which == 1 || (int128)own->shape[rows] * own->shape[rows + 1] >
                          (int128)inner * (own->shape[rows] + own->shape[rows + 1])) {
        left = with_longer_columns(c, left, repeated);
        right = with_longer_columns(c, right, repeated);
        repeated = 0;
    }
    if (c->failed)
        return NULL;
    /* The right operand is the one that gets packed, and a sum reads either order. */
    bool swaps = repeated && own->shape[rows] < own->shape[rows + 1];
    node *terms = tni_matmul(c, transposed_matrices(c, swaps ? right : left), swaps ? left : right);
    return swaps ? transposed_matrices(c, summed(c, terms, repeated)) : summed(c, terms, repeated);
}
