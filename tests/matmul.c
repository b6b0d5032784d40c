/* Matrix products. Small whole numbers make them exact in any order. */
#include "tests/support.h"

static array sample(tn_dtype dtype, tn_dims shape)
{
    return array_random(dtype, shape, -4, 4);
}

START_TEST(transposes_are_not_copied)
{
    tn_dtype dtype = (tn_dtype)_i;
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
END_TEST

START_TEST(batches_broadcast)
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
        array a = sample(TN_F32, TN_DIMS(cases[i].left[0], cases[i].left[1], 5, 7));
        array b = sample(TN_F32, TN_DIMS(cases[i].right[0], cases[i].right[1], 7, 4));
        tn_tensor result = tn_matmul(upload(a), upload(b));
        ck_assert_int_eq(launches_of(result), cases[i].calls);
        EXPECT_ARRAY(result, array_matmul(a, b));
    }
}
END_TEST

START_TEST(views_are_read_in_place_where_strides_allow)
{
    static const struct {
        tn_range ranges[3];
        int launches;
    } cases[] = {{{{1, 3, 1}, {2, 9, 2}, {3, 9, 1}}, 1},
                 {{{0, 2, 1}, {0, 9, 1}, {0, 12, 2}}, 2},
                 {{{2, 0, -1}, {8, 0, -1}, {0, 6, 1}}, 2},
                 {{{0, 2, 1}, {4, 5, 1}, {0, 12, 2}}, 1}};
    array a = sample(TN_F32, TN_DIMS(3, 9, 12));
    array b = sample(TN_F32, TN_DIMS(2, 6, 5));
    for (int i = 0; i < COUNT_OF(cases); i++) {
        tn_tensor result = tn_matmul(tn_slice(upload(a), cases[i].ranges, 3), upload(b));
        ck_assert_int_eq(launches_of(result), cases[i].launches);
        EXPECT_ARRAY(result, array_matmul(array_slice(a, cases[i].ranges, 3), b));
    }
    tn_tensor heads = tn_permute(upload(a), TN_DIMS(1, 0, 2));
    array expected =
        array_matmul(array_permute(a, TN_DIMS(1, 0, 2)), array_permute(a, TN_DIMS(1, 2, 0)));
    ck_assert_int_eq(launches_of(heads = tn_matmul(heads, tn_transpose(heads))), 1);
    EXPECT_ARRAY(heads, expected);
}
END_TEST

START_TEST(vectors_and_empty_operands)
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
END_TEST

START_TEST(stale_nan_does_not_survive)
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
END_TEST

/* CLBlast changes kernels with the size. Multiplying by a vector checks the result in n^2 time. */
START_TEST(a_large_product)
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
END_TEST

START_TEST(other_dtypes)
{
    tn_dtype dtype = (tn_dtype[]){TN_I32, TN_F16}[_i];
    array a = sample(dtype, TN_DIMS(2, 6, 50));
    array b = sample(dtype, TN_DIMS(1, 50, 19));
    EXPECT_ARRAY(tn_matmul(upload(a), upload(b)), array_matmul(a, b));
    tn_tensor ones = stored_full(dtype, TN_DIMS(4096), 1);
    EXPECT_VALUES(tn_matmul(ones, ones), 4096);
}
END_TEST

void add_matmul_tests(Suite *suite)
{
    TCase *tests = area(suite, "matmul");
    tcase_add_loop_test(tests, transposes_are_not_copied, TN_F32, TN_DTYPE_COUNT);
    tcase_add_test(tests, batches_broadcast);
    tcase_add_test(tests, views_are_read_in_place_where_strides_allow);
    tcase_add_test(tests, vectors_and_empty_operands);
    tcase_add_test(tests, stale_nan_does_not_survive);
    tcase_add_loop_test(tests, other_dtypes, 0, 2);
    tcase_add_test(area(suite, "matmul_large"), a_large_product);
}
