/* Our own maths functions against OpenCL's ulp limits, on a sample of all bit patterns.
 * TENSORCL_TEST_STRIDE=1 tries every f32. */
#include "tests/support.h"

#include <float.h>

enum { CHUNK = 1 << 20 };

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

static const struct function {
    const char *name;
    tn_tensor (*ours)(tn_tensor x);
    double (*exact)(double x);
    double ulps;
} functions[] = {
#define FUNCTION(name, ulps) \
    { \
#name, tn_##name, name, ulps \
    }
    FUNCTION(exp, 3),  FUNCTION(expm1, 3), FUNCTION(tanh, 5),  FUNCTION(sigmoid, 5),
    FUNCTION(log, 3),  FUNCTION(log1p, 2), FUNCTION(log2, 3),  FUNCTION(log10, 3),
    FUNCTION(sin, 4),  FUNCTION(cos, 4),   FUNCTION(tan, 5),   FUNCTION(erf, 16),
    FUNCTION(sinh, 4), FUNCTION(cosh, 4),  FUNCTION(atanh, 5),
};

static double ulps_off(float got, double exact)
{
    if (got == (float)exact)
        return 0; /* as near as can be, and most are */
    if (isnan(got) || isnan(exact))
        return isnan(got) && isnan(exact) ? 0 : INFINITY;
    double capped = fmin(fmax(exact, -0x1p128), 0x1p128);
    double unit = ldexp(1, (int)clamp64(ilogb(exact), FLT_MIN_EXP - 1, FLT_MAX_EXP - 1) - 23);
    return fabs((isinf(got) ? copysign(0x1p128, got) : got) - capped) / unit;
}

START_TEST(within_the_ulp_limit)
{
    const struct function *f = &functions[_i];
    uint64_t stride = (uint64_t)setting("TENSORCL_TEST_STRIDE", 2039);
    float *x = test_alloc(CHUNK * sizeof *x);
    float *y = test_alloc(CHUNK * sizeof *y);
    double worst = 0;
    for (uint64_t bits = 0; bits <= UINT32_MAX;) {
        for (int i = 0; i < CHUNK; i++, bits += stride)
            memcpy(&x[i], &bits, sizeof *x);
        tn_scope_begin();
        tn_tensor input = tn_from_data(device(), TN_F32, TN_DIMS(CHUNK), x, CHUNK * sizeof *x);
        EXPECT_OK(tn_into_data(f->ours(input), y, CHUNK * sizeof *y));
        tn_scope_end(TN_NONE);
        for (int i = 0; i < CHUNK; i++) {
            double off = ulps_off(y[i], f->exact(x[i]));
            EXPECT(off <= f->ulps, "%s(%a) is %a, %.2f ulp off", f->name, x[i], y[i], off);
            worst = fmax(worst, off);
        }
    }
    if (stride == 1)
        fprintf(stderr, "%s: at most %.2f ulp\n", f->name, worst);
}
END_TEST

/* Any bits at all, and then numbers of everyday size. */
static float random_float(bool everyday)
{
    uint32_t bits = (uint32_t)random_below(1LL << 32);
    float x = 0;
    memcpy(&x, &bits, sizeof x);
    return everyday ? ldexpf((float)(int32_t)bits, -25 - (int)random_below(8)) : x;
}

START_TEST(pairs_are_within_the_ulp_limit)
{
    static const struct {
        tn_tensor (*ours)(tn_tensor x, tn_tensor y);
        double (*exact)(double x, double y);
        double ulps;
    } pairs[] = {{tn_pow, pow, 16}, {tn_atan2, atan2, 6}, {tn_hypot, hypot, 4}, {tn_fmod, fmod, 0}};
    float(*data)[CHUNK] = test_alloc(3 * sizeof *data);
    for (int i = 0; i < CHUNK; i++) {
        data[0][i] = random_float(i & 1);
        data[1][i] = random_float(i & 2);
    }
    tn_tensor x = tn_from_data(device(), TN_F32, TN_DIMS(CHUNK), data[0], sizeof *data);
    tn_tensor y = tn_from_data(device(), TN_F32, TN_DIMS(CHUNK), data[1], sizeof *data);
    EXPECT_OK(tn_into_data(pairs[_i].ours(x, y), data[2], sizeof *data));
    for (int i = 0; i < CHUNK; i++) {
        double off = ulps_off(data[2][i], pairs[_i].exact(data[0][i], data[1][i]));
        EXPECT(off <= pairs[_i].ulps, "%a and %a give %a, %.2f ulp off", data[0][i], data[1][i],
               data[2][i], off);
    }
    if (_i == 0 && strcmp(tn_device_describe(device())->schedule, "cpu") == 0)
        EXPECT_VALUES(tn_pow(VECTOR(TN_F32, 2, 10, 3, 7, 49, 0.1F, FLT_MAX),
                             VECTOR(TN_F32, -140, 10, 15, 8, 0.5, 1, 1)),
                      0x1p-140, 1e10, 14348907, 5764801, 7, 0.1F, FLT_MAX);
}
END_TEST

static double f64_ulps_off(double got, long double exact)
{
    if (got == (double)exact || (isnan(got) && isnan(exact)))
        return 0;
    int exponent = (int)clamp64(ilogbl(exact), DBL_MIN_EXP - 1, DBL_MAX_EXP - 1);
    return (double)ldexpl(fabsl(got - exact), DBL_MANT_DIG - 1 - exponent);
}

/* Any bits, everyday numbers, those near 1, and those nearest to multiples of pi/2. */
static double random_double(int kind)
{
    uint64_t bits = (uint64_t)random_below(1LL << 32) << 32 | (uint64_t)random_below(1LL << 32);
    double any = 0;
    memcpy(&any, &bits, sizeof any);
    double everyday = ldexp((double)(int64_t)bits, -52 - (int)random_below(16));
    return (double[]){any, everyday, 1 + ldexp((double)(int64_t)bits, -64),
                      (double)(random_below(40000) * acosl(0))}[kind % 4];
}

START_TEST(f64_is_within_the_ulp_limit)
{
    enum { COUNT = CHUNK / 4 };
    double(*data)[COUNT] = test_alloc(3 * sizeof *data);
    for (int i = 0; i < COUNT; i++) {
        data[0][i] = random_double(i);
        data[1][i] = random_double(i / 4);
    }
    tn_tensor x = tn_from_data(device(), TN_F64, TN_DIMS(COUNT), data[0], sizeof *data);
    tn_tensor y = tn_from_data(device(), TN_F64, TN_DIMS(COUNT), data[1], sizeof *data);
    tn_tensor ours[] = {tn_sin(x), tn_cos(x), tn_tan(x), tn_pow(x, y), tn_atan2(x, y)};
    const double limits[] = {4, 4, 5, 16, 6};
    EXPECT_OK(tn_into_data(ours[_i], data[2], sizeof *data));
    for (int i = 0; i < COUNT; i++) {
        long double a = data[0][i];
        long double b = data[1][i];
        long double exact = _i < 3 ? (long double (*[])(long double)){sinl, cosl, tanl}[_i](a)
                                   : (_i == 3 ? powl : atan2l)(a, b);
        double off = f64_ulps_off(data[2][i], exact);
        EXPECT(off <= limits[_i], "%La and %La give %a, %.2f ulp off", a, b, data[2][i], off);
    }
    if (_i == 3 && strcmp(tn_device_describe(device())->schedule, "cpu") == 0)
        EXPECT_VALUES(tn_pow(VECTOR(TN_F64, 2, 10, 3, 49, 0.1, DBL_MAX),
                             VECTOR(TN_F64, -1070, 22, 33, 0.5, 1, 1)),
                      0x1p-1070, 1e22, 5559060566555523, 7, 0.1, DBL_MAX);
}
END_TEST

START_TEST(one_lane_does_not_spoil_the_others)
{
    tn_tensor (*const trigonometry[])(tn_tensor) = {tn_sin, tn_cos, tn_tan};
    tn_dtype dtype = (tn_dtype)_i;
    array x = array_new(dtype, TN_DIMS(16));
    for (int i = 0; i < 16; i++)
        x.at[i] = converted(dtype, 0.001L);
    for (int i = 0; i < 6; i++) {
        x.at[15] = x.at[0];
        number alone = download(trigonometry[i / 2](upload(x))).at[0];
        x.at[15] = i % 2 ? INFINITY : 1e7;
        array beside = download(trigonometry[i / 2](upload(x)));
        for (int lane = 0; lane < 15; lane++)
            ck_assert_ldouble_eq(beside.at[lane], alone);
    }
}
END_TEST

void add_accuracy_tests(Suite *suite)
{
    TCase *tests = area(suite, "accuracy");
    tcase_add_loop_test(tests, within_the_ulp_limit, 0, COUNT_OF(functions));
    tcase_add_loop_test(tests, pairs_are_within_the_ulp_limit, 0, 4);
    tcase_add_loop_test(tests, f64_is_within_the_ulp_limit, 0, 5);
    tcase_add_loop_test(tests, one_lane_does_not_spoil_the_others, TN_F32, TN_DTYPE_COUNT);
}
