/* Views that cut an axis into pieces. */
#include "runtime/ops/build.h"

#include <inttypes.h>
#include <tensorcl/views.h>

tn_tensor tn_narrow(tn_tensor x, int64_t axis, int64_t start, int64_t length)
{
    call c = tni_call_begin("narrow");
    node *n = tni_tensor_argument(&c, x);
    int along = tni_axis(&c, n, axis);
    int64_t size = tni_dims_of(n).at[along];
    if (tni_check_range(&c, "the start", start, -size, size)) {
        start += start < 0 ? size : 0;
        tni_check_range(&c, "the length", length, 0, size - start);
    }
    return tni_call_end(&c, tni_narrow(&c, n, along, start, length));
}

static node *unfold(call *c, node *x, int axis, int64_t size, int64_t step)
{
    int64_t length = tni_dims_of(x).at[axis];
    int last = tni_new_axis(c, x, 1, -1);
    if (!tni_check_range(c, "the size", size, 0, length) ||
        !tni_check_range(c, "the step", step, 1, INT64_MAX))
        return NULL;
    view v = tni_whole_view(x);
    v.shape.at[axis] = (length - size) / step + 1;
    v.step[axis] = v.shape.at[axis] > 1 ? step : 1;
    append_dim(&v.shape, size);
    v.source_axis[last] = (int8_t)axis;
    v.step[last] = 1;
    return tni_view(c, x, &v);
}

tn_tensor tn_unfold(tn_tensor x, int64_t axis, int64_t size, int64_t step)
{
    call c = tni_call_begin("unfold");
    node *n = tni_tensor_argument(&c, x);
    return tni_call_end(&c, unfold(&c, n, tni_axis(&c, n, axis), size, step));
}

static node *to_batched(call *c, node *x, int64_t size, bool fill)
{
    int64_t rows = tni_dims_of(x).at[tni_axis(c, x, 0)];
    if (!tni_check_range(c, "the size", size, 1, MAX_ELEMENTS))
        return NULL;
    int64_t batches = fill ? ceil_div(rows, size) : rows / size;
    int64_t used = batches * size;
    if (used > rows) {
        node *places = tni_iota(c, x->device, index_dtype_for(used), TN_DIMS(batches, size));
        return tni_take(c, x, 0, 1, MAP(c, FMOD, places, INT(c, rows)));
    }
    return tni_reshape(c, tni_narrow(c, x, 0, 0, used),
                       spliced(tni_dims_of(x), 0, 1, TN_DIMS(batches, size)));
}

tn_tensor tn_to_batched(tn_tensor x, int64_t size, bool fill)
{
    call c = tni_call_begin("to_batched");
    return tni_call_end(&c, to_batched(&c, tni_tensor_argument(&c, x), size, fill));
}

int64_t tn_chunk(tn_tensor x, int64_t chunks, int64_t axis, tn_tensor *out, int capacity)
{
    call c = tni_call_begin("chunk");
    node *n = tni_tensor_argument(&c, x);
    int along = tni_axis(&c, n, axis);
    int64_t size = tni_dims_of(n).at[along];
    int64_t length = tni_check_range(&c, "the number of chunks", chunks, 1, INT64_MAX)
                         ? ceil_div(size, chunks)
                         : 0;
    result_list list = tni_list_begin(&c, length ? ceil_div(size, length) : 1, out, capacity);
    for (int i = 0; i < list.count; i++)
        list.nodes[i] = tni_narrow(&c, n, along, i * length, min64(length, size - i * length));
    return tni_call_end_list(&c, &list);
}

int64_t tn_split(tn_tensor x, const int64_t *lengths, int count, int64_t axis, tn_tensor *out,
                 int capacity)
{
    call c = tni_call_begin("split");
    node *n = tni_tensor_argument(&c, x);
    int along = tni_axis(&c, n, axis);
    int64_t total = 0;
    for (int i = 0; tni_check_list(&c, lengths, count, 0) && i < count; i++)
        if (tni_check_range(&c, "a length", lengths[i], 0, INT64_MAX))
            total = saturating_add(total, lengths[i]);
    if (!c.failed && total != n->op.shape[along])
        tni_reject(&c, TN_ERROR_SHAPE,
                   "lengths that add up to %" PRId64 " do not cover axis %d of %s", total, along,
                   SHAPE_TEXT(n));
    result_list list = tni_list_begin(&c, count, out, capacity);
    for (int64_t i = 0, start = 0; i < list.count; start += lengths[i++])
        list.nodes[i] = tni_narrow(&c, n, along, start, lengths[i]);
    return tni_call_end_list(&c, &list);
}

int64_t tn_unstack(tn_tensor x, int64_t axis, tn_tensor *out, int capacity)
{
    call c = tni_call_begin("unstack");
    node *n = tni_tensor_argument(&c, x);
    int along = tni_axis(&c, n, axis);
    tn_dims shape = tni_dims_of(n);
    result_list list = tni_list_begin(&c, shape.at[along], out, capacity);
    for (int i = 0; i < list.count; i++)
        list.nodes[i] =
            tni_reshape(&c, tni_narrow(&c, n, along, i, 1), spliced(shape, along, 1, TN_NO_DIMS));
    return tni_call_end_list(&c, &list);
}
