#include "jit/product.h"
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

/* The products fuse into the sum, and are never stored. */
static node *sum_of_products(call *c, node *a, node *b, tn_dims shape)
{
    tn_dims batch = dims_between(shape, 0, shape.count - 2);
    tn_dims left = dims_between(tni_dims_of(a), batch.count, shape.count);
    tn_dims right = dims_between(tni_dims_of(b), batch.count, shape.count);
    a = tni_broadcast(c, a, spliced(left, 0, 0, batch));
    b = tni_broadcast(c, b, spliced(right, 0, 0, batch));
    a = tni_reshape(c, a, TN_DIMS(size_of(batch), left.at[0], left.at[1], 1));
    b = tni_reshape(c, b, TN_DIMS(size_of(batch), 1, right.at[0], right.at[1]));
    return tni_reduce(c, PRIM_ADD, MAP(c, MUL, a, b), 1U << 2, false);
}

/* An OP_MATMUL reads f16 and bf16 as they are. */
static node *as_operand(call *c, node *x, tn_dtype dtype, tn_dims shape)
{
    bool widens_itself = x && is_half(x->op.dtype) && accumulator_dtype(dtype) == TN_F32;
    return tni_reshape(c, widens_itself ? x : tni_cast(c, x, dtype), shape);
}

static node *multiply(call *c, node *a, node *b, tn_dims shape, tn_dtype dtype)
{
    if (c->failed || !tni_check_shape(c, shape))
        return NULL;
    tn_dtype wide = accumulator_dtype(dtype);
    const int64_t *sides = shape.at + shape.count - 2;
    if (op_size(&a->op) == 0 ||
        tni_product_is_plain_sum(tni_device_traits(a->device), dtype, sides[0], sides[1]))
        return sum_of_products(c, tni_cast(c, a, wide), tni_cast(c, b, wide), shape);
    op matmul = {.kind = OP_MATMUL, .dtype = (uint8_t)wide, .arity = 2};
    return tni_make(c, a->device, matmul, shape, (node *[]){a, b});
}

node *tni_matmul(call *c, node *x, node *y)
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

    node *a = as_operand(c, x, dtype, left);
    node *b = as_operand(c, y, dtype, right);
    return tni_reshape(c, tni_cast(c, multiply(c, a, b, full, dtype), dtype), result);
}

tn_tensor tn_matmul(tn_tensor x, tn_tensor y)
{
    call c = tni_call_begin("matmul");
    node *left = tni_argument(&c, x);
    return tni_call_end(&c, tni_matmul(&c, left, tni_argument(&c, y)));
}

/* An operand of tn_dot, with its axes sorted by their part in the product. */
typedef struct factor {
    node *tensor;
    tn_dims batch, free, summed;
} factor;

static tn_dims sizes_on(const node *x, tn_dims axes)
{
    tn_dims shape = tni_dims_of(x);
    for (int i = 0; i < axes.count; i++)
        axes.at[i] = shape.at[axes.at[i]];
    return axes;
}

static factor factor_of(call *c, tn_tensor t, tn_dims summed, tn_dims batch)
{
    factor f = {.tensor = tni_tensor_argument(c, t)};
    tn_dims shape = tni_dims_of(f.tensor);
    f.summed = tni_axes_in(c, shape, summed);
    f.batch = tni_axes_in(c, shape, batch);
    unsigned named = tni_axis_mask(c, f.tensor, spliced(f.summed, 0, 0, f.batch));
    for (int i = 0; i < shape.count; i++)
        if (!(named >> i & 1))
            append_dim(&f.free, i);
    return f;
}

static node *as_batch_of_matrices(call *c, const factor *f, tn_dims rows, tn_dims columns)
{
    node *ordered =
        tni_permute(c, f->tensor, spliced(spliced(columns, 0, 0, rows), 0, 0, f->batch));
    return c->failed ? NULL
                     : tni_reshape(c, ordered,
                                   folded_around(tni_dims_of(ordered), f->batch.count, rows.count));
}

static node *dot(call *c, const factor *x, const factor *y)
{
    if (c->failed)
        return NULL;
    tn_dims batch = sizes_on(x->tensor, x->batch);
    if (!same_dims(sizes_on(x->tensor, x->summed), sizes_on(y->tensor, y->summed)) ||
        !same_dims(batch, sizes_on(y->tensor, y->batch)))
        return tni_reject(c, TN_ERROR_SHAPE,
                          "the axes %s and batch axes %s of %s do not match %s and %s of %s",
                          DIMS_TEXT(x->summed), DIMS_TEXT(x->batch), SHAPE_TEXT(x->tensor),
                          DIMS_TEXT(y->summed), DIMS_TEXT(y->batch), SHAPE_TEXT(y->tensor));
    tn_dims shape = spliced(sizes_on(x->tensor, x->free), 0, 0, batch);
    shape = spliced(shape, shape.count, 0, sizes_on(y->tensor, y->free));
    tni_check_shape(c, shape);
    node *left = as_batch_of_matrices(c, x, x->free, x->summed);
    return tni_reshape(c, tni_matmul(c, left, as_batch_of_matrices(c, y, y->summed, y->free)),
                       shape);
}

tn_tensor tn_dot(tn_tensor x, tn_tensor y, tn_dims x_axes, tn_dims y_axes, tn_dims x_batch,
                 tn_dims y_batch)
{
    call c = tni_call_begin("dot");
    factor left = factor_of(&c, x, x_axes, x_batch);
    factor right = factor_of(&c, y, y_axes, y_batch);
    return tni_call_end(&c, dot(&c, &left, &right));
}

static node *vecdot(call *c, node *x, node *y, int64_t axis)
{
    tn_dtype dtype = tni_promote(c, (node *[]){x, y}, 2);
    int rank = (int)max64(tni_dims_of(x).count, tni_dims_of(y).count);
    axis -= axis >= 0 && axis < rank ? rank : 0;
    int x_axis = tni_axis(c, x, axis);
    int y_axis = tni_axis(c, y, axis);
    if (c->failed)
        return NULL;
    if (x->op.shape[x_axis] != y->op.shape[y_axis])
        return tni_reject(c, TN_ERROR_SHAPE, "the shapes %s and %s differ on axis %d",
                          SHAPE_TEXT(x), SHAPE_TEXT(y), (int)axis);
    x = tni_cast(c, tni_cast(c, x, dtype), accumulator_dtype(dtype));
    node *products = MAP(c, MUL, x, tni_cast(c, y, dtype));
    return tni_cast(c, tni_reduce(c, PRIM_ADD, products, 1U << (rank + axis), false), dtype);
}

tn_tensor tn_vecdot(tn_tensor x, tn_tensor y, int64_t axis)
{
    call c = tni_call_begin("vecdot");
    node *left = tni_argument(&c, x);
    return tni_call_end(&c, vecdot(&c, left, tni_argument(&c, y), axis));
}
