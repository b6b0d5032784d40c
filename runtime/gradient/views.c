/* Gradients through views, and through writes to them. */
#include "runtime/gradient/rules.h"

#include <stdlib.h>

static view view_of(const step *s, tn_dims shape)
{
    view v = {.shape = shape};
    memcpy(v.source_axis, s->op.source_axis, sizeof v.source_axis);
    memcpy(v.step, s->op.step, sizeof v.step);
    memcpy(v.offsets, s->parameters, sizeof v.offsets);
    return v;
}

/* Windows that lie end to end are one longer axis. The two have to be neighbours for that. */
static node *joined(call *c, view *v, node *g, int wide, int fine)
{
    tn_dims axes = TN_NO_DIMS;
    view moved = *v;
    for (int i = 0; i < v->shape.count; i++) {
        if (i == fine)
            append_dim(&axes, wide);
        if (i != wide)
            append_dim(&axes, i);
    }
    for (int i = 0; i < axes.count; i++) {
        int from = (int)axes.at[i];
        moved.shape.at[i] =
            from == wide ? 1 : v->shape.at[from] * (from == fine ? v->shape.at[wide] : 1);
        moved.source_axis[i] = v->source_axis[from];
        moved.step[i] = v->step[from];
    }
    *v = moved;
    return tni_reshape(c, tni_permute(c, g, axes), v->shape);
}

/* Each place that two axes reach together gathers its terms: one for each place on the
 * `short_axis`. */
static node *overlapped(call *c, view *v, node *g, int long_axis, int short_axis)
{
    int rank = v->shape.count;
    int64_t count = v->shape.at[long_axis];
    int64_t stride = v->step[long_axis];
    int64_t reach = (count - 1) * stride + (v->shape.at[short_axis] - 1) * v->step[short_axis] + 1;
    tn_dtype dtype = index_dtype_for(reach);
    node *within =
        tni_iota(c, g->device, dtype, along_axis(rank, short_axis, v->shape.at[short_axis]));
    node *rest = MAP(c, SUB, tni_iota(c, g->device, dtype, along_axis(rank, long_axis, reach)),
                     MAP(c, MUL, within, INT(c, v->step[short_axis])));
    node *at = stride == 1 ? rest : MAP(c, TRUNC_DIV, rest, INT(c, stride));
    at = MAP(c, MINIMUM, MAP(c, MAXIMUM, at, INT(c, 0)), INT(c, count - 1));
    node *lands = MAP(c, EQUAL, MAP(c, MUL, at, INT(c, stride)), rest);
    v->shape.at[long_axis] = reach;
    v->shape.at[short_axis] = v->step[long_axis] = 1;
    return summed(c, only_where(c, lands, tni_lookup(c, g, long_axis, at)), 1U << short_axis);
}

/* Two axes of the view that walk the same source axis, with the wider step first. */
static bool find_pair(const view *v, int *wide, int *fine)
{
    for (*wide = 0; *wide < v->shape.count; ++*wide)
        for (*fine = 0; *fine < v->shape.count; ++*fine)
            if (*wide != *fine && v->shape.at[*wide] > 1 && v->shape.at[*fine] > 1 &&
                v->source_axis[*wide] == v->source_axis[*fine] && v->step[*wide] >= v->step[*fine])
                return true;
    return false;
}

/* The view now has at most one axis for each of the source's, so its gradient is a padded
 * permutation. */
static node *put_back(call *c, const view *v, node *g, tn_dims source)
{
    tn_dims axes = TN_NO_DIMS;
    tn_dims shape = source;
    tn_dims low = source;
    tn_dims high = source;
    tn_dims interior = {.count = source.count};
    for (int axis = 0; axis < source.count; axis++) {
        shape.at[axis] = 1;
        for (int i = 0; i < v->shape.count; i++) {
            if (v->source_axis[i] == axis && v->shape.at[i] > 1) {
                append_dim(&axes, i);
                shape.at[axis] = v->shape.at[i];
                interior.at[axis] = v->step[i] - 1;
            }
        }
        low.at[axis] = (int64_t)v->offsets[axis];
        high.at[axis] -= low.at[axis] + (shape.at[axis] - 1) * (interior.at[axis] + 1) + 1;
    }
    for (int i = 0; i < v->shape.count; i++)
        if (v->shape.at[i] == 1)
            append_dim(&axes, i);
    return tni_pad(c, tni_reshape(c, tni_permute(c, g, axes), shape), low, high, interior,
                   INT(c, 0));
}

node *tni_view_gradient(call *c, const step *s, int which, node *g)
{
    view v = view_of(s, tni_dims_of(s->result));
    unsigned repeated = 0;
    unsigned reversed = 0;
    for (int i = 0; i < v.shape.count; i++) {
        repeated |= (unsigned)(v.source_axis[i] == NO_AXIS && v.shape.at[i] > 1) << i;
        reversed |= (unsigned)(v.step[i] < 0) << i;
        v.step[i] = llabs(v.step[i]);
    }
    g = tni_flip(c, summed(c, g, repeated), reversed);
    v.shape = reduced_shape(v.shape, repeated, true);
    for (int wide = 0, fine = 0; !c->failed && find_pair(&v, &wide, &fine);) {
        if (v.step[wide] == v.step[fine] * v.shape.at[fine])
            g = joined(c, &v, g, wide, fine);
        else
            g = v.shape.at[wide] >= v.shape.at[fine] ? overlapped(c, &v, g, wide, fine)
                                                     : overlapped(c, &v, g, fine, wide);
    }
    return c->failed ? NULL : put_back(c, &v, g, tni_dims_of(s->inputs[which]));
}

/* With PRIM_ADD, nothing looks at the target's gradient inside the region. */
node *tni_update_gradient(call *c, const step *s, int which, node *g)
{
    view region = view_of(s, tni_dims_of(s->inputs[1]));
    if (which == 1)
        return tni_view(c, g, &region);
    return s->op.primitive == PRIM_ADD ? g : tni_update(c, g, &region, INT(c, 0));
}
