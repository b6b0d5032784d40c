/* What shares a kernel, what is stored, and what is cached. */
#include "tests/support.h"

static tn_tensor compare_chain(tn_tensor a, tn_tensor b, tn_tensor c)
{
    return tn_where(tn_bitwise_and(tn_greater(a, b), tn_less_equal(c, tn_float(0.5))),
                    tn_add(tn_mul(a, b), c), tn_abs(tn_sub(a, c)));
}

START_TEST(a_chain_is_one_kernel_unless_fusion_is_off)
{
    if (_i == 1)
        setenv("TENSORCL_FUSION", "0", 1);
    if (_i == 2)
        ck_assert(tn_set_fusion(false));
    tn_tensor result =
        compare_chain(VECTOR(TN_F32, 3, 1, 5), VECTOR(TN_F32, 2), VECTOR(TN_F32, 0, 0, 1));
    ck_assert_uint_eq(stats().launches, 0);
    ck_assert_int_eq(launches_of(result), _i ? 8 : 1);
    EXPECT_VALUES(result, 6, 1, 4);
    ck_assert_int_eq(launches_of(result), 0);
}
END_TEST

START_TEST(one_operation_is_one_kernel_with_fusion_off)
{
    tn_tensor x = VECTOR(TN_I8, 1, 2, 3);
    tn_set_fusion(false);
    ck_assert_int_eq(launches_of(tn_div(x, VECTOR(TN_F16, 2))), 1);
    ck_assert_int_eq(launches_of(tn_clamp(tn_flip(x, TN_ALL_AXES), tn_int(0), tn_int(2))), 1);
    ck_assert_int_eq(launches_of(tn_mean(x, TN_ALL_AXES, false)), 1);
}
END_TEST

START_TEST(roots_share_a_kernel)
{
    tn_tensor g = VECTOR(TN_F32, 2, 4);
    tn_tensor m = tn_add(VECTOR(TN_F32, 1, 1), g);
    tn_tensor v = tn_mul(g, g);
    tn_tensor p = tn_sub(m, v);
    tn_tensor apart = tn_neg(g);
    EVAL(m, v, p, apart, p);
    ck_assert_uint_eq(stats().launches, 1);
    ck_assert_uint_eq(stats().kernel_bytes, 6 * sizeof(float[2]));
    EXPECT_VALUES(m, 3, 5);
    EXPECT_VALUES(v, 4, 16);
    EXPECT_VALUES(p, -1, -11);
    EXPECT_VALUES(apart, -2, -4);
}
END_TEST

enum { STEPS = 6 };

static void build_layer(tn_tensor x, tn_tensor steps[STEPS])
{
    steps[0] = tn_mul(x, x);
    steps[1] = tn_sum(steps[0], TN_DIMS(1), true);
    steps[2] = tn_sub(steps[0], steps[1]);
    steps[3] = tn_transpose(steps[2]);
    steps[4] = tn_max(steps[3], TN_DIMS(1), true);
    steps[5] = tn_add(steps[3], steps[4]);
}

START_TEST(holding_a_handle_changes_no_kernel)
{
    tn_tensor x = stored(counting(TN_F32, TN_DIMS(2, 2)));
    tn_tensor held[STEPS];
    tn_tensor released[STEPS];
    build_layer(x, held);
    build_layer(x, released);
    for (int i = 0; i < STEPS - 1; i++)
        tn_release(released[i]);
    char *with_held = tn_explain(&held[STEPS - 1], 1, true);
    char *with_released = tn_explain(&released[STEPS - 1], 1, true);
    ck_assert(strstr(with_held, "kernel __attribute__") && strcmp(with_held, with_released) == 0);
    tn_free(with_held);
    tn_free(with_released);
    int launches = launches_of(held[STEPS - 1]);
    ck_assert_int_eq(launches_of(released[STEPS - 1]), launches);
    ck_assert_uint_eq(stats().plan_cache_hits, 1);
    EXPECT_VALUES(released[5], -2, -10, 0, -4);
    EXPECT_VALUES(held[5], -2, -10, 0, -4);
    EXPECT_VALUES(held[4], -1, 0);
    EXPECT_VALUES(held[3], -1, -9, 0, -4);
    EXPECT_VALUES(held[2], -1, 0, -9, -4);
    EXPECT_VALUES(held[1], 1, 13);
    EXPECT_VALUES(held[0], 0, 1, 4, 9);
}
END_TEST

START_TEST(the_cache_key_knows_the_wiring)
{
    static const number expected[] = {36, 40, 4, -4};
    for (int i = 0; i < 4; i++) {
        tn_tensor a = VECTOR(TN_F32, 7);
        tn_tensor b = VECTOR(TN_F32, 2);
        tn_tensor p = tn_add(a, b);
        tn_tensor q = tn_sub(a, b);
        tn_tensor left[] = {tn_mul(p, q), tn_mul(p, q), p, q};
        tn_tensor right[] = {p, q, q, p};
        EXPECT_VALUES(tn_sub(left[i], right[i]), expected[i]);
    }
}
END_TEST

START_TEST(a_repeat_plans_compiles_and_allocates_nothing)
{
    tn_tensor x = VECTOR(TN_F32, 1, 2);
    for (int i = 1; i <= 20; i++) {
        tn_scope_begin();
        EXPECT_VALUES(tn_mul(x, tn_int(i)), i, 2 * i);
        tn_scope_end(TN_NONE);
    }
    tn_stats s = stats();
    ck_assert_uint_eq(s.compiles + s.disk_cache_hits, 1);
    ck_assert_uint_eq(s.plan_cache_hits, 19);
    ck_assert_uint_eq(s.allocations, 2);
    ck_assert_uint_eq(s.uploaded_bytes, 8);
    ck_assert_uint_eq(s.downloaded_bytes, 160);
}
END_TEST

START_TEST(a_dead_input_is_written_over)
{
    tn_scope_begin();
    tn_tensor x = VECTOR(TN_F32, 1, 2, 3, 4);
    tn_tensor doubled = tn_keep(tn_add(x, x));
    tn_tensor squared = tn_scope_end(tn_mul(x, x));
    EVAL(doubled, squared);
    ck_assert_uint_eq(stats().reuses_in_place, 1);
    EXPECT_VALUES(doubled, 2, 4, 6, 8);
    EXPECT_VALUES(squared, 1, 4, 9, 16);
    tn_release(doubled);
}
END_TEST

START_TEST(an_input_that_is_still_needed_is_not)
{
    tn_scope_begin();
    tn_tensor step = tn_keep(tn_neg(VECTOR(TN_F32, 1, 2)));
    tn_scope_end(TN_NONE);
    EXPECT_VALUES(tn_add(step, step), -2, -4);
    ck_assert_uint_eq(stats().reuses_in_place, 0);
    EXPECT_VALUES(step, -1, -2);
    tn_release(step);
}
END_TEST

START_TEST(nor_is_one_that_a_view_reads)
{
    const int64_t n = 512;
    tn_scope_begin();
    tn_tensor m = stored(counting(TN_F32, TN_DIMS(n, n)));
    array r = download(tn_scope_end(tn_add(m, tn_transpose(m))));
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++)
            EXPECT(r.at[i * n + j] == (n + 1) * (i + j), "element %ld, %ld is wrong", (long)i,
                   (long)j);
}
END_TEST

START_TEST(explain_says_why_fusion_stopped)
{
    tn_tensor x = stored_full(TN_F32, TN_DIMS(8, 8), 1);
    tn_tensor y = tn_exp(x);
    uint64_t launches = stats().launches;
    expect_explanation(y, "= exp(t0)\n    stored because it was asked for");
    expect_explanation(y, "void map_exp(");
    expect_explanation(x, "nothing is pending");
    tn_tensor wide = tn_ones(device(), TN_F32, TN_DIMS(8, 20));
    expect_explanation(tn_matmul(y, wide), "a matrix product reads its operands from memory");
    expect_explanation(tn_add(y, tn_transpose(y)), "it is read through several views");
    expect_explanation(tn_add(x, tn_sum(x, TN_DIMS(1), false)), "do not all walk the rows");
    expect_explanation(total(tn_full(device(), TN_F32, TN_DIMS(1 << 24), tn_int(1))),
                       "split into parts");
    for (int i = 0; i < 300; i++)
        y = tn_neg(y);
    expect_explanation(y, "the limit on a kernel's size");
    for (int i = 0; i < 150; i++)
        x = tn_add(x, tn_int(i));
    expect_explanation(x, "the device's limit on arguments");
    ck_assert_uint_eq(stats().launches, launches);
}
END_TEST

void add_fusion_tests(Suite *suite)
{
    TCase *tests = area(suite, "fusion");
    tcase_add_loop_test(tests, a_chain_is_one_kernel_unless_fusion_is_off, 0, 3);
    tcase_add_test(tests, one_operation_is_one_kernel_with_fusion_off);
    tcase_add_test(tests, roots_share_a_kernel);
    tcase_add_test(tests, holding_a_handle_changes_no_kernel);
    tcase_add_test(tests, the_cache_key_knows_the_wiring);
    tcase_add_test(tests, a_repeat_plans_compiles_and_allocates_nothing);
    tcase_add_test(tests, a_dead_input_is_written_over);
    tcase_add_test(tests, an_input_that_is_still_needed_is_not);
    tcase_add_test(tests, nor_is_one_that_a_view_reads);
    tcase_add_test(tests, explain_says_why_fusion_stopped);
}
