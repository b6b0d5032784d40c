/* Long programs must not grow in memory, in compiles or in time for each step. */
#include "tests/support.h"

#include <pthread.h>
#include <time.h>

/* Replaces loop state, with the temporaries in a scope of their own. */
#define STEP(state, next) (tn_scope_begin(), tn_assign(&(state), next), tn_scope_end(TN_NONE))

static uint64_t programs_built(void)
{
    return stats().compiles + stats().disk_cache_hits;
}

START_TEST(more_inputs_than_a_kernel_takes)
{
    enum { COUNT = 2000 };
    tn_tensor *terms = test_alloc(COUNT * sizeof *terms);
    for (int i = 0; i < COUNT; i++) {
        array a = array_random(TN_F32, TN_DIMS(_i == 2 ? 17 : 8), i, i);
        terms[i] = _i == 2 ? tn_slice(upload(a), RANGES({1, TN_OPEN, 2})) : upload(a);
    }
    for (int width = 1; _i == 1 && width < COUNT; width *= 2)
        for (int i = 0; i + width < COUNT; i += 2 * width)
            terms[i] = tn_add(terms[i], terms[i + width]);
    for (int i = 1; _i != 1 && i < COUNT; i++)
        terms[0] = tn_add(terms[0], terms[i]);
    expect_everywhere(terms[0], 1999000);
}
END_TEST

static void *count_up(void *result)
{
    tn_tensor x = TN_NONE;
    STEP(x, tn_full(device(), TN_F32, TN_DIMS(1), tn_int(0)));
    for (int i = 0; i < 500000; i++)
        STEP(x, tn_add(x, tn_int(1)));
    *(tn_tensor *)result = x;
    return NULL;
}

static void *release(void *t)
{
    tn_release(*(tn_tensor *)t);
    return NULL;
}

static void on_a_small_stack(void *(*work)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 * KIB);
    ck_assert_int_eq(pthread_create(&thread, &attributes, work, argument), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

START_TEST(a_deep_graph)
{
    tn_tensor x = TN_NONE;
    count_up(&x);
    EXPECT_VALUES(x, 500000);
    tn_release(x);
    on_a_small_stack(count_up, &x);
    on_a_small_stack(release, &x);
    ck_assert_uint_le(programs_built(), 8);
}
END_TEST

START_TEST(shared_nodes_are_walked_once)
{
    tn_tensor x = VECTOR(TN_F32, 1);
    for (int i = 0; i < 100; i++)
        x = tn_add(x, x);
    ck_assert_int_eq(launches_of(x), 1);
    EXPECT_VALUES(x, 0x1p100);
}
END_TEST

static float *ones_on_host(size_t count)
{
    float *ones = test_alloc(count * sizeof *ones);
    for (size_t i = 0; i < count; i++)
        ones[i] = 1;
    return ones;
}

START_TEST(an_accumulator_does_not_pin_its_inputs)
{
    enum { COUNT = 4 << 20 };
    const float *ones = ones_on_host(COUNT);
    tn_tensor sum = tn_keep(tn_int(0));
    for (int i = 0; i < 500; i++)
        STEP(sum, tn_add(sum, tn_from_data(device(), TN_F32, TN_DIMS(COUNT), ones,
                                           COUNT * sizeof *ones)));
    expect_everywhere(sum, 500);
    ck_assert_uint_lt(stats().peak_bytes, 512 * MIB);
    tn_release(sum);
}
END_TEST

START_TEST(no_compile_for_each_scalar_or_length)
{
    const float *ones = ones_on_host(1000);
    for (int n = 1; n <= 1000; n++) {
        tn_tensor x =
            _i ? tn_full(device(), TN_F32, TN_DIMS(n), tn_int(1))
               : tn_from_data(device(), TN_F32, TN_DIMS(n), ones, (size_t)n * sizeof *ones);
        EXPECT_VALUES(total(tn_mul(x, tn_int(n))), n * n);
    }
    ck_assert_uint_le(programs_built(), 10);
}
END_TEST

START_TEST(no_compile_for_each_pass)
{
    tn_tensor a = VECTOR(TN_F32, 1000);
    tn_tensor b =
        tn_keep(_i ? tn_full(device(), TN_F32, TN_DIMS(1), tn_int(0)) : VECTOR(TN_F32, 0));
    for (int pass = 1; pass <= 300; pass++) {
        STEP(b, tn_reshape(tn_add(b, tn_int(1)), _i ? TN_DIMS(1, 1, 1) : TN_DIMS(1)));
        EXPECT_VALUES(tn_add(b, a), 1000 + pass);
    }
    ck_assert_uint_le(programs_built(), 4);
    tn_release(b);
}
END_TEST

enum { SIDE = 512 };

static tn_tensor relaxed(tn_tensor u)
{
    const tn_range middle = {1, -1, 1};
    const tn_range before = {0, -2, 1};
    const tn_range after = {2, TN_OPEN, 1};
    tn_tensor around[] = {tn_slice(u, RANGES(middle, middle)), tn_slice(u, RANGES(before, middle)),
                          tn_slice(u, RANGES(after, middle)), tn_slice(u, RANGES(middle, before)),
                          tn_slice(u, RANGES(middle, after))};
    return tn_slice_assign(u, RANGES(middle, middle), tn_mul(tn_add_n(around, 5), tn_float(0.2)));
}

static void relax_on_host(float (*u)[SIDE], float (*next)[SIDE])
{
    for (int i = 1; i < SIDE - 1; i++)
        for (int j = 1; j < SIDE - 1; j++)
            next[i][j] = (u[i][j] + u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]) * 0.2F;
}

START_TEST(a_stencil_neither_explodes_nor_races)
{
    enum { STEPS = 10000, BYTES = sizeof(float[SIDE][SIDE]) };
    float(*grids)[SIDE][SIDE] = test_alloc(3 * (size_t)BYTES);
    for (int i = 0; i < SIDE * SIDE; i++)
        grids[0][i / SIDE][i % SIDE] = grids[1][i / SIDE][i % SIDE] =
            (float)(1 + random_below(1000));
    tn_tensor u = TN_NONE;
    STEP(u, tn_from_data(device(), TN_F32, TN_DIMS(SIDE, SIDE), grids[0], BYTES));
    for (int step = 1; step <= STEPS; step++) {
        STEP(u, relaxed(u));
        relax_on_host(grids[(step + 1) % 2], grids[step % 2]);
        if (step % 100 != 0)
            continue;
        EXPECT_OK(tn_into_data(u, grids[2], BYTES));
        EXPECT(memcmp((char *)grids[2], (char *)grids[0], BYTES) == 0, "step %d is wrong", step);
    }
    ck_assert_uint_le(stats().launches, 2 * (uint64_t)STEPS);
    ck_assert_uint_le(programs_built(), 4);
    ck_assert_uint_le(stats().peak_bytes, 4 * (uint64_t)BYTES);
    tn_release(u);
}
END_TEST

typedef struct training {
    number loss;
    uint64_t launches, late_programs, late_peak_growth;
} training;

static tn_tensor blend(tn_tensor old, double share, tn_tensor fresh)
{
    return tn_add(tn_mul(old, tn_float(1 - share)), tn_mul(fresh, tn_float(share)));
}

/* Fits p to a target with Adam. The gradient holds a reduction, as a model's would. */
static training train(int read_every, bool evaluates_state)
{
    tn_tensor target = stored(counting(TN_F32, TN_DIMS(4, 16)));
    tn_tensor state[3] = {TN_NONE, TN_NONE, TN_NONE}; /* p, m and v */
    for (int i = 0; i < 3; i++)
        STEP(state[i], stored_full(TN_F32, TN_DIMS(4, 16), 0));
    training t = {0};
    tn_stats start = stats();
    tn_stats halfway = start;
    for (int step = 1; step <= 1000; step++) {
        tn_scope_begin();
        tn_tensor error = tn_sub(state[0], target);
        tn_tensor loss = total(tn_square(error));
        tn_tensor g = tn_add(error, tn_mean(error, TN_DIMS(0), true));
        tn_assign(&state[1], blend(state[1], 0.1, g));
        tn_assign(&state[2], blend(state[2], 0.001, tn_square(g)));
        tn_tensor change = tn_div(state[1], tn_add(tn_sqrt(state[2]), tn_float(1e-8)));
        tn_assign(&state[0], tn_sub(state[0], tn_mul(change, tn_float(0.01))));
        if (evaluates_state)
            EXPECT_OK(tn_eval(state, 3));
        if (step % read_every == 0)
            t.loss = download(loss).at[0];
        tn_scope_end(TN_NONE);
        halfway = step == 500 ? stats() : halfway;
    }
    for (int i = 0; i < 3; i++)
        tn_release(state[i]);
    t.launches = stats().launches - start.launches;
    t.late_programs = programs_built() - halfway.compiles - halfway.disk_cache_hits;
    t.late_peak_growth = stats().peak_bytes - halfway.peak_bytes;
    return t;
}

START_TEST(optimiser_state_does_not_drift)
{
    training lazy = train(_i ? 100 : 1, false);
    training eager = train(_i ? 100 : 1, true);
    ck_assert_ldouble_eq_tol(lazy.loss, eager.loss, eager.loss * 1e-4);
    ck_assert_uint_le(2 * lazy.launches, 3 * eager.launches);
    ck_assert_uint_eq(lazy.late_programs, 0);
    ck_assert_uint_eq(lazy.late_peak_growth, 0);
}
END_TEST

START_TEST(the_pool_stays_bounded)
{
    const float *ones = ones_on_host((1 << 20) + 1024 * 2000);
    for (size_t i = 0; i < 2000; i++) {
        size_t count = (1 << 20) + 1024 * i;
        tn_scope_begin();
        EXPECT_VALUES(total(tn_from_data(device(), TN_F32, TN_DIMS((int64_t)count), ones,
                                         count * sizeof *ones)),
                      count);
        tn_scope_end(TN_NONE);
    }
    ck_assert_uint_le(stats().pooled_bytes, 256 * MIB);
    ck_assert_uint_le(stats().pooled_bytes, tn_device_describe(device())->max_pooled_bytes);
}
END_TEST

START_TEST(queued_work_does_not_pile_up)
{
    tn_tensor x = tn_keep(VECTOR(TN_F32, 0));
    size_t early = 0;
    for (int step = 1; step <= 100000; step++) {
        STEP(x, tn_add(x, tn_int(1)));
        EVAL(x);
        early = step == 10000 ? resident_bytes() : early;
    }
    expect_flat_memory(early);
    EXPECT_VALUES(x, 100000);
    tn_release(x);
}
END_TEST

/* The second half of the time must need no more memory than the first. */
START_TEST(a_soak_with_changing_shapes)
{
    time_t seconds = setting("TENSORCL_TEST_SOAK_SECONDS", 0);
    time_t start = time(NULL);
    const float *ones = ones_on_host(MIB / 16);
    size_t early = 0;
    int64_t step = 0;
    for (; step < 12000 || time(NULL) < start + seconds; step++) {
        int64_t m = 9 + random_below(248);
        int64_t n = 9 + random_below(248);
        tn_scope_begin();
        tn_tensor x =
            tn_from_data(device(), TN_F32, TN_DIMS(m, n), ones, (size_t)(m * n) * sizeof *ones);
        tn_tensor row_sums = tn_matmul(x, tn_transpose(tn_narrow(x, 0, random_below(m - 8), 9)));
        float sum = 0;
        EXPECT_OK(tn_into_data(total(tn_abs(row_sums)), &sum, sizeof sum));
        EXPECT(sum == (float)(9 * m * n), "step %ld is wrong", (long)step);
        tn_scope_end(TN_NONE);
        if (step % 100 == 0 && (step <= 6000 || time(NULL) < start + seconds / 2))
            early = (size_t)max64((int64_t)early, (int64_t)resident_bytes());
    }
    if (seconds > 0)
        printf("%ld steps: at most %zu KiB in the first half, and %zu at the end\n", (long)step,
               early / 1024, resident_bytes() / 1024);
    expect_flat_memory(early);
}
END_TEST

void add_growth_tests(Suite *suite)
{
    TCase *graphs = area(suite, "large_graphs");
    tcase_add_loop_test(graphs, more_inputs_than_a_kernel_takes, 0, 3);
    tcase_add_test(graphs, a_deep_graph);
    tcase_add_test(graphs, shared_nodes_are_walked_once);
    TCase *loops = area(suite, "loops");
    tcase_add_loop_test(loops, no_compile_for_each_scalar_or_length, 0, 2);
    tcase_add_loop_test(loops, no_compile_for_each_pass, 0, 2);
    tcase_add_test(loops, a_stencil_neither_explodes_nor_races);
    tcase_add_loop_test(loops, optimiser_state_does_not_drift, 0, 2);
    TCase *memory = area(suite, "memory");
    tcase_add_test(memory, an_accumulator_does_not_pin_its_inputs);
    tcase_add_test(memory, the_pool_stays_bounded);
    tcase_add_test(memory, queued_work_does_not_pile_up);
    tcase_add_test(area(suite, "soak"), a_soak_with_changing_shapes);
}
