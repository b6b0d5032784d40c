/* The operations on whole tensors that tests/lines.c cannot describe, on the same trials. */
#include "tests/trial.h"

#define EXPECT_TRIAL(t, result, expected) expect_array(result, expected, 0, (t)->label)

static array subarray(array a, int axis, int64_t start, int64_t stop)
{
    tn_range ranges[] = {WHOLE, WHOLE, WHOLE};
    ranges[axis] = (tn_range){start, stop, 1};
    return array_slice(a, ranges, 3);
}

static void check_axes(const trial *t)
{
    const int64_t *s = t->x.shape.at;
    tn_tensor wider = tn_expand_dims(t->tensor, TN_DIMS(-1, 1));
    EXPECT_TRIAL(t, wider, array_reshape(t->x, TN_DIMS(s[0], 1, s[1], s[2], 1)));
    EXPECT_TRIAL(t, tn_squeeze(wider, TN_DIMS(1, 4)), t->x);
    EXPECT_TRIAL(t, tn_swap_dims(t->tensor, 0, -1), array_permute(t->x, TN_DIMS(2, 1, 0)));
    EXPECT_TRIAL(t, tn_moveaxis(t->tensor, TN_DIMS(0), TN_DIMS(-1)),
                 array_permute(t->x, TN_DIMS(1, 2, 0)));
    EXPECT_TRIAL(t, tn_stop_gradient(t->tensor), t->x);
}

static void check_broadcasts(const trial *t)
{
    const int64_t *s = t->x.shape.at;
    tn_dims shape = TN_DIMS(s[0], 2, s[1], s[2]);
    array expected = array_broadcast(array_reshape(t->x, TN_DIMS(s[0], 1, s[1], s[2])), shape);
    EXPECT_TRIAL(t, tn_broadcast_along(t->tensor, shape, TN_DIMS(0, 2, 3)), expected);
    EXPECT_TRIAL(t, tn_stack((tn_tensor[]){t->tensor, t->tensor}, 2, 1), expected);
    tn_tensor both[] = {t->tensor, tn_ones(device(), TN_I8, TN_DIMS(2, 1, 1, 1))};
    tn_tensor out[2];
    ck_assert_int_eq(tn_broadcast_arrays(both, 2, out, 2), 2);
    EXPECT_TRIAL(t, out[0], array_broadcast(t->x, TN_DIMS(2, s[0], s[1], s[2])));
}

static void check_unstack(const trial *t)
{
    tn_tensor pieces[2];
    int64_t count = t->x.shape.at[1];
    ck_assert_int_eq(tn_unstack(t->tensor, 1, pieces, 2), count);
    for (int i = 0; i < min64(count, 2); i++)
        EXPECT_TRIAL(t, pieces[i],
                     array_reshape(subarray(t->x, 1, i, i + 1),
                                   TN_DIMS(t->x.shape.at[0], t->x.shape.at[2])));
}

static void check_unfold(const trial *t)
{
    int64_t n = t->x.shape.at[t->axis];
    int64_t size = min64(n, 4);
    array windows = array_new(TN_I64, TN_DIMS((n - size) / 3 + 1, size));
    for (int64_t i = 0; i < windows.size; i++)
        windows.at[i] = (number)(int64_t)(i / size * 3 + i % size);
    tn_dims order = t->axis == 0   ? TN_DIMS(0, 2, 3, 1)
                    : t->axis == 1 ? TN_DIMS(0, 1, 3, 2)
                                   : TN_DIMS(0, 1, 2, 3);
    EXPECT_TRIAL(t, tn_unfold(t->tensor, t->axis, size, 3),
                 array_permute(array_take(t->x, windows, t->axis), order));
}

static void check_to_batched(const trial *t)
{
    int64_t rows = t->x.shape.at[0];
    for (int fill = 0; fill < 2; fill++) {
        array places = array_new(TN_I64, TN_DIMS(fill ? ceil_div(rows, 3) : rows / 3, 3));
        for (int64_t i = 0; i < places.size; i++)
            places.at[i] = (number)(i % rows);
        EXPECT_TRIAL(t, tn_to_batched(t->tensor, 3, fill), array_take(t->x, places, 0));
    }
}

static void check_triangles(const trial *t)
{
    array lower = array_broadcast(t->x, t->x.shape);
    array upper = array_broadcast(t->x, t->x.shape);
    for (int64_t i = 0, columns = t->x.shape.at[2]; i < t->x.size; i++) {
        int64_t diagonal = i % columns - i / columns % t->x.shape.at[1];
        lower.at[i] = diagonal <= 1 ? lower.at[i] : 0;
        upper.at[i] = diagonal >= -1 ? upper.at[i] : 0;
    }
    EXPECT_TRIAL(t, tn_tril(t->tensor, 1), lower);
    EXPECT_TRIAL(t, tn_triu(t->tensor, -1), upper);
}

static void check_coordinates(const trial *t)
{
    const int64_t *s = t->x.shape.at;
    array rows = array_new(TN_I32, TN_DIMS(s[0] ? 19 : 0, 2));
    array flat = array_new(TN_I64, TN_DIMS(rows.shape.at[0]));
    array written = array_broadcast(t->x, t->x.shape);
    array values = array_random(t->x.dtype, TN_DIMS(flat.size, s[2]), 0, 9);
    for (int64_t i = 0; i < flat.size; i++) {
        int64_t place = random_below(s[0] * s[1]);
        rows.at[2 * i] = (number)(int64_t)(place / s[1] - s[0]);
        rows.at[2 * i + 1] = (number)(place % s[1]);
        flat.at[i] = (number)place;
        memcpy(written.at + place * s[2], values.at + i * s[2], (size_t)s[2] * sizeof(number));
    }
    EXPECT_TRIAL(t, tn_gather_nd(t->tensor, upload(rows)),
                 array_take(array_reshape(t->x, TN_DIMS(s[0] * s[1], s[2])), flat, 0));
    EXPECT_TRIAL(t, tn_scatter_nd(t->tensor, upload(rows), upload(values), TN_ASSIGN), written);
}

static array trimmed(array a, int64_t rows)
{
    return array_slice(a, RANGES({0, rows, 1}));
}

static void check_nonzero(const trial *t)
{
    const int64_t *s = t->x.shape.at;
    array places = array_new(TN_I64, TN_DIMS(t->x.size, 3));
    array values = array_new(t->x.dtype, TN_DIMS(t->x.size));
    int64_t count = 0;
    for (int64_t i = 0; i < t->x.size; i++) {
        const int64_t coordinates[] = {i / s[2] / s[1], i / s[2] % s[1], i % s[2]};
        for (int k = 0; k < 3; k++)
            places.at[3 * count + k] = (number)coordinates[k];
        values.at[count] = t->x.at[i];
        count += t->x.at[i] != 0;
    }
    EXPECT_TRIAL(t, tn_argwhere(t->tensor), trimmed(places, count));
    EXPECT_TRIAL(t, tn_mask_select(t->tensor, t->tensor), trimmed(values, count));
    tn_tensor axes[3];
    ck_assert_int_eq(tn_nonzero(t->tensor, axes, 3), 3);
    EXPECT_TRIAL(
        t, axes[1],
        array_reshape(array_slice(places, RANGES({0, count, 1}, {1, 2, 1})), TN_DIMS(count)));
}

static void check_unique(const trial *t)
{
    const int64_t *order = stable_order(t->x, false);
    array values = array_new(t->x.dtype, TN_DIMS(t->x.size));
    array firsts = array_new(TN_I64, values.shape);
    array counts = array_new(TN_I64, values.shape);
    array inverse = array_new(TN_I64, t->x.shape);
    int64_t last = -1;
    for (int64_t i = 0; i < t->x.size; i++) {
        if (i == 0 || t->x.at[order[i]] != values.at[last]) {
            values.at[++last] = t->x.at[order[i]];
            firsts.at[last] = (number)order[i];
        }
        counts.at[last]++;
        inverse.at[order[i]] = (number)last;
    }
    tn_tensor all[4];
    ck_assert_int_eq(tn_unique_all(t->tensor, all, 4), 4);
    const array expected[] = {trimmed(values, last + 1), trimmed(firsts, last + 1), inverse,
                              trimmed(counts, last + 1)};
    for (int i = 0; i < 4; i++)
        EXPECT_TRIAL(t, all[i], expected[i]);
    EXPECT_TRIAL(t, tn_unique(t->tensor), expected[0]);
}

static void check_searchsorted(const trial *t)
{
    array table = array_of_edges(t->x.dtype);
    array sorted = array_new(table.dtype, table.shape);
    const int64_t *order = stable_order(table, false);
    for (int64_t i = 0; i < table.size; i++)
        sorted.at[i] = table.at[order[i]];
    for (int right = 0; right < 2; right++) {
        array places = array_new(TN_I64, t->x.shape);
        for (int64_t i = 0; i < t->x.size; i++)
            for (int64_t k = 0; k < table.size; k++)
                places.at[i] += right ? !sorts_before(t->x.at[i], table.at[k])
                                      : sorts_before(table.at[k], t->x.at[i]);
        EXPECT_TRIAL(t, tn_searchsorted(upload(sorted), t->tensor, right), places);
    }
}

static void check_bitcast(const trial *t)
{
    static const tn_dtype others[] = {[1] = TN_U8, [2] = TN_I16, [4] = TN_U32, [8] = TN_I64};
    tn_dtype other = others[tn_dtype_size(t->x.dtype)];
    array bits = array_new(other, t->x.shape);
    for (int64_t i = 0; i < bits.size; i++) {
        uint64_t raw = 0;
        encode(t->x.dtype, t->x.at[i], &raw);
        bits.at[i] = decode(other, &raw);
    }
    EXPECT_TRIAL(t, tn_bitcast(t->tensor, other), bits);
    EXPECT_TRIAL(t, tn_bitcast(upload(bits), t->x.dtype), t->x);
}

static array in_own_dtype(array a)
{
    for (int64_t i = 0; i < a.size; i++)
        a.at[i] =
            holds_floats(a.dtype) ? converted(a.dtype, a.at[i]) : wrapped(a.dtype, (int128)a.at[i]);
    return a;
}

static void check_products(const trial *t)
{
    array y = array_random(t->x.dtype, TN_DIMS(t->x.shape.at[0], t->x.shape.at[2], 21), -4, 4);
    array expected = in_own_dtype(array_matmul(t->x, y));
    expect_array(tn_matmul(t->tensor, upload(y)), expected, 1e-30, t->label);
    tn_tensor turned = upload(array_permute(y, TN_DIMS(2, 1, 0)));
    expect_array(tn_dot(t->tensor, turned, TN_DIMS(2), TN_DIMS(1), TN_DIMS(0), TN_DIMS(-1)),
                 expected, 1e-30, t->label);
}

static void check_bias_add_grad(const trial *t)
{
    array sums = array_reshape(array_reduce(t->x, 3, add_numbers), TN_DIMS(t->x.shape.at[2]));
    sums.dtype = holds_floats(sums.dtype) ? sums.dtype : sums.dtype >= TN_U8 ? TN_U64 : TN_I64;
    EXPECT_TRIAL(t, tn_bias_add_grad(t->tensor), in_own_dtype(sums));
}

static void check_places(const trial *t)
{
    tn_dims shape = t->x.shape;
    array flat = array_new(t->x.dtype, shape);
    array along = array_new(t->x.dtype, shape);
    array eye = array_new(t->x.dtype, TN_DIMS(shape.at[0], shape.at[2]));
    for (int64_t i = 0; i < flat.size; i++) {
        flat.at[i] = (number)i;
        along.at[i] = (number)(i / shape.at[2] % shape.at[1]);
    }
    for (int64_t i = 0; i < eye.size; i++)
        eye.at[i] = i % shape.at[2] == i / shape.at[2] + 1;
    EXPECT_TRIAL(t, tn_iota(device(), flat.dtype, shape), in_own_dtype(flat));
    EXPECT_TRIAL(t, tn_iota_along(device(), flat.dtype, shape, -2), in_own_dtype(along));
    EXPECT_TRIAL(t, tn_eye(device(), flat.dtype, shape.at[0], shape.at[2], 1), eye);
}

static void check_fills(const trial *t)
{
    array zeros = array_new(t->x.dtype, t->x.shape);
    array ones = array_broadcast((array){zeros.dtype, TN_NO_DIMS, 1, (number[]){1}}, zeros.shape);
    EXPECT_TRIAL(t, tn_empty(device(), zeros.dtype, zeros.shape), zeros);
    EXPECT_TRIAL(t, tn_zeros(device(), zeros.dtype, zeros.shape), zeros);
    EXPECT_TRIAL(t, tn_ones(device(), zeros.dtype, zeros.shape), ones);
    EXPECT_TRIAL(t, tn_zeros_like(t->tensor), zeros);
    EXPECT_TRIAL(t, tn_ones_like(t->tensor), ones);
    EXPECT_TRIAL(t, tn_full_like(t->tensor, tn_int(1)), ones);
}

static const struct check {
    const char *name, *classes;
    domain values;
    void (*run)(const trial *t);
} checks[] = {
#define CHECK(name, classes, values) \
    { \
#name, classes, values, check_##name \
    }
    CHECK(axes, "fiub", AWKWARD),        CHECK(broadcasts, "fiub", AWKWARD),
    CHECK(unstack, "fiub", AWKWARD),     CHECK(unfold, "fiub", AWKWARD),
    CHECK(to_batched, "fiub", AWKWARD),  CHECK(triangles, "fiub", AWKWARD),
    CHECK(coordinates, "fiub", AWKWARD), CHECK(nonzero, "fiub", AWKWARD),
    CHECK(unique, "fiub", AWKWARD),      CHECK(searchsorted, "fiub", AWKWARD),
    CHECK(bitcast, "fiu", AWKWARD),      CHECK(products, "fiub", SMALL),
    CHECK(bias_add_grad, "fiub", SMALL), CHECK(places, "fiub", SMALL),
    CHECK(fills, "fiub", SMALL)};

static void run_check(const trial *t, const void *context)
{
    ((const struct check *)context)->run(t);
}

START_TEST(matches_the_reference)
{
    run_trials(checks[_i].name, _i, checks[_i].classes, checks[_i].values, run_check, &checks[_i]);
}
END_TEST

void add_shape_tests(Suite *suite)
{
    tcase_add_loop_test(area(suite, "shapes_a"), matches_the_reference, 0, 7);
    tcase_add_loop_test(area(suite, "shapes_b"), matches_the_reference, 7, 10);
    tcase_add_loop_test(area(suite, "shapes_c"), matches_the_reference, 10, COUNT_OF(checks));
}
