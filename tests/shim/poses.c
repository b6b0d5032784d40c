/* The library on lesser, broken and slow devices. */
#include "tests/queues.h"
#include "tests/shim/shim.h"

#include <glob.h>
#include <pthread.h>

/* A kernel of each family that uses local memory or whole work-groups. */
static void exercise(tn_dtype dtype)
{
    array x = array_random(dtype, TN_DIMS(300, 1009), -3, 3);
    tn_tensor input = upload(x);
    EXPECT_ARRAY(tn_sum(input, TN_DIMS(0), true), array_reduce(x, 1, add_numbers));
    tn_tensor sums = tn_narrow(tn_cumsum(input, 1, false, false), 1, -1, 1);
    EXPECT_ARRAY(sums, array_reduce(x, 2, add_numbers));
    EXPECT_ARRAY(tn_narrow(tn_sort(input, 1, true), 1, 0, 1), array_reduce(x, 2, larger_number));
    array y = array_random(dtype, TN_DIMS(1009, 140), -3, 3);
    EXPECT_ARRAY(tn_matmul(input, upload(y)), array_matmul(x, y));
}

START_TEST(a_lesser_gpu)
{
    unsetenv("TENSORCL_SCHEDULE");
    shim_pose =
        (pose){CL_DEVICE_TYPE_GPU, .lacks_f64 = _i == 0, .group_size = (size_t[]){256, 128, 32}[_i],
               .local_bytes = 16 * KIB, .buffer_bytes = 256 * MIB};
    exercise(_i == 1 ? TN_F64 : TN_F32);
    ck_assert_uint_eq(stats().clblast_products, 0);
    expect_error(tn_ones(device(), TN_U8, TN_DIMS(256 * MIB + 1)), TN_ERROR_MEMORY,
                 "limit of 268435456 bytes");
    EXPECT_VALUES(total(stored(tn_ones(device(), TN_U8, TN_DIMS(256 * MIB)))), 256 * MIB);
}
END_TEST

START_TEST(a_cpu_with_narrow_vectors)
{
    static const int shapes[][3] = {{1, 50, 300}, {7, 50, 300}, {50, 4000, 40}};
    setenv("TENSORCL_SCHEDULE", "cpu", 1);
    shim_pose.float_lanes = _i ? 8 : 1;
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        array a = array_random(TN_F32, TN_DIMS(shapes[i][0], shapes[i][1]), -3, 3);
        array b = array_random(TN_F32, TN_DIMS(shapes[i][1], shapes[i][2]), -3, 3);
        EXPECT_ARRAY(tn_matmul(upload(a), upload(b)), array_matmul(a, b));
    }
}
END_TEST

START_TEST(a_device_without_f64)
{
    shim_pose.lacks_f64 = true;
    EXPECT_VALUES(tn_mul(VECTOR(TN_F16, 1.5, 2), tn_int(2)), 3, 4);
    EXPECT_VALUES(tn_mean(tn_tanh(tn_log(VECTOR(TN_F32, 1, 1))), TN_ALL_AXES, false), 0);
    expect_error(VECTOR(TN_F64, 1), TN_ERROR_DTYPE, "has no f64");
    expect_error(tn_cast(VECTOR(TN_F32, 1), TN_F64), TN_ERROR_DTYPE, "has no f64");
}
END_TEST

START_TEST(a_gpu_gives_clblast_only_large_products)
{
    unsetenv("TENSORCL_SCHEDULE");
    shim_pose.type = CL_DEVICE_TYPE_GPU;
    tn_tensor large = tn_ones(device(), TN_F32, TN_DIMS(8192, 8192));
    tn_tensor small = tn_ones(device(), TN_F32, TN_DIMS(256, 256));
    expect_explanation(tn_matmul(large, large), "CLBlast GEMM");
    expect_explanation(tn_matmul(small, small), "generated GEMM");
    expect_explanation(tn_matmul(tn_narrow(large, 0, 0, 8), large), "generated GEMM");
    expect_explanation(tn_matmul(tn_cast(large, TN_F16), large), "generated GEMM");
}
END_TEST

START_TEST(allocations_that_fail_at_enqueue)
{
    shim_pose.bytes_before_enqueues_fail = 3 * MIB;
    tn_release(stored_full(TN_F32, TN_DIMS(MIB / 2), 1));
    tn_tensor first = stored_full(TN_F32, TN_DIMS(MIB / 3), 2); /* once the pool is empty */
    tn_tensor second = tn_add(tn_tile(first, TN_DIMS(2)), tn_int(1));
    expect_error(second, TN_ERROR_MEMORY, "ran out of memory");
    expect_everywhere(first, 2);
    shim_pose.bytes_before_enqueues_fail = 0;
    expect_everywhere(second, 3);
}
END_TEST

START_TEST(a_failed_build_reports_the_log)
{
    setenv("TENSORCL_CACHE_DIR", "/dev/null", 1);
    shim_pose.breaks_builds = true;
    tn_tensor x = tn_neg(VECTOR(TN_F32, 1));
    expect_error(x, TN_ERROR_DEVICE, "the_shim_broke_this");
    shim_pose.breaks_builds = false;
    EXPECT_VALUES(x, -1);
}
END_TEST

START_TEST(a_lost_device_fails_only_its_own_tensors)
{
    tn_device *other = new_device(_i);
    tn_tensor here = VECTOR(TN_F32, 1);
    tn_tensor there = stored(tn_to_device(here, other));
    shim_pose.lost = tn_device_queue(other);
    expect_error(there, TN_ERROR_DEVICE, "reading back failed");
    shim_pose.lost = NULL; /* even if the driver answers again, what it holds may be wrong */
    expect_error(there, TN_ERROR_DEVICE, "has been lost");
    expect_error(tn_add(here, tn_to_device(there, device())), TN_ERROR_DEVICE, "has been lost");
    EXPECT_VALUES(tn_neg(here), -1);
}
END_TEST

START_TEST(a_full_disk_loses_nothing)
{
    setenv("TENSORCL_CACHE_DIR", scratch_path(""), 1);
    const char *path = scratch_path("x.npy");
    EXPECT_OK(tn_save_npy(VECTOR(TN_F32, 1, 2), path));
    shim_pose.disk_is_full = true;
    ck_assert(tn_save_npy(tn_neg(VECTOR(TN_F32, 3, 4)), path) == TN_ERROR_FILE &&
              strstr(tn_last_error(), "No space"));
    EXPECT_VALUES(tn_load_npy(device(), path), 1, 2);
    glob_t files;
    ck_assert(glob(scratch_path("*"), 0, NULL, &files) == 0 && files.gl_pathc == 1);
    globfree(&files);
}
END_TEST

static _Thread_local bool is_second_thread;
static int waits_seen;

static void *work_on(void *on)
{
    is_second_thread = true;
    float value = 0;
    tn_scope_begin();
    EXPECT_OK(tn_into_data(tn_neg(tn_ones(on, TN_F32, TN_DIMS(1))), &value, sizeof value));
    tn_scope_end(TN_NONE);
    return NULL;
}

/* It would never return if this thread held a lock that the other needs. */
static void let_the_second_device_work(void)
{
    pthread_t thread;
    if (is_second_thread)
        return;
    waits_seen++;
    pthread_create(&thread, NULL, work_on, tn_device_get(tn_device_count() - 1));
    pthread_join(thread, NULL);
}

START_TEST(no_lock_is_held_over_a_compile_or_a_wait)
{
    setenv("TENSORCL_GEMM", "clblast", 1);
    new_device(false);
    shim_pose.before_waits = let_the_second_device_work;
    tn_tensor x = tn_abs(upload(array_random(TN_F32, TN_DIMS(2, 2), -3, -3)));
    expect_everywhere(tn_matmul(x, x), 18);
    shim_pose.before_waits = NULL;
    ck_assert_int_ge(waits_seen, 4);
}
END_TEST

START_TEST(programs_in_memory_are_bounded)
{
    setenv("TENSORCL_CACHE_DIR", "/dev/null", 1);
    shim_pose.skips_kernels = true;
    tn_tensor start = VECTOR(TN_F32, 1);
    for (int code = 0; code < 1 << 13; code++) {
        tn_scope_begin();
        tn_tensor x = start;
        for (int bit = 0; bit < 13; bit++)
            x = (code >> bit & 1 ? tn_neg : tn_abs)(x);
        EVAL(x);
        tn_scope_end(TN_NONE);
        EXPECT(shim_opencl.alive < 2 * 2048 + 100, "%ld objects are alive", shim_opencl.alive);
    }
}
END_TEST

static void add_pose_tests(Suite *suite)
{
    TCase *tests = area(suite, "poses");
    tcase_add_loop_test(tests, a_lesser_gpu, 0, 3);
    tcase_add_loop_test(tests, a_cpu_with_narrow_vectors, 0, 2);
    tcase_add_test(tests, a_device_without_f64);
    tcase_add_test(tests, a_gpu_gives_clblast_only_large_products);
    tcase_add_test(tests, allocations_that_fail_at_enqueue);
    tcase_add_test(tests, a_failed_build_reports_the_log);
    tcase_add_loop_test(tests, a_lost_device_fails_only_its_own_tensors, 0, 2);
    tcase_add_test(tests, a_full_disk_loses_nothing);
    tcase_add_test(tests, no_lock_is_held_over_a_compile_or_a_wait);
    tcase_add_test(tests, programs_in_memory_are_bounded);
}

int main(int argc, char **argv)
{
    static void (*const areas[])(Suite *) = {add_injection_tests, add_pose_tests};
    return run_areas(areas, COUNT_OF(areas), argc, argv);
}
