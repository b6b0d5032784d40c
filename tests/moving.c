/* Reading back, and moving between devices. */
#include "tests/support.h"

#include <pthread.h>

/* A second device on PoCL. Elsewhere it may be the default one again. */
static tn_device *other_device(void)
{
    setenv("POCL_DEVICES", "pthread pthread", 1);
    ck_assert_int_ge(tn_device_count(), on_pocl() ? 2 : 1);
    return tn_device_get((tn_device_describe(device())->index + 1) % tn_device_count());
}

START_TEST(a_prefix)
{
    int32_t first[] = {-1, -1, -1, -1};
    tn_tensor x = tn_transpose(counting(TN_I32, TN_DIMS(2, 3)));
    EXPECT_OK(tn_into_data_prefix(x, first, 3 * sizeof *first));
    ck_assert(first[0] == 0 && first[1] == 3 && first[2] == 1 && first[3] == -1);
    ck_assert_uint_eq(stats().downloaded_bytes, 12);
    ck_assert_int_eq(tn_into_data_prefix(x, first, 5), TN_ERROR_ARGUMENT);
    ck_assert_int_eq(tn_into_data_prefix(x, first, 28), TN_ERROR_ARGUMENT);
}
END_TEST

START_TEST(several_at_once)
{
    tn_device *second = other_device();
    float reals[3];
    int8_t bytes[2];
    bool flags[3];
    int64_t weak = 0;
    tn_tensor x = counting(TN_F32, TN_DIMS(3));
    tn_read reads[] = {{tn_neg(x), reals, sizeof reals},
                       {tn_ones(second, TN_I8, TN_DIMS(2)), bytes, sizeof bytes},
                       {tn_int(7), &weak, sizeof weak},
                       {tn_cast(x, TN_BOOL), flags, sizeof flags}};
    if (_i == 0) {
        EXPECT_OK(tn_into_data_many(reads, COUNT_OF(reads)));
    } else {
        tn_reading *reading = NULL;
        EXPECT_OK(tn_into_data_async(reads, COUNT_OF(reads), &reading));
        tn_release(reads[0].tensor);
        stored_full(TN_F32, TN_DIMS(3), 9); /* takes the buffer that is being read */
        while (!tn_reading_done(reading))
            sched_yield();
        EXPECT_OK(tn_reading_wait(reading));
    }
    ck_assert(reals[2] == -2 && bytes[1] == 1 && weak == 7 && !flags[0] && flags[2]);
}
END_TEST

START_TEST(an_asynchronous_read_reports_failure)
{
    float value = 0;
    tn_reading *reading = NULL;
    tn_read read = {tn_take(VECTOR(TN_F32, 1), tn_int(1), 0), &value, sizeof value};
    EXPECT_OK(tn_into_data_async(&read, 1, &reading));
    ck_assert_int_eq(tn_reading_wait(reading), TN_ERROR_INDEX);
    read.bytes++;
    ck_assert_int_eq(tn_into_data_async(&read, 1, &reading), TN_ERROR_ARGUMENT);
    ck_assert_ptr_null(reading);
    ck_assert_int_eq(tn_into_data_many(NULL, 1), TN_ERROR_ARGUMENT);
}
END_TEST

START_TEST(transfers_are_lazy)
{
    tn_device *second = other_device();
    tn_tensor x = tn_keep(VECTOR(TN_I32, 1, 2, 3));
    for (int i = 0; i < 100; i++)
        tn_assign(
            &x, tn_add(tn_to_device(tn_flip(x, TN_DIMS(0)), i % 2 ? device() : second), tn_int(1)));
    ck_assert_uint_eq(stats().launches + stats().downloaded_bytes, 0);
    expect_explanation(x, "kernel");
    ck_assert_ptr_eq(tn_device_of(x), device());
    EXPECT_VALUES(x, 101, 102, 103);
    tn_release(x);
    tn_tensor bad = tn_take(VECTOR(TN_F32, 1), tn_int(1), 0);
    expect_error(tn_neg(tn_to_device(bad, second)), TN_ERROR_INDEX, "take");
    EXPECT_ARRAY(tn_to_device(tn_zeros(device(), TN_F16, TN_DIMS(0, 2)), second),
                 array_new(TN_F16, TN_DIMS(0, 2)));
    array large = array_random(TN_F32, TN_DIMS(4200000), 0, 99999);
    EXPECT_ARRAY(tn_to_device(upload(large), second), large);
}
END_TEST

static void *release_tensor(void *t)
{
    tn_release(*(tn_tensor *)t);
    return NULL;
}

START_TEST(a_copy_outlives_its_source)
{
    tn_device *second = other_device();
    tn_tensor x = tn_add(stored_full(TN_F32, TN_DIMS(100), 1), tn_int(1));
    tn_tensor copy = tn_to_device(x, second);
    pthread_t thread;
    pthread_create(&thread, NULL, release_tensor, &x);
    EVAL(copy);
    pthread_join(thread, NULL);
    stored_full(TN_F32, TN_DIMS(100), 9);
    expect_everywhere(copy, 2);
}
END_TEST

START_TEST(graphviz)
{
    tn_tensor y = tn_exp(VECTOR(TN_F32, 1, 2));
    char *graph = tn_graphviz(&y, 1);
    ck_assert_str_eq(graph, "digraph tensorcl {\n"
                            "  d0_k0_t0 [label=\"t0 = load\\nf32[2]\", shape=box];\n"
                            "  subgraph cluster_0_1 {\n  label=\"kernel 1: map_exp\";\n"
                            "  d0_k0_t1 [label=\"t1 = exp(t0)\\nf32[2]\", shape=box];\n  }\n"
                            "  d0_k0_t0 -> d0_k0_t1;\n}\n");
    tn_free(graph);
    ck_assert_uint_eq(stats().launches, 0);
}
END_TEST

void add_moving_tests(Suite *suite)
{
    TCase *tests = area(suite, "moving");
    tcase_add_test(tests, a_prefix);
    tcase_add_loop_test(tests, several_at_once, 0, 2);
    tcase_add_test(tests, an_asynchronous_read_reports_failure);
    tcase_add_test(tests, transfers_are_lazy);
    tcase_add_test(tests, a_copy_outlives_its_source);
    tcase_add_test(tests, graphviz);
}
