/* Casts, promotion, weak scalars and creation. */
#include "tests/support.h"

static array cast_on_host(array x, tn_dtype to)
{
    array out = array_new(to, x.shape);
    bool wraps = !holds_floats(x.dtype) && !holds_floats(to);
    for (int64_t i = 0; i < x.size; i++)
        out.at[i] = wraps ? wrapped(to, (int128)x.at[i]) : converted(to, x.at[i]);
    return out;
}

START_TEST(casts_to_every_dtype)
{
    array x = array_of_edges((tn_dtype)_i);
    /* Just past a tie of f16 and of bf16: rounding to f32 on the way would land on the tie. */
    x.at[5] = converted(x.dtype, 1 + 0x1p-11L + 0x1p-40L);
    x.at[6] = converted(x.dtype, 0x1p30L + 0x1p22L + 1);
    tn_tensor input = upload(x);
    tn_tensor results[TN_DTYPE_COUNT];
    for (tn_dtype to = 0; to < TN_DTYPE_COUNT; to++)
        results[to] = tn_cast(input, to);
    EXPECT_OK(tn_eval(results, TN_DTYPE_COUNT));
    for (tn_dtype to = 0; to < TN_DTYPE_COUNT; to++)
        expect_array(results[to], cast_on_host(x, to), 0, tn_dtype_name(x.dtype));
}
END_TEST

START_TEST(full_converts_as_a_cast_does)
{
    array x = array_of_edges(TN_F64);
    for (tn_dtype to = 0; to < TN_DTYPE_COUNT; to++)
        for (int64_t i = 0; i < x.size; i++)
            EXPECT_VALUES(tn_full(device(), to, TN_NO_DIMS, tn_float((double)x.at[i])),
                          converted(to, x.at[i]));
    EXPECT_VALUES(tn_full(device(), TN_U64, TN_NO_DIMS, tn_uint(UINT64_MAX)), UINT64_MAX);
    EXPECT_VALUES(tn_cast(tn_float(0.1), TN_F64), 0.1);
    EXPECT_VALUES(tn_cast(tn_int(300), TN_U8), 44);
}
END_TEST

static tn_tensor one(tn_dtype dtype)
{
    return tn_full(device(), dtype, TN_DIMS(1), tn_int(1));
}

START_TEST(tensors_promote)
{
    /* A letter for each dtype in order, from a for bool to m for f64; - is an error. */
    static const char *const table[TN_DTYPE_COUNT] = {
        "abcdefghijklm", "bbcdecde-jklm", "cccdecde-jklm", "ddddedde-jklm", "eeeeeeee-jklm",
        "fccdefghijklm", "gdddegghijklm", "heeeehhhijklm", "i----iiiijklm", "jjjjjjjjjjllm",
        "kkkkkkkkklklm", "llllllllllllm", "mmmmmmmmmmmmm"};
    for (tn_dtype a = 0; a < TN_DTYPE_COUNT; a++) {
        for (tn_dtype b = 0; b < TN_DTYPE_COUNT; b++) {
            tn_tensor sum = tn_add(one(a), one(b));
            if (table[a][b] == '-')
                expect_error(sum, TN_ERROR_DTYPE, "u64");
            else
                ck_assert_int_eq(tn_dtype_of(sum), table[a][b] - 'a');
        }
    }
    EXPECT_VALUES(tn_add(VECTOR(TN_I8, -100), VECTOR(TN_U8, 250)), 150);
}
END_TEST

START_TEST(weak_scalars_take_the_dtype)
{
    for (tn_dtype t = 0; t < TN_DTYPE_COUNT; t++) {
        ck_assert_int_eq(tn_dtype_of(tn_add(one(t), tn_bool(true))), t);
        ck_assert_int_eq(tn_dtype_of(tn_add(tn_int(1), one(t))), t == TN_BOOL ? TN_I64 : t);
        ck_assert_int_eq(tn_dtype_of(tn_add(one(t), tn_float(1))), holds_floats(t) ? t : TN_F32);
    }
    ck_assert_int_eq(tn_dtype_of(tn_add(one(TN_F16), tn_mul(tn_float(2), tn_int(3)))), TN_F16);
    ck_assert_int_eq(tn_dtype_of(tn_where(one(TN_F64), tn_int(1), tn_int(2))), TN_I64);
    EXPECT_VALUES(tn_mul(one(TN_F64), tn_div(tn_int(1), tn_int(3))), 1.0 / 3);
    EXPECT_VALUES(tn_div(VECTOR(TN_U8, 150), tn_int(300)), 0.5);
    expect_error(tn_add(one(TN_U8), tn_int(256)), TN_ERROR_OVERFLOW,
                 "add: the scalar 256 does not fit in u8");
    expect_error(tn_add(one(TN_U64), tn_int(-1)), TN_ERROR_OVERFLOW, "-1 does not fit in u64");
}
END_TEST

START_TEST(comparisons_with_outliers_are_exact)
{
    tn_tensor x = VECTOR(TN_U8, 0, 44, 255);
    EXPECT_VALUES(tn_equal(x, tn_int(300)), 0, 0, 0);
    EXPECT_VALUES(tn_less(x, tn_int(256)), 1, 1, 1);
    EXPECT_VALUES(tn_less(tn_int(-1), x), 1, 1, 1);
    EXPECT_VALUES(tn_less_equal(x, tn_int(-1)), 0, 0, 0);
    EXPECT_VALUES(tn_greater(tn_uint(UINT64_MAX), VECTOR(TN_I64, INT64_MAX)), 1);
}
END_TEST

START_TEST(arange_counts)
{
    tn_device *d = device();
    EXPECT_VALUES(tn_arange(d, TN_I8, tn_int(100), tn_int(-128), tn_int(-100)), 100, 0, -100);
    EXPECT_VALUES(tn_arange(d, TN_F16, tn_float(0.5), tn_int(2), tn_float(0.5)), 0.5, 1, 1.5);
    EXPECT_VALUES(tn_arange(d, TN_F64, tn_int(0), tn_float(0.25), tn_float(0.1)), 0, 0.1, 0.2);
    EXPECT_VALUES(tn_arange(d, TN_U64, tn_uint(UINT64_MAX - 2), tn_uint(UINT64_MAX), tn_int(1)),
                  UINT64_MAX - 2, UINT64_MAX - 1);
    ck_assert_int_eq(tn_size(tn_arange(d, TN_I32, tn_int(3), tn_int(3), tn_int(1))), 0);
    ck_assert_int_eq(tn_size(tn_arange(d, TN_F32, tn_int(3), tn_int(9), tn_float(-1))), 0);
    expect_error(tn_arange(d, TN_I32, tn_int(0), tn_int(3), tn_int(0)), TN_ERROR_ARGUMENT,
                 "step is 0");
    expect_error(tn_arange(d, TN_U8, tn_int(0), tn_int(257), tn_int(1)), TN_ERROR_OVERFLOW,
                 "256 does not fit");
    expect_error(tn_arange(d, TN_I32, tn_int(0), tn_int(3), tn_float(0.5)), TN_ERROR_DTYPE,
                 "arange");
}
END_TEST

START_TEST(any_byte_but_zero_is_true)
{
    const uint8_t bytes[] = {0, 1, 2, 255};
    tn_tensor flags = tn_from_data(device(), TN_BOOL, TN_DIMS(4), bytes, sizeof bytes);
    EXPECT_VALUES(tn_cast(flags, TN_I32), 0, 1, 1, 1);
}
END_TEST

void add_type_tests(Suite *suite)
{
    tcase_add_loop_test(area(suite, "casts"), casts_to_every_dtype, 0, TN_DTYPE_COUNT);
    TCase *tests = area(suite, "types");
    tcase_add_test(tests, full_converts_as_a_cast_does);
    tcase_add_test(tests, tensors_promote);
    tcase_add_test(tests, weak_scalars_take_the_dtype);
    tcase_add_test(tests, comparisons_with_outliers_are_exact);
    tcase_add_test(tests, arange_counts);
    tcase_add_test(tests, any_byte_but_zero_is_true);
}
