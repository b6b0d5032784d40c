/* Reductions, and what fuses with them. */
#include "tests/support.h"

static tn_dims axes_in(unsigned mask)
{
    tn_dims axes = TN_NO_DIMS;
    for (int i = 0; i < TN_MAX_RANK; i++)
        if (mask >> i & 1)
            axes.at[axes.count++] = i;
    return axes;
}

static void check_reductions(array x, unsigned mask)
{
    tn_tensor input = upload(x);
    tn_dims axes = axes_in(mask);
    tn_tensor results[] = {tn_sum(input, axes, true), tn_max(input, axes, true),
                           tn_min(input, axes, true)};
    EXPECT_OK(tn_eval(results, COUNT_OF(results)));
    array sums = array_reduce(x, mask, add_numbers);
    sums.dtype = holds_floats(x.dtype) ? x.dtype : x.dtype >= TN_U8 ? TN_U64 : TN_I64;
    for (int64_t i = 0; i < sums.size; i++)
        sums.at[i] = converted(sums.dtype, sums.at[i]);
    EXPECT_ARRAY(results[0], sums);
    EXPECT_ARRAY(results[1], array_reduce(x, mask, larger_number));
    EXPECT_ARRAY(results[2], array_reduce(x, mask, smaller_number));
}

START_TEST(every_dtype)
{
    check_reductions(
        array_random((tn_dtype)_i, TN_DIMS(5, 77), -100, _i >= TN_U8 && _i <= TN_U64 ? 100 : -1),
        2);
    check_reductions(array_random((tn_dtype)_i, TN_DIMS(41, 19), 1, 100), 1);
}
END_TEST

START_TEST(every_set_of_axes)
{
    check_reductions(array_random(TN_F32, TN_DIMS(5, 18, 33), -100, 100), (unsigned)_i);
}
END_TEST

START_TEST(long_and_short_rows)
{
    static const struct {
        int64_t rows, columns;
        unsigned mask;
    } shapes[] = {{1, 1000003, 2}, {3, 300000, 2}, {200000, 5, 2}, {200000, 3, 1}, {3001, 300, 1},
                  {5, 100000, 1},  {700, 1024, 2}, {70000, 16, 1}, {999, 999, 3}};
    check_reductions(array_random(TN_F32, TN_DIMS(shapes[_i].rows, shapes[_i].columns), -9, 9),
                     shapes[_i].mask);
}
END_TEST

START_TEST(softmax_is_one_kernel)
{
    static const int64_t shapes[][3] = {{1, 10, 1},    {300, 5, 1},   {33, 768, 1}, {7, 4099, 1},
                                        {2, 50257, 1}, {100, 100, 0}, {300, 40, 0}};
    int axis = (int)shapes[_i][2];
    array x = array_random(TN_F32, TN_DIMS(shapes[_i][0], shapes[_i][1]), 990, 1010);
    tn_tensor input = upload(x);
    tn_tensor powers = tn_exp(tn_sub(input, tn_max(input, TN_DIMS(axis), true)));
    tn_tensor written_out = tn_div(powers, tn_sum(powers, TN_DIMS(axis), true));
    ck_assert_int_eq(launches_of(written_out), 1);
    for (int64_t i = 0; i < x.size; i++)
        x.at[i] = expl(x.at[i] - 1000);
    array sums = array_broadcast(array_reduce(x, 1U << axis, add_numbers), x.shape);
    for (int64_t i = 0; i < x.size; i++)
        x.at[i] /= sums.at[i];
    expect_array(written_out, x, 2e-6, "softmax");
    EXPECT_ARRAY(tn_softmax(input, axis), download(written_out));
}
END_TEST

static tn_tensor row_mean(tn_tensor x)
{
    return tn_mean(x, TN_DIMS(1), true);
}

static tn_tensor written_out(int which, tn_tensor x, tn_tensor weights)
{
    tn_tensor centred = tn_sub(x, row_mean(x));
    tn_tensor variance = row_mean(tn_square(centred));
    tn_tensor shifted = tn_sub(x, tn_max(x, TN_DIMS(1), true));
    tn_tensor log_softmax = tn_sub(shifted, tn_log(tn_sum(tn_exp(shifted), TN_DIMS(1), true)));
    const tn_tensor layers[] = {
        log_softmax, variance,
        tn_add(tn_mul(tn_div(centred, tn_sqrt(tn_add(variance, tn_float(1e-5)))), weights),
               weights),
        tn_mul(tn_mul(x, tn_rsqrt(row_mean(tn_square(x)))), weights),
        tn_neg(tn_sum(tn_mul(log_softmax, weights), TN_DIMS(1), false))};
    return layers[which];
}

/* log-softmax, variance, layer norm, RMS norm and cross-entropy */
START_TEST(a_layer_from_primitives_is_one_launch)
{
    tn_tensor x = upload(array_random(TN_F32, TN_DIMS(70, 768), 1, 9));
    tn_tensor weights = upload(array_random(TN_F32, TN_DIMS(768), 1, 3));
    tn_tensor fused = written_out(_i, x, weights);
    ck_assert_int_eq(launches_of(fused), 1);
    tn_set_fusion(false);
    tn_tensor unfused = written_out(_i, x, weights);
    EVAL(unfused);
    tn_set_fusion(true);
    number scale = download(tn_max_abs(unfused, TN_ALL_AXES, false)).at[0];
    ck_assert(download(tn_max_abs(tn_sub(fused, unfused), TN_ALL_AXES, false)).at[0] <
              1e-6 * scale);
}
END_TEST

START_TEST(a_broadcast_that_is_only_reduced_is_never_stored)
{
    array a = array_random(TN_F32, TN_DIMS(203, 1, 40), -9, 9);
    array b = array_random(TN_F32, TN_DIMS(1, 150, 40), -9, 9);
    tn_tensor distances = tn_sum(tn_squared_difference(upload(a), upload(b)), TN_DIMS(2), true);
    ck_assert_int_eq(launches_of(distances), 1);
    ck_assert_uint_lt(stats().peak_bytes, MIB / 4);
    array terms = array_broadcast(a, TN_DIMS(203, 150, 40));
    b = array_broadcast(b, terms.shape);
    for (int64_t i = 0; i < terms.size; i++)
        terms.at[i] = powl(terms.at[i] - b.at[i], 2);
    EXPECT_ARRAY(distances, array_reduce(terms, 4, add_numbers));
}
END_TEST

/* Large enough that a CPU sweeps whole rows, with a loop for each stage. */
START_TEST(stages_down_columns)
{
    array x = array_random(TN_F32, TN_DIMS(5, 131, 1001), -9, 9);
    tn_tensor input = upload(x);
    tn_tensor shifted = tn_sub(input, tn_max(input, TN_DIMS(1), true));
    tn_tensor result = tn_mul(shifted, tn_sum(shifted, TN_DIMS(1), true));
    array peaks = array_broadcast(array_reduce(x, 2, larger_number), x.shape);
    for (int64_t i = 0; i < x.size; i++)
        x.at[i] -= peaks.at[i];
    array sums = array_broadcast(array_reduce(x, 2, add_numbers), x.shape);
    for (int64_t i = 0; i < x.size; i++)
        x.at[i] *= sums.at[i];
    EXPECT_ARRAY(result, x);
}
END_TEST

START_TEST(a_reduction_over_a_transpose_broadcast_back)
{
    tn_tensor t = tn_transpose(counting(TN_F32, TN_DIMS(2, 3)));
    tn_tensor centred = tn_sub(t, tn_mean(t, TN_DIMS(1), true));
    tn_tensor variance = tn_mean(tn_pow(centred, tn_int(2)), TN_DIMS(1), false);
    ck_assert_int_eq(launches_of(variance), 1);
    EXPECT_VALUES(variance, 2.25, 2.25, 2.25);
}
END_TEST

START_TEST(nan_and_infinity)
{
    EXPECT_VALUES(tn_max(VECTOR(TN_F32, 4, NAN, 9), TN_ALL_AXES, false), NAN);
    EXPECT_VALUES(tn_min(VECTOR(TN_F32, 4, NAN, 9), TN_ALL_AXES, false), NAN);
    EXPECT_VALUES(tn_max(stored_full(TN_F32, TN_DIMS(1000), -INFINITY), TN_ALL_AXES, false),
                  -INFINITY);
    EXPECT_VALUES(total(stored_full(TN_F32, TN_DIMS(100000), INFINITY)), INFINITY);
}
END_TEST

START_TEST(empty_axes)
{
    tn_tensor empty = tn_full(device(), TN_F32, TN_DIMS(0, 3), tn_int(0));
    EXPECT_VALUES(tn_sum(empty, TN_DIMS(0), false), 0, 0, 0);
    EXPECT_VALUES(tn_mean(empty, TN_ALL_AXES, false), NAN);
    expect_error(tn_max(empty, TN_DIMS(0), false), TN_ERROR_SHAPE,
                 "max: an axis to reduce in [0, 3] is empty");
    ck_assert_int_eq(tn_size(tn_max(empty, TN_DIMS(1), false)), 0);
    ck_assert_int_eq(tn_shape(total(empty)).count, 0);
}
END_TEST

START_TEST(long_sums_do_not_stall)
{
    EXPECT_VALUES(total(stored_full(TN_F32, TN_DIMS(1 << 25), 1)), 33554432);
    EXPECT_VALUES(tn_sum(stored_full(TN_F32, TN_DIMS(1 << 25, 2), 1), TN_DIMS(0), false), 33554432,
                  33554432);
    EXPECT_VALUES(tn_mean(stored_full(TN_F16, TN_DIMS(4096), 100), TN_ALL_AXES, false), 100);
    array tenths = {TN_F32, TN_NO_DIMS, 1, (number[]){(number)0.1F * 1e7}};
    expect_array(total(stored_full(TN_F32, TN_DIMS(10000000), 0.1)), tenths, 2e-6, "tenths");
    EXPECT_VALUES(tn_mean(VECTOR(TN_I32, INT32_MAX, 3, -INT32_MAX), TN_ALL_AXES, false), 1);
}
END_TEST

START_TEST(past_2_to_the_31_elements)
{
    EXPECT_VALUES(total(tn_broadcast_to(VECTOR(TN_U8, 1), TN_DIMS(65537, 32768))), 2147516416.0L);
    tn_tensor huge = counting(TN_I64, TN_DIMS(100003, 100003));
    EXPECT_VALUES(tn_slice(tn_reshape(tn_transpose(huge), TN_DIMS(-1)), RANGES({-2, TN_OPEN, 1})),
                  100003.0L * 100002 - 1, 100003.0L * 100003 - 1);
}
END_TEST

void add_reduce_tests(Suite *suite)
{
    tcase_add_loop_test(area(suite, "reduce_dtypes"), every_dtype, 0, TN_DTYPE_COUNT);
    TCase *tests = area(suite, "reduce");
    tcase_add_loop_test(tests, every_set_of_axes, 0, 8);
    tcase_add_test(tests, nan_and_infinity);
    tcase_add_test(tests, empty_axes);
    TCase *stages = area(suite, "reduce_stages");
    tcase_add_loop_test(stages, softmax_is_one_kernel, 0, 7);
    tcase_add_test(stages, a_reduction_over_a_transpose_broadcast_back);
    TCase *layers = area(suite, "reduce_layers");
    tcase_add_loop_test(layers, a_layer_from_primitives_is_one_launch, 0, 5);
    tcase_add_test(layers, a_broadcast_that_is_only_reduced_is_never_stored);
    tcase_add_test(layers, stages_down_columns);
    TCase *large = area(suite, "reduce_large");
    tcase_add_loop_test(large, long_and_short_rows, 0, 9);
    tcase_add_test(large, long_sums_do_not_stall);
    tcase_add_test(large, past_2_to_the_31_elements);
}
