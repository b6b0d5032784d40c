/* take and slice_assign. */
#include "tests/support.h"

#include <stdlib.h>

START_TEST(take_along_each_axis)
{
    array x = array_random(TN_F32, TN_DIMS(6, 7, 20), 0, 10000);
    array indices = array_random((tn_dtype[]){TN_I8, TN_U64, TN_I32}[_i], TN_DIMS(3, 9), -6, 5);
    EXPECT_ARRAY(tn_take(tn_abs(upload(x)), upload(indices), _i - 3), array_take(x, indices, _i));
    ck_assert_uint_eq(stats().launches, 2); /* the lookup, and the check of the indices */
    array last = {TN_I64, TN_NO_DIMS, 1, (number[]){-1}};
    EXPECT_ARRAY(tn_take(upload(x), tn_int(-1), _i), array_take(x, last, _i));
}
END_TEST

START_TEST(a_bad_index_fails_what_depends_on_it)
{
    tn_tensor x = counting(TN_F32, TN_DIMS(3));
    tn_tensor good = tn_take(x, VECTOR(TN_I64, 2, -3), 0);
    tn_tensor bad = tn_take(x, VECTOR(TN_I64, 0, 3), 0);
    EVAL(good, bad);
    expect_error(tn_add(bad, tn_int(1)), TN_ERROR_INDEX, "out of range for an axis of size 3");
    expect_error(tn_add(good, bad), TN_ERROR_INDEX, "take");
    expect_error(tn_sum(tn_slice(bad, RANGES({0, 0, 1})), TN_ALL_AXES, false), TN_ERROR_INDEX,
                 "take");
    expect_error(tn_take(x, tn_cast(bad, TN_I32), 0), TN_ERROR_INDEX, "take");
    EXPECT_VALUES(tn_add(good, good), 4, 0);
}
END_TEST

START_TEST(the_check_covers_every_index)
{
    tn_tensor x = stored(counting(TN_F32, TN_DIMS(3)));
    expect_error(tn_slice(tn_take(x, VECTOR(TN_I32, 0, -4), 0), RANGES({0, 1, 1})), TN_ERROR_INDEX,
                 "take");
    expect_error(tn_take(x, VECTOR(TN_U64, UINT64_MAX), 0), TN_ERROR_INDEX, "take");
    expect_error(tn_take(x, VECTOR(TN_I64, INT64_MIN), 0), TN_ERROR_INDEX, "take");
    expect_error(tn_take(x, VECTOR(TN_I64, 0x1p32), 0), TN_ERROR_INDEX, "take");
    expect_error(tn_take(tn_slice(x, RANGES({0, 0, 1})), tn_int(0), 0), TN_ERROR_INDEX, "is empty");
}
END_TEST

START_TEST(assign_to_each_kind_of_slice)
{
    static const tn_range regions[][2] = {{{1, 4, 1}, {2, 37, 1}},
                                          {{TN_OPEN, TN_OPEN, -2}, {TN_OPEN, TN_OPEN, 3}},
                                          {{4, 5, 1}, {7, 8, 1}},
                                          {{0, 5, 1}, {39, TN_OPEN, -1}},
                                          {{3, 3, 1}, {0, 9, 1}}};
    array x = array_random(TN_I32, TN_DIMS(5, 40), 0, 10000);
    tn_tensor target = upload(x);
    array value = array_random(TN_I16, array_slice(x, regions[_i], 2).shape, -999, -1);
    EXPECT_ARRAY(tn_slice_assign(target, regions[_i], 2, upload(value)),
                 array_slice_assign(x, regions[_i], 2, value));
    EXPECT_ARRAY(target, x);
}
END_TEST

START_TEST(a_later_write_changes_no_earlier_value)
{
    float host[] = {1, 2, 3};
    tn_tensor x = tn_from_data(device(), TN_F32, TN_DIMS(3), host, sizeof host);
    memset(host, 0, sizeof host);
    tn_tensor y = tn_mul(x, tn_int(2));
    tn_tensor nines = tn_slice_assign(x, RANGES(WHOLE), tn_int(9));
    tn_release(x);
    EXPECT_VALUES(nines, 9, 9, 9);
    EXPECT_VALUES(y, 2, 4, 6);
    ck_assert_uint_eq(stats().forced_copies, 1);
}
END_TEST

START_TEST(an_unheld_target_is_updated_in_place)
{
    tn_tensor cache = tn_keep(VECTOR(TN_F32, 0, 0, 0, 0));
    for (int i = 0; i < 4; i++) {
        tn_scope_begin();
        tn_assign(&cache, tn_slice_assign(cache, RANGES({i, i + 1, 1}), tn_int(i + 5)));
        tn_scope_end(TN_NONE);
    }
    tn_scope_end(TN_NONE); /* lets go of the upload */
    tn_scope_begin();
    EXPECT_VALUES(cache, 5, 6, 7, 8);
    ck_assert_uint_eq(stats().forced_copies, 0);
    ck_assert_uint_eq(stats().allocations, 1);
    tn_release(cache);
}
END_TEST

START_TEST(a_value_may_overlap_its_target)
{
    array x = array_random(TN_F32, TN_DIMS(5000), 0, 10000);
    tn_range backwards = {TN_OPEN, TN_OPEN, -1};
    tn_tensor a = upload(x);
    tn_tensor reversed = tn_slice_assign(a, &backwards, 1, a);
    tn_release(a);
    EXPECT_ARRAY(reversed, array_slice(x, &backwards, 1));
    tn_scope_begin();
    tn_tensor b = upload(x);
    tn_tensor shifted =
        tn_scope_end(tn_slice_assign(b, RANGES({1, TN_OPEN, 1}), tn_slice(b, RANGES({0, -1, 1}))));
    EXPECT_ARRAY(shifted, array_slice_assign(x, RANGES({1, TN_OPEN, 1}),
                                             array_slice(x, RANGES({0, -1, 1}))));
}
END_TEST

/* A CPU picks these from whole vectors, of which the last must not pass the tensor's end. */
START_TEST(indices_close_together_are_taken_in_any_order)
{
    enum { COUNT = 50 };
    for (int spread = -70; spread <= 70; spread++) {
        int size = abs(spread) + 17;
        number places[COUNT];
        for (int i = 0; i < COUNT; i++) {
            int even = i % 16 * abs(spread) / 15 + i / 16 * 5;
            int place = i == 20 ? size - 1 : even; /* one lane is out of order */
            places[i] = spread < 0 ? size - 1 - place : place;
        }
        tn_tensor table = stored(counting(_i ? TN_U8 : TN_F32, TN_DIMS(size)));
        expect_values(tn_take(table, vector_of(TN_I32, places, COUNT), 0), places, COUNT, "take");
    }
}
END_TEST

void add_index_tests(Suite *suite)
{
    TCase *tests = area(suite, "index");
    tcase_add_loop_test(tests, take_along_each_axis, 0, 3);
    tcase_add_loop_test(tests, indices_close_together_are_taken_in_any_order, 0, 2);
    tcase_add_test(tests, a_bad_index_fails_what_depends_on_it);
    tcase_add_test(tests, the_check_covers_every_index);
    tcase_add_loop_test(tests, assign_to_each_kind_of_slice, 0, 5);
    tcase_add_test(tests, a_later_write_changes_no_earlier_value);
    tcase_add_test(tests, an_unheld_target_is_updated_in_place);
    tcase_add_test(tests, a_value_may_overlap_its_target);
}
