#include "runtime/ops/check.h"

#include "runtime/graph/eval.h"
#include "runtime/graph/handle.h"
#include "runtime/graph/snapshot.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tensorcl/tensor.h>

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

call tni_call_resume(void)
{
    call c = tni_call_begin(NULL);
    c.resumed = true;
    return c;
}

static void end_call(call *c, node *const *results, int count, tn_tensor *out)
{
    for (int i = 0; i < count; i++) {
        if (!c->failed && below_views(results[i])->op.implicit)
            below_views(results[i])->op.implicit = false;
        out[i] = tni_handle_new(c->failed ? c->error : results[i]);
    }
    while (c->made) {
        node *made = c->made;
        c->made = made->next_made;
        tni_node_release(made);
    }
    if (c->resumed) {
        composites.depth--;
        tni_scope_end_keeping(out, count);
    }
    bool overdue = count > 0 && tni_is_overdue(tni_handle_node(out[0]));
    tni_graph_unlock();
    if (overdue)
        tni_eval_early(out[0]);
}

tn_tensor tni_call_end(call *c, node *result)
{
    tn_tensor t;
    end_call(c, &result, 1, &t);
    return t;
}

tn_pair tni_call_end_pair(call *c, node *values, node *indices)
{
    tn_tensor both[2];
    end_call(c, (node *[]){values, indices}, 2, both);
    return (tn_pair){both[0], both[1]};
}

result_list tni_list_begin(call *c, int64_t total, tn_tensor *out, int capacity)
{
    bool usable = capacity >= 0 && (out || capacity == 0);
    result_list list = {out, usable ? capacity : 0, 0, total, NULL};
    if (!usable)
        tni_reject(c, TN_ERROR_ARGUMENT, "`out` is NULL, or its capacity of %d is negative",
                   capacity);
    if (c->failed)
        return list;
    list.nodes = calloc((size_t)min64(total, capacity) + 1, sizeof(node *));
    if (list.nodes)
        list.count = (int)min64(total, capacity);
    else
        tni_adopt(c, NULL);
    return list;
}

int64_t tni_call_end_list(call *c, const result_list *list)
{
    int count = c->failed ? list->capacity : list->count;
    if (c->failed && c->error)
        tni_node_status(c->error);
    end_call(c, list->nodes, count, list->out);
    for (int i = count; i < list->capacity; i++)
        list->out[i] = TN_NONE;
    free(list->nodes);
    return c->failed ? -1 : list->total;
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
        tni_fail(tn_last_status(), "%s: %s", c->name, tn_last_error());
        c->error = tni_adopt(c, tni_node_new_error(tn_last_status(), tn_last_error()));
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

static bool check_device(call *c, const node *x, const tn_device *device)
{
    if (x->device && x->device != device)
        tni_reject(c, TN_ERROR_DEVICE,
                   "the tensors are on different devices, %d and %d; move one with tn_to_device",
                   tni_device_info(device)->index, tni_device_info(x->device)->index);
    return !c->failed;
}

node *tni_make_with(call *c, tn_device *device, op o, tn_dims shape, const uint64_t *parameters,
                    node *const *inputs)
{
    if (!tni_check_shape(c, shape))
        return NULL;
    if (o.dtype == TN_F64 && !tni_device_info(device)->has_f64)
        return tni_reject(c, TN_ERROR_DTYPE, "%s has no f64; use f32 or another device",
                          tni_device_info(device)->name);
    for (int i = 0; i < o.arity && o.kind != OP_TRANSFER; i++)
        if (!check_device(c, inputs[i], device))
            return NULL;
    o.rank = (uint8_t)shape.count;
    memcpy(o.shape, shape.at, (size_t)shape.count * sizeof *o.shape);
    /* Until tni_call_end finds it to be the result. */
    o.implicit = o.arity > 0 && !op_is_view(&o);
    return tni_adopt(c, tni_node_new(device, &o, parameters, inputs));
}

node *tni_make(call *c, tn_device *device, op o, tn_dims shape, node *const *inputs)
{
    return tni_make_with(c, device, o, shape, NULL, inputs);
}

node *tni_depend_on_fault(call *c, node *n, node *fault)
{
    return n && !tni_node_add_fault(n, fault) ? tni_adopt(c, NULL) : n;
}

node *tni_inherit_faults(call *c, node *n, const node *other)
{
    if (c->failed || !check_device(c, other, n->device) || !other->fault)
        return c->failed ? NULL : n;
    op copy = {.kind = OP_MAP, .primitive = PRIM_COPY, .dtype = n->op.dtype, .arity = 1};
    return tni_depend_on_fault(c, tni_make(c, n->device, copy, tni_dims_of(n), &n), other->fault);
}
