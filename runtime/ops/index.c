#include "runtime/ops/build.h"

#include <tensorcl/index.h>

/* As i64, with negative indices counted from the end. They may still be out of range. */
static node *wrapped_indices(call *c, node *indices, int64_t size)
{
    if (indices->op.dtype == TN_U64) /* the cast would turn the largest into small negative ones */
        indices = MAP(c, MINIMUM, indices, tni_integer(c, size));
    node *wide = tni_cast(c, indices, TN_I64);
    return MAP(c, WHERE, MAP(c, LESS, wide, tni_integer(c, 0)),
               MAP(c, ADD, wide, tni_integer(c, size)), wide);
}

/* A reduction of its own, so that it covers every index, whichever of them a kernel reads. It is
 * built apart from the indices that the lookup uses, so that neither has to be stored. */
static node *range_fault(call *c, node *indices, int64_t size)
{
    node *wrapped = tni_cast(c, wrapped_indices(c, indices, size), TN_U64);
    node *outside = MAP(c, GREATER_EQUAL, wrapped, tni_integer(c, size));
    node *words = MAP(c, WHERE, outside, tni_integer(c, size + 1), tni_integer(c, 0));
    node *worst = tni_reduce(c, PRIM_MAXIMUM, words, (1U << indices->op.rank) - 1, false);
    return worst ? storage_of(worst) : NULL;
}

/* `spread` is the shape in which the indices broadcast to the result. */
static bool take_shapes(call *c, const node *x, const node *indices, int axis, tn_dims *result,
                        tn_dims *spread)
{
    int rank = x->op.rank - 1 + indices->op.rank;
    if (rank > TN_MAX_RANK) {
        tni_reject(c, TN_ERROR_SHAPE, "%s at indices %s would have a rank past the limit of %d",
                   SHAPE_TEXT(x), SHAPE_TEXT(indices), TN_MAX_RANK);
        return false;
    }
    result->count = spread->count = rank;
    for (int i = 0; i < rank; i++) {
        bool indexed = i >= axis && i < axis + indices->op.rank;
        spread->at[i] = indexed ? indices->op.shape[i - axis] : 1;
        result->at[i] =
            indexed ? spread->at[i] : x->op.shape[i < axis ? i : i + 1 - indices->op.rank];
    }
    return tni_check_shape(c, *result);
}

static node *take(call *c, node *x, node *indices, int axis)
{
    tn_dims shape = {0};
    tn_dims spread = {0};
    if (c->failed || !take_shapes(c, x, indices, axis, &shape, &spread))
        return NULL;
    if (!is_integer(indices->op.dtype))
        return tni_reject(c, TN_ERROR_DTYPE, "indices must be integers, not %s",
                          tn_dtype_name(indices->op.dtype));
    int64_t size = x->op.shape[axis];
    bool any = op_size(&indices->op) > 0;
    if (size == 0 && any)
        return tni_reject(c, TN_ERROR_INDEX,
                          "axis %d of %s is empty, so every index is out of range", axis,
                          SHAPE_TEXT(x));
    node *safe =
        MAP(c, MINIMUM, MAP(c, MAXIMUM, wrapped_indices(c, indices, size), tni_integer(c, 0)),
            tni_integer(c, size - 1));
    node *inputs[] = {x, tni_broadcast(c, tni_reshape(c, safe, spread), shape)};
    op lookup = {.kind = OP_TAKE, .dtype = x->op.dtype, .arity = 2, .axes = (uint8_t)axis};
    node *fault = any ? range_fault(c, indices, size) : NULL;
    return tni_depend_on_fault(c, tni_make(c, x->device, lookup, shape, inputs), fault);
}

tn_tensor tn_take(tn_tensor x, tn_tensor indices, int64_t axis)
{
    call c = tni_call_begin("take");
    node *source = tni_tensor_argument(&c, x);
    node *at = tni_argument(&c, indices);
    if (at && at->kind == NODE_SCALAR)
        at = tni_constant(&c, source->device, at->op.dtype, TN_NO_DIMS, at);
    return tni_call_end(&c, take(&c, source, at, tni_axis(&c, source, axis)));
}

static node *assign(call *c, node *x, const view *region, node *value)
{
    tn_dtype dtype = tni_promote(c, (node *[]){x, value}, 2);
    if (c->failed)
        return NULL;
    if (dtype != x->op.dtype)
        return tni_reject(c, TN_ERROR_DTYPE, "a value of %s does not fit a tensor of %s; cast it",
                          tn_dtype_name(value->op.dtype), tn_dtype_name(x->op.dtype));
    node *inputs[] = {x, tni_conform(c, value, x->device, dtype, region->shape)};
    if (c->failed || op_size(&inputs[1]->op) > 0)
        return tni_make_viewing(c, OP_UPDATE, region, inputs);
    return value->fault ? tni_depend_on_fault(c, MAP(c, COPY, x), value->fault) : x;
}

tn_tensor tn_slice_assign(tn_tensor x, const tn_range *ranges, int count, tn_tensor value)
{
    call c = tni_call_begin("slice_assign");
    node *target = tni_tensor_argument(&c, x);
    node *written = tni_argument(&c, value);
    view region = tni_slice_view(&c, target, ranges, count);
    return tni_call_end(&c, assign(&c, target, &region, written));
}
