#include "runtime/ops/build.h"

#include <string.h>
#include <tensorcl/views.h>

view tni_whole_view(const node *x)
{
    view v = {.shape = tni_dims_of(x)};
    for (int i = 0; i < x->op.rank; i++) {
        v.source_axis[i] = (int8_t)i;
        v.step[i] = 1;
    }
    return v;
}

node *tni_make_viewing(call *c, op_kind kind, const view *v, node *const *inputs)
{
    if (c->failed)
        return NULL;
    node *x = inputs[0];
    op o = {.kind = (uint8_t)kind, .dtype = x->op.dtype, .arity = kind == OP_UPDATE ? 2 : 1};
    memcpy(o.source_axis, v->source_axis, sizeof o.source_axis);
    memcpy(o.step, v->step, sizeof o.step);
    return tni_make_with(c, x->device, o, kind == OP_UPDATE ? tni_dims_of(x) : v->shape, v->offsets,
                         inputs);
}

node *tni_reshape(call *c, node *x, tn_dims shape)
{
    if (c->failed || tni_has_shape(x, shape))
        return c->failed ? NULL : x;
    x = storage_of(x);
    return tni_make(c, x->device, (op){.kind = OP_RESHAPE, .dtype = x->op.dtype, .arity = 1}, shape,
                    &x);
}

/* A view that leaves the elements in order is a reshape, and so shares its source's buffer. */
static bool keeps_order(const node *x, const view *v)
{
    int previous = NO_AXIS;
    for (int i = 0; i < v->shape.count; i++) {
        if (v->shape.at[i] == 1)
            continue;
        if (v->source_axis[i] <= previous || v->step[i] != 1)
            return false;
        previous = (int)v->source_axis[i];
    }
    return product(v->shape.at, v->shape.count) == op_size(&x->op);
}

node *tni_view(call *c, node *x, const view *v)
{
    if (!tni_check_shape(c, v->shape))
        return NULL;
    return keeps_order(x, v) ? tni_reshape(c, x, v->shape) : tni_make_viewing(c, OP_VIEW, v, &x);
}

bool tni_broadcast_shapes(tn_dims *shape, tn_dims other)
{
    tn_dims longer = shape->count >= other.count ? *shape : other;
    const tn_dims *shorter = shape->count >= other.count ? &other : shape;
    for (int i = 0; i < shorter->count; i++) {
        int64_t *size = &longer.at[longer.count - shorter->count + i];
        if (*size == 1)
            *size = shorter->at[i];
        else if (shorter->at[i] != 1 && shorter->at[i] != *size)
            return false;
    }
    *shape = longer;
    return true;
}

bool tni_broadcast_with(call *c, tn_dims *shape, tn_dims other)
{
    if (!c->failed && !tni_broadcast_shapes(shape, other))
        tni_reject(c, TN_ERROR_SHAPE, "the shapes %s and %s do not broadcast", DIMS_TEXT(*shape),
                   DIMS_TEXT(other));
    return !c->failed;
}

node *tni_broadcast(call *c, node *x, tn_dims shape)
{
    if (c->failed || tni_has_shape(x, shape))
        return c->failed ? NULL : x;
    view v = {.shape = shape};
    int added = shape.count - x->op.rank;
    bool fits = added >= 0;
    for (int i = 0; fits && i < shape.count; i++) {
        bool repeats = i < added || x->op.shape[i - added] == 1;
        fits = repeats || x->op.shape[i - added] == shape.at[i];
        v.source_axis[i] = (int8_t)(repeats ? NO_AXIS : i - added);
        v.step[i] = !repeats;
    }
    return fits ? tni_view(c, x, &v)
                : tni_reject(c, TN_ERROR_SHAPE, "the shape %s does not broadcast to %s",
                             SHAPE_TEXT(x), DIMS_TEXT(shape));
}

tn_tensor tn_broadcast_to(tn_tensor x, tn_dims shape)
{
    call c = tni_call_begin("broadcast_to");
    node *n = tni_tensor_argument(&c, x);
    tni_check_shape(&c, shape);
    return tni_call_end(&c, tni_broadcast(&c, n, shape));
}

static tn_dims resolve_shape(call *c, const node *x, tn_dims wanted)
{
    tn_dims shape = wanted;
    int inferred = -1;
    for (int i = 0; i < min64(shape.count, TN_MAX_RANK) && inferred < 0; i++)
        if (shape.at[i] == -1)
            shape.at[inferred = i] = 1;
    if (!tni_check_shape(c, shape))
        return shape;
    int64_t known = product(shape.at, shape.count);
    if (inferred >= 0 && known > 0)
        shape.at[inferred] = op_size(&x->op) / known;
    if (product(shape.at, shape.count) != op_size(&x->op) || (inferred >= 0 && known == 0))
        tni_reject(c, TN_ERROR_SHAPE, "the shape %s cannot become %s", SHAPE_TEXT(x),
                   DIMS_TEXT(wanted));
    return shape;
}

tn_tensor tn_reshape(tn_tensor x, tn_dims shape)
{
    call c = tni_call_begin("reshape");
    node *n = tni_tensor_argument(&c, x);
    return tni_call_end(&c, tni_reshape(&c, n, resolve_shape(&c, n, shape)));
}

static int64_t clamped_bound(int64_t bound, int64_t size, bool backwards, bool is_start)
{
    int64_t first = backwards ? size - 1 : 0;
    int64_t past = backwards ? -1 : size;
    if (bound == TN_OPEN)
        return is_start ? first : past;
    return clamp64(bound < 0 ? bound + size : bound, min64(0, past), size - backwards);
}

static void narrow_axis(view *v, int axis, tn_range range)
{
    int64_t size = v->shape.at[axis];
    bool backwards = range.step < 0;
    int64_t stride = min64(backwards ? -max64(range.step, -INT64_MAX) : range.step, size + 1);
    int64_t start = clamped_bound(range.start, size, backwards, true);
    int64_t stop = clamped_bound(range.stop, size, backwards, false);
    int64_t length = ceil_div(max64(backwards ? start - stop : stop - start, 0), stride);
    v->shape.at[axis] = length;
    v->step[axis] = length <= 1 ? 1 : backwards ? -stride : stride;
    v->offsets[axis] = (uint64_t)(backwards ? start - (length - 1) * stride : start);
}

view tni_slice_view(call *c, const node *x, const tn_range *ranges, int count)
{
    if (c->failed)
        return (view){0};
    view v = tni_whole_view(x);
    if (count < 0 || count > x->op.rank)
        tni_reject(c, TN_ERROR_SHAPE, "%d ranges do not fit the shape %s", count, SHAPE_TEXT(x));
    else if (count > 0 && !ranges)
        tni_reject(c, TN_ERROR_ARGUMENT, "the ranges are NULL");
    for (int axis = 0; ranges && axis < count && !c->failed; axis++) {
        if (ranges[axis].step == 0)
            tni_reject(c, TN_ERROR_ARGUMENT, "the step for axis %d is 0", axis);
        else
            narrow_axis(&v, axis, ranges[axis]);
    }
    return v;
}

tn_tensor tn_slice(tn_tensor x, const tn_range *ranges, int count)
{
    call c = tni_call_begin("slice");
    node *n = tni_tensor_argument(&c, x);
    view v = tni_slice_view(&c, n, ranges, count);
    return tni_call_end(&c, tni_view(&c, n, &v));
}

node *tni_narrow(call *c, node *x, int axis, int64_t start, int64_t length)
{
    if (c->failed)
        return NULL;
    view v = tni_whole_view(x);
    v.shape.at[axis] = length;
    v.offsets[axis] = (uint64_t)start;
    return tni_view(c, x, &v);
}

node *tni_flatten(call *c, node *x)
{
    return c->failed ? NULL : tni_reshape(c, x, TN_DIMS(op_size(&x->op)));
}
