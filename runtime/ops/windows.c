/* Convolution and pooling: a view with an axis for each place in the window, and then a product or
 * a reduction. */
#include "runtime/ops/build.h"

#include <inttypes.h>
#include <tensorcl/network.h>

enum { MAX_SPATIAL_AXES = 3 };

/* Each list has a number for each spatial axis. */
typedef struct sliding {
    tn_dims window, stride, padding, dilation;
} sliding;

static tn_dims for_each_axis(call *c, const char *what, tn_dims given, tn_dims otherwise,
                             int64_t least)
{
    tn_dims all = otherwise;
    if (given.count != 0 && given.count != 1)
        tni_check_length(c, what, given, all.count);
    for (int i = 0; i < all.count && given.count != 0 && !c->failed; i++)
        all.at[i] = given.at[given.count == 1 ? 0 : i];
    for (int i = 0; i < all.count; i++)
        tni_check_range(c, what, all.at[i], least, INT32_MAX);
    return all;
}

static tn_dims all_of(int count, int64_t value)
{
    return (tn_dims){count, {value, value, value}};
}

static int spatial_axes(call *c, const node *x)
{
    if (x && (x->op.rank < 3 || x->op.rank > 2 + MAX_SPATIAL_AXES))
        tni_reject(c, TN_ERROR_SHAPE,
                   "the shape %s is not [batch, channels] and then 1 to %d sizes", SHAPE_TEXT(x),
                   MAX_SPATIAL_AXES);
    return c->failed ? 0 : x->op.rank - 2;
}

/* Stored, since each element is read once for each place in the window. */
static node *padded(call *c, node *x, tn_dims padding, node *filling)
{
    view inside = tni_whole_view(x);
    tn_dims shape = inside.shape;
    for (int i = 0; i < padding.count; i++) {
        inside.offsets[2 + i] = (uint64_t)padding.at[i];
        shape.at[2 + i] += 2 * padding.at[i];
    }
    return same_dims(shape, inside.shape)
               ? x
               : tni_update(c, tni_filled_like(c, x, shape, filling), &inside, x);
}

/* [batch, channels, the window's axes, the result's axes] */
static node *windows(call *c, node *x, const sliding *s, node *filling)
{
    x = c->failed ? NULL : padded(c, x, s->padding, filling);
    if (c->failed)
        return NULL;
    int count = s->window.count;
    view v = tni_whole_view(x);
    v.shape.count += count;
    for (int i = 0; i < count; i++) {
        int64_t room = x->op.shape[2 + i] - (s->window.at[i] - 1) * s->dilation.at[i];
        if (room < 1)
            return tni_reject(
                c, TN_ERROR_SHAPE,
                "a window of %s with a dilation of %s does not fit the padded shape %s",
                DIMS_TEXT(s->window), DIMS_TEXT(s->dilation), SHAPE_TEXT(x));
        v.shape.at[2 + i] = s->window.at[i];
        v.step[2 + i] = s->dilation.at[i];
        v.shape.at[2 + count + i] = ceil_div(room, max64(s->stride.at[i], 1));
        v.source_axis[2 + count + i] = (int8_t)(2 + i);
        v.step[2 + count + i] = s->stride.at[i];
    }
    return tni_view(c, x, &v);
}

static void check_filters(call *c, const node *x, const node *weights, const node *bias,
                          int64_t groups)
{
    if (!tni_check_range(c, "the number of groups", groups, 1, INT32_MAX))
        return;
    const int64_t *w = weights->op.shape;
    if (weights->op.rank != x->op.rank || w[0] % groups != 0 ||
        (int128)w[1] * groups != x->op.shape[1])
        tni_reject(c, TN_ERROR_SHAPE,
                   "weights of %s in %" PRId64 " groups do not fit an input of %s",
                   SHAPE_TEXT(weights), groups, SHAPE_TEXT(x));
    else if (bias && !tni_has_shape(bias, TN_DIMS(w[0])))
        tni_reject(c, TN_ERROR_SHAPE, "a bias of %s does not fit weights of %s", SHAPE_TEXT(bias),
                   SHAPE_TEXT(weights));
}

tn_tensor tn_conv(tn_tensor x, tn_tensor weights, tn_tensor bias, tn_dims stride, tn_dims padding,
                  tn_dims dilation, int64_t groups)
{
    call c = tni_call_begin("conv");
    node *input = tni_argument(&c, x);
    node *filters = tni_argument(&c, weights);
    node *shifts = bias.id ? tni_argument(&c, bias) : NULL;
    int count = spatial_axes(&c, input);
    check_filters(&c, input, filters, shifts, groups);
    tn_dims w = tni_dims_of(filters);
    sliding s = {for_each_axis(&c, "the window", dims_between(w, 2, w.count), all_of(count, 1), 1),
                 for_each_axis(&c, "the stride", stride, all_of(count, 1), 1),
                 for_each_axis(&c, "the padding", padding, all_of(count, 0), 0),
                 for_each_axis(&c, "the dilation", dilation, all_of(count, 1), 1)};
    node *patches = windows(&c, input, &s, INT(&c, 0));
    if (c.failed)
        return tni_call_end(&c, NULL);
    tn_dims places = dims_between(tni_dims_of(patches), 2 + count, 2 + 2 * count);
    int64_t batch = input->op.shape[0];
    int64_t taps = w.at[1] * size_of(s.window);
    node *sums =
        tni_matmul(&c, tni_reshape(&c, filters, TN_DIMS(groups, w.at[0] / groups, taps)),
                   tni_reshape(&c, patches, TN_DIMS(batch, groups, taps, size_of(places))));
    sums = tni_reshape(&c, sums, spliced(places, 0, 0, TN_DIMS(batch, w.at[0])));
    return tni_call_end(
        &c, shifts ? MAP(&c, ADD, sums, tni_reshape(&c, shifts, along_axis(2 + count, 1, w.at[0])))
                   : sums);
}

static tn_tensor pool(const char *name, primitive p, tn_tensor x, tn_dims window, tn_dims stride,
                      tn_dims padding)
{
    call c = tni_call_begin(name);
    node *input = tni_argument(&c, x);
    int count = spatial_axes(&c, input);
    sliding s = {.window = for_each_axis(&c, "the window", window, all_of(count, 0), 1),
                 .dilation = all_of(count, 1)};
    s.stride = for_each_axis(&c, "the stride", stride, s.window, 1);
    s.padding = for_each_axis(&c, "the padding", padding, all_of(count, 0), 0);
    for (int i = 0; i < count; i++) /* so that no window is all padding */
        tni_check_range(&c, "the padding", s.padding.at[i], 0, s.window.at[i] / 2);
    if (c.failed)
        return tni_call_end(&c, NULL);
    tn_dtype dtype = p == PRIM_ADD ? float_dtype(input->op.dtype) : input->op.dtype;
    node *wide = tni_cast(&c, input, accumulator_dtype(dtype));
    /* With each of the window's axes after the result's, windows that tile x are x as it lies. */
    static const tn_dims orders[] = {
        {4, {0, 1, 3, 2}}, {6, {0, 1, 4, 2, 5, 3}}, {8, {0, 1, 5, 2, 6, 3, 7, 4}}};
    node *patches =
        tni_permute(&c, windows(&c, wide, &s, tni_identity(&c, p, dtype)), orders[count - 1]);
    node *result = tni_reduce(&c, p, patches, 0xa8U & ((4U << 2 * count) - 1), false);
    if (p == PRIM_ADD && !c.failed)
        result = MAP(&c, DIV, result, INT(&c, size_of(s.window)));
    return tni_call_end(&c, tni_cast(&c, result, dtype));
}

tn_tensor tn_max_pool(tn_tensor x, tn_dims window, tn_dims stride, tn_dims padding)
{
    return pool("max_pool", PRIM_MAXIMUM, x, window, stride, padding);
}

tn_tensor tn_avg_pool(tn_tensor x, tn_dims window, tn_dims stride, tn_dims padding)
{
    return pool("avg_pool", PRIM_ADD, x, window, stride, padding);
}
