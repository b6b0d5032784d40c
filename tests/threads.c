/* Many threads on the same tensors. CI also runs these under ThreadSanitizer. */
#include "tests/queues.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct worker {
    pthread_t thread;
    tn_tensor shared;
    int factor;
    float result;
} worker;

static void *sum_scaled(void *argument)
{
    worker *w = argument;
    tn_set_fusion(w->factor % 2);
    tn_scope_begin();
    tn_into_data(total(tn_mul(w->shared, tn_int(w->factor))), &w->result, sizeof w->result);
    tn_scope_end(TN_NONE);
    tn_release(w->shared);
    return NULL;
}

START_TEST(threads_share_a_lazy_value)
{
    setenv("TENSORCL_CACHE_DIR", scratch_path("cache"), 1);
    for (int round = 0; round < 50; round++) {
        worker workers[8];
        tn_scope_begin();
        tn_tensor shared = tn_add(stored(counting(TN_F32, TN_DIMS(100))), tn_int(1));
        for (int i = 0; i < COUNT_OF(workers); i++)
            workers[i] = (worker){.shared = tn_keep(shared), .factor = i};
        tn_scope_end(TN_NONE);
        for (int i = 0; i < COUNT_OF(workers); i++)
            pthread_create(&workers[i].thread, NULL, sum_scaled, &workers[i]);
        for (int i = 0; i < COUNT_OF(workers); i++) {
            pthread_join(workers[i].thread, NULL);
            ck_assert_float_eq(workers[i].result, 5050.0F * (float)i);
        }
    }
    ck_assert(tn_set_fusion(true)); /* the workers' settings were their own */
}
END_TEST

enum { THREADS = 8, SLOTS = 4, SIDE = 20 };

/* Each slot has a matrix that is 1 everywhere, under handles that other threads keep replacing. */
static _Atomic uint64_t slots[SLOTS];
static tn_device *places[3];

static tn_tensor still_ones(tn_tensor x, unsigned choice)
{
    switch (choice % 5) {
    case 0:
        return tn_div(tn_matmul(x, x), tn_int(SIDE));
    case 1:
        return tn_slice_assign(x, RANGES({0, 1, 1}), tn_int(1));
    case 2:
        return tn_to_device(x, places[choice / 5 % COUNT_OF(places)]);
    case 3:
        return tn_transpose(x);
    default:
        return tn_abs(x);
    }
}

static void *churn(void *seed)
{
    for (int i = 0; i < 150; i++) {
        tn_scope_begin();
        tn_tensor next =
            still_ones((tn_tensor){slots[rand_r(seed) % SLOTS]}, (unsigned)rand_r(seed));
        float values[SIDE * SIDE];
        if (tn_check(next) != TN_ERROR_HANDLE) {
            tn_release(
                (tn_tensor){atomic_exchange(&slots[rand_r(seed) % SLOTS], tn_keep(next).id)});
            EXPECT_OK(tn_into_data(next, values, sizeof values));
            EXPECT(values[0] == 1 && values[SIDE * SIDE - 1] == 1, "a value is not 1");
        }
        tn_scope_end(TN_NONE);
    }
    return NULL;
}

START_TEST(threads_build_evaluate_and_release_shared_tensors)
{
    places[0] = device();
    places[1] = new_device(false);
    places[2] = new_device(true);
    for (int i = 0; i < SLOTS; i++)
        slots[i] = tn_keep(tn_ones(device(), TN_F32, TN_DIMS(SIDE, SIDE))).id;
    pthread_t threads[THREADS];
    unsigned seeds[THREADS] = {1, 2, 3, 4, 5, 6, 7, 8};
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, churn, &seeds[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < SLOTS; i++)
        tn_release((tn_tensor){slots[i]});
}
END_TEST

void add_thread_tests(Suite *suite)
{
    TCase *tests = area(suite, "threads");
    tcase_add_test(tests, threads_share_a_lazy_value);
    tcase_add_test(tests, threads_build_evaluate_and_release_shared_tensors);
}
