/* Giving a value another history than its own, for the gradients that are being taken. */
#include "runtime/graph/tape.h"
#include "runtime/ops/build.h"

node *tni_differentiated_as(call *c, node *value, op how, const uint64_t *parameters,
                            node *const *inputs)
{
    if (c->failed)
        return NULL;
    /* A view, since that costs nothing and, unlike a reshape, is never skipped. */
    view whole = tni_whole_view(value);
    uint64_t own_tapes = value->tapes;
    value->tapes = 0;
    step s = {.result = tni_make_viewing(c, OP_VIEW, &whole, &value), .op = how};
    value->tapes = own_tapes;
    s.op.dtype = value->op.dtype;
    for (int i = 0; i < how.arity; i++)
        s.inputs[i] = inputs[i];
    if (parameters)
        memcpy(s.parameters, parameters, sizeof s.parameters);
    return s.result && !tni_tape_record(&s, tapes_of(&s.op, inputs)) ? tni_adopt(c, NULL)
                                                                     : s.result;
}

node *tni_without_gradient(call *c, node *x)
{
    return is_followed(x) ? tni_differentiated_as(c, x, (op){0}, NULL, NULL) : x;
}

node *tni_differentiated_as_update(call *c, node *value, primitive p, const view *region,
                                   node *const *inputs)
{
    op update = {OP_UPDATE, (uint8_t)p, .arity = 2};
    memcpy(update.source_axis, region->source_axis, sizeof update.source_axis);
    memcpy(update.step, region->step, sizeof update.step);
    return tni_differentiated_as(c, value, update, region->offsets, inputs);
}
