/* Ownership: handles, scopes and shutting down. */
#include "tests/support.h"

START_TEST(bad_handles_are_errors)
{
    tn_tensor released = VECTOR(TN_F32, 1);
    tn_release(released);
    tn_tensor same_slot = VECTOR(TN_F32, 2);
    const tn_tensor bad[] = {
        released, TN_NONE, {12345}, {UINT64_MAX - 1}, {same_slot.id + (1ULL << 32)}};
    for (int i = 0; i < COUNT_OF(bad); i++) {
        tn_release(bad[i]);
        ck_assert_int_eq(tn_check(bad[i]), TN_ERROR_HANDLE);
        ck_assert_int_eq(tn_eval(&bad[i], 1), TN_ERROR_HANDLE);
        ck_assert_int_eq(tn_size(bad[i]), -1);
        ck_assert_ptr_null(tn_format(bad[i]));
        expect_error(tn_add(same_slot, bad[i]), TN_ERROR_HANDLE, "add: ");
    }
    EXPECT_VALUES(same_slot, 2);
}
END_TEST

START_TEST(scopes_release_what_they_collected)
{
    tn_tensor outer = tn_int(1);
    tn_scope_begin();
    tn_tensor inner = tn_int(2);
    tn_tensor kept = tn_keep(inner);
    tn_scope_begin();
    tn_tensor innermost = tn_add(outer, inner);
    tn_tensor passed = tn_scope_end(innermost);
    ck_assert_int_eq(tn_check(innermost), TN_ERROR_HANDLE);
    EXPECT_VALUES(passed, 3);
    tn_tensor result = tn_scope_end(outer);
    ck_assert_int_eq(tn_check(passed), TN_ERROR_HANDLE);
    ck_assert_int_eq(tn_check(inner), TN_ERROR_HANDLE);
    tn_release(result);
    EXPECT_VALUES(outer, 1);
    EXPECT_VALUES(kept, 2);
    tn_release(kept);
}
END_TEST

START_TEST(assign_replaces_loop_state)
{
    tn_tensor state = TN_NONE;
    tn_assign(&state, tn_int(5));
    tn_tensor before = state;
    tn_assign(&state, state);
    ck_assert_int_eq(tn_check(before), TN_ERROR_HANDLE);
    EXPECT_VALUES(state, 5);
    tn_assign(&state, TN_NONE);
    ck_assert_uint_eq(state.id, 0);
}
END_TEST

START_TEST(queries_do_not_evaluate)
{
    tn_tensor t = tn_exp(counting(TN_I32, TN_DIMS(2, 3)));
    ck_assert_int_eq(tn_check(t), TN_OK);
    ck_assert_int_eq(tn_shape(t).count, 2);
    ck_assert_int_eq(tn_shape(t).at[1], 3);
    ck_assert_int_eq(tn_dtype_of(t), TN_F32);
    ck_assert_ptr_eq(tn_device_of(t), device());
    ck_assert_str_eq(tn_error_message(t), "");
    ck_assert_uint_eq(stats().launches, 0);
}
END_TEST

START_TEST(the_library_restarts)
{
    tn_tensor old = tn_keep(stored(tn_neg(VECTOR(TN_F32, 1))));
    tn_shutdown();
    tn_scope_begin();
    EXPECT_VALUES(tn_neg(VECTOR(TN_F32, 2)), -2);
    ck_assert_int_eq(tn_check(old), TN_ERROR_HANDLE);
    ck_assert_uint_eq(stats().launches, 1);
}
END_TEST

START_TEST(devices_are_found_by_index_type_and_name)
{
    const tn_device_info *info = tn_device_describe(device());
    char index[16];
    snprintf(index, sizeof index, "%d", info->index);
    ck_assert_ptr_eq(tn_device_find(index), device());
    ck_assert_ptr_eq(tn_device_find(info->name + 1), device());
    ck_assert_int_eq(tn_device_describe(tn_device_find(info->type_name))->type, info->type);
    ck_assert_ptr_null(tn_device_get(tn_device_count()));
    setenv("TENSORCL_DEVICE", "no such device", 1);
    expect_error(tn_full(tn_device_default(), TN_F32, TN_NO_DIMS, tn_int(0)), TN_ERROR_DEVICE,
                 "no device matches \"no such device\"");
}
END_TEST

START_TEST(operations_apply_by_name)
{
    const tn_operation *sum = tn_operation_find("sum");
    tn_argument arguments[] = {{TN_ARGUMENT_TENSOR, .tensor = counting(TN_F32, TN_DIMS(2, 2))},
                               {TN_ARGUMENT_DIMS, .dims = TN_DIMS(0)}};
    EXPECT_VALUES(tn_apply(sum, arguments, 1), 6);
    EXPECT_VALUES(tn_apply(sum, arguments, 2), 2, 4);
    expect_error(tn_apply(sum, arguments, 0), TN_ERROR_ARGUMENT, "sum: it needs the argument x");
    expect_error(tn_apply(sum, arguments + 1, 1), TN_ERROR_ARGUMENT, "wrong kind");
    expect_error(tn_apply(tn_operation_find("nothing"), NULL, 0), TN_ERROR_ARGUMENT,
                 "not an operation");
}
END_TEST

void add_handle_tests(Suite *suite)
{
    TCase *tests = area(suite, "handles");
    tcase_add_test(tests, bad_handles_are_errors);
    tcase_add_test(tests, scopes_release_what_they_collected);
    tcase_add_test(tests, assign_replaces_loop_state);
    tcase_add_test(tests, queries_do_not_evaluate);
    tcase_add_test(tests, the_library_restarts);
    tcase_add_test(tests, devices_are_found_by_index_type_and_name);
    tcase_add_test(tests, operations_apply_by_name);
}
