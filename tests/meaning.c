/* The rules of docs/meaning.md that the tables of operations do not already pin down. */
#include "tests/trial.h"

#define ALL TN_ALL_AXES, false

static void expect_near(tn_tensor t, number wanted, double tolerance)
{
    expect_array(t, (array){tn_dtype_of(t), TN_NO_DIMS, 1, &wanted}, tolerance, "the result");
}

START_TEST(nan_values)
{
    tn_tensor x = VECTOR(TN_F32, 4, NAN, 9, NAN);
    EXPECT_VALUES(tn_argmax(x, ALL), 1);
    EXPECT_VALUES(tn_argmin(x, ALL), 1);
    EXPECT_VALUES(tn_cummax(x, 0, false, false), 4, NAN, NAN, NAN);
    EXPECT_VALUES(tn_argsort(x, 0, false), 0, 2, 1, 3);
    EXPECT_VALUES(tn_argsort(x, 0, true), 1, 3, 2, 0);
    EXPECT_VALUES(tn_argmax(stored_full(TN_F32, TN_DIMS(1000), -INFINITY), ALL), 0);
    EXPECT_VALUES(tn_logsumexp(VECTOR(TN_F32, -INFINITY, -INFINITY), ALL), -INFINITY);
    EXPECT_VALUES(tn_logsumexp(VECTOR(TN_F32, INFINITY, 1), ALL), INFINITY);
}
END_TEST

START_TEST(ties)
{
    tn_tensor x = VECTOR(TN_F32, 0, 5, -0.0, 5);
    EXPECT_VALUES(tn_argmax(x, ALL), 1);
    EXPECT_VALUES(tn_argmin(x, ALL), 0);
    EXPECT_VALUES(tn_argsort(x, 0, false), 0, 2, 1, 3);
    EXPECT_VALUES(tn_sort(x, 0, true), 5, 5, 0, -0.0);
    EXPECT_VALUES(tn_argtopk(x, 3, 0), 1, 3, 0);
    EXPECT_VALUES(tn_argmax(tn_reshape(x, TN_DIMS(2, 2)), ALL), 1);
}
END_TEST

START_TEST(accumulation)
{
    tn_tensor running = tn_cumsum(stored_full(TN_F32, TN_DIMS(1 << 25), 1), 0, false, false);
    EXPECT_VALUES(tn_narrow(running, 0, -1, 1), 33554432);
    tn_tensor ones = stored_full(TN_F16, TN_DIMS(4096), 1);
    EXPECT_VALUES(tn_narrow(tn_cumsum(ones, 0, false, false), 0, -1, 1), 4096);
    EXPECT_VALUES(
        tn_select_assign(VECTOR(TN_F16, 0), tn_cast(tn_zeros_like(ones), TN_I32), ones, 0, TN_ADD),
        4096);
    tn_tensor many = tn_zeros(device(), TN_I32, TN_DIMS(1 << 25));
    EXPECT_VALUES(tn_select_assign(VECTOR(TN_F32, 0), many, tn_int(1), 0, TN_ADD), 33554432);
    tn_tensor high =
        tn_add(tn_remainder(counting(TN_F32, TN_DIMS(30000)), tn_int(3)), tn_int(10000001));
    expect_near(tn_var(high, ALL, 0), 2.0L / 3, 1e-5);
}
END_TEST

START_TEST(integer_results)
{
    EXPECT_VALUES(tn_mean_as(VECTOR(TN_I64, INT64_MAX, INT64_MAX, INT64_MAX - 1), TN_I64, ALL),
                  INT64_MAX - 1);
    EXPECT_VALUES(tn_mean_as(VECTOR(TN_I32, -7, 0), TN_I32, ALL), -3);
    EXPECT_VALUES(tn_mean(VECTOR(TN_I32, -7, 0), ALL), -3.5);
    EXPECT_VALUES(tn_prod(VECTOR(TN_I8, 100, 100), ALL), 10000);
    EXPECT_VALUES(tn_sum_as(VECTOR(TN_I8, 100, 100), TN_I8, ALL), -56);
}
END_TEST

START_TEST(no_axes_and_rank_0)
{
    static const char *const reductions[] = {
        "sum", "prod",          "mean",      "max",    "min",    "max_abs", "any",
        "all", "count_nonzero", "logsumexp", "argmax", "argmin", "var",     "std"};
    for (int i = 0; i < COUNT_OF(reductions); i++) {
        tn_argument one = {TN_ARGUMENT_TENSOR, .tensor = tn_ones(device(), TN_F32, TN_NO_DIMS)};
        tn_tensor result = tn_apply(tn_operation_find(reductions[i]), &one, 1);
        expect_near(result, i < 10, 0);
    }
    tn_tensor x = tn_reshape(VECTOR(TN_I64, 7), TN_NO_DIMS);
    EXPECT_VALUES(tn_sum(VECTOR(TN_F32, 1, 2), TN_NO_DIMS, false), 1, 2);
    EXPECT_VALUES(tn_stack((tn_tensor[]){x, x}, 2, 0), 7, 7);
    EXPECT_VALUES(tn_tile(x, TN_DIMS(2)), 7, 7);
    EXPECT_VALUES(tn_unique(x), 7);
    EXPECT_VALUES(tn_mask_select(x, x), 7);
    expect_near(tn_roll(x, TN_DIMS(1), TN_ALL_AXES), 7, 0);
    expect_near(tn_pad(x, TN_NO_DIMS, TN_NO_DIMS, TN_NO_DIMS, TN_NONE), 7, 0);
    expect_near(tn_searchsorted(VECTOR(TN_I64, 1, 9), x, false), 1, 0);
    expect_near(tn_dot(x, x, TN_NO_DIMS, TN_NO_DIMS, TN_NO_DIMS, TN_NO_DIMS), 49, 0);
    expect_near(tn_squeeze(tn_expand_dims(x, TN_DIMS(0)), TN_ALL_AXES), 7, 0);
    EXPECT_ARRAY(tn_argwhere(x), array_new(TN_I64, TN_DIMS(1, 0)));
}
END_TEST

START_TEST(chunks_and_lists)
{
    tn_tensor pieces[4];
    ck_assert_int_eq(tn_chunk(VECTOR(TN_I32, 1, 2, 3, 4, 5), 4, 0, pieces, 4), 3);
    EXPECT_VALUES(pieces[1], 3, 4);
    EXPECT_VALUES(pieces[2], 5);
    ck_assert_uint_eq(pieces[3].id, 0);
    ck_assert_int_eq(tn_unstack(pieces[1], 0, NULL, 0), 2);
    ck_assert_int_eq(
        tn_meshgrid((tn_tensor[]){pieces[0], VECTOR(TN_F32, 7, 8, 9)}, 2, true, pieces + 2, 2), 2);
    EXPECT_ARRAY(pieces[2], ((array){TN_I32, TN_DIMS(3, 2), 6, (number[]){1, 2, 1, 2, 1, 2}}));
    EXPECT_VALUES(pieces[3], 7, 7, 8, 8, 9, 9);
    ck_assert_int_eq(tn_chunk(pieces[0], 0, 0, pieces, 4), -1);
    expect_error(pieces[3], TN_ERROR_ARGUMENT,
                 "chunk: the number of chunks must be at least 1, not 0");
}
END_TEST

START_TEST(linspace)
{
    tn_dtype dtype = (tn_dtype)_i;
    EXPECT_VALUES(tn_linspace(device(), dtype, -1, 1, 5, true), -1, -0.5, 0, 0.5, 1);
    EXPECT_VALUES(tn_linspace(device(), dtype, 3, 1, 4, false), 3, 2.5, 2, 1.5);
    EXPECT_VALUES(tn_linspace(device(), dtype, 3, 1, 1, true), 3);
    ck_assert_int_eq(tn_size(tn_linspace(device(), dtype, 3, 1, 0, true)), 0);
    ck_assert(download(tn_linspace(device(), dtype, 0.1, 0.7, 999, true)).at[998] ==
              converted(dtype, 0.7));
}
END_TEST

START_TEST(gradient_helpers)
{
    array x = array_random((tn_dtype)_i, TN_DIMS(41), -4, 4);
    array of_tanh = array_new(x.dtype, x.shape);
    array of_sigmoid = array_new(x.dtype, x.shape);
    for (int64_t i = 0; i < x.size; i++) {
        of_tanh.at[i] = 1 - tanhl(x.at[i]) * tanhl(x.at[i]);
        of_sigmoid.at[i] = 2 * expl(x.at[i]) / (1 + expl(x.at[i])) / (1 + expl(x.at[i]));
    }
    double tolerance = (double)unit_in_last_place(x.dtype, 1) * (x.dtype >= TN_F32 ? 6 : 1);
    expect_array(tn_tanh_grad(upload(x)), of_tanh, tolerance, "tanh_grad");
    expect_array(tn_sigmoid_grad(upload(x), tn_int(2)), of_sigmoid, tolerance, "sigmoid_grad");
}
END_TEST

START_TEST(bitcast_keeps_every_bit)
{
    tn_tensor patterns = stored(tn_iota(device(), TN_U16, TN_DIMS(65536)));
    tn_tensor halves = stored(tn_bitcast(patterns, (tn_dtype)_i));
    EXPECT_ARRAY(tn_bitcast(halves, TN_U16), download(patterns));
}
END_TEST

START_TEST(data_is_converted_on_the_way_in)
{
    ((tn_device_info *)tn_device_describe(device()))->has_f64 &= _i == 0;
    const double data[] = {1.5, -300, NAN, 2049.0000001};
#define FROM_DOUBLES(dtype) tn_from_data_as(device(), dtype, TN_DIMS(4), TN_F64, data, sizeof data)
    EXPECT_VALUES(FROM_DOUBLES(TN_F16), 1.5, -300, NAN, 2050);
    EXPECT_VALUES(FROM_DOUBLES(TN_I8), 1, -128, 0, 127);
    EXPECT_VALUES(FROM_DOUBLES(TN_BOOL), 1, 1, 1, 1);
}
END_TEST

START_TEST(elements_are_produced_inside_kernels)
{
    tn_tensor x = stored(counting(TN_F32, TN_DIMS(4, 4)));
    tn_tensor padded = tn_pad(tn_exp(x), TN_DIMS(1, 1), TN_DIMS(3, 3), TN_NO_DIMS, TN_NONE);
    tn_tensor joined = tn_tile(
        tn_concat((tn_tensor[]){x, tn_roll(x, TN_DIMS(1), TN_DIMS(0))}, 2, 1), TN_DIMS(2, 1));
    tn_tensor noise = tn_random_normal(&(tn_generator){0}, device(), TN_F32, TN_DIMS(8, 8), 0, 1);
    tn_tensor terms[] = {padded, joined, tn_tril(noise, 0), tn_eye(device(), TN_F32, 8, 8, 0)};
    ck_assert_int_eq(launches_of(tn_add_n(terms, 4)), 1);
    ck_assert_int_eq(launches_of(tn_neg(tn_cumsum(tn_exp(x), 1, false, false))), 1);
    tn_pair best = tn_max_with_indices(tn_neg(x), TN_DIMS(1), false);
    uint64_t before = stats().launches;
    EVAL(best.values, best.indices);
    ck_assert_uint_eq(stats().launches - before, 1);
}
END_TEST

START_TEST(nothing_is_read_back_but_a_shape)
{
    tn_tensor x = stored(counting(TN_F32, TN_DIMS(1000)));
    EVAL(tn_sort(x, 0, true), tn_topk(x, 5, 0), tn_searchsorted(x, x, false));
    ck_assert_uint_eq(stats().downloaded_bytes, 0);
    EVAL(tn_argwhere(x));
    ck_assert_uint_eq(stats().downloaded_bytes, 8);
}
END_TEST

void add_meaning_tests(Suite *suite)
{
    TCase *tests = area(suite, "meaning");
    tcase_add_test(tests, nan_values);
    tcase_add_test(tests, ties);
    tcase_add_test(tests, accumulation);
    tcase_add_test(tests, integer_results);
    tcase_add_test(tests, no_axes_and_rank_0);
    tcase_add_test(tests, chunks_and_lists);
    TCase *more = area(suite, "meaning_b");
    tcase_add_loop_test(more, linspace, TN_F16, TN_DTYPE_COUNT);
    tcase_add_loop_test(more, gradient_helpers, TN_F16, TN_DTYPE_COUNT);
    tcase_add_loop_test(more, bitcast_keeps_every_bit, TN_F16, TN_F32);
    tcase_add_loop_test(more, data_is_converted_on_the_way_in, 0, 2);
    tcase_add_test(more, elements_are_produced_inside_kernels);
    tcase_add_test(more, nothing_is_read_back_but_a_shape);
}
