/* Scans, sorts and scatters at the sizes where they split into parts and passes. */
#include "tests/support.h"

START_TEST(scans)
{
    static const int64_t shapes[][3] = {{1, 1000003, 1}, {3, 140000, 1}, {100000, 5, 1},
                                        {1, 20001, 19},  {2, 70001, 3},  {1, 700, 1100}};
    const int64_t *s = shapes[_i];
    array x = array_random(TN_F32, TN_DIMS(s[0], s[1], s[2]), -9, 9);
    tn_tensor result = tn_cumsum(upload(x), 1, _i % 2, false);
    array sums = array_new(TN_F32, x.shape);
    for (int64_t i = 0; i < x.size; i++)
        sums.at[i] = (i / s[2] % s[1] ? sums.at[i - s[2]] + (_i % 2 ? x.at[i - s[2]] : 0) : 0) +
                     (_i % 2 ? 0 : x.at[i]);
    EXPECT_ARRAY(result, sums);
}
END_TEST

START_TEST(sorts_and_selections)
{
    static const struct {
        tn_dtype dtype;
        int64_t rows, n, k;
    } cases[] = {{TN_F32, 1, 300007, 300007}, {TN_I64, 3, 20011, 20011}, {TN_F32, 20000, 7, 7},
                 {TN_F32, 1, 300007, 10},     {TN_F64, 5, 50257, 64},    {TN_I32, 2, 70001, 1000}};
    int64_t n = cases[_i].n;
    int64_t k = cases[_i].k;
    array x = array_random(cases[_i].dtype, TN_DIMS(cases[_i].rows, n), -30000, 30000);
    array expected = array_new(TN_I64, TN_DIMS(cases[_i].rows, k));
    for (int64_t row = 0; row < cases[_i].rows; row++) {
        const int64_t *order = stable_order((array){.size = n, .at = x.at + row * n}, true);
        for (int64_t i = 0; i < k; i++)
            expected.at[row * k + i] = (number)order[i];
    }
    EXPECT_ARRAY(tn_argtopk(upload(x), k, 1), expected);
    EXPECT_VALUES(tn_narrow(tn_argmax(upload(x), TN_DIMS(1), false), 0, 0, 1), expected.at[0]);
}
END_TEST

START_TEST(a_few_are_selected_without_a_full_sort)
{
    tn_tensor x = stored(counting(TN_U32, TN_DIMS(1 << 20)));
    uint64_t before = stats().kernel_bytes;
    EXPECT_VALUES(tn_topk(x, 2, 0), (1 << 20) - 1, (1 << 20) - 2);
    ck_assert_uint_lt(stats().kernel_bytes - before, 6 * (4 * MIB));
}
END_TEST

START_TEST(scatters)
{
    static const struct {
        tn_dtype dtype;
        tn_mode mode;
        int64_t outer, n, m, inner;
    } cases[] = {{TN_F32, TN_ADD, 1, 256, 400000, 1},   {TN_I32, TN_ASSIGN, 1, 100, 300000, 1},
                 {TN_F32, TN_ADD, 1, 100000, 50000, 1}, {TN_F16, TN_ASSIGN, 1, 30000, 20000, 3},
                 {TN_I64, TN_MAX, 2, 7, 140000, 2},     {TN_BOOL, TN_ADD, 2, 9000, 5000, 1}};
    static number (*const combine[])(number,
                                     number) = {[TN_ADD] = add_numbers, [TN_MAX] = larger_number};
    int64_t n = cases[_i].n;
    int64_t m = cases[_i].m;
    int64_t inner = cases[_i].inner;
    tn_mode mode = cases[_i].mode;
    array x = array_random(cases[_i].dtype, TN_DIMS(cases[_i].outer, n, inner), -9, 9);
    array values = array_random(x.dtype, TN_DIMS(cases[_i].outer, m, inner), -9, 9);
    bool shared = _i % 2; /* whether one index serves a whole slice */
    array at = array_random(TN_I32, shared ? TN_DIMS(m) : values.shape, 0, (int)n - 1);
    tn_tensor result =
        (shared ? tn_select_assign : tn_scatter)(upload(x), upload(at), upload(values), 1, mode);
    for (int64_t i = 0; i < values.size; i++) {
        number *place =
            &x.at[(i / inner / m * n + (int64_t)at.at[shared ? i / inner % m : i]) * inner +
                  i % inner];
        *place = converted(x.dtype,
                           mode == TN_ASSIGN ? values.at[i] : combine[mode](*place, values.at[i]));
    }
    EXPECT_ARRAY(result, x);
}
END_TEST

START_TEST(a_scatter_repeats_bit_for_bit)
{
    tn_generator generator = {1, 0};
    tn_tensor values = tn_random_normal(&generator, device(), TN_F32, TN_DIMS(200000), 0, 1000);
    tn_tensor at =
        tn_random_uniform(&generator, device(), TN_I32, TN_DIMS(200000), tn_int(0), tn_int(9));
    tn_tensor bins = tn_zeros(device(), TN_F32, TN_DIMS(9));
    EVAL(values, at, bins);
    array first = download(tn_scatter(bins, at, values, 0, TN_ADD));
    for (int i = 0; i < 5; i++)
        EXPECT_ARRAY(tn_scatter(bins, at, values, 0, TN_ADD), first);
}
END_TEST

START_TEST(an_unheld_target_is_scattered_in_place)
{
    tn_scope_begin();
    tn_tensor table = stored_full(TN_F32, TN_DIMS(100000, 4), 1);
    table = tn_scope_end(
        tn_select_assign(table, counting(TN_I32, TN_DIMS(_i ? 9000 : 9)), tn_int(2), 0, TN_ADD));
    EXPECT_VALUES(total(table), 400000 + 8 * (_i ? 9000 : 9));
    ck_assert_uint_eq(stats().forced_copies, 0);
    ck_assert_uint_lt(stats().peak_bytes, 2 * 1600000L);
}
END_TEST

void add_long_row_tests(Suite *suite)
{
    TCase *tests = area(suite, "long_rows");
    tcase_add_loop_test(tests, scans, 0, 6);
    tcase_add_loop_test(tests, sorts_and_selections, 0, 6);
    tcase_add_test(tests, a_few_are_selected_without_a_full_sort);
    TCase *writes = area(suite, "long_scatters");
    tcase_add_loop_test(writes, scatters, 0, 6);
    tcase_add_test(writes, a_scatter_repeats_bit_for_bit);
    tcase_add_loop_test(writes, an_unheld_target_is_scattered_in_place, 0, 2);
}
