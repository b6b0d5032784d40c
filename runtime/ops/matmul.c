#include "runtime/ops/build.h"

#include <tensorcl/linalg.h>

/* The shape with ones in front up to `rank`, and a vector as a row or as a column. */
static tn_dims as_matrices(const node *x, int rank, bool is_left)
{
    tn_dims shape = {.count = rank};
    int end = x->op.rank == 1 && !is_left ? rank - 1 : rank;
    for (int i = 0; i < rank; i++) {
        int own = i - (end - x->op.rank);
        shape.at[i] = own >= 0 && own < x->op.rank ? x->op.shape[own] : 1;
    }
    return shape;
}

static tn_dims with_unit_axis(tn_dims shape, int axis)
{
    for (int i = shape.count++; i > axis; i--)
        shape.at[i] = shape.at[i - 1];
    shape.at[axis] = 1;
    return shape;
}

/* For what CLBlast cannot take. The products fuse into the sum, and are never stored. */
static node *sum_of_products(call *c, node *a, node *b)
{
    int rank = a->op.rank;
    if (rank == TN_MAX_RANK)
        return tni_reject(c, TN_ERROR_SHAPE, "this product of %s is limited to rank %d",
                          tn_dtype_name(a->op.dtype), TN_MAX_RANK - 1);
    node *left = tni_reshape(c, a, with_unit_axis(tni_dims_of(a), rank));
    node *right = tni_reshape(c, b, with_unit_axis(tni_dims_of(b), rank - 2));
    return tni_reduce(c, PRIM_ADD, MAP(c, MUL, left, right), (1U << rank) / 2, false);
}

static node *multiply(call *c, node *a, node *b, tn_dims shape)
{
    if (c->failed || !tni_check_shape(c, shape))
        return NULL;
    /* CLBlast counts in int, and refuses empty operands. */
    int64_t largest =
        max64(max64(op_size(&a->op), op_size(&b->op)), product(shape.at, shape.count));
    if (!is_float(a->op.dtype) || largest > INT32_MAX || op_size(&a->op) == 0 ||
        !tni_device_runs_blas(a->device))
        return sum_of_products(c, a, b);
    op matmul = {.kind = OP_MATMUL, .dtype = a->op.dtype, .arity = 2};
    return tni_make(c, a->device, matmul, shape, (node *[]){a, b});
}

static node *matmul(call *c, node *x, node *y)
{
    tn_dtype dtype = tni_promote(c, (node *[]){x, y}, 2);
    if (c->failed)
        return NULL;
    int rank = (int)max64(max64(x->op.rank, y->op.rank), 2);
    tn_dims left = as_matrices(x, rank, true);
    tn_dims right = as_matrices(y, rank, false);
    tn_dims batch = left;
    tn_dims other_batch = right;
    batch.count = other_batch.count = rank - 2;
    const char *problem = x->op.rank == 0 || y->op.rank == 0        ? "one has no axes"
                          : left.at[rank - 1] != right.at[rank - 2] ? "their inner sizes differ"
                          : !tni_broadcast_shapes(&batch, other_batch)
                              ? "their batch axes do not broadcast"
                              : NULL;
    if (problem)
        return tni_reject(c, TN_ERROR_SHAPE, "the shapes %s and %s cannot be multiplied: %s",
                          SHAPE_TEXT(x), SHAPE_TEXT(y), problem);
    tn_dims full = batch;
    tn_dims result = batch;
    full.at[full.count++] = left.at[rank - 2];
    full.at[full.count++] = right.at[rank - 1];
    if (x->op.rank > 1)
        result.at[result.count++] = left.at[rank - 2];
    if (y->op.rank > 1)
        result.at[result.count++] = right.at[rank - 1];

    tn_dtype wide = is_half(dtype) ? TN_F32 : dtype;
    node *a = tni_reshape(c, tni_cast(c, tni_cast(c, x, dtype), wide), left);
    node *b = tni_reshape(c, tni_cast(c, tni_cast(c, y, dtype), wide), right);
    return tni_reshape(c, tni_cast(c, multiply(c, a, b, full), dtype), result);
}

tn_tensor tn_matmul(tn_tensor x, tn_tensor y)
{
    call c = tni_call_begin("matmul");
    node *left = tni_argument(&c, x);
    return tni_call_end(&c, matmul(&c, left, tni_argument(&c, y)));
}
