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
        {tn_transpose(total(x)), TN_ERROR_AXIS, "transpose: the shape [] has no axis -2"},
        {tn_sum(x, TN_DIMS(1, -1), false), TN_ERROR_SHAPE, "name axis 1 twice"},
        {tn_softmax(x, 2), TN_ERROR_AXIS, "softmax: the shape [2, 3] has no axis 2"},
        {tn_slice(x, RANGES({0, 1, 0})), TN_ERROR_ARGUMENT, "the step for axis 0 is 0"},
        {tn_slice(x, RANGES(WHOLE, WHOLE, WHOLE)), TN_ERROR_SHAPE, "3 ranges"},
        {tn_slice(x, NULL, 1), TN_ERROR_ARGUMENT, "NULL"},
        {tn_slice_assign(x, RANGES({0, 1, 1}), x), TN_ERROR_SHAPE, "does not broadcast to [1, 3]"},
        {tn_slice_assign(tn_cast(x, TN_I32), NULL, 0, x), TN_ERROR_DTYPE,
         "f32 does not fit a tensor of i32"},
        {tn_take(x, x, 0), TN_ERROR_DTYPE, "indices must be integers"},
        {tn_cast(x, (tn_dtype)99), TN_ERROR_DTYPE, "99 is not a dtype"},
        {tn_add_n(NULL, 0), TN_ERROR_ARGUMENT, "at least 1"},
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

START_TEST(messages_name_the_operation_and_the_values)
{
    tn_tensor x = counting(TN_F32, TN_DIMS(2, 3));
    tn_tensor v = counting(TN_I32, TN_DIMS(4));
    tn_dims none = TN_NO_DIMS;
    const struct {
        tn_tensor result;
        tn_status status;
        const char *message;
    } cases[] = {
        {tn_concat((tn_tensor[]){x, v}, 2, 0), TN_ERROR_SHAPE,
         "concat: the shapes [2, 3] and [4] do not join along axis 0"},
        {tn_stack(NULL, 2, 0), TN_ERROR_ARGUMENT, "stack: the list is NULL"},
        {tn_stack(&x, 1, 3), TN_ERROR_AXIS, "stack: a result of rank 3 has no axis 3"},
        {tn_squeeze(x, TN_DIMS(1)), TN_ERROR_SHAPE, "squeeze: axis 1 of [2, 3] is not of size 1"},
        {tn_expand_dims(x, TN_DIMS(0, 1, 2, 3, 4, 5, 6)), TN_ERROR_SHAPE, "0 to 8, not 9"},
        {tn_narrow(x, 1, 2, 2), TN_ERROR_ARGUMENT, "narrow: the length must be 0 to 1, not 2"},
        {tn_unfold(x, 1, 2, 0), TN_ERROR_ARGUMENT, "unfold: the step must be at least 1, not 0"},
        {tn_tile(x, TN_DIMS(INT64_MAX)), TN_ERROR_SHAPE, "past the limit"},
        {tn_repeat(v, VECTOR(TN_I32, 1, -1, 1, 1), 0), TN_ERROR_ARGUMENT,
         "repeat: the number of repeats must be at least 0, not -1"},
        {tn_pad(x, TN_DIMS(1), none, none, TN_NONE), TN_ERROR_SHAPE,
         "pad: the low padding should have a length of 2, but is [1]"},
        {tn_pad(x, TN_DIMS(0, -4), none, none, TN_NONE), TN_ERROR_SHAPE,
         "pad: the shape [2, -1] has a negative size"},
        {tn_bitcast(x, TN_F64), TN_ERROR_DTYPE, "bitcast: f32 and f64 are not numbers of one size"},
        {tn_diff(tn_ones(device(), TN_F32, TN_DIMS(1LL << 40)), 1LL << 39, 0), TN_ERROR_ARGUMENT,
         "diff: n must be 0 to 1024"},
        {tn_topk(x, 4, 1), TN_ERROR_ARGUMENT, "topk: k must be 0 to 3, not 4"},
        {tn_sort(tn_broadcast_to(tn_int(1), TN_DIMS(1LL << 32)), 0, false), TN_ERROR_ARGUMENT,
         "sort: the length of a sorted axis"},
        {tn_cumsum(total(x), 0, false, false), TN_ERROR_AXIS, "cumsum: the shape [] has no axis 0"},
        {tn_searchsorted(x, v, false), TN_ERROR_SHAPE,
         "searchsorted: it searches a vector, not the shape [2, 3]"},
        {tn_take_along_axis(x, v, 0), TN_ERROR_SHAPE,
         "take_along_axis: indices [4] do not match [2, 3]"},
        {tn_gather_nd(x, v), TN_ERROR_SHAPE,
         "gather_nd: the rows of indices [4] are not coordinates in [2, 3]"},
        {tn_select_assign(x, v, tn_int(1), 1, TN_ADD), TN_ERROR_INDEX,
         "select_assign: an index is out of range for an axis of size 3"},
        {tn_scatter_nd(x, VECTOR(TN_I8, 0, 3), tn_int(1), TN_MAX), TN_ERROR_INDEX,
         "scatter_nd: an index is out of range"},
        {tn_scatter(v, v, v, 0, (tn_mode)9), TN_ERROR_ARGUMENT,
         "scatter: the mode must be 0 to 4, not 9"},
        {tn_mask_select(x, v), TN_ERROR_INDEX, "mask_select: a mask of [4] does not match [2, 3]"},
        {tn_dot(x, x, TN_DIMS(0), TN_DIMS(1), none, none), TN_ERROR_SHAPE,
         "dot: the axes [0] and batch axes [] of [2, 3] do not match [1]"},
        {tn_unique(tn_take(x, v, 0)), TN_ERROR_INDEX, "take: an index is out of range"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        expect_error(cases[i].result, cases[i].status, cases[i].message);
}
END_TEST

static bool takes_tensors(const tn_operation *o)
{
    bool any = false;
    for (int i = 0; i < o->parameter_count; i++)
        any |= o->parameters[i].kind == TN_ARGUMENT_TENSOR ||
               o->parameters[i].kind == TN_ARGUMENT_TENSORS;
    return any;
}

START_TEST(every_operation_passes_an_error_on)
{
    tn_tensor error = tn_error(TN_ERROR_FILE, "the first cause");
    const tn_operation *o = NULL;
    for (int i = 0; (o = tn_operation_get(i)); i++) {
        tn_argument arguments[TN_MAX_PARAMETERS];
        tn_generator generator = {0};
        for (int k = 0; k < o->parameter_count; k++)
            arguments[k] = (tn_argument){
                o->parameters[k].kind,  1, error, &error, .dtype = TN_F32, .device = device(),
                .generator = &generator};
        tn_tensor result = TN_NONE;
        tn_apply_list(o, arguments, o->parameter_count, &result, 1);
        EXPECT(!takes_tensors(o) || strcmp(tn_error_message(result), "the first cause") == 0,
               "%s says \"%s\"", o->name, tn_error_message(result));
    }
}
END_TEST

static int64_t extreme_integer(void)
{
    static const int64_t values[] = {
        0, 0, 1, 1, 2, -1, -1, -2, 3, 9, INT64_MAX, INT64_MIN, 1LL << 32, 1LL << 56, -(1LL << 56)};
    return values[random_below(COUNT_OF(values))];
}

/* Operations that evaluate are left out, since the point is to try many. */
START_TEST(no_argument_makes_a_call_crash)
{
    const tn_tensor tensors[] = {counting(TN_F32, TN_DIMS(2, 3)),
                                 counting(TN_I32, TN_DIMS(2, 3)),
                                 counting(TN_U64, TN_DIMS(3)),
                                 counting(TN_F16, TN_DIMS(0, 3)),
                                 counting(TN_I8, TN_NO_DIMS),
                                 tn_int(1),
                                 tn_float(NAN),
                                 TN_NONE,
                                 tn_ones(device(), TN_BOOL, TN_DIMS(1, 2, 1, 2, 1, 2, 1, 2)),
                                 tn_ones(device(), TN_I64, TN_DIMS(1LL << 28, 1LL << 28))};
    const tn_operation *o = NULL;
    for (int i = 0; (o = tn_operation_get(i / 2000)); i++) {
        if (strstr("repeat mask_select argwhere nonzero unique unique_all", o->name))
            continue;
        tn_argument arguments[TN_MAX_PARAMETERS];
        const int64_t integers[] = {extreme_integer(), extreme_integer(), extreme_integer()};
        const tn_range ranges[] = {{integers[0], integers[1], integers[2]}, WHOLE};
        tn_generator generator = {0};
        for (int k = 0; k < o->parameter_count; k++) {
            const tn_tensor *first = &tensors[random_below(COUNT_OF(tensors) - 1)];
            tn_dims dims = {(int)random_below(5) - 1,
                            {extreme_integer(), extreme_integer(), extreme_integer()}};
            arguments[k] = (tn_argument){o->parameters[k].kind,
                                         (int)random_below(4) - 1,
                                         first[random_below(2)],
                                         first,
                                         extreme_integer(),
                                         integers,
                                         (double)extreme_integer(),
                                         dims,
                                         ranges,
                                         (tn_dtype)random_below(TN_DTYPE_COUNT + 1),
                                         (tn_mode)random_below(TN_MODE_COUNT + 1),
                                         device(),
                                         &generator};
        }
        tn_tensor out[2];
        tn_scope_begin();
        bool failed = tn_apply_list(o, arguments, o->parameter_count, out, 2) < 0;
        EXPECT(!failed || strstr(tn_error_message(out[0]), o->name), "%s says \"%s\"", o->name,
               tn_error_message(out[0]));
        tn_scope_end(TN_NONE);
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

void add_error_tests(Suite *suite)
{
    TCase *tests = area(suite, "errors");
    tcase_add_test(tests, messages_name_the_cause);
    tcase_add_test(tests, messages_name_the_operation_and_the_values);
    tcase_add_test(tests, every_operation_passes_an_error_on);
    tcase_add_test(tests, no_argument_makes_a_call_crash);
    tcase_add_test(tests, a_failure_poisons_nothing);
}
