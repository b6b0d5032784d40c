/* Matrix products. Small whole numbers make them exact in any order. */
#include "tests/support.h"

static array sample(tn_dtype dtype, tn_dims shape)
{
    return array_random(dtype, shape, -4, 4);
}

static bool on_clblast;

static void transposes_are_not_copied(tn_dtype dtype)
{
    array a = sample(dtype, TN_DIMS(3, 17, 29));
    array b = sample(dtype, TN_DIMS(3, 29, 11));
    tn_dims swapped = TN_DIMS(0, 2, 1);
    for (int flags = 0; flags < 4; flags++) {
        tn_tensor left = flags & 1 ? tn_transpose(upload(array_permute(a, swapped))) : upload(a);
        tn_tensor right = flags & 2 ? tn_transpose(upload(array_permute(b, swapped))) : upload(b);
        tn_tensor result = tn_matmul(left, right);
        ck_assert_int_eq(launches_of(result), 1);
        EXPECT_ARRAY(result, array_matmul(a, b));
    }
}

static void batches_broadcast(void)
{
    static const struct {
        int64_t left[2], right[2];
        int calls;
    } cases[] = {{{2, 3}, {2, 3}, 1},
                 {{2, 3}, {1, 1}, 1},
                 {{1, 1}, {2, 3}, 1},
                 {{2, 1}, {1, 3}, 2},
                 {{1, 1}, {1, 1}, 1}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        array a = sample(TN_F32, TN_DIMS(cases[i].left[0], cases[i].left[1], 9, 7));
        array b = sample(TN_F32, TN_DIMS(cases[i].right[0], cases[i].right[1], 7, 4));
        tn_tensor result = tn_matmul(upload(a), upload(b));
        ck_assert_int_eq(launches_of(result), on_clblast ? cases[i].calls : 1);
        EXPECT_ARRAY(result, array_matmul(a, b));
    }
}

static void views_are_read_in_place_where_strides_allow(void)
{
    static const struct {
        tn_range ranges[3];
        int launches;
    } cases[] = {{{{1, 3, 1}, {2, 9, 2}, {3, 9, 1}}, 1},
                 {{{0, 2, 1}, {0, 9, 1}, {0, 12, 2}}, 2},
                 {{{2, 0, -1}, {8, 0, -1}, {0, 6, 1}}, 2},
                 {{{0, 2, 1}, {4, 5, 1}, {0, 12, 2}}, 1}};
    array a = sample(TN_F32, TN_DIMS(3, 9, 12));
    array b = sample(TN_F32, TN_DIMS(2, 6, 9));
    for (int i = 0; i < COUNT_OF(cases); i++) {
        tn_tensor result = tn_matmul(tn_slice(upload(a), cases[i].ranges, 3), upload(b));
        ck_assert_int_eq(launches_of(result), on_clblast ? cases[i].launches : 1);
        EXPECT_ARRAY(result, array_matmul(array_slice(a, cases[i].ranges, 3), b));
    }
    tn_tensor heads = tn_permute(upload(a), TN_DIMS(1, 0, 2));
    array expected =
        array_matmul(array_permute(a, TN_DIMS(1, 0, 2)), array_permute(a, TN_DIMS(1, 2, 0)));
    ck_assert_int_eq(launches_of(heads = tn_matmul(heads, tn_transpose(heads))), 1);
    EXPECT_ARRAY(heads, expected);
}

static void vectors_and_empty_operands(void)
{
    tn_tensor v = VECTOR(TN_F32, 1, 2, 3);
    tn_tensor m = stored(counting(TN_F32, TN_DIMS(2, 3)));
    EXPECT_ARRAY(tn_matmul(v, v), ((array){TN_F32, TN_NO_DIMS, 1, (number[]){14}}));
    EXPECT_ARRAY(tn_matmul(m, v), ((array){TN_F32, TN_DIMS(2), 2, (number[]){8, 26}}));
    EXPECT_ARRAY(tn_matmul(v, tn_transpose(m)),
                 ((array){TN_F32, TN_DIMS(2), 2, (number[]){8, 26}}));
    tn_tensor none = tn_full(device(), TN_F32, TN_DIMS(0, 3), tn_int(1));
    EXPECT_ARRAY(tn_matmul(tn_slice(m, RANGES(WHOLE, {0, 0, 1})), none),
                 array_new(TN_F32, TN_DIMS(2, 3)));
    EXPECT_ARRAY(tn_matmul(none, v), array_new(TN_F32, TN_DIMS(0)));
}

static void stale_nan_does_not_survive(void)
{
    for (int batch = 1; batch <= 2; batch++) {
        tn_tensor ones = stored_full(TN_F32, TN_DIMS(batch, 33, 5), 1);
        tn_release(stored_full(TN_F32, TN_DIMS(batch, 33, 33), NAN));
        expect_everywhere(tn_matmul(ones, tn_transpose(ones)), 5);
        tn_tensor column = stored_full(TN_F32, TN_DIMS(5), 1);
        tn_release(stored_full(TN_F32, TN_DIMS(batch, 33), NAN));
        expect_everywhere(tn_matmul(ones, column), 5);
    }
}

/* CLBlast changes kernels with the size. Multiplying by a vector checks the result in n^2 time. */
static void a_large_product(void)
{
    int64_t n = tn_device_describe(device())->type == TN_DEVICE_GPU ? 2051 : 1031;
    array a = sample(TN_F32, TN_DIMS(n, n + 2));
    array b = sample(TN_F32, TN_DIMS(n + 2, n - 4));
    array probe = array_random(TN_F32, TN_DIMS(n - 4, 1), 1, 1000);
    tn_release(stored_full(TN_F32, TN_DIMS(n, n - 4), NAN));
    array got = array_matmul(download(tn_matmul(upload(a), upload(b))), probe);
    array wanted = array_matmul(a, array_matmul(b, probe));
    for (int64_t i = 0; i < n; i++)
        EXPECT(got.at[i] == wanted.at[i], "row %ld is wrong", (long)i);
}

/* In memory as it is, or as its transpose. */
static tn_tensor laid_out(array a, bool transposed)
{
    return transposed ? tn_transpose(upload(array_permute(a, TN_DIMS(0, 2, 1)))) : upload(a);
}

/* Each takes another path through the generated kernels. Bits 0 and 1 of `layout` transpose. */
static const struct shape {
    int batch, m, k, n, layout;
} shapes[] = {
    {1, 1, 300, 517, 0},    {1, 1, 301, 70, 2},     {2, 7, 45, 333, 0},   {2, 7, 45, 33, 2},
    {1, 300, 77, 1, 0},     {1, 300, 77, 1, 1},     {3, 2, 100, 5, 0},    {1, 1001, 9, 3, 0},
    {1, 5, 70001, 3, 1},    {1, 3, 70001, 5, 2},    {1, 20, 9001, 20, 0}, {2000, 3, 4, 2, 0},
    {1, 101, 1003, 131, 0}, {1, 101, 1003, 131, 3}, {2, 67, 1, 129, 0},   {1, 131, 37, 1009, 2},
};

static void check_shape(tn_dtype left, tn_dtype right, struct shape s)
{
    array a = sample(left, TN_DIMS(s.batch, s.m, s.k));
    array b = sample(right, TN_DIMS(s.batch, s.k, s.n));
    tn_tensor result = tn_matmul(laid_out(a, s.layout & 1), laid_out(b, s.layout & 2));
    array expected = array_matmul(a, b);
    expected.dtype = tn_promote(left, right);
    for (int64_t i = 0; i < expected.size; i++)
        expected.at[i] = holds_floats(left) ? converted(expected.dtype, expected.at[i])
                                            : wrapped(left, (int128)expected.at[i]);
    EXPECT_ARRAY(result, expected);
}

START_TEST(an_engine)
{
    on_clblast = _i == 1;
    setenv("TENSORCL_GEMM", on_clblast ? "clblast" : "generated", 1);
    EXPECT_OK(tn_profile_start(NULL));
    transposes_are_not_copied(TN_F32);
    char *table = tn_profile_stop();
    EXPECT(table && strstr(table, on_clblast ? "GFLOP/s  CLBlast GEMM" : "matmul"), "%s", table);
    tn_free(table);
    ck_assert_uint_eq(stats().clblast_products, on_clblast ? 4 : 0);
    ck_assert_uint_eq(stats().generated_products, on_clblast ? 0 : 4);
    tn_tensor square = stored_full(TN_F32, TN_DIMS(20, 20), 1);
    expect_explanation(tn_matmul(square, square),
                       on_clblast ? "CLBlast GEMM, m 20" : "generated GEMM, m 20");
    transposes_are_not_copied(TN_F64);
    batches_broadcast();
    views_are_read_in_place_where_strides_allow();
    vectors_and_empty_operands();
    stale_nan_does_not_survive();
    for (int i = 0; i < COUNT_OF(shapes); i++)
        check_shape(TN_F32, TN_F32, shapes[i]);
    a_large_product();
    uint64_t allocations = stats().allocations;
    for (int i = 0; i < 5; i++)
        tn_release(stored(tn_matmul(square, square)));
    ck_assert_uint_le(stats().allocations, allocations + 2); /* the result and the scratch */
}
END_TEST

START_TEST(other_dtypes)
{
    static const tn_dtype pairs[][2] = {{TN_I32, TN_I32}, {TN_I8, TN_I8},   {TN_I64, TN_I64},
                                        {TN_F64, TN_F64}, {TN_F16, TN_F16}, {TN_BF16, TN_BF16},
                                        {TN_F32, TN_F16}};
    static const struct shape few[] = {
        {2, 53, 500, 19, 0}, {1, 53, 50, 70, 3}, {1, 2, 50, 150, 0}, {1, 3, 50, 19, 2}};
    for (int i = 0; i < COUNT_OF(few); i++)
        check_shape(pairs[_i][0], pairs[_i][1], few[i]);
}
END_TEST

/* Few enough steps for a simulator, through each form of kernel. */
START_TEST(small_products)
{
    static const struct shape few[] = {{2, 11, 19, 21, 0},
                                       {1, 11, 19, 21, 3},
                                       {1, 3, 19, 150, 0},
                                       {2, 3, 21, 19, 2},
                                       {1, 2, 300, 9, 0}};
    for (int i = 0; i < COUNT_OF(few); i++)
        check_shape(TN_F32, TN_F32, few[i]);
}
END_TEST

START_TEST(long_sums_do_not_stall)
{
    tn_tensor halves = stored_full(TN_F16, TN_DIMS(20, 4096), 1);
    expect_everywhere(tn_matmul(halves, tn_transpose(halves)), 4096);
    tn_tensor ones = tn_broadcast_to(stored_full(TN_F32, TN_DIMS(2, 1), 1), TN_DIMS(2, 1 << 25));
    expect_everywhere(tn_matmul(ones, tn_transpose(ones)), 1 << 25);
}
END_TEST

/* Bias, activation, residual and cast. The residual's buffer is also an operand's. */
START_TEST(the_epilogue_is_in_the_same_launch)
{
    array x = sample(TN_F32, TN_DIMS(2, 37, 40));
    array w = sample(TN_F32, TN_DIMS(1, 40, 40));
    array bias = sample(TN_F32, TN_DIMS(40));
    array wanted = array_matmul(x, w);
    for (int64_t i = 0; i < wanted.size; i++)
        wanted.at[i] = fmaxl(wanted.at[i] + bias.at[i % 40], 0) + x.at[i];
    wanted.dtype = _i ? TN_I16 : TN_F32;
    tn_scope_begin();
    tn_tensor input = upload(x);
    tn_tensor active = tn_maximum(tn_add(tn_matmul(input, upload(w)), upload(bias)), tn_int(0));
    tn_tensor result = tn_scope_end(tn_cast(tn_add(active, input), wanted.dtype));
    ck_assert_int_eq(launches_of(result), 1);
    ck_assert_uint_eq(stats().reuses_in_place, 0);
    EXPECT_ARRAY(result, wanted);
}
END_TEST

START_TEST(a_two_layer_network_is_two_small_launches)
{
    tn_tensor x = stored_full(TN_F32, TN_DIMS(33, 20), 1);
    tn_tensor w = stored_full(TN_F32, TN_DIMS(20, 50), 2);
    tn_tensor sum = tn_matmul(x, w);
    tn_tensor hidden = tn_mul(sum, tn_round(tn_tanh(sum))); /* a driver's may stay under 1 */
    tn_tensor result = tn_add(tn_matmul(hidden, tn_transpose(w)), x);
    ck_assert_int_eq(launches_of(result), 2);
    expect_everywhere(result, 4001);
    ck_assert_uint_eq(stats().clblast_products, 0);
}
END_TEST

START_TEST(new_sizes_seldom_compile)
{
    for (int n = 200; n < 260; n++) {
        array a = sample(TN_F32, TN_DIMS(n / 2, n / 3));
        array b = sample(TN_F32, TN_DIMS(n / 3, n));
        EXPECT_ARRAY(tn_matmul(upload(a), upload(b)), array_matmul(a, b));
    }
    ck_assert_uint_le(stats().compiles, 8);
}
END_TEST

static void note_progress(const tn_tuning *progress, void *last)
{
    *(tn_tuning *)last = *progress;
}

START_TEST(tuning_is_checked_and_stored)
{
    setenv("TENSORCL_GEMM", "generated", 1);
    setenv("TENSORCL_CACHE_DIR", "/dev/null", 1);
    ck_assert_int_eq(tn_tune(device(), 1, NULL, NULL), TN_ERROR_FILE);
    setenv("TENSORCL_CACHE_DIR", scratch_path("cache"), 1);
    ck_assert_int_eq(tn_tune(device(), NAN, NULL, NULL), TN_ERROR_ARGUMENT);
    tn_tuning last = {0};
    EXPECT_OK(tn_tune(device(), 4, note_progress, &last));
    ck_assert(last.finished && last.tried > 0 && last.refused == 0 &&
              last.best_gflops >= last.first_gflops);
    char *sources[2];
    for (int i = 0; i < 2; i++) {
        tn_tensor x = tn_zeros(device(), TN_F32, TN_DIMS(960, 960));
        sources[i] = tn_explain((tn_tensor[]){tn_matmul(x, x)}, 1, true);
        tn_shutdown();
    }
    ck_assert(strcmp(sources[0], sources[1]) == 0);
    tn_free(sources[0]);
    tn_free(sources[1]);
}
END_TEST

void add_matmul_tests(Suite *suite)
{
    tcase_add_loop_test(area(suite, "matmul_engines"), an_engine, 0, 2);
    tcase_add_loop_test(area(suite, "matmul_dtypes"), other_dtypes, 0, 7);
    tcase_add_test(area(suite, "matmul_small"), small_products);
    TCase *fused = area(suite, "matmul_fusion");
    tcase_add_loop_test(fused, the_epilogue_is_in_the_same_launch, 0, 2);
    tcase_add_test(fused, a_two_layer_network_is_two_small_launches);
    TCase *large = area(suite, "matmul_large");
    tcase_add_test(large, long_sums_do_not_stall);
    tcase_add_test(large, new_sizes_seldom_compile);
    tcase_add_test(large, tuning_is_checked_and_stored);
}
