#include "runtime/ops/call.h"

#include "runtime/graph/eval.h"
#include "runtime/graph/handle.h"
#include "runtime/graph/snapshot.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <tensorcl/tensor.h>

#define MAX_ELEMENTS ((int64_t)1 << 56) /* leaves room for bytes and for strides in an int64_t */

static _Thread_local struct {
    const char *name; /* of the outermost */
    int depth;
} composites;

void tni_composite_begin(const char *name)
{
    if (composites.depth++ == 0)
        composites.name = name;
    tn_scope_begin();
}

tn_tensor tni_composite_end(tn_tensor result)
{
    composites.depth--;
    return tn_scope_end(result);
}

call tni_call_begin(const char *name)
{
    tni_graph_lock();
    return (call){.name = composites.depth > 0 ? composites.name : name};
}

tn_tensor tni_call_end(call *c, node *result)
{
    if (c->failed)
        result = c->error;
    else if (below_views(result)->op.implicit)
        below_views(result)->op.implicit = false;
    tn_tensor t = tni_handle_new(result);
    while (c->made) {
        node *made = c->made;
        c->made = made->next_made;
        tni_node_release(made);
    }
    bool overdue = tni_is_overdue(tni_handle_node(t));
    tni_graph_unlock();
    if (overdue)
        tni_eval_early(t);
    return t;
}

node *tni_adopt(call *c, node *made)
{
    if (!made) {
        c->failed = true;
        return NULL;
    }
    made->next_made = c->made;
    c->made = made;
    return made;
}

node *tni_reject_as_failed(call *c)
{
    if (!c->failed) {
        tni_fail(tni_last_status(), "%s: %s", c->name, tn_last_error());
        c->error = tni_adopt(c, tni_node_new_error(tni_last_status(), tn_last_error()));
        c->failed = true;
    }
    return NULL;
}

node *tni_reject(call *c, tn_status status, const char *format, ...)
{
    if (c->failed)
        return NULL;
    char cause[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    tni_fail(status, "%s", cause);
    return tni_reject_as_failed(c);
}

node *tni_argument(call *c, tn_tensor t)
{
    node *n = tni_handle_node(t);
    if (c->failed || n->kind != NODE_ERROR)
        return c->failed ? NULL : n;
    if (n->handles == 0) /* the fault is this handle's, and not an earlier operation's */
        return tni_reject(c, n->error.status, "%s", n->error.message);
    c->error = n;
    c->failed = true;
    return NULL;
}

static bool check_count(call *c, tn_dims dims)
{
    if (dims.count < 0 || dims.count > TN_MAX_RANK)
        tni_reject(c, TN_ERROR_SHAPE, "a rank or number of axes must be 0 to %d, not %d",
                   TN_MAX_RANK, dims.count);
    return !c->failed;
}

bool tni_check_shape(call *c, tn_dims shape)
{
    int64_t size = 1;
    for (int i = 0; check_count(c, shape) && i < shape.count; i++) {
        if (shape.at[i] < 0)
            tni_reject(c, TN_ERROR_SHAPE, "the shape %s has a negative size", DIMS_TEXT(shape));
        else if (__builtin_mul_overflow(size, max64(shape.at[i], 1), &size) || size > MAX_ELEMENTS)
            tni_reject(c, TN_ERROR_SHAPE, "the shape %s is past the limit of 2^56 elements",
                       DIMS_TEXT(shape));
    }
    return !c->failed;
}

bool tni_check_dtype(call *c, tn_dtype dtype)
{
    if (!is_dtype(dtype))
        tni_reject(c, TN_ERROR_DTYPE, "%d is not a dtype", (int)dtype);
    return !c->failed;
}

node *tni_make(call *c, tn_device *device, op o, tn_dims shape, node *const *inputs)
{
    if (!tni_check_shape(c, shape))
        return NULL;
    if (o.dtype == TN_F64 && !tni_device_info(device)->has_f64)
        return tni_reject(c, TN_ERROR_DTYPE, "%s has no f64; use f32 or another device",
                          tni_device_info(device)->name);
    for (int i = 0; i < o.arity; i++)
        if (inputs[i]->device != device)
            return tni_reject(c, TN_ERROR_DEVICE, "the tensors are on different devices, %d and %d",
                              tni_device_info(device)->index,
                              tni_device_info(inputs[i]->device)->index);
    o.rank = (uint8_t)shape.count;
    memcpy(o.shape, shape.at, (size_t)shape.count * sizeof *o.shape);
    /* Until tni_call_end finds it to be the result. */
    o.implicit = o.arity > 0 && !op_is_view(&o);
    return tni_adopt(c, tni_node_new(device, &o, inputs));
}

node *tni_depend_on_fault(call *c, node *n, node *fault)
{
    return n && !tni_node_add_fault(n, fault) ? tni_adopt(c, NULL) : n;
}

int tni_axis(call *c, const node *x, int64_t axis)
{
    if (!c->failed && (axis < -x->op.rank || axis >= x->op.rank))
        tni_reject(c, TN_ERROR_SHAPE, "the shape %s has no axis %" PRId64, SHAPE_TEXT(x), axis);
    return c->failed ? -1 : (int)(axis < 0 ? axis + x->op.rank : axis);
}

unsigned tni_axis_mask(call *c, const node *x, tn_dims axes)
{
    if (!c->failed && axes.count == TN_ALL_AXES.count)
        return (1U << x->op.rank) - 1;
    unsigned mask = 0;
    for (int i = 0; check_count(c, axes) && i < axes.count; i++) {
        int axis = tni_axis(c, x, axes.at[i]);
        if (axis >= 0 && mask >> axis & 1)
            tni_reject(c, TN_ERROR_SHAPE, "the axes %s name axis %d twice", DIMS_TEXT(axes), axis);
        mask |= axis >= 0 ? 1U << axis : 0;
    }
    return mask;
}

tn_dims tni_dims_of(const node *n)
{
    tn_dims shape = {.count = n->op.rank};
    memcpy(shape.at, n->op.shape, sizeof shape.at);
    return shape;
}

bool tni_has_shape(const node *n, tn_dims shape)
{
    return n->op.rank == shape.count &&
           memcmp(n->op.shape, shape.at, (size_t)shape.count * sizeof *shape.at) == 0;
}
