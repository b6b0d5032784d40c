/* Memory and queues that belong to the caller. */
#include "tests/queues.h"

#include <dlpack/dlpack.h>

static _Alignas(4096) float host[1024];

static void fill_host(void)
{
    for (int i = 0; i < COUNT_OF(host); i++)
        host[i] = (float)i;
}

static void count_call(void *calls)
{
    ++*(int *)calls;
}

/* The buffer is the only holder of its values, as it would be of a donor's. In the second run,
 * kernels could not read it where it lies. */
START_TEST(the_callers_queue_and_buffer_survive)
{
    fill_host();
    cl_command_queue queue = new_queue(NULL, 0);
    cl_mem memory = clCreateBuffer(
        context_of(queue), _i ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR, 256, host + 1, NULL);
    tn_device *own = tn_device_from_queue(queue);
    ck_assert(own && own == tn_device_from_queue(queue) && tn_device_queue(own) == queue);
    for (int updates = 0; updates < 2; updates++) {
        tn_scope_begin();
        tn_tensor x = tn_from_buffer(own, TN_F32, TN_DIMS(64), memory);
        x = tn_scope_end(updates ? tn_slice_assign(x, RANGES({0, 1, 1}), tn_int(0))
                                 : tn_mul(x, tn_int(2)));
        EXPECT_VALUES(total(stored(x)), updates ? 2079 : 4160);
    }
    expect_error(tn_from_buffer(own, TN_F32, TN_DIMS(65), memory), TN_ERROR_ARGUMENT,
                 "the buffer has 256");
    expect_error(tn_from_buffer(device(), TN_F32, TN_DIMS(4), memory), TN_ERROR_DEVICE,
                 "another context");
    expect_error(tn_from_buffer(own, TN_F32, TN_DIMS(4), NULL), TN_ERROR_ARGUMENT,
                 "not an OpenCL buffer");
    tn_shutdown();
    float values[64];
    ck_assert_int_eq(
        clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL),
        CL_SUCCESS);
    ck_assert(values[0] == 1 && values[63] == 64);
    clReleaseMemObject(memory);
    release_queue(queue);
}
END_TEST

START_TEST(a_tensors_buffer)
{
    float values[6];
    cl_mem memory = tn_buffer_of(tn_transpose(counting(TN_F32, TN_DIMS(2, 3))));
    ck_assert_int_eq(clEnqueueReadBuffer(tn_device_queue(device()), memory, CL_TRUE, 0,
                                         sizeof values, values, 0, NULL, NULL),
                     CL_SUCCESS);
    ck_assert(values[1] == 3 && values[4] == 2);
    ck_assert(!tn_buffer_of(tn_int(1)) && !tn_buffer_of(TN_NONE));
    ck_assert(!tn_buffer_of(tn_take(VECTOR(TN_F32, 1), VECTOR(TN_I32, 1), 0)) &&
              tn_last_status() == TN_ERROR_INDEX);
    ck_assert_ptr_null(tn_device_from_queue(NULL));
    cl_command_queue unordered = new_queue(NULL, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    ck_assert_ptr_null(tn_device_from_queue(unordered));
    if (unordered)
        release_queue(unordered);
}
END_TEST

/* The second run's array is not aligned. */
START_TEST(a_lent_array_is_not_copied)
{
    fill_host();
    bool shared = !_i && tn_device_describe(device())->shares_host_memory;
    int calls = 0;
    tn_tensor x =
        tn_from_data_lent(device(), TN_F32, TN_DIMS(512), host + _i, 2048, count_call, &calls);
    tn_tensor y = tn_neg(x);
    tn_release(x);
    EXPECT_OK(tn_into_data_lent(y, host + 512, 2048));
    ck_assert(host[512 + 9] == (float)(-9 - _i) && host[9] == 9);
    ck_assert_uint_eq(stats().uploaded_bytes, shared ? 0 : 2048);
    ck_assert_uint_eq(stats().downloaded_bytes,
                      tn_device_describe(device())->shares_host_memory ? 0 : 2048);
    memset(host + 512, 0, 2048);
    ck_assert_int_eq(calls, !shared);
    EXPECT_VALUES(tn_narrow(stored(y), 0, 9, 1), -9 - _i);
    EXPECT_OK(tn_synchronize(device()));
    ck_assert(calls == 1 && host[9] == 9);
    expect_error(tn_from_data_lent(device(), TN_F32, TN_DIMS(2), host, 4, count_call, &calls),
                 TN_ERROR_ARGUMENT, "8 bytes");
    tn_from_data_lent(device(), TN_F32, TN_DIMS(1), host, 4, count_call, &calls);
    tn_shutdown();
    ck_assert_int_eq(calls, 3);
}
END_TEST

static void count_deletion(DLManagedTensor *managed)
{
    count_call(managed->manager_ctx);
}

START_TEST(dlpack_of_any_strides)
{
    fill_host();
    int calls = 0;
    DLManagedTensor source = {
        {host, {kDLCPU, 0}, 3, {kDLFloat, 32, 1}, (int64_t[]){2, 2, 2}, (int64_t[]){-10, 0, 3}, 40},
        &calls,
        count_deletion};
    tn_tensor t = tn_from_dlpack(device(), &source);
    EXPECT_VALUES(t, 10, 13, 10, 13, 0, 3, 0, 3);
    EXPECT_OK(tn_synchronize(device()));
    ck_assert_int_eq(calls, 1);
    source.dl_tensor.strides[0] = INT64_MIN;
    expect_error(tn_from_dlpack(device(), &source), TN_ERROR_SHAPE, "2^56");
    source.dl_tensor.strides = NULL;
    source.dl_tensor.device.device_type = kDLCUDA;
    expect_error(tn_from_dlpack(device(), &source), TN_ERROR_ARGUMENT, "device type is 2");
    source.dl_tensor.dtype.code = kDLComplex;
    expect_error(tn_from_dlpack(device(), &source), TN_ERROR_DTYPE, "code 5");
    expect_error(tn_from_dlpack(device(), NULL), TN_ERROR_ARGUMENT, "NULL");
    ck_assert_int_eq(calls, 4);
}
END_TEST

START_TEST(dlpack_round_trips)
{
    for (tn_dtype dtype = 0; dtype < TN_F64; dtype++) {
        array a = array_random(dtype, TN_DIMS(dtype % 5, 7), 0, 1);
        DLManagedTensor *exported = tn_to_dlpack(upload(a), _i);
        EXPECT(exported, "%s", tn_last_error());
        ck_assert_int_eq(exported->dl_tensor.device.device_type, _i ? kDLCPU : kDLOpenCL);
        EXPECT_ARRAY(tn_from_dlpack(device(), exported), a);
    }
    ck_assert_ptr_null(tn_to_dlpack(TN_NONE, _i));
    tn_scope_end(TN_NONE);
    EXPECT_OK(tn_synchronize(device()));
}
END_TEST

void add_interop_tests(Suite *suite)
{
    TCase *tests = area(suite, "interop");
    tcase_add_loop_test(tests, the_callers_queue_and_buffer_survive, 0, 2);
    tcase_add_test(tests, a_tensors_buffer);
    tcase_add_loop_test(tests, a_lent_array_is_not_copied, 0, 2);
    tcase_add_test(tests, dlpack_of_any_strides);
    tcase_add_loop_test(tests, dlpack_round_trips, 0, 2);
}
