/* Finding elements: in a sorted vector, by a mask, and the distinct ones. */
#include "runtime/ops/build.h"

#include <tensorcl/tensorcl.h>

static node *comes_before(call *c, node *sorted, node *at, node *values, bool right)
{
    node *element = tni_take(c, sorted, 0, 1, at);
    return right ? MAP(c, LOGICAL_NOT, MAP(c, SORTS_BEFORE, values, element))
                 : MAP(c, SORTS_BEFORE, element, values);
}

/* A bisection that takes the same steps for every value, so it is one fused map. */
node *tni_search(call *c, node *sorted, node *values, bool right)
{
    if (c->failed)
        return NULL;
    int64_t length = sorted->op.shape[0];
    node *base =
        tni_constant(c, sorted->device, index_dtype_for(length), tni_dims_of(values), INT(c, 0));
    if (length == 0)
        return tni_inherit_faults(c, tni_inherit_faults(c, base, sorted), values);
    for (; length > 1; length -= length / 2) {
        node *probe = MAP(c, ADD, base, INT(c, length / 2));
        base = MAP(c, WHERE, comes_before(c, sorted, probe, values, right), probe, base);
    }
    return MAP(c, ADD, base, comes_before(c, sorted, base, values, right));
}

tn_tensor tn_searchsorted(tn_tensor sorted, tn_tensor values, bool right)
{
    call c = tni_call_begin("searchsorted");
    node *table = tni_tensor_argument(&c, sorted);
    node *wanted = tni_argument(&c, values);
    tn_dtype dtype = tni_promote(&c, (node *[]){table, wanted}, 2);
    if (!c.failed && table->op.rank != 1)
        tni_reject(&c, TN_ERROR_SHAPE, "it searches a vector, not the shape %s", SHAPE_TEXT(table));
    wanted = c.failed ? NULL : tni_conform(&c, wanted, table->device, dtype, tni_dims_of(wanted));
    return tni_call_end(&c, tni_cast(&c, tni_search(&c, table, wanted, right), TN_I64));
}

known_integer tni_read_integer(tn_tensor t)
{
    known_integer known = {t, 0};
    tn_status status = tn_into_data(t, &known.value, sizeof known.value);
    if (status != TN_OK)
        known.tensor = tn_error(status, tn_last_error());
    return known;
}

int64_t tni_known_argument(call *c, known_integer known)
{
    return tni_argument(c, known.tensor) ? known.value : 0;
}

/* A stable partition, of which the false half is then dropped. */
node *tni_true_places(call *c, node *mask, int64_t count)
{
    mask = tni_flatten(c, mask);
    if (c->failed)
        return NULL;
    tn_dtype dtype = index_dtype_for(op_size(&mask->op));
    node *places = tni_iota(c, mask->device, dtype, tni_dims_of(mask));
    node *trues_before = tni_scan(c, PRIM_ADD, tni_cast(c, mask, dtype), 0, true);
    node *among_false = MAP(c, ADD, MAP(c, SUB, places, trues_before), INT(c, count));
    node *destinations = MAP(c, WHERE, mask, trues_before, among_false);
    return tni_narrow(c, tni_permuted_into_place(c, destinations, places), 0, 0, count);
}

/* Begins a call with the flat places of what is not 0 in x. */
static node *begin_with_nonzero(call *c, const char *name, tn_tensor x, tn_dims *shape)
{
    tni_composite_begin(name);
    tn_tensor mask = tn_cast(x, TN_BOOL);
    known_integer count = tni_read_integer(tn_count_nonzero(mask, TN_ALL_AXES, false));
    *c = tni_call_resume();
    node *n = tni_argument(c, mask);
    *shape = tni_dims_of(n);
    return tni_true_places(c, n, tni_known_argument(c, count));
}

static node *coordinate_of(call *c, node *places, tn_dims shape, int axis)
{
    node *rows = MAP(c, TRUNC_DIV, places, INT(c, folded_around(shape, axis, 1).at[2]));
    return tni_cast(c, MAP(c, FMOD, rows, INT(c, shape.at[axis])), TN_I64);
}

int64_t tn_nonzero(tn_tensor x, tn_tensor *out, int capacity)
{
    call c;
    tn_dims shape;
    node *places = begin_with_nonzero(&c, "nonzero", x, &shape);
    if (shape.count == 0)
        tni_reject(&c, TN_ERROR_SHAPE, "a tensor of rank 0 has no coordinates");
    result_list list = tni_list_begin(&c, shape.count, out, capacity);
    for (int i = 0; i < list.count; i++)
        list.nodes[i] = coordinate_of(&c, places, shape, i);
    return tni_call_end_list(&c, &list);
}

tn_tensor tn_argwhere(tn_tensor x)
{
    call c;
    tn_dims shape;
    node *places = begin_with_nonzero(&c, "argwhere", x, &shape);
    places = tni_reshape(&c, places, TN_DIMS(tni_dims_of(places).at[0], 1));
    node *columns[TN_MAX_RANK] = {tni_cast(&c, tni_narrow(&c, places, 1, 0, 0), TN_I64)};
    for (int i = 0; i < shape.count; i++)
        columns[i] = coordinate_of(&c, places, shape, i);
    return tni_call_end(&c, tni_concat(&c, columns, (int)max64(shape.count, 1), 1));
}

enum { UNIQUE_RESULTS = 4 };

/* Begins a call with the results of tn_unique_all. */
static call begin_with_unique(const char *name, tn_tensor x, node *results[UNIQUE_RESULTS])
{
    tni_composite_begin(name);
    tn_pair sorted = tn_sort_with_indices(tn_reshape(x, TN_DIMS(tn_size(x))), 0, false);
    tn_tensor differs = tn_not_equal(sorted.values, tn_roll(sorted.values, TN_DIMS(1), TN_DIMS(0)));
    tn_tensor begins = tn_slice_assign(differs, &(tn_range){0, 1, 1}, 1, tn_bool(true));
    known_integer count = tni_read_integer(tn_count_nonzero(begins, TN_ALL_AXES, false));
    call c = tni_call_resume();
    node *input = tni_argument(&c, x);
    node *order = tni_argument(&c, sorted.indices);
    node *mask = tni_argument(&c, begins);
    int64_t distinct = tni_known_argument(&c, count);
    node *starts = tni_cast(&c, tni_true_places(&c, mask, distinct), TN_I64);
    node *end = tni_filled_like(&c, starts, TN_DIMS(1), INT(&c, tni_dims_of(mask).at[0]));
    node *bounds = tni_concat(&c, (node *[]){starts, end}, 2, 0);
    node *ranks =
        MAP(&c, SUB, tni_scan(&c, PRIM_ADD, tni_cast(&c, mask, TN_I64), 0, false), INT(&c, 1));
    results[0] = tni_take(&c, tni_argument(&c, sorted.values), 0, 1, starts);
    results[1] = tni_take(&c, order, 0, 1, starts);
    results[2] = tni_reshape(&c, tni_permuted_into_place(&c, order, ranks), tni_dims_of(input));
    results[3] = MAP(&c, SUB, tni_narrow(&c, bounds, 0, 1, distinct), starts);
    return c;
}

tn_tensor tn_unique(tn_tensor x)
{
    node *results[UNIQUE_RESULTS];
    call c = begin_with_unique("unique", x, results);
    return tni_call_end(&c, results[0]);
}

int64_t tn_unique_all(tn_tensor x, tn_tensor *out, int capacity)
{
    node *results[UNIQUE_RESULTS];
    call c = begin_with_unique("unique_all", x, results);
    result_list list = tni_list_begin(&c, UNIQUE_RESULTS, out, capacity);
    for (int i = 0; i < list.count; i++)
        list.nodes[i] = results[i];
    return tni_call_end_list(&c, &list);
}
