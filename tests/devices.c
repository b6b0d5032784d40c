/* Several devices at once. With more platforms installed, these tests take in all of them. */
#include "tests/queues.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { MOST = 16, PATIENCE_MS = 20000 };

/* Every device, and two more: one that shares a context and one that does not. */
static int all_devices(tn_device **devices)
{
    setenv("POCL_DEVICES", "pthread pthread", 1);
    ck_assert_int_ge(tn_device_count(), setting("TENSORCL_TEST_DEVICES", on_pocl() ? 2 : 1));
    new_device(true);
    new_device(false);
    int count = (int)min64(tn_device_count(), MOST);
    for (int i = 0; i < count; i++)
        devices[i] = tn_device_get(i);
    return count;
}

START_TEST(shards_come_back_whole)
{
    tn_device *devices[MOST];
    int count = all_devices(devices);
    array x = array_random(TN_I32, TN_DIMS(3, 101), -9, 9);
    tn_tensor pieces[MOST];
    for (int weighted = 0; weighted < 2; weighted++) {
        EXPECT_OK(tn_shard(upload(x), -1, devices, weighted ? (double[MOST]){3, 0, 1} : NULL, count,
                           pieces));
        ck_assert_int_eq(tn_shape(pieces[0]).at[1], weighted ? 76 : llround(101.0 / count));
        for (int i = 0; i < count; i++) {
            ck_assert_ptr_eq(tn_device_of(pieces[i]), devices[i]);
            pieces[i] = tn_neg(pieces[i]);
        }
        EXPECT_ARRAY(tn_neg(tn_unshard(pieces, count, 1, devices[count - 1])), x);
    }
    uint64_t launches = stats().launches;
    tn_shard(upload(x), 0, (tn_device *[]){devices[count - 1], devices[count - 2]}, NULL, 2,
             pieces + 2);
    EXPECT_ARRAY(tn_unshard(pieces + 2, 2, 0, devices[1]), x);
    ck_assert_uint_eq(stats().launches, launches); /* whole rows leave from where they lie */
    expect_error(tn_add(tn_neg(pieces[0]), tn_to_device(pieces[0], devices[1])), TN_ERROR_DEVICE,
                 "different devices");
}
END_TEST

START_TEST(all_reduce_is_in_order_and_the_same_everywhere)
{
    tn_device *devices[MOST];
    int count = all_devices(devices);
    tn_tensor x[MOST];
    tn_tensor out[MOST];
    EXPECT_OK(tn_replicate(VECTOR(TN_F32, 1, 1), devices, count, x));
    x[0] = tn_to_device(VECTOR(TN_F32, 1 << 24, 1 + count),
                        devices[0]); /* each 1 after 2^24 is lost */
    const number wanted[][2] = {
        {1 << 24, 2 * count}, {(float)(1 << 24) / (float)count, 2}, {1 << 24, 1 + count}};
    for (tn_reduction reduction = TN_REDUCE_SUM; reduction <= TN_REDUCE_MAX; reduction++) {
        EXPECT_OK(tn_all_reduce(x, count, reduction, out));
        EXPECT_OK(tn_eval(out, count));
        for (int i = 0; i < count; i++) {
            ck_assert_ptr_eq(tn_device_of(out[i]), devices[i]);
            expect_values(out[i], wanted[reduction], 2, "the reduction");
        }
    }
    tn_replicate(VECTOR(TN_F16, 60000), devices, count, x);
    tn_all_reduce(x, count, TN_REDUCE_MEAN, x);
    EXPECT_VALUES(x[1], 60000);
}
END_TEST

START_TEST(bad_lists)
{
    tn_device *devices[] = {device(), NULL};
    tn_tensor x = VECTOR(TN_F32, 1, 2);
    tn_tensor out[2];
    ck_assert_int_eq(tn_shard(x, 1, devices, NULL, 1, out), TN_ERROR_AXIS);
    ck_assert_int_eq(tn_shard(x, 0, devices, NULL, 1, NULL), TN_ERROR_ARGUMENT);
    ck_assert_int_eq(tn_shard(x, 0, devices, (double[]){-1, 2}, 2, out), TN_ERROR_ARGUMENT);
    expect_error(out[1], TN_ERROR_ARGUMENT, "shard: the weights");
    ck_assert_int_eq(tn_replicate(x, devices, 2, out), TN_ERROR_DEVICE);
    expect_error(out[0], TN_ERROR_DEVICE, "replicate: the device is NULL");
    ck_assert_int_eq(tn_all_reduce((tn_tensor[]){x, VECTOR(TN_F32, 1)}, 2, TN_REDUCE_SUM, out),
                     TN_ERROR_SHAPE);
    expect_error(out[0], TN_ERROR_SHAPE, "tensor 1 is f32[1], but the first is f32[2]");
    expect_error(tn_unshard(out, 0, 0, device()), TN_ERROR_ARGUMENT, "unshard");
    ck_assert_int_eq(tn_device_partition(device(), 1000, devices), TN_ERROR_ARGUMENT);
}
END_TEST

/* It is longer than the chunks that can be in flight at once. */
START_TEST(a_long_transfer)
{
    tn_device *other = new_device(_i);
    tn_dims shape = TN_DIMS(25 * MIB + 3);
    for (int round = 0; round < 2; round++) {
        tn_tensor moved =
            tn_to_device(tn_add(tn_iota(device(), TN_I32, shape), tn_int(round)), other);
        tn_tensor right = tn_equal(tn_sub(moved, tn_iota(other, TN_I32, shape)), tn_int(round));
        EXPECT_VALUES(tn_all(right, TN_ALL_AXES, false), 1);
    }
    ck_assert_uint_eq(stats().downloaded_bytes, _i ? 0 : 8 * shape.at[0]);
}
END_TEST

static void *evaluate(void *t)
{
    EVAL(*(tn_tensor *)t);
    return NULL;
}

static tn_tensor some_work(tn_device *on)
{
    return total(tn_iota(on, TN_I32, TN_DIMS(100)));
}

/* While one producer is held up, the two other devices get their work. */
START_TEST(each_device_has_work_before_the_host_waits)
{
    tn_device *devices[] = {device(), new_device(false), new_device(false)};
    for (int gated = 0; gated < 2; gated++) { /* a kernel's first launch waits */
        tn_tensor parts[] = {some_work(devices[0]), some_work(devices[1]), some_work(devices[2])};
        tn_all_reduce(parts, 3, TN_REDUCE_SUM, parts);
        uint64_t before[] = {tn_device_stats(devices[0]).launches,
                             tn_device_stats(devices[2]).launches};
        cl_event gate = gated ? close_gate(devices[1]) : NULL;
        pthread_t thread;
        pthread_create(&thread, NULL, evaluate, &parts[0]);
        for (int ms = 0; tn_device_stats(devices[0]).launches == before[0] ||
                         tn_device_stats(devices[2]).launches == before[1];
             ms++) {
            ck_assert_int_lt(ms, PATIENCE_MS);
            usleep(1000);
        }
        if (gate)
            open_gate(gate);
        pthread_join(thread, NULL);
        EXPECT_VALUES(parts[2], 3 * 4950);
    }
}
END_TEST

START_TEST(a_source_outlives_a_direct_copy)
{
    tn_device *other = new_device(true);
    for (int gated = 0; gated < 2; gated++) {
        tn_tensor x = VECTOR(TN_F32, 1, 2, 3);
        tn_tensor copy = tn_to_device(x, other);
        cl_event gate = gated ? close_gate(other) : NULL;
        EVAL(copy);
        tn_tensor negated = tn_neg(x);
        tn_release(x);
        EXPECT_VALUES(negated, -1, -2, -3);
        EXPECT_VALUES(VECTOR(TN_F32, 7, 8, 9), 7, 8, 9);
        if (gate)
            open_gate(gate);
        EXPECT_VALUES(copy, 1, 2, 3);
    }
}
END_TEST

START_TEST(parts_of_a_device)
{
    tn_device *parts[2];
    tn_device *again[2];
    const tn_device_info *whole = tn_device_describe(device());
    if (whole->type != TN_DEVICE_CPU || whole->compute_units < 2) {
        ck_assert(tn_device_partition(device(), 2, parts) == TN_OK ||
                  strstr(tn_last_error(), "device_partition"));
        return;
    }
    EXPECT_OK(tn_device_partition(device(), 2, parts));
    EXPECT_OK(tn_device_partition(device(), 2, again));
    ck_assert(again[1] == parts[1] && tn_device_describe(device()) == whole &&
              tn_device_describe(parts[0])->added);
    ck_assert_int_eq(tn_device_describe(parts[1])->compute_units, whole->compute_units / 2);
    tn_tensor sums[] = {some_work(parts[0]), some_work(parts[1])};
    tn_all_reduce(sums, 2, TN_REDUCE_SUM, sums);
    EXPECT_VALUES(sums[1], 9900);
    ck_assert_uint_eq(tn_device_stats(parts[0]).uploaded_bytes, 0);
}
END_TEST

static void note_status(tn_status status, void *calls)
{
    *(atomic_int *)calls += 100 + (int)status;
}

START_TEST(a_reading_calls_back_once_all_has_arrived)
{
    tn_device *other = new_device(false);
    int64_t sum = 0;
    float first = 0;
    tn_tensor picked = tn_take(VECTOR(TN_F32, 5, 6), VECTOR(TN_I32, _i ? 2 : 0), 0);
    tn_read reads[] = {{stored(some_work(other)), &sum, sizeof sum},
                       {stored(picked), &first, sizeof first}};
    atomic_int calls = 0;
    tn_reading *reading = NULL;
    cl_event gate = close_gate(other);
    EXPECT_OK(tn_into_data_async(reads, 2, &reading));
    EXPECT_OK(tn_reading_notify(reading, note_status, &calls));
    ck_assert_int_eq(tn_reading_notify(reading, note_status, &calls), TN_ERROR_ARGUMENT);
    EXPECT_OK(tn_synchronize(device()));
    ck_assert(calls == 0 && !tn_reading_done(reading));
    open_gate(gate);
    tn_status wanted = _i ? TN_ERROR_INDEX : TN_OK;
    ck_assert_int_eq(tn_reading_wait(reading), wanted);
    ck_assert(calls == 100 + (int)wanted && sum == 4950 && (_i || first == 5));
}
END_TEST

START_TEST(trimming_empties_the_pool)
{
    tn_release(stored_full(TN_F32, TN_DIMS(MIB / 4), 1));
    tn_tensor held = VECTOR(TN_F32, 1);
    ck_assert(stats().pooled_bytes == MIB && stats().peak_bytes == MIB);
    EXPECT_OK(tn_device_trim(device()));
    ck_assert(stats().pooled_bytes == 0 && stats().bytes_in_use > 0);
    EXPECT_VALUES(held, 1);
}
END_TEST

void add_device_tests(Suite *suite)
{
    TCase *tests = area(suite, "devices");
    tcase_add_test(tests, shards_come_back_whole);
    tcase_add_test(tests, all_reduce_is_in_order_and_the_same_everywhere);
    tcase_add_test(tests, bad_lists);
    tcase_add_loop_test(tests, a_long_transfer, 0, 2);
    tcase_add_test(tests, each_device_has_work_before_the_host_waits);
    tcase_add_test(tests, a_source_outlives_a_direct_copy);
    tcase_add_test(tests, parts_of_a_device);
    tcase_add_loop_test(tests, a_reading_calls_back_once_all_has_arrived, 0, 2);
    tcase_add_test(tests, trimming_empties_the_pool);
}
