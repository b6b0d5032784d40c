/* Bad arguments, and what is left after a failure. */
#include "tests/support.h"

START_TEST(messages_name_the_cause)
{
    tn_device *d = device();
    tn_tensor x = counting(TN_F32, TN_DIMS(2, 3));
    const float data[2] = {0};
    const struct {
        tn_tensor result;
        tn_status status;
        const char *message;
    } cases[] = {
        {tn_add(x, tn_transpose(x)), TN_ERROR_SHAPE,
         "add: the shapes [2, 3] and [3, 2] do not broadcast"},
        {tn_matmul(x, x), TN_ERROR_SHAPE, "matmul: the shapes [2, 3] and [2, 3]"},
        {tn_matmul(x, tn_int(2)), TN_ERROR_SHAPE, "one has no axes"},
        {tn_reshape(x, TN_DIMS(4, -1)), TN_ERROR_SHAPE, "[2, 3] cannot become [4, -1]"},
        {tn_reshape(x, TN_DIMS(-1, -1)), TN_ERROR_SHAPE, "negative size"},
        {tn_reshape(x, (tn_dims){9, {0}}), TN_ERROR_SHAPE, "0 to 8, not 9"},
        {tn_broadcast_to(x, TN_DIMS(3)), TN_ERROR_SHAPE, "does not broadcast to [3]"},
        {tn_permute(x, TN_DIMS(0)), TN_ERROR_SHAPE, "does not list every axis"},
        {tn_transpose(total(x)), TN_ERROR_SHAPE, "transpose: the shape [] has no axis -2"},
        {tn_sum(x, TN_DIMS(1, -1), false), TN_ERROR_SHAPE, "name axis 1 twice"},
        {tn_softmax(x, 2), TN_ERROR_SHAPE, "softmax: the shape [2, 3] has no axis 2"},
        {tn_slice(x, RANGES({0, 1, 0})), TN_ERROR_ARGUMENT, "the step for axis 0 is 0"},
        {tn_slice(x, RANGES(WHOLE, WHOLE, WHOLE)), TN_ERROR_SHAPE, "3 ranges"},
        {tn_slice(x, NULL, 1), TN_ERROR_ARGUMENT, "NULL"},
        {tn_slice_assign(x, RANGES({0, 1, 1}), x), TN_ERROR_SHAPE, "does not broadcast to [1, 3]"},
        {tn_slice_assign(tn_cast(x, TN_I32), NULL, 0, x), TN_ERROR_DTYPE,
         "f32 does not fit a tensor of i32"},
        {tn_take(x, x, 0), TN_ERROR_DTYPE, "indices must be integers"},
        {tn_cast(x, (tn_dtype)99), TN_ERROR_DTYPE, "99 is not a dtype"},
        {tn_add_n(NULL, 0), TN_ERROR_ARGUMENT, "at least one"},
        {tn_full(d, TN_F32, TN_DIMS(1LL << 40, 1LL << 40), tn_int(0)), TN_ERROR_SHAPE,
         "past the limit"},
        {tn_full(d, TN_F32, TN_NO_DIMS, x), TN_ERROR_ARGUMENT, "must be a weak scalar"},
        {tn_full(d, TN_F32, TN_DIMS(1LL << 40), tn_int(0)), TN_ERROR_MEMORY,
         "bytes for one buffer"},
        {tn_from_data(d, TN_F32, TN_DIMS(3), data, sizeof data), TN_ERROR_ARGUMENT,
         "has 12 bytes, but the array has 8"},
        {tn_from_data(d, TN_F32, TN_DIMS(2), NULL, 8), TN_ERROR_ARGUMENT, "NULL"},
        {tn_from_data(d, (tn_dtype)-1, TN_DIMS(2), data, 8), TN_ERROR_DTYPE, "not a dtype"},
        {tn_from_data(NULL, TN_F32, TN_DIMS(2), data, 8), TN_ERROR_DEVICE, "the device is NULL"},
        {tn_from_data((tn_device *)&x, TN_F32, TN_DIMS(2), data, 8), TN_ERROR_DEVICE,
         "not a device"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        expect_error(cases[i].result, cases[i].status, cases[i].message);
    float out[5];
    ck_assert_int_eq(tn_into_data(x, out, sizeof out), TN_ERROR_ARGUMENT);
    ck_assert_int_eq(tn_into_data(x, NULL, 24), TN_ERROR_ARGUMENT);
    ck_assert_int_eq(tn_eval(NULL, 1), TN_ERROR_ARGUMENT);
}
END_TEST

START_TEST(every_operation_passes_an_error_on)
{
    tn_tensor error = tn_error(TN_ERROR_FILE, "the first cause");
    const tn_operation *o = NULL;
    for (int i = 0; (o = tn_operation_get(i)); i++) {
        tn_argument arguments[TN_MAX_PARAMETERS];
        for (int k = 0; k < o->parameter_count; k++)
            arguments[k] = (tn_argument){o->parameters[k].kind, TN_F32,    device(), error,
                                         .tensors = &error,     .count = 1};
        tn_tensor result = tn_apply(o, arguments, o->parameter_count);
        ck_assert_int_eq(tn_check(result), TN_ERROR_FILE);
        ck_assert_str_eq(tn_error_message(result), "the first cause");
    }
}
END_TEST

START_TEST(a_failure_poisons_nothing)
{
    tn_tensor x = VECTOR(TN_F32, 1, 2, 3);
    tn_tensor first = total(x);
    tn_tensor large = tn_mul(tn_full(device(), TN_F32, TN_DIMS(1 << 20), tn_int(2)), first);
    EXPECT_OK(tn_device_set_memory_cap(device(), MIB));
    expect_error(large, TN_ERROR_MEMORY, "memory cap of 1048576 bytes");
    EXPECT_VALUES(total(tn_mul(x, x)), 14);
    EXPECT_VALUES(first, 6);
    EXPECT_OK(tn_device_set_memory_cap(device(), 0));
    ck_assert_int_eq(launches_of(large), 1);
    expect_everywhere(large, 12);
}
END_TEST

START_TEST(a_device_without_f64)
{
    ((tn_device_info *)tn_device_describe(device()))->has_f64 = false;
    tn_tensor halves = tn_mul(VECTOR(TN_F16, 1.5, 2), tn_int(2));
    tn_tensor mean = tn_mean(tn_tanh(tn_log(VECTOR(TN_F32, 1, 1))), TN_ALL_AXES, false);
    char *source = tn_explain((tn_tensor[]){halves, mean}, 2, true);
    ck_assert(!strstr(source, "double") && !strstr(source, "cl_khr_fp"));
    tn_free(source);
    EXPECT_VALUES(halves, 3, 4);
    EXPECT_VALUES(mean, 0);
    expect_error(VECTOR(TN_F64, 1), TN_ERROR_DTYPE, "has no f64");
    expect_error(tn_cast(mean, TN_F64), TN_ERROR_DTYPE, "has no f64");
}
END_TEST

void add_error_tests(Suite *suite)
{
    TCase *tests = area(suite, "errors");
    tcase_add_test(tests, messages_name_the_cause);
    tcase_add_test(tests, every_operation_passes_an_error_on);
    tcase_add_test(tests, a_failure_poisons_nothing);
    tcase_add_test(tests, a_device_without_f64);
}
