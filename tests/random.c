/* Random numbers. */
#include "tests/support.h"

enum { DRAWS = 65536 };

/* The first two words of Philox4x32-10, from its paper's description. */
static uint64_t philox(uint64_t counter, uint64_t seed)
{
    uint32_t words[] = {(uint32_t)counter, (uint32_t)(counter >> 32), 0, 0};
    for (uint32_t round = 0; round < 10; round++) {
        uint64_t first = 0xd2511f53ULL * words[0];
        uint64_t second = 0xcd9e8d57ULL * words[2];
        words[0] = (uint32_t)(second >> 32) ^ words[1] ^ ((uint32_t)seed + round * 0x9e3779b9);
        words[1] = (uint32_t)second;
        words[2] =
            (uint32_t)(first >> 32) ^ words[3] ^ ((uint32_t)(seed >> 32) + round * 0xbb67ae85);
        words[3] = (uint32_t)first;
    }
    return (uint64_t)words[1] << 32 | words[0];
}

static number moment(array a, int power)
{
    number sum = 0;
    for (int64_t i = 0; i < a.size; i++)
        sum += powl(a.at[i], power);
    return sum / (number)a.size;
}

START_TEST(streams_are_philox_on_every_device)
{
    ck_assert_uint_eq(philox(0, 0), 0xe169c58d6627e8d5); /* Random123's known answer */
    tn_set_fusion(_i);
    tn_generator generator = {0x0123456789abcdef, UINT32_MAX - 20};
    const tn_generator start = generator;
    array bits =
        download(tn_random_uniform(&generator, device(), TN_U64, TN_DIMS(37), TN_NONE, TN_NONE));
    array reals =
        download(tn_random_uniform(&generator, device(), TN_F32, TN_DIMS(37), TN_NONE, TN_NONE));
    for (uint64_t i = 0; i < 37; i++) {
        ck_assert(bits.at[i] == philox(start.counter + i, start.seed));
        ck_assert(reals.at[i] == ldexpl(philox(start.counter + 37 + i, start.seed) >> 40, -24));
    }
    ck_assert_uint_eq(generator.counter, start.counter + 74);
}
END_TEST

START_TEST(uniform_is_half_open)
{
    tn_dtype dtype = (tn_dtype)_i;
    int low = lowest_of(dtype) < 0 ? -3 : 0;
    array a = download(tn_random_uniform(&(tn_generator){7, 0}, device(), dtype, TN_DIMS(DRAWS),
                                         tn_int(low), tn_int(2)));
    int counts[5] = {0};
    for (int64_t i = 0; i < a.size; i++) {
        EXPECT(a.at[i] >= low && a.at[i] < 2, "%Lg is out of range", a.at[i]);
        counts[(int)floorl(a.at[i]) - low]++;
    }
    for (int i = 0; i < 2 - low; i++)
        ck_assert_int_lt(abs(counts[i] - DRAWS / (2 - low)), 600);
}
END_TEST

/* Scaling or reducing 64 bits to this range would hit one residue, or one third, twice as often. */
START_TEST(a_wide_integer_range_is_unbiased)
{
    array a = download(tn_random_uniform(&(tn_generator){1, 0}, device(), TN_U64, TN_DIMS(DRAWS),
                                         tn_int(0), tn_uint(3ULL << 62)));
    int residues = 0;
    int low = 0;
    for (int64_t i = 0; i < a.size; i++) {
        residues += (uint64_t)a.at[i] % 3 == 0;
        low += a.at[i] < 0x1p62L;
    }
    ck_assert_int_lt(abs(residues - DRAWS / 3), 600);
    ck_assert_int_lt(abs(low - DRAWS / 3), 600);
}
END_TEST

START_TEST(normals)
{
    tn_dtype dtype = (tn_dtype)_i;
    tn_generator generator = {3, 0};
    tn_tensor draw = tn_random_normal(&generator, device(), dtype, TN_DIMS(DRAWS), 0, 1);
    expect_everywhere(tn_sub(draw, draw), 0);
    array a = download(draw);
    ck_assert(fabsl(moment(a, 1)) < 0.02 && fabsl(moment(a, 2) - 1) < 0.025 &&
              fabsl(moment(a, 4) - 3) < 0.2);
    const int64_t *order = stable_order(a, false);
    int repeats = 0;
    for (int64_t i = 1; i < a.size; i++)
        repeats += a.at[order[i]] == a.at[order[i - 1]];
    ck_assert(dtype < TN_F32 || repeats < DRAWS / 100);
    generator.counter = 1ULL << 32;
    array later = download(tn_random_normal(&generator, device(), dtype, TN_DIMS(DRAWS), 0, 1));
    ck_assert(later.at[0] != a.at[0] && later.at[1] != a.at[1]);
    array wide = download(tn_random_normal(&generator, device(), dtype, TN_DIMS(DRAWS), 0,
                                           (double)highest_of(dtype)));
    ck_assert(isfinite(moment(wide, 1)));
}
END_TEST

START_TEST(bernoulli_and_integer_normals)
{
    tn_generator generator = {5, 0};
    tn_dtype dtype = (tn_dtype[]){TN_BOOL, TN_F16}[_i];
    expect_everywhere(tn_random_bernoulli(&generator, device(), dtype, TN_DIMS(DRAWS), 0), 0);
    expect_everywhere(tn_random_bernoulli(&generator, device(), dtype, TN_DIMS(DRAWS), 1), 1);
    ck_assert(fabsl(moment(download(tn_random_bernoulli(&generator, device(), dtype, TN_DIMS(DRAWS),
                                                        0.3)),
                           1) -
                    0.3) < 0.01);
    ck_assert(fabsl(moment(download(tn_random_normal(&generator, device(), TN_I32, TN_DIMS(DRAWS),
                                                     100, 5)),
                           1) -
                    99.5) < 0.1);
}
END_TEST

START_TEST(a_refused_draw_does_not_advance)
{
    tn_generator g = {0};
    expect_error(tn_random_uniform(&g, device(), TN_U8, TN_DIMS(3), tn_int(0), tn_int(257)),
                 TN_ERROR_ARGUMENT, "0 to 257");
    expect_error(tn_random_uniform(&g, device(), TN_F32, TN_DIMS(3), tn_int(1), tn_int(1)),
                 TN_ERROR_ARGUMENT, "is empty");
    expect_error(tn_random_normal(&g, device(), TN_F32, TN_DIMS(3), 0, -1), TN_ERROR_ARGUMENT,
                 "deviation of -1");
    expect_error(tn_random_bernoulli(&g, device(), TN_F32, TN_DIMS(3), NAN), TN_ERROR_ARGUMENT,
                 "not a probability");
    expect_error(tn_random_bernoulli(NULL, device(), TN_F32, TN_DIMS(3), 0), TN_ERROR_ARGUMENT,
                 "generator is NULL");
    ck_assert_int_eq(tn_size(tn_random_normal(&g, device(), TN_F32, TN_DIMS(0), 0, 1)), 0);
    ck_assert_uint_eq(g.counter, 0);
}
END_TEST

void add_random_tests(Suite *suite)
{
    TCase *tests = area(suite, "random");
    tcase_add_loop_test(tests, streams_are_philox_on_every_device, 0, 2);
    tcase_add_loop_test(tests, uniform_is_half_open, 0, TN_DTYPE_COUNT);
    tcase_add_test(tests, a_wide_integer_range_is_unbiased);
    tcase_add_loop_test(tests, normals, TN_F16, TN_DTYPE_COUNT);
    tcase_add_loop_test(tests, bernoulli_and_integer_normals, 0, 2);
    tcase_add_test(tests, a_refused_draw_does_not_advance);
}
