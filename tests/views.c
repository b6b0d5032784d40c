/* Views, inside the kernels that use them. */
#include "tests/support.h"

START_TEST(slices_follow_python)
{
    static const int64_t bounds[] = {TN_OPEN, -100, -7, -3, -1, 0, 2, 6, 7, 100};
    static const int64_t steps[] = {1, 2, 9, -1, -3};
    array x = array_random(TN_I32, TN_DIMS(7), 0, 1000);
    tn_tensor input = upload(x);
    for (int i = 0; i < 10 * 10 * 5; i++) {
        tn_range range = {bounds[i / 50], bounds[i / 5 % 10], steps[i % 5]};
        EXPECT_ARRAY(tn_slice(input, &range, 1), array_slice(x, &range, 1));
    }
    EXPECT_VALUES(tn_slice(input, RANGES({TN_OPEN, TN_OPEN, INT64_MIN})), x.at[6]);
    EXPECT_VALUES(tn_slice(input, RANGES({1, INT64_MAX, INT64_MAX})), x.at[1]);
}
END_TEST

START_TEST(permutations)
{
    static const int64_t orders[][3] = {{0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    array x = array_random(TN_F32, _i ? TN_DIMS(3, 37, 50) : TN_DIMS(16, 32, 48), 0, 10000);
    tn_tensor input = upload(x);
    for (int i = 0; i < COUNT_OF(orders); i++) {
        tn_dims axes = TN_DIMS(orders[i][0], orders[i][1], orders[i][2]);
        EXPECT_ARRAY(tn_permute(input, axes), array_permute(x, axes));
    }
    EXPECT_ARRAY(tn_transpose(input), array_permute(x, TN_DIMS(0, 2, 1)));
    EXPECT_ARRAY(tn_permute(input, TN_ALL_AXES), array_permute(x, TN_DIMS(2, 1, 0)));
}
END_TEST

START_TEST(a_stack_of_views_is_one_kernel)
{
    array x = array_random(TN_I16, TN_DIMS(6, 5, 14), 0, 10000);
    tn_tensor t = tn_reshape(tn_permute(upload(x), TN_DIMS(2, 0, -2)), TN_DIMS(10, -1));
    t = tn_slice(tn_flip(tn_abs(t), TN_DIMS(-1)), RANGES({1, 9, 2}, {3, TN_OPEN, 1}));
    t = tn_broadcast_to(t, TN_DIMS(2, 4, 39));
    ck_assert_int_eq(launches_of(t), 1);
    x = array_reshape(array_permute(x, TN_DIMS(2, 0, 1)), TN_DIMS(10, 42));
    EXPECT_ARRAY(t, array_broadcast(array_slice(x, RANGES({1, 9, 2}, {38, TN_OPEN, -1})),
                                    TN_DIMS(2, 4, 39)));
}
END_TEST

START_TEST(the_highest_rank)
{
    array x = array_random(TN_U8, TN_DIMS(2, 3, 2, 3, 2, 3, 2, 3), 0, 255);
    tn_dims axes = TN_DIMS(7, 2, 5, 0, 3, 6, 1, 4);
    EXPECT_ARRAY(tn_permute(upload(x), axes), array_permute(x, axes));
}
END_TEST

START_TEST(a_lazy_value_beside_its_view)
{
    tn_tensor v = tn_reshape(tn_add(counting(TN_F32, TN_DIMS(3)), tn_int(1)), TN_DIMS(3, 1));
    EXPECT_VALUES(tn_add(tn_mul(tn_transpose(v), tn_int(10)), v), 11, 21, 31, 12, 22, 32, 13, 23,
                  33);
    tn_tensor backwards = tn_flip(counting(TN_F32, TN_DIMS(5)), TN_ALL_AXES);
    EXPECT_VALUES(tn_add(tn_mul(backwards, tn_int(3)), tn_int(1)), 13, 10, 7, 4, 1);
}
END_TEST

START_TEST(a_reshape_shares_its_buffer)
{
    tn_tensor x = VECTOR(TN_F32, 1, 2, 3, 4);
    tn_tensor square = tn_reshape(x, TN_DIMS(2, 2));
    tn_release(x);
    EXPECT_VALUES(square, 1, 2, 3, 4);
    ck_assert_uint_eq(stats().launches, 0);
}
END_TEST

START_TEST(offsets_are_arguments)
{
    array x = array_random(TN_F32, TN_DIMS(20, 40), 0, 10000);
    tn_tensor input = upload(x);
    for (int i = 0; i < 10; i++) {
        tn_range window[] = {{i, i + 8, 1}, {2L * i, 2L * i + 20, 1}};
        EXPECT_ARRAY(tn_slice(input, window, 2), array_slice(x, window, 2));
    }
    ck_assert_uint_eq(stats().plan_cache_misses, 1);
}
END_TEST

START_TEST(a_long_chain_of_slices)
{
    tn_tensor x = stored(counting(TN_I32, TN_DIMS(3002)));
    for (int i = 0; i < 300; i++)
        x = tn_slice(x, RANGES({10, TN_OPEN, 1}));
    EXPECT_VALUES(x, 3000, 3001);
}
END_TEST

START_TEST(rank_0_and_empty)
{
    tn_tensor single = tn_reshape(VECTOR(TN_F32, 3), TN_NO_DIMS);
    EXPECT_ARRAY(tn_neg(single), ((array){TN_F32, TN_NO_DIMS, 1, (number[]){-3}}));
    tn_tensor empty = tn_from_data(device(), TN_F32, TN_DIMS(0, 3), NULL, 0);
    EXPECT_ARRAY(tn_transpose(tn_add(empty, single)), array_new(TN_F32, TN_DIMS(3, 0)));
    EXPECT_ARRAY(tn_softmax(empty, 0), array_new(TN_F32, TN_DIMS(0, 3)));
    EXPECT_OK(tn_into_data(empty, NULL, 0));
}
END_TEST

/* Each of these strides has its own way to fill a vector on a CPU. */
START_TEST(transposes_and_steps)
{
    static const struct {
        tn_dtype dtype;
        int64_t rows, columns;
    } cases[] = {{TN_U8, 401, 3}, {TN_F32, 301, 7}, {TN_F64, 101, 37}, {TN_F16, 64, 160}};
    array x = array_random(cases[_i].dtype, TN_DIMS(3, cases[_i].rows, cases[_i].columns), 0, 250);
    tn_tensor input = upload(x);
    EXPECT_ARRAY(tn_transpose(input), array_permute(x, TN_DIMS(0, 2, 1)));
    tn_range column[] = {WHOLE, WHOLE, {-1, TN_OPEN, 1}};
    EXPECT_ARRAY(tn_slice(input, column, 3), array_slice(x, column, 3));
    EXPECT_ARRAY(tn_max(input, TN_DIMS(2), true), array_reduce(x, 4, larger_number));
}
END_TEST

void add_view_tests(Suite *suite)
{
    TCase *tests = area(suite, "views");
    tcase_add_test(tests, slices_follow_python);
    tcase_add_loop_test(tests, permutations, 0, 2);
    tcase_add_test(tests, a_stack_of_views_is_one_kernel);
    tcase_add_test(tests, the_highest_rank);
    tcase_add_test(tests, a_lazy_value_beside_its_view);
    tcase_add_test(tests, a_reshape_shares_its_buffer);
    tcase_add_test(tests, offsets_are_arguments);
    tcase_add_test(tests, a_long_chain_of_slices);
    tcase_add_test(tests, rank_0_and_empty);
    tcase_add_loop_test(tests, transposes_and_steps, 0, 4);
}
