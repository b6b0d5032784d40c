/* Checking indices, and reading at them. */
#include "runtime/graph/fault.h"
#include "runtime/ops/build.h"

#include <tensorcl/index.h>

node *tni_index_argument(call *c, tn_tensor t, const node *x)
{
    node *indices = tni_argument(c, t);
    if (indices && !is_integer(indices->op.dtype))
        return tni_reject(c, TN_ERROR_DTYPE, "indices must be integers, not %s",
                          tn_dtype_name(indices->op.dtype));
    return indices ? tni_conform(c, indices, x->device, indices->op.dtype, tni_dims_of(indices))
                   : NULL;
}

/* As unsigned, a negative index is larger than itself plus the size, and any other is smaller. */
static node *wrapped_and_clamped(call *c, node *indices, int64_t size)
{
    bool narrow = tni_dtypes[indices->op.dtype].size <= 4 && index_dtype_for(size) == TN_I32;
    node *bits = tni_cast(c, indices, narrow ? TN_U32 : TN_U64);
    node *wrapped = MAP(c, MINIMUM, bits, MAP(c, ADD, bits, INT(c, size)));
    return MAP(c, MINIMUM, wrapped, INT(c, max64(size - 1, 0)));
}

/* A reduction of its own, so that it covers every index, whichever of them a kernel reads. It is
 * built apart from the indices that the lookup uses, so that neither has to be stored. */
static node *range_fault(call *c, node *indices, int64_t size)
{
    node *outside = MAP(c, LOGICAL_OR, MAP(c, LESS, indices, INT(c, -size)),
                        MAP(c, GREATER_EQUAL, indices, INT(c, size)));
    node *any = tni_reduce(c, PRIM_ADD, outside, (1U << indices->op.rank) - 1, false);
    return MAP(c, WHERE, any, INT(c, tni_fault_word(c->name, size)), INT(c, 0));
}

node *tni_checked_indices(call *c, node *indices, int64_t size)
{
    if (c->failed)
        return NULL;
    bool any = op_size(&indices->op) > 0;
    if (size == 0 && any)
        return tni_reject(c, TN_ERROR_INDEX, "the axis is empty, so every index is out of range");
    node *fault = any ? range_fault(c, indices, size) : NULL;
    return tni_depend_on_fault(c, wrapped_and_clamped(c, indices, size), fault);
}

node *tni_checked_coordinates(call *c, node *const *coordinates, const int64_t *sizes, int count)
{
    tn_dtype dtype = index_dtype_for(product(sizes, count));
    node *flat = NULL;
    for (int i = 0; i < count; i++) {
        node *safe = tni_cast(c, tni_checked_indices(c, coordinates[i], sizes[i]), dtype);
        flat = i == 0 ? safe : MAP(c, ADD, MAP(c, MUL, flat, INT(c, sizes[i])), safe);
    }
    return flat;
}

node *tni_checked_rows(call *c, const node *x, node *indices, int *count)
{
    int last = tni_axis(c, indices, -1);
    tn_dims shape = tni_dims_of(indices);
    if (!c->failed && (shape.at[last] < 1 || shape.at[last] > x->op.rank))
        tni_reject(c, TN_ERROR_SHAPE, "the rows of indices %s are not coordinates in %s",
                   DIMS_TEXT(shape), SHAPE_TEXT(x));
    *count = c->failed ? 0 : (int)shape.at[last];
    node *columns[TN_MAX_RANK];
    for (int i = 0; i < *count; i++)
        columns[i] =
            tni_reshape(c, tni_narrow(c, indices, last, i, 1), dims_between(shape, 0, last));
    return tni_checked_coordinates(c, columns, tni_dims_of(x).at, *count);
}

node *tni_lookup(call *c, node *x, int axis, node *at)
{
    if (c->failed)
        return NULL;
    tn_dims shape = with_size(tni_dims_of(x), axis, at->op.shape[axis]);
    op lookup = {.kind = OP_TAKE, .dtype = x->op.dtype, .arity = 2, .axes = (uint8_t)axis};
    return tni_make(c, x->device, lookup, shape, (node *[]){x, tni_broadcast(c, at, shape)});
}

node *tni_take(call *c, node *x, int first, int count, node *at)
{
    tn_dims shape = spliced(tni_dims_of(x), first, count, tni_dims_of(at));
    if (!tni_check_shape(c, shape))
        return NULL;
    node *source = tni_reshape(c, x, folded_around(tni_dims_of(x), first, count));
    node *line = tni_reshape(c, at, TN_DIMS(1, op_size(&at->op), 1));
    return tni_reshape(c, tni_lookup(c, source, 1, line), shape);
}

tn_tensor tn_take(tn_tensor x, tn_tensor indices, int64_t axis)
{
    call c = tni_call_begin("take");
    node *source = tni_tensor_argument(&c, x);
    int along = tni_axis(&c, source, axis);
    node *at = tni_checked_indices(&c, tni_index_argument(&c, indices, source),
                                   tni_dims_of(source).at[along]);
    return tni_call_end(&c, tni_take(&c, source, along, 1, at));
}

static node *take_along_axis(call *c, node *x, node *indices, int axis)
{
    if (c->failed)
        return NULL;
    tn_dims shape = tni_dims_of(x);
    int64_t size = shape.at[axis];
    if (indices->op.rank != shape.count ||
        !tni_broadcast_shapes(&shape, with_size(tni_dims_of(indices), axis, size)))
        return tni_reject(c, TN_ERROR_SHAPE, "indices %s do not match %s off axis %d",
                          SHAPE_TEXT(indices), SHAPE_TEXT(x), axis);
    return tni_lookup(c, tni_broadcast(c, x, shape), axis, tni_checked_indices(c, indices, size));
}

tn_tensor tn_take_along_axis(tn_tensor x, tn_tensor indices, int64_t axis)
{
    call c = tni_call_begin("take_along_axis");
    node *source = tni_tensor_argument(&c, x);
    int along = tni_axis(&c, source, axis);
    return tni_call_end(
        &c, take_along_axis(&c, source, tni_index_argument(&c, indices, source), along));
}

tn_tensor tn_gather_nd(tn_tensor x, tn_tensor indices)
{
    call c = tni_call_begin("gather_nd");
    node *source = tni_tensor_argument(&c, x);
    int count = 0;
    node *at = tni_checked_rows(&c, source, tni_index_argument(&c, indices, source), &count);
    return tni_call_end(&c, tni_take(&c, source, 0, count, at));
}
