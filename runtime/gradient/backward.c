/* Running a tape backwards. */
#include "runtime/gradient/rules.h"
#include "runtime/graph/handle.h"

#include <stdlib.h>
#include <tensorcl/tensorcl.h>

/* What is known of each step's result. A node's `scratch` has its step's number meanwhile. */
typedef struct slope {
    node *gradient;
    bool is_read;         /* by some gradient */
    bool follows_product; /* through maps and views alone */
} slope;

static node *reshape_gradient(call *c, const step *s, int which, node *g)
{
    return tni_reshape(c, g, tni_dims_of(s->inputs[which]));
}

static node *transfer_gradient(call *c, const step *s, int which, node *g)
{
    return tni_to_device(c, g, s->inputs[which]->device);
}

static node *no_gradient(call *c, const step *s, int which, node *g)
{
    (void)g;
    return tni_reject(c, TN_ERROR_DTYPE, "a bitcast from %s to %s has no gradient",
                      tn_dtype_name(s->inputs[which]->op.dtype), tn_dtype_name(s->op.dtype));
}

/* Sorts and the kinds that the JIT makes are never recorded. A scatter records itself as
 * OP_SCATTER. */
static gradient_rule *const rules[] = {
    [OP_MAP] = tni_map_gradient,       [OP_CAST] = reshape_gradient,
    [OP_BITCAST] = no_gradient,        [OP_RESHAPE] = reshape_gradient,
    [OP_VIEW] = tni_view_gradient,     [OP_TAKE] = tni_take_gradient,
    [OP_REDUCE] = tni_reduce_gradient, [OP_SCAN] = tni_scan_gradient,
    [OP_UPDATE] = tni_update_gradient, [OP_SCATTER] = tni_scatter_gradient,
    [OP_MATMUL] = tni_matmul_gradient, [OP_TRANSFER] = transfer_gradient};

static void propagate(call *c, const tape *t, slope *slopes)
{
    for (size_t i = t->count; i-- > 0;) {
        const step *s = &t->steps[i];
        for (int k = 0; k < s->op.arity && slopes[i].gradient && !c->failed; k++) {
            const node *input = s->inputs[k];
            node *term =
                input->tapes & t->bit ? rules[s->op.kind](c, s, k, slopes[i].gradient) : NULL;
            if (!term)
                continue;
            node **sum = &slopes[input->scratch].gradient;
            term = tni_cast(c, term, input->op.dtype);
            *sum = *sum ? MAP(c, ADD, *sum, term) : term;
        }
    }
}

static void mark_inputs_read(const node *n, const tape *t, slope *slopes)
{
    for (int k = 0; k < MAX_INPUTS && n->inputs[k]; k++)
        if (n->inputs[k]->tapes & t->bit)
            slopes[n->inputs[k]->scratch].is_read = true;
}

/* The value may be evaluated before its gradients. What they read must then be stored on the way,
 * or a product that was fused into something else would run again. */
static void mark_saved_values(const call *c, const tape *t, slope *slopes)
{
    for (const node *made = c->made; made; made = made->next_made)
        mark_inputs_read(made, t, slopes);
    for (size_t i = t->count; i-- > 0;) {
        if (slopes[i].is_read &&
            is_pending_view(t->steps[i].result)) { /* it is read where it lies */
            slopes[i].is_read = false;
            mark_inputs_read(t->steps[i].result, t, slopes);
        }
    }
    for (size_t i = 0; i < t->count; i++) {
        node *n = t->steps[i].result;
        slopes[i].follows_product = n->op.kind == OP_MATMUL && !n->buffer;
        for (int k = 0; k < MAX_INPUTS && n->inputs[k] && n->op.kind <= OP_VIEW; k++) {
            const slope *input =
                n->inputs[k]->tapes & t->bit ? &slopes[n->inputs[k]->scratch] : NULL;
            slopes[i].follows_product |= input && input->follows_product && !input->is_read;
        }
        n->is_saved |= slopes[i].follows_product && slopes[i].is_read;
    }
}

static node *checked_value(call *c, tn_tensor t)
{
    node *value = tni_tensor_argument(c, t);
    if (value && (op_size(&value->op) != 1 || !is_float(value->op.dtype)))
        return tni_reject(c, is_float(value->op.dtype) ? TN_ERROR_SHAPE : TN_ERROR_DTYPE,
                          "the objective has to give one float, not %s%s",
                          tn_dtype_name(value->op.dtype), SHAPE_TEXT(value));
    return value;
}

/* The tape's first steps are the parameters' stand-ins. */
static void differentiate(call *c, const tape *t, node *value, const result_list *gradients)
{
    slope *slopes = c->failed ? NULL : calloc(t->count + 1, sizeof *slopes);
    if (!slopes) {
        tni_adopt(c, NULL);
        return;
    }
    for (size_t i = 0; i < t->count; i++)
        t->steps[i].result->scratch = (int)i;
    if (value->tapes & t->bit)
        slopes[value->scratch].gradient = tni_filled_like(c, value, tni_dims_of(value), INT(c, 1));
    propagate(c, t, slopes);
    mark_saved_values(c, t, slopes);
    for (int i = 0; i < gradients->count; i++) {
        const node *parameter = t->steps[i].result;
        gradients->nodes[i] =
            slopes[i].gradient ? slopes[i].gradient
                               : tni_filled_like(c, parameter, tni_dims_of(parameter), INT(c, 0));
        if (gradients->nodes[i] && !gradients->nodes[i]->buffer)
            gradients->nodes[i]->follows_gradient = true;
    }
    free(slopes);
}

/* A node of its own, so that other uses of the same tensor stay constants. Outer tapes follow it
 * too. */
static node *stand_in(call *c, const tape *t, tn_tensor parameter, int number)
{
    node *x = tni_argument(c, parameter);
    if (x && (x->kind != NODE_TENSOR || !is_float(x->op.dtype)))
        return tni_reject(c, TN_ERROR_DTYPE, "parameter %d has to be a tensor of floats, not %s%s",
                          number, x->kind == NODE_TENSOR ? "of " : "a weak ",
                          tn_dtype_name(x->op.dtype));
    node *own = c->failed
                    ? NULL
                    : tni_differentiated_as(c, x, (op){OP_MAP, PRIM_COPY, .arity = 1}, NULL, &x);
    if (own)
        own->follows_gradient = false;
    return own && !tni_tape_record(&(step){.result = own}, t->bit) ? tni_adopt(c, NULL) : own;
}

/* Fills `stand_ins`, or gives an error. */
static tn_tensor start(tape *t, tn_objective objective, const tn_tensor *parameters, int count,
                       tn_tensor *stand_ins)
{
    call c = tni_call_begin("value_and_grad");
    if (!tni_tape_begin(t))
        tni_reject(&c, TN_ERROR_ARGUMENT, "at most %d gradients can be taken at once", MAX_TAPES);
    if (!objective)
        tni_reject(&c, TN_ERROR_ARGUMENT, "the objective is NULL");
    if (tni_check_list(&c, parameters, count, 0) && !stand_ins)
        tni_adopt(&c, NULL);
    for (int i = 0; i < count && !c.failed; i++) {
        node *own = stand_in(&c, t, parameters[i], i);
        stand_ins[i] = own ? tni_handle_new(own) : TN_NONE;
    }
    return tni_call_end(&c, INT(&c, 0));
}

tn_tensor tn_value_and_grad(tn_objective objective, const tn_tensor *parameters, int count,
                            void *context, tn_tensor *gradients)
{
    tape t;
    tn_tensor *stand_ins = calloc((size_t)max64(count, 1), sizeof *stand_ins);
    tn_tensor given = start(&t, objective, parameters, count, stand_ins);
    if (objective && tn_check(given) == TN_OK) {
        tn_release(given);
        given = objective(stand_ins, count, context);
    }
    call c = tni_call_begin("value_and_grad");
    tni_tape_stop(&t);
    node *value = checked_value(&c, given);
    result_list list = tni_list_begin(&c, count, gradients, count);
    differentiate(&c, &t, value, &list);
    tn_tensor result = tni_handle_new(c.failed ? c.error : value);
    tni_tape_free(&t);
    tni_call_end_list(&c, &list);
    tn_release(given);
    for (int i = 0; stand_ins && i < count; i++)
        tn_release(stand_ins[i]);
    free(stand_ins);
    return result;
}

tn_tensor tn_stop_gradient(tn_tensor x)
{
    call c = tni_call_begin("stop_gradient");
    return tni_call_end(&c, tni_without_gradient(&c, tni_argument(&c, x)));
}
