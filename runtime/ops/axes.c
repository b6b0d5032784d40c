/* Views that add, remove, reorder or reverse axes. */
#include "runtime/ops/build.h"

#include <tensorcl/views.h>

node *tni_permute(call *c, node *x, tn_dims axes)
{
    if (c->failed)
        return NULL;
    view v = tni_whole_view(x);
    for (int i = 0; i < axes.count; i++) {
        v.source_axis[i] = (int8_t)axes.at[i];
        v.shape.at[i] = x->op.shape[axes.at[i]];
    }
    return tni_view(c, x, &v);
}

tn_tensor tn_permute(tn_tensor x, tn_dims axes)
{
    call c = tni_call_begin("permute");
    node *n = tni_tensor_argument(&c, x);
    tn_dims shape = tni_dims_of(n);
    if (axes.count == TN_ALL_AXES.count)
        for (axes.count = 0; axes.count < shape.count;)
            append_dim(&axes, shape.count - 1 - axes.count);
    tn_dims order = tni_axes_in(&c, shape, axes);
    if (!c.failed && order.count != shape.count)
        tni_reject(&c, TN_ERROR_SHAPE, "%s does not list every axis of the shape %s",
                   DIMS_TEXT(axes), DIMS_TEXT(shape));
    return tni_call_end(&c, tni_permute(&c, n, order));
}

node *tni_move_axes(call *c, node *x, tn_dims source, tn_dims destination)
{
    tn_dims order = tni_dims_of(x);
    unsigned moved = 0;
    unsigned filled = 0;
    for (int i = 0; i < source.count; i++) {
        order.at[destination.at[i]] = source.at[i];
        moved |= 1U << source.at[i];
        filled |= 1U << destination.at[i];
    }
    for (int i = 0; i < order.count; i++) {
        if (!(filled >> i & 1)) {
            order.at[i] = __builtin_ctz(~moved);
            moved |= 1U << order.at[i];
        }
    }
    return tni_permute(c, x, order);
}

tn_tensor tn_moveaxis(tn_tensor x, tn_dims source, tn_dims destination)
{
    call c = tni_call_begin("moveaxis");
    node *n = tni_tensor_argument(&c, x);
    source = tni_axes_in(&c, tni_dims_of(n), source);
    tni_check_length(&c, "the destination", destination, source.count);
    return tni_call_end(&c,
                        tni_move_axes(&c, n, source, tni_axes_in(&c, tni_dims_of(n), destination)));
}

static tn_tensor swap(const char *name, tn_tensor x, int64_t axis, int64_t other)
{
    call c = tni_call_begin(name);
    node *n = tni_tensor_argument(&c, x);
    int a = tni_axis(&c, n, axis);
    int b = tni_axis(&c, n, other);
    return tni_call_end(&c, tni_move_axes(&c, n, TN_DIMS(a, b), TN_DIMS(b, a)));
}

tn_tensor tn_swap_dims(tn_tensor x, int64_t axis, int64_t other)
{
    return swap("swap_dims", x, axis, other);
}

tn_tensor tn_transpose(tn_tensor x)
{
    return swap("transpose", x, -2, -1);
}

node *tni_flip(call *c, node *x, unsigned axes)
{
    if (c->failed)
        return NULL;
    view v = tni_whole_view(x);
    for (int i = 0; i < x->op.rank; i++)
        v.step[i] = axes >> i & 1 ? -1 : 1;
    return tni_view(c, x, &v);
}

tn_tensor tn_flip(tn_tensor x, tn_dims axes)
{
    call c = tni_call_begin("flip");
    node *n = tni_tensor_argument(&c, x);
    return tni_call_end(&c, tni_flip(&c, n, tni_axis_mask(&c, n, axes)));
}

tn_tensor tn_squeeze(tn_tensor x, tn_dims axes)
{
    call c = tni_call_begin("squeeze");
    node *n = tni_tensor_argument(&c, x);
    unsigned removed = tni_axis_mask(&c, n, axes);
    tn_dims shape = tni_dims_of(n);
    for (int i = 0; i < shape.count; i++) {
        if (shape.at[i] != 1 && axes.count == TN_ALL_AXES.count)
            removed &= ~(1U << i);
        else if (shape.at[i] != 1 && removed >> i & 1)
            tni_reject(&c, TN_ERROR_SHAPE, "axis %d of %s is not of size 1", i, DIMS_TEXT(shape));
    }
    return tni_call_end(&c, tni_reshape(&c, n, reduced_shape(shape, removed, false)));
}

tn_tensor tn_expand_dims(tn_tensor x, tn_dims axes)
{
    call c = tni_call_begin("expand_dims");
    node *n = tni_tensor_argument(&c, x);
    tni_check_length(&c, "the axes", axes, axes.count);
    unsigned added = 0;
    for (int i = 0; !c.failed && i < axes.count; i++)
        added |= 1U << tni_new_axis(&c, n, axes.count, axes.at[i]);
    if (!c.failed && __builtin_popcount(added) < axes.count)
        tni_reject(&c, TN_ERROR_SHAPE, "the axes %s name one twice", DIMS_TEXT(axes));
    tn_dims shape = tni_dims_of(n);
    for (int i = 0; i < TN_MAX_RANK && !c.failed; i++)
        if (added >> i & 1)
            shape = spliced(shape, i, 0, TN_DIMS(1));
    return tni_call_end(&c, tni_reshape(&c, n, shape));
}

static node *broadcast_along(call *c, node *x, tn_dims shape, tn_dims axes)
{
    view v = {.shape = shape};
    memset(v.source_axis, NO_AXIS, sizeof v.source_axis);
    for (int i = 0; i < axes.count && !c->failed; i++) {
        if (x->op.shape[i] == 1)
            continue;
        if (x->op.shape[i] != shape.at[axes.at[i]])
            tni_reject(c, TN_ERROR_SHAPE, "the shape %s does not broadcast to %s along the axes %s",
                       SHAPE_TEXT(x), DIMS_TEXT(shape), DIMS_TEXT(axes));
        v.source_axis[axes.at[i]] = (int8_t)i;
        v.step[axes.at[i]] = 1;
    }
    return tni_view(c, x, &v);
}

tn_tensor tn_broadcast_along(tn_tensor x, tn_dims shape, tn_dims axes)
{
    call c = tni_call_begin("broadcast_along");
    node *n = tni_tensor_argument(&c, x);
    tni_check_shape(&c, shape);
    tni_check_length(&c, "the axes", axes, tni_dims_of(n).count);
    return tni_call_end(&c, broadcast_along(&c, n, shape, tni_axes_in(&c, shape, axes)));
}

int64_t tn_broadcast_arrays(const tn_tensor *tensors, int count, tn_tensor *out, int capacity)
{
    call c = tni_call_begin("broadcast_arrays");
    tn_dims shape = TN_NO_DIMS;
    for (int i = 0; tni_check_list(&c, tensors, count, 0) && i < count; i++)
        tni_broadcast_with(&c, &shape, tni_dims_of(tni_argument(&c, tensors[i])));
    result_list list = tni_list_begin(&c, count, out, capacity);
    for (int i = 0; i < list.count; i++)
        list.nodes[i] = tni_broadcast(&c, tni_tensor_argument(&c, tensors[i]), shape);
    return tni_call_end_list(&c, &list);
}

int64_t tn_meshgrid(const tn_tensor *vectors, int count, bool xy, tn_tensor *out, int capacity)
{
    call c = tni_call_begin("meshgrid");
    node *inputs[TN_MAX_RANK] = {NULL};
    int axes[TN_MAX_RANK] = {0};
    tn_dims shape = {.count = count};
    tni_check_range(&c, "the number of vectors", count, 0, TN_MAX_RANK);
    for (int i = 0; tni_check_list(&c, vectors, count, 0) && i < count; i++) {
        inputs[i] = tni_flatten(&c, tni_tensor_argument(&c, vectors[i]));
        axes[i] = xy && count > 1 && i < 2 ? 1 - i : i;
        shape.at[axes[i]] = size_of(tni_dims_of(inputs[i]));
    }
    result_list list = tni_list_begin(&c, count, out, capacity);
    for (int i = 0; i < list.count; i++)
        list.nodes[i] = broadcast_along(&c, inputs[i], shape, TN_DIMS(axes[i]));
    return tni_call_end_list(&c, &list);
}
