/* Most of these look their source up at an index that follows from each element's place, and so
 * fuse like any map. */
#include "runtime/ops/build.h"

#include <stdlib.h>
#include <tensorcl/tensorcl.h>

/* A fused concat reads every piece for every element, so it does not scale to many. */
enum { MAX_FUSED_PIECES = 4 };

/* Each adds nodes, and doubles any noise: by this one, even f64 has overflowed. */
enum { MAX_DIFFERENCES = 1024 };

/* The coordinates on one axis of a result, from `first` on. All of them are within `reach` of 0. */
static node *coordinates(call *c, const node *x, int axis, int64_t length, int64_t first,
                         int64_t reach)
{
    if (c->failed)
        return NULL;
    node *places =
        tni_iota(c, x->device, index_dtype_for(reach), along_axis(x->op.rank, axis, length));
    return MAP(c, ADD, places, INT(c, first));
}

static node *clamped_lookup(call *c, node *x, int axis, node *at)
{
    node *last = INT(c, tni_dims_of(x).at[axis] - 1);
    return tni_lookup(c, x, axis, MAP(c, MINIMUM, MAP(c, MAXIMUM, at, INT(c, 0)), last));
}

static node *with_piece_fused(call *c, node *earlier, node *piece, int axis, int64_t start,
                              int64_t length)
{
    node *at = coordinates(c, piece, axis, length, -start, length);
    node *stretched = clamped_lookup(c, piece, axis, at);
    return start == 0 ? stretched : MAP(c, WHERE, MAP(c, LESS, at, INT(c, 0)), earlier, stretched);
}

static view region_of(const node *piece, int axis, int64_t start)
{
    view region = tni_whole_view(piece);
    region.offsets[axis] = (uint64_t)start;
    return region;
}

/* Each piece's gradient is a slice of the whole's. */
static node *with_gradients_as_slices(call *c, node *whole, node *const *pieces, int count,
                                      int axis)
{
    node *so_far = tni_without_gradient(c, whole);
    for (int64_t i = 0, start = 0; i < count; start += pieces[i++]->op.shape[axis])
        so_far = tni_differentiated_as_update(c, whole, PRIM_ADD,
                                              (view[]){region_of(pieces[i], axis, start)},
                                              (node *[]){so_far, pieces[i]});
    return so_far;
}

node *tni_concat(call *c, node *const *pieces, int count, int axis)
{
    if (c->failed)
        return NULL;
    tn_dims shape = with_size(tni_dims_of(pieces[0]), axis, 0);
    for (int i = 0; i < count; i++)
        shape.at[axis] = saturating_add(shape.at[axis], pieces[i]->op.shape[axis]);
    node *whole = tni_filled_like(c, pieces[0], shape, INT(c, 0));
    for (int64_t i = 0, start = 0; i < count && !c->failed; start += pieces[i++]->op.shape[axis]) {
        if (pieces[i]->op.shape[axis] == shape.at[axis])
            whole = tni_inherit_faults(c, pieces[i], whole);
        else if (count <= MAX_FUSED_PIECES && op_size(&pieces[i]->op) > 0)
            whole = with_piece_fused(c, whole, pieces[i], axis, start, shape.at[axis]);
        else
            whole = tni_update(c, whole, (view[]){region_of(pieces[i], axis, start)}, pieces[i]);
    }
    /* The first piece with elements has replaced any empty ones before it. */
    for (int i = 0; i < count && !c->failed && op_size(&pieces[i]->op) == 0; i++)
        whole = tni_inherit_faults(c, whole, pieces[i]);
    return is_followed(whole) ? with_gradients_as_slices(c, whole, pieces, count, axis) : whole;
}

static node *join(call *c, node **pieces, int count, int64_t wanted_axis, bool stacks)
{
    tn_dtype dtype = tni_promote(c, pieces, count);
    int axis =
        stacks ? tni_new_axis(c, pieces[0], 1, wanted_axis) : tni_axis(c, pieces[0], wanted_axis);
    tn_dims first = tni_dims_of(pieces[0]);
    for (int i = 0; i < count && !c->failed; i++) {
        tn_dims shape = tni_dims_of(pieces[i]);
        if (!same_dims(shape, stacks ? first : with_size(first, axis, shape.at[axis])))
            tni_reject(c, TN_ERROR_SHAPE, "the shapes %s and %s do not join along axis %d",
                       DIMS_TEXT(first), DIMS_TEXT(shape), axis);
        pieces[i] = tni_cast(c, pieces[i], dtype);
        if (stacks)
            pieces[i] = tni_reshape(c, pieces[i], spliced(first, axis, 0, TN_DIMS(1)));
    }
    return tni_concat(c, pieces, count, axis);
}

static tn_tensor join_call(const char *name, const tn_tensor *tensors, int count, int64_t axis,
                           bool stacks)
{
    call c = tni_call_begin(name);
    node **pieces =
        tni_check_list(&c, tensors, count, 1) ? calloc((size_t)count, sizeof(node *)) : NULL;
    if (!pieces)
        return tni_call_end(&c, tni_adopt(&c, NULL));
    for (int i = 0; i < count; i++)
        pieces[i] = tni_tensor_argument(&c, tensors[i]);
    node *whole = join(&c, pieces, count, axis, stacks);
    free(pieces);
    return tni_call_end(&c, whole);
}

tn_tensor tn_concat(const tn_tensor *tensors, int count, int64_t axis)
{
    return join_call("concat", tensors, count, axis, false);
}

tn_tensor tn_stack(const tn_tensor *tensors, int count, int64_t axis)
{
    return join_call("stack", tensors, count, axis, true);
}

/* Repeats all that lies inside the first `outer_axes`, which lengthens `axis`. */
static node *repeat_inside(call *c, node *x, int outer_axes, int axis, int64_t times)
{
    tn_dims shape = tni_dims_of(x);
    tn_dims result = with_size(shape, axis, capped_size((int128)shape.at[axis] * times));
    if (!tni_check_range(c, "the number of repeats", times, 0, INT64_MAX) ||
        !tni_check_shape(c, result))
        return NULL;
    if (size_of(result) == 0)
        return tni_filled_like(c, x, result, INT(c, 0));
    tn_dims folded = folded_around(shape, outer_axes, 0);
    return tni_reshape(c, tni_broadcast(c, tni_reshape(c, x, folded), with_size(folded, 1, times)),
                       result);
}

tn_tensor tn_tile_along(tn_tensor x, int64_t times, int64_t axis)
{
    call c = tni_call_begin("tile_along");
    node *n = tni_tensor_argument(&c, x);
    int along = tni_axis(&c, n, axis);
    return tni_call_end(&c, repeat_inside(&c, n, along, along, times));
}

tn_tensor tn_tile(tn_tensor x, tn_dims repeats)
{
    call c = tni_call_begin("tile");
    node *n = tni_tensor_argument(&c, x);
    tn_dims shape = tni_dims_of(n);
    while (tni_check_length(&c, "repeats", repeats, repeats.count) && shape.count < repeats.count)
        shape = spliced(shape, 0, 0, TN_DIMS(1));
    n = tni_reshape(&c, n, shape);
    for (int i = 0; !c.failed && i < repeats.count; i++) {
        int axis = shape.count - repeats.count + i;
        n = repeat_inside(&c, n, axis, axis, repeats.at[i]);
    }
    return tni_call_end(&c, n);
}

static node *repeat_each(call *c, node *x, int axis, node *counts, int64_t least, int64_t total)
{
    if (c->failed)
        return NULL;
    if (!is_integer(counts->op.dtype) || counts->op.rank > 1)
        return tni_reject(c, TN_ERROR_DTYPE,
                          "the repeats must be an integer or a vector of them, not %s%s",
                          tn_dtype_name(counts->op.dtype), SHAPE_TEXT(counts));
    if (op_size(&counts->op) == 1)
        return repeat_inside(c, x, axis + 1, axis, total);
    tni_check_range(c, "the number of repeats", least, 0, INT64_MAX);
    counts = tni_conform(c, counts, x->device, TN_I64, TN_DIMS(x->op.shape[axis]));
    node *places = tni_iota(c, x->device, TN_I64, TN_DIMS(total));
    node *sources = tni_search(c, tni_scan(c, PRIM_ADD, counts, 0, false), places, true);
    /* The clamp keeps counts whose sum has overflowed inside x. */
    return tni_take(c, x, axis, 1, MAP(c, MINIMUM, sources, INT(c, x->op.shape[axis] - 1)));
}

tn_tensor tn_repeat(tn_tensor x, tn_tensor repeats, int64_t axis)
{
    tni_composite_begin("repeat");
    bool weak = !tn_device_of(repeats) && tn_dtype_of(repeats) == TN_I64;
    known_integer total =
        tni_read_integer(weak ? repeats : tn_sum_as(repeats, TN_I64, TN_ALL_AXES, false));
    known_integer least =
        tn_size(repeats) > 1
            ? tni_read_integer(tn_min(tn_cast(repeats, TN_I64), TN_ALL_AXES, false))
            : total;
    call c = tni_call_resume();
    node *n = tni_tensor_argument(&c, x);
    int along = tni_axis(&c, n, axis);
    node *counts = tni_argument(&c, repeats);
    return tni_call_end(&c, repeat_each(&c, n, along, counts, tni_known_argument(&c, least),
                                        tni_known_argument(&c, total)));
}

static node *roll(call *c, node *x, int axis, int64_t shift)
{
    int64_t length = tni_dims_of(x).at[axis];
    if (length <= 1)
        return x;
    node *at = coordinates(c, x, axis, length, -((shift % length + length) % length), length);
    node *wrapped = MAP(c, WHERE, MAP(c, LESS, at, INT(c, 0)), MAP(c, ADD, at, INT(c, length)), at);
    return tni_lookup(c, x, axis, wrapped);
}

tn_tensor tn_roll(tn_tensor x, tn_dims shifts, tn_dims axes)
{
    call c = tni_call_begin("roll");
    node *n = tni_tensor_argument(&c, x);
    tn_dims shape = tni_dims_of(n);
    if (axes.count == TN_ALL_AXES.count) {
        n = tni_flatten(&c, n);
        axes = TN_DIMS(0);
    }
    tni_check_length(&c, "the axes", axes, axes.count);
    tni_check_length(&c, "the shifts", shifts, shifts.count == 1 ? 1 : axes.count);
    for (int i = 0; !c.failed && i < axes.count; i++)
        n = roll(&c, n, tni_axis(&c, n, axes.at[i]), shifts.at[shifts.count == 1 ? 0 : i]);
    return tni_call_end(&c, tni_reshape(&c, n, shape));
}

typedef struct padding {
    int64_t low, stride, span, length; /* `span` runs from the first element of x to the last */
} padding;

static int64_t amount_on(call *c, const char *what, tn_dims amounts, int axis, int rank,
                         int64_t least)
{
    bool given = amounts.count != 0 && tni_check_length(c, what, amounts, rank);
    return given && tni_check_range(c, what, amounts.at[axis], least, MAX_ELEMENTS)
               ? amounts.at[axis]
               : 0;
}

/* Sets `inside` to false wherever this axis has padding. */
static node *pad_axis(call *c, node *x, int axis, padding p, node **inside)
{
    int64_t reach = max64(saturating_add(p.span, p.length + llabs(p.low)), p.stride);
    node *at = coordinates(c, x, axis, p.length, -p.low, reach);
    node *within =
        MAP(c, LOGICAL_AND, MAP(c, GREATER_EQUAL, at, INT(c, 0)), MAP(c, LESS, at, INT(c, p.span)));
    if (p.stride > 1) {
        node *between = MAP(c, FMOD, at, INT(c, p.stride));
        within = MAP(c, LOGICAL_AND, within, MAP(c, LOGICAL_NOT, between));
        at = MAP(c, TRUNC_DIV, at, INT(c, p.stride));
    }
    *inside = *inside ? MAP(c, LOGICAL_AND, *inside, within) : within;
    return clamped_lookup(c, x, axis, at);
}

/* Through the lookups it would be a scatter. */
static node *with_gradient_as_slice(call *c, node *padded, const padding *axes, node *const *inputs)
{
    view region = tni_whole_view(inputs[1]);
    bool crops = false;
    for (int i = 0; i < region.shape.count; i++) {
        crops |= axes[i].low < 0 || axes[i].low + axes[i].span > axes[i].length;
        region.offsets[i] = (uint64_t)axes[i].low;
        region.step[i] = axes[i].stride;
    }
    return is_followed(padded) && !crops
               ? tni_differentiated_as_update(c, padded, PRIM_COPY, &region, inputs)
               : padded;
}

node *tni_pad(call *c, node *x, tn_dims low, tn_dims high, tn_dims interior, node *value)
{
    tn_dims shape = tni_dims_of(x);
    padding axes[TN_MAX_RANK] = {{0}};
    for (int i = 0; i < shape.count; i++) {
        padding *p = &axes[i];
        p->low = amount_on(c, "the low padding", low, i, shape.count, -MAX_ELEMENTS);
        p->stride = amount_on(c, "the interior padding", interior, i, shape.count, 0) + 1;
        p->span = max64(capped_size((int128)(shape.at[i] - 1) * p->stride + 1), 0);
        int64_t after = amount_on(c, "the high padding", high, i, shape.count, -MAX_ELEMENTS);
        shape.at[i] = p->length = capped_size((int128)p->low + p->span + after);
    }
    if (tni_check_shape(c, shape) && value->op.rank > 0)
        return tni_reject(c, TN_ERROR_SHAPE, "the value must have rank 0, not the shape %s",
                          SHAPE_TEXT(value));
    node *filling = tni_conform_to_target(c, value, x, shape);
    if (c->failed || op_size(&x->op) == 0)
        return tni_inherit_faults(c, filling, x);
    node *inside = NULL;
    node *inputs[] = {filling, x};
    for (int i = 0; i < shape.count; i++)
        if (axes[i].low != 0 || axes[i].stride > 1 || axes[i].length != axes[i].span)
            x = pad_axis(c, x, i, axes[i], &inside);
    return inside ? with_gradient_as_slice(c, MAP(c, WHERE, inside, x, filling), axes, inputs) : x;
}

tn_tensor tn_pad(tn_tensor x, tn_dims low, tn_dims high, tn_dims interior, tn_tensor value)
{
    call c = tni_call_begin("pad");
    node *n = tni_tensor_argument(&c, x);
    node *filling =
        value.id ? tni_argument(&c, value) : tni_filled_like(&c, n, TN_NO_DIMS, INT(&c, 0));
    return tni_call_end(&c, tni_pad(&c, n, low, high, interior, filling));
}

static tn_tensor triangle(const char *name, primitive keeps, tn_tensor x, int64_t k)
{
    call c = tni_call_begin(name);
    node *n = tni_tensor_argument(&c, x);
    int rows = tni_axis(&c, n, -2);
    if (c.failed)
        return tni_call_end(&c, NULL);
    node *diagonals = tni_diagonal_numbers(&c, n->device, n->op.shape[rows], n->op.shape[rows + 1]);
    node *kept = tni_map(&c, keeps, (node *[MAX_INPUTS]){diagonals, INT(&c, k)});
    return tni_call_end(
        &c, MAP(&c, WHERE, kept, n, tni_filled_like(&c, n, tni_dims_of(n), INT(&c, 0))));
}

tn_tensor tn_tril(tn_tensor x, int64_t k)
{
    return triangle("tril", PRIM_LESS_EQUAL, x, k);
}

tn_tensor tn_triu(tn_tensor x, int64_t k)
{
    return triangle("triu", PRIM_GREATER_EQUAL, x, k);
}

tn_tensor tn_diff(tn_tensor x, int64_t n, int64_t axis)
{
    call c = tni_call_begin("diff");
    node *rest = tni_tensor_argument(&c, x);
    int along = tni_axis(&c, rest, axis);
    if (tni_check_range(&c, "n", n, 0, INT64_MAX) && n >= rest->op.shape[along])
        return tni_call_end(&c, tni_narrow(&c, rest, along, 0, 0));
    tni_check_range(&c, "n", n, 0, MAX_DIFFERENCES);
    for (; n > 0 && !c.failed; n--) {
        int64_t length = rest->op.shape[along] - 1;
        node *pair[MAX_INPUTS] = {tni_narrow(&c, rest, along, 1, length),
                                  tni_narrow(&c, rest, along, 0, length)};
        rest = tni_map(&c, rest->op.dtype == TN_BOOL ? PRIM_NOT_EQUAL : PRIM_SUB, pair);
    }
    return tni_call_end(&c, rest);
}
