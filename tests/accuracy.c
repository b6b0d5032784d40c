/* The f32 maths functions against OpenCL's ulp limits, on a sample of all bit patterns.
 * TENSORCL_TEST_STRIDE=1 tries every one. */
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
    FUNCTION(exp, 3), FUNCTION(expm1, 3), FUNCTION(tanh, 5), FUNCTION(sigmoid, 5),
    FUNCTION(log, 3), FUNCTION(log1p, 2), FUNCTION(log2, 3), FUNCTION(log10, 3),
    FUNCTION(sin, 4), FUNCTION(cos, 4),   FUNCTION(tan, 5),  FUNCTION(erf, 16),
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
    tcase_add_loop_test(tests, one_lane_does_not_spoil_the_others, TN_F32, TN_DTYPE_COUNT);
}
