/* NumPy's indexing: a slice, a reshape, and then one lookup for all the tensors among the
 * subscripts. */
#include "runtime/ops/build.h"

#include <inttypes.h>
#include <tensorcl/tensorcl.h>

enum { MAX_SUBSCRIPTS = 2 * TN_MAX_RANK + 1 };

typedef struct subscripts {
    const tn_subscript *at;
    int count;
    known_integer selected[MAX_SUBSCRIPTS]; /* by each mask */
} subscripts;

typedef struct selection {
    tn_range ranges[TN_MAX_RANK];
    int used;      /* axes of x */
    tn_dims shape; /* of the slice, without integers' axes, with new ones, and each mask's as one */
    tn_dims looked_up; /* the axes of that which tensors index */
    node *indices[TN_MAX_RANK];
    int place; /* of the indices' shape in the result */
} selection;

static const tn_range whole = {TN_OPEN, TN_OPEN, 1};

static bool is_mask(const tn_subscript *s)
{
    return s->kind == TN_SUBSCRIPT_TENSOR && tn_dtype_of(s->tensor) == TN_BOOL;
}

static call begin(const char *name, subscripts *list, bool counts_masks)
{
    tni_composite_begin(name);
    for (int i = 0; counts_masks && list->at && i < min64(list->count, MAX_SUBSCRIPTS); i++)
        if (is_mask(&list->at[i]))
            list->selected[i] =
                tni_read_integer(tn_count_nonzero(list->at[i].tensor, TN_ALL_AXES, false));
    call c = tni_call_resume();
    if (tni_check_list(&c, list->at, list->count, 0) && list->count > MAX_SUBSCRIPTS)
        tni_reject(&c, TN_ERROR_INDEX, "%d subscripts are too many", list->count);
    for (int i = 0; !c.failed && i < list->count; i++)
        tni_check_range(&c, "a subscript's kind", list->at[i].kind, 0, TN_SUBSCRIPT_REST);
    return c;
}

/* How many axes of x the subscripts leave for "...". */
static int rest_of(call *c, const node *x, const subscripts *list)
{
    int rest = tni_dims_of(x).count;
    int ellipses = 0;
    for (int i = 0; !c->failed && i < list->count; i++) {
        tn_subscript_kind kind = list->at[i].kind;
        const node *tensor =
            kind == TN_SUBSCRIPT_TENSOR ? tni_argument(c, list->at[i].tensor) : NULL;
        rest -=
            tensor && tensor->op.dtype == TN_BOOL ? tensor->op.rank : kind <= TN_SUBSCRIPT_TENSOR;
        ellipses += kind == TN_SUBSCRIPT_REST;
    }
    if (!c->failed && (rest < 0 || ellipses > 1))
        tni_reject(c, TN_ERROR_INDEX, "there are too many indices for the shape %s", SHAPE_TEXT(x));
    return rest;
}

static void add_range(call *c, selection *s, const node *x, tn_range range)
{
    s->ranges[s->used++] = range;
    append_dim(&s->shape, tni_slice_view(c, x, s->ranges, s->used).shape.at[s->used - 1]);
}

static void add_integer(call *c, selection *s, const node *x, int64_t index)
{
    int64_t size = x->op.shape[s->used];
    if (index < -size || index >= size) {
        tni_reject(c, TN_ERROR_INDEX, "index %" PRId64 " is out of range for a size of %" PRId64,
                   index, size);
        return;
    }
    index += index < 0 ? size : 0;
    s->ranges[s->used++] = (tn_range){index, index + 1, 1};
}

static bool check_mask(call *c, const node *x, int first, const node *mask)
{
    if (!c->failed &&
        (first + mask->op.rank > x->op.rank ||
         !tni_has_shape(mask, dims_between(tni_dims_of(x), first, first + mask->op.rank))))
        tni_reject(c, TN_ERROR_INDEX, "a mask of %s does not match %s at axis %d", SHAPE_TEXT(mask),
                   SHAPE_TEXT(x), first);
    return !c->failed;
}

static void add_tensor(call *c, selection *s, const node *x, tn_tensor t, known_integer selected)
{
    node *indices = tni_argument(c, t);
    int covered = 1;
    if (indices->op.dtype == TN_BOOL && check_mask(c, x, s->used, indices)) {
        covered = indices->op.rank;
        node *mask = tni_conform(c, indices, x->device, TN_BOOL, tni_dims_of(indices));
        indices = tni_true_places(c, mask, tni_known_argument(c, selected));
    } else {
        indices = tni_index_argument(c, t, x);
    }
    if (c->failed || !tni_check_shape(c, spliced(s->shape, 0, 0, TN_DIMS(1))))
        return;
    s->indices[s->looked_up.count] = indices;
    append_dim(&s->looked_up, s->shape.count);
    append_dim(&s->shape, product(x->op.shape + s->used, covered));
    while (covered-- > 0)
        s->ranges[s->used++] = whole;
}

static bool is_advanced(const tn_subscript *s)
{
    return s->kind == TN_SUBSCRIPT_INTEGER || s->kind == TN_SUBSCRIPT_TENSOR;
}

static selection select_from(call *c, const node *x, const subscripts *list)
{
    selection s = {.used = 0};
    int rest = rest_of(c, x, list);
    int runs = 0; /* of neighbouring integers and tensors; with several, their axes go in front */
    for (int i = 0; !c->failed && i < list->count && tni_check_shape(c, s.shape); i++) {
        const tn_subscript *item = &list->at[i];
        if (is_advanced(item) && (i == 0 || !is_advanced(item - 1)))
            s.place = runs++ ? 0 : s.shape.count;
        if (item->kind == TN_SUBSCRIPT_RANGE)
            add_range(c, &s, x, item->range);
        else if (item->kind == TN_SUBSCRIPT_INTEGER)
            add_integer(c, &s, x, item->range.start);
        else if (item->kind == TN_SUBSCRIPT_TENSOR)
            add_tensor(c, &s, x, item->tensor, list->selected[i]);
        else if (item->kind == TN_SUBSCRIPT_NEW_AXIS)
            append_dim(&s.shape, 1);
        for (int k = 0; item->kind == TN_SUBSCRIPT_REST && k < rest; k++)
            add_range(c, &s, x, whole);
    }
    while (!c->failed && s.used < x->op.rank)
        add_range(c, &s, x, whole);
    tni_check_shape(c, s.shape);
    return s;
}

static node *read_selection(call *c, node *x, const selection *s)
{
    view region = tni_slice_view(c, x, s->ranges, s->used);
    x = tni_reshape(c, tni_view(c, x, &region), s->shape);
    int count = s->looked_up.count;
    if (c->failed || count == 0)
        return x;
    tn_dims together = TN_NO_DIMS;
    for (int i = 0; i < count; i++)
        append_dim(&together, s->place + i);
    x = tni_move_axes(c, x, s->looked_up, together);
    node *at = tni_checked_coordinates(c, s->indices, tni_dims_of(x).at + s->place, count);
    return tni_take(c, x, s->place, count, at);
}

static tn_tensor index_call(const char *name, tn_tensor x, subscripts list)
{
    call c = begin(name, &list, true);
    node *n = tni_tensor_argument(&c, x);
    selection s = select_from(&c, n, &list);
    return tni_call_end(&c, read_selection(&c, n, &s));
}

tn_tensor tn_index(tn_tensor x, const tn_subscript *items, int count)
{
    return index_call("index", x, (subscripts){items, .count = count});
}

tn_tensor tn_mask_select(tn_tensor x, tn_tensor mask)
{
    tni_composite_begin("mask_select");
    tn_subscript only = {TN_SUBSCRIPT_TENSOR, .tensor = tn_cast(mask, TN_BOOL)};
    return tni_composite_end(tn_index(x, &only, 1));
}

/* As in NumPy, a value may have extra axes of size 1 in front. */
static node *fitted(call *c, node *value, node *x, tn_dims shape)
{
    tn_dims own = tni_dims_of(value);
    while (own.count > shape.count && own.at[0] == 1)
        own = dims_between(own, 1, own.count);
    return tni_conform_to_target(c, tni_reshape(c, value, own), x, shape);
}

static node *write_selection(call *c, node *x, const selection *s, node *value)
{
    if (c->failed)
        return NULL;
    if (s->looked_up.count == 0) {
        view region = tni_slice_view(c, x, s->ranges, s->used);
        return tni_update(c, x, &region,
                          tni_reshape(c, fitted(c, value, x, s->shape), region.shape));
    }
    node *places = read_selection(
        c, tni_iota(c, x->device, index_dtype_for(op_size(&x->op)), tni_dims_of(x)), s);
    return tni_put(c, PRIM_COPY, x, 0, x->op.rank, places,
                   fitted(c, value, x, tni_dims_of(places)));
}

static node *fill_masked(call *c, node *x, node *mask, node *value)
{
    if (!check_mask(c, x, 0, mask))
        return NULL;
    tn_dims shape = tni_dims_of(x);
    mask = tni_conform(c, mask, x->device, TN_BOOL, tni_dims_of(mask));
    mask = tni_reshape(c, mask, reduced_shape(shape, ~0U << tni_dims_of(mask).count, true));
    return MAP(c, WHERE, mask, tni_conform_to_target(c, value, x, shape), x);
}

tn_tensor tn_index_assign(tn_tensor x, const tn_subscript *items, int count, tn_tensor value)
{
    /* One mask, and the same value wherever it is true, need no shape and so no evaluation. */
    bool fills = items && count == 1 && is_mask(items) &&
                 tn_shape(value).count <= tn_shape(x).count - tn_shape(items->tensor).count;
    subscripts list = {items, .count = count};
    call c = begin("index_assign", &list, !fills);
    node *n = tni_tensor_argument(&c, x);
    node *written = tni_argument(&c, value);
    if (fills)
        return tni_call_end(&c, fill_masked(&c, n, tni_argument(&c, items->tensor), written));
    selection s = select_from(&c, n, &list);
    return tni_call_end(&c, write_selection(&c, n, &s, written));
}
