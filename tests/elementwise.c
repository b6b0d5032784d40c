/* Each elementwise operation on each dtype, at every pair of awkward values. */
#include "tests/trial.h"

typedef enum result_rule { SAME, TO_FLOAT, TO_BOOL } result_rule;

static int128 multiply(int128 a, int128 b)
{
    return (int128)((uint128)a * (uint128)b);
}

/* Rounding a product of doubles to long double first could land it on a tie. */
static number times(tn_dtype dtype, number x, number y)
{
    return dtype == TN_F64 ? (double)x * (double)y : x * y;
}

static int128 floor_quotient(int128 a, int128 b)
{
    return b == 0 ? 0 : a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static int128 power(int128 a, int128 b)
{
    if (b < 0)
        return a == 1 || a == -1 ? (b % 2 ? a : 1) : 0;
    int128 result = 1;
    for (int bit = 63; bit >= 0; bit--)
        result = multiply(multiply(result, result), b >> bit & 1 ? a : 1);
    return result;
}

static number python_remainder(number a, number b)
{
    number rest = fmodl(a, b);
    return rest == 0 ? copysignl(0, b) : (rest < 0) == (b < 0) ? rest : rest + b;
}

static number python_floor_div(number a, number b)
{
    if (b == 0 || isinf(a))
        return b == 0 ? a / b : NAN;
    return isinf(b) && a != 0 && (a < 0) != (b < 0) ? -1 + 0 * a : floorl(a / b);
}

static number next_after(tn_dtype dtype, number x, number y)
{
    if (isnan(x) || isnan(y) || x == y)
        return isnan(x) ? x : y;
    if (isinf(x))
        return copysignl(highest_of(dtype), x);
    number unit = unit_in_last_place(dtype, nextafterl(x, y));
    return copysignl(converted(dtype, y > x ? x + unit : x - unit), x == 0 ? y : x);
}

static number log_add_exp(number x, number y)
{
    return x == y ? x + logl(2) : larger_number(x, y) + log1pl(expl(-fabsl(x - y)));
}

/* X(name, rule, the classes that it takes, ulps allowed, on floats x and y, on integers a and b).
 * `t` is the dtype that it computes in. */
// clang-format off
#define CASES(X) \
    X(copy, SAME, "fiub", 0, x, a) \
    X(add, SAME, "fiub", 0, x + y, a + b) \
    X(sub, SAME, "fiu", 0, x - y, a - b) \
    X(mul, SAME, "fiub", 0, times(t, x, y), multiply(a, b)) \
    X(div, TO_FLOAT, "fiub", 2.5, x / y, 0) \
    X(trunc_div, SAME, "fiu", 2.5, truncl(converted(t == TN_F64 ? t : TN_F32, x / y)), b ? a / b : 0) \
    X(fmod, SAME, "fiu", 0, fmodl(x, y), b ? a % b : 0) \
    X(floor_div, SAME, "fiu", 2.5, python_floor_div(x, y), floor_quotient(a, b)) \
    X(remainder, SAME, "fiu", 0, python_remainder(x, y), b ? a - floor_quotient(a, b) * b : 0) \
    X(pow, SAME, "fiu", 16, powl(x, y), power(a, b)) \
    X(maximum, SAME, "fiub", 0, larger_number(x, y), a > b ? a : b) \
    X(minimum, SAME, "fiub", 0, smaller_number(x, y), a < b ? a : b) \
    X(squared_difference, SAME, "fiu", 0, times(t, converted(t, x - y), converted(t, x - y)), \
      multiply(a - b, a - b)) \
    X(equal, TO_BOOL, "fiub", 0, x == y, a == b) \
    X(not_equal, TO_BOOL, "fiub", 0, x != y, a != b) \
    X(greater, TO_BOOL, "fiub", 0, x > y, a > b) \
    X(greater_equal, TO_BOOL, "fiub", 0, x >= y, a >= b) \
    X(less, TO_BOOL, "fiub", 0, x < y, a < b) \
    X(less_equal, TO_BOOL, "fiub", 0, x <= y, a <= b) \
    X(logical_and, TO_BOOL, "fiub", 0, x != 0 && y != 0, a && b) \
    X(logical_or, TO_BOOL, "fiub", 0, x != 0 || y != 0, a || b) \
    X(logical_xor, TO_BOOL, "fiub", 0, (x == 0) != (y == 0), (a == 0) != (b == 0)) \
    X(logical_not, TO_BOOL, "fiub", 0, x == 0, a == 0) \
    X(bitwise_and, SAME, "iub", 0, 0, (a) & (b)) \
    X(bitwise_or, SAME, "iub", 0, 0, a | b) \
    X(bitwise_xor, SAME, "iub", 0, 0, a ^ b) \
    X(bitwise_not, SAME, "iub", 0, 0, t == TN_BOOL ? !a : ~a) \
    X(shift_left, SAME, "iu", 0, 0, b >= 0 && b < 64 ? multiply(a, (int128)1 << b) : 0) \
    X(shift_right, SAME, "iu", 0, 0, b >= 0 && b < 64 ? a >> b : -(a < 0)) \
    X(neg, SAME, "fiu", 0, -x, -a) \
    X(abs, SAME, "fiub", 0, fabsl(x), a < 0 ? -a : a) \
    X(relu, SAME, "fiub", 0, x <= 0 ? 0 : x, a < 0 ? 0 : a) \
    X(sign, SAME, "fiu", 0, x == 0 || isnan(x) ? x : copysignl(1, x), a < 0 ? -1 : a > 0) \
    X(square, SAME, "fiub", 0, times(t, x, x), multiply(a, a)) \
    X(floor, SAME, "fiub", 0, floorl(x), a) \
    X(ceil, SAME, "fiub", 0, ceill(x), a) \
    X(round, SAME, "fiub", 0, rintl(x), a) \
    X(round_away, SAME, "fiub", 0, roundl(x), a) \
    X(sqrt, TO_FLOAT, "fiub", 3, sqrtl(x), 0) \
    X(rsqrt, TO_FLOAT, "fiub", 2, 1 / sqrtl(x), 0) \
    X(reciprocal, TO_FLOAT, "fiub", 2.5, 1 / x, 0) \
    X(exp, TO_FLOAT, "fiub", 3, expl(x), 0) \
    X(expm1, TO_FLOAT, "fiub", 3, expm1l(x), 0) \
    X(log, TO_FLOAT, "fiub", 3, logl(x), 0) \
    X(log1p, TO_FLOAT, "fiub", 2, log1pl(x), 0) \
    X(log2, TO_FLOAT, "fiub", 3, log2l(x), 0) \
    X(log10, TO_FLOAT, "fiub", 3, log10l(x), 0) \
    X(sin, TO_FLOAT, "fiub", 4, sinl(x), 0) \
    X(cos, TO_FLOAT, "fiub", 4, cosl(x), 0) \
    X(tan, TO_FLOAT, "fiub", 5, tanl(x), 0) \
    X(asin, TO_FLOAT, "fiub", 4, asinl(x), 0) \
    X(acos, TO_FLOAT, "fiub", 4, acosl(x), 0) \
    X(atan, TO_FLOAT, "fiub", 5, atanl(x), 0) \
    X(tanh, TO_FLOAT, "fiub", 5, tanhl(x), 0) \
    X(sinh, TO_FLOAT, "fiub", 4, sinhl(x), 0) \
    X(cosh, TO_FLOAT, "fiub", 4, coshl(x), 0) \
    X(asinh, TO_FLOAT, "fiub", 4, asinhl(x), 0) \
    X(acosh, TO_FLOAT, "fiub", 4, acoshl(x), 0) \
    X(atanh, TO_FLOAT, "fiub", 5, atanhl(x), 0) \
    X(erf, TO_FLOAT, "fiub", 16, erfl(x), 0) \
    X(atan2, TO_FLOAT, "fiub", 6, atan2l(x, y), 0) \
    X(hypot, TO_FLOAT, "fiub", 4, hypotl(x, y), 0) \
    X(logaddexp, TO_FLOAT, "fiub", 16, log_add_exp(x, y), 0) \
    X(copysign, TO_FLOAT, "fiub", 0, copysignl(x, y), 0) \
    X(nextafter, TO_FLOAT, "fiub", 0, next_after(t, x, y), 0) \
    X(isnan, TO_BOOL, "fiub", 0, isnan(x) != 0, 0) \
    X(isinf, TO_BOOL, "fiub", 0, isinf(x) != 0, 0) \
    X(isfinite, TO_BOOL, "fiub", 0, isfinite(x) != 0, 1) \
    X(signbit, TO_BOOL, "fiub", 0, signbit(x) != 0, a < 0) \
    X(trunc, SAME, "fiub", 0, truncl(x), a) \
    X(sigmoid, TO_FLOAT, "fiub", 5, 1 / (1 + expl(-x)), 0)
// clang-format on

#define X(name, rule, classes, ulps, on_floats, on_integers) \
    static number exact_##name(tn_dtype t, number x, __attribute__((unused)) number y) \
    { \
        if (holds_floats(t)) \
            return (on_floats); \
        __attribute__((unused)) const int128 a = (int128)x, b = (int128)y; \
        return wrapped((rule) == TO_BOOL ? TN_BOOL : t, (on_integers)); \
    }
CASES(X)
#undef X

static const struct operation {
    const char *name;
    result_rule rule;
    const char *classes;
    double ulps;
    number (*exact)(tn_dtype t, number x, number y);
} operations[] = {
#define X(name, rule, classes, ulps, ...) {#name, rule, classes, ulps, exact_##name},
    CASES(X)
#undef X
};

enum { OPERATIONS = COUNT_OF(operations) };

static tn_tensor call(const struct operation *o, tn_tensor x, tn_tensor y)
{
    const tn_operation *found = tn_operation_find(o->name);
    tn_argument arguments[] = {{TN_ARGUMENT_TENSOR, .tensor = x},
                               {TN_ARGUMENT_TENSOR, .tensor = y}};
    return tn_apply(found, arguments, found->parameter_count);
}

static bool takes(const struct operation *o, tn_dtype dtype)
{
    return is_among(o->classes, dtype);
}

static bool is_close(tn_dtype dtype, number got, number exact, double ulps)
{
    number rounded = converted(dtype, exact);
    if (isnan(got) || isnan(exact))
        return isnan(got) && isnan(exact);
    if (got == rounded)
        return exact != 0 || !signbit(got) == !signbit(rounded);
    /* The narrow floats are computed in f32, whose error can only tip their own rounding. */
    double allowed = dtype == TN_F16 || dtype == TN_BF16 ? fmin(ulps, 0.51) : ulps;
    return holds_floats(dtype) && fabsl(got - exact) <= allowed * unit_in_last_place(dtype, exact);
}

static void check_operation(const struct operation *o, array got, array x, array y, tn_dtype dtype)
{
    tn_dtype inner = o->rule == TO_FLOAT && !holds_floats(dtype) ? TN_F32 : dtype;
    ck_assert_int_eq(got.dtype, o->rule == TO_BOOL ? TN_BOOL : inner);
    for (int64_t i = 0; i < got.size; i++) {
        number exact = o->exact(inner, converted(inner, x.at[i]), converted(inner, y.at[i]));
        EXPECT(is_close(got.dtype, got.at[i], exact, o->ulps),
               "%s %s(%.21Lg, %.21Lg) is %.21Lg, not %.21Lg", tn_dtype_name(dtype), o->name,
               x.at[i], y.at[i], got.at[i], exact);
    }
}

static void every_pair(tn_dtype dtype, array *x, array *y)
{
    array edges = array_of_edges(dtype);
    *y = array_broadcast(edges, TN_DIMS(edges.size, edges.size));
    *x = array_permute(*y, TN_DIMS(1, 0));
}

static void check_all(tn_tensor left, tn_tensor right, array x, array y)
{
    tn_tensor results[OPERATIONS];
    for (int i = 0; i < OPERATIONS; i++) {
        results[i] = call(&operations[i], left, right);
        if (!takes(&operations[i], x.dtype)) {
            expect_error(results[i], TN_ERROR_DTYPE, tn_dtype_name(x.dtype));
            results[i] = left;
        }
    }
    EXPECT_OK(tn_eval(results, OPERATIONS));
    for (int i = 0; i < OPERATIONS; i++)
        if (takes(&operations[i], x.dtype))
            check_operation(&operations[i], download(results[i]), x, y, x.dtype);
}

START_TEST(matches_the_reference)
{
    array x;
    array y;
    every_pair((tn_dtype)_i, &x, &y);
    check_all(upload(x), upload(y), x, y);
}
END_TEST

static void check_trial(const trial *t, const void *context)
{
    (void)context;
    trial other = trial_of("", t->x.dtype, t->x.shape, 0, t->layout, AWKWARD);
    check_all(t->tensor, other.tensor, t->x, other.x);
}

START_TEST(in_every_layout)
{
    run_trials("each elementwise operation", 1, "fiub", AWKWARD, check_trial, NULL);
    array single = array_random(TN_I32, TN_NO_DIMS, 1, 9);
    check_all(upload(single), upload(single), single, single);
}
END_TEST

static tn_tensor weak(tn_dtype dtype, number value)
{
    if (holds_floats(dtype))
        return tn_float((double)value);
    return dtype == TN_BOOL ? tn_bool(value != 0)
           : value < 0      ? tn_int((int64_t)value)
                            : tn_uint((uint64_t)value);
}

START_TEST(weak_scalars_fold_on_the_host)
{
    static const number values[] = {0, 1, -1, 2, -7, 2.5, -0.75, 9};
    tn_dtype dtype = (tn_dtype[]){TN_BOOL, TN_I64, TN_F32}[_i];
    for (int i = 0; i < OPERATIONS * 64; i++) {
        const struct operation *o = &operations[i / 64];
        number x = converted(dtype, values[i / 8 % 8]);
        number y = converted(dtype, values[i % 8]);
        tn_tensor folded = call(o, weak(dtype, x), weak(dtype, y));
        EXPECT(!tn_device_of(folded) || o->exact == exact_nextafter, "%s left the host", o->name);
        if (takes(o, dtype))
            check_operation(o, download(folded), (array){.at = &x}, (array){.at = &y}, dtype);
        else
            expect_error(folded, TN_ERROR_DTYPE, o->name);
    }
    EXPECT_VALUES(tn_where(tn_float(0.5), tn_int(1), tn_int(2)), 1);
    EXPECT_VALUES(tn_add(tn_int(INT64_MAX), tn_int(INT64_MAX)), 0x1p64L - 2);
}
END_TEST

/* A scalar divisor takes another route than a tensor: a multiplier worked out on the host. */
START_TEST(integers_divide_by_scalars)
{
    tn_dtype dtype = (tn_dtype)_i;
    array x = array_of_edges(dtype);
    tn_tensor dividends = upload(x);
    const struct operation *divisions = operations;
    while (strcmp(divisions->name, "trunc_div") != 0)
        divisions++;
    for (int64_t d = 0; d < x.size; d++) {
        tn_tensor results[4];
        for (int i = 0; i < COUNT_OF(results); i++)
            results[i] = call(&divisions[i], dividends, weak(dtype, x.at[d]));
        EXPECT_OK(tn_eval(results, COUNT_OF(results)));
        array y = array_broadcast((array){dtype, TN_NO_DIMS, 1, &x.at[d]}, x.shape);
        for (int i = 0; i < COUNT_OF(results); i++)
            check_operation(&divisions[i], download(results[i]), x, y, dtype);
    }
    ck_assert_uint_le(stats().compiles, 1);
}
END_TEST

static tn_tensor long_chain(tn_tensor x, tn_tensor y)
{
    tn_tensor sum = tn_add(tn_mul(x, y), tn_mul(tn_pow(x, tn_int(3)), tn_float(0.3)));
    tn_tensor curve = tn_sub(tn_tanh(sum), tn_mul(tn_exp(y), tn_sin(x)));
    return tn_where(tn_greater(x, y), tn_div(curve, y),
                    tn_add(tn_rsqrt(tn_abs(sum)), tn_atan(curve)));
}

START_TEST(fusion_changes_no_bit)
{
    tn_dtype dtype = (tn_dtype)_i;
    array x = array_random(dtype, TN_DIMS(1001), -4000, 4000);
    for (int64_t i = 0; i < x.size; i++)
        x.at[i] = converted(dtype, x.at[i] / 999);
    tn_tensor left = upload(x);
    tn_tensor right = tn_flip(left, TN_ALL_AXES);
    array fused = download(long_chain(left, right));
    ck_assert_uint_eq(stats().launches, 1);
    tn_set_fusion(false);
    EXPECT_ARRAY(long_chain(left, right), fused);
    ck_assert_uint_eq(stats().launches, 1 + 16);
}
END_TEST

START_TEST(composite_operations)
{
    tn_tensor x = VECTOR(TN_F32, -2, 0.5, 3, NAN);
    EXPECT_VALUES(tn_clamp(x, tn_int(0), tn_int(1)), 0, 0.5, 1, NAN);
    EXPECT_VALUES(tn_clamp(x, TN_NONE, tn_int(1)), -2, 0.5, 1, NAN);
    EXPECT_VALUES(tn_clamp(x, tn_int(0), TN_NONE), 0, 0.5, 3, NAN);
    EXPECT_VALUES(tn_add_n((tn_tensor[]){x, tn_int(1), x}, 3), -3, 2, 7, NAN);
    EXPECT_VALUES(tn_where(VECTOR(TN_F64, 0, NAN, -0.0, 2), VECTOR(TN_I8, 1, 2, 3, 4), tn_int(9)),
                  9, 2, 9, 4);
}
END_TEST

START_TEST(small_powers_are_multiplied)
{
    tn_tensor x = VECTOR(TN_F32, -2, 0.5, 3);
    for (int n = 0; n <= 9; n++) {
        array exact = download(x);
        for (int i = 0; i < 3; i++)
            exact.at[i] = powl(exact.at[i], n);
        expect_array(tn_pow(x, tn_int(n)), exact, n >= 1 && n <= 8 ? 0 : 2e-6, "pow");
    }
    expect_explanation(tn_pow(x, tn_float(3)), "map_square_mul,");
}
END_TEST

START_TEST(nothing_is_rewritten)
{
    tn_tensor a[4];
    for (int i = 0; i < 4; i++)
        a[i] = VECTOR(TN_F32, 4097);
    EXPECT_VALUES(tn_sub(tn_mul(a[0], a[1]), tn_mul(a[2], a[3])), 0);
    EXPECT_VALUES(tn_mul(VECTOR(TN_F32, INFINITY, NAN, 1), tn_int(0)), NAN, NAN, 0);
    EXPECT_VALUES(tn_where(VECTOR(TN_BOOL, 0, 1), VECTOR(TN_F32, INFINITY, 2), tn_int(0)), 0, 2);
    EXPECT_VALUES(tn_cast(tn_cast(VECTOR(TN_F32, 70000, 2049), TN_F16), TN_F32), INFINITY, 2048);
    EXPECT_VALUES(tn_cast(tn_add(VECTOR(TN_U8, 200), VECTOR(TN_U8, 100)), TN_I32), 44);
}
END_TEST

START_TEST(integers_never_pass_through_floats)
{
    EXPECT_VALUES(tn_add(VECTOR(TN_I64, 0), tn_int(9007199254740993)), 9007199254740993.0L);
    EXPECT_VALUES(tn_pow(VECTOR(TN_I64, 3), tn_int(39)), 4052555153018976267.0L);
    EXPECT_VALUES(
        tn_floor_div(VECTOR(TN_I32, 5, -9, INT32_MIN, 16777217), VECTOR(TN_I32, 0, 4, -1, 1)), 0,
        -3, INT32_MIN, 16777217.0L);
    EXPECT_VALUES(tn_remainder(VECTOR(TN_I32, -9), tn_int(4)), 3);
}
END_TEST

START_TEST(sizes_around_the_vector_and_the_group)
{
    static const int64_t sizes[] = {1, 2, 3, 4, 15, 16, 17, 255, 256, 257, 1023, 1024, 1025, 40000};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        array x = array_random((tn_dtype)_i, TN_DIMS(sizes[i]), 0, 100);
        tn_tensor result = tn_minimum(upload(x), upload(array_slice(x, RANGES({0, 1, 1}))));
        for (int64_t k = 0; k < x.size; k++)
            x.at[k] = fminl(x.at[k], x.at[0]);
        EXPECT_ARRAY(result, x);
    }
}
END_TEST

void add_elementwise_tests(Suite *suite)
{
    tcase_add_loop_test(area(suite, "integer_operations"), matches_the_reference, TN_BOOL, TN_F16);
    tcase_add_loop_test(area(suite, "float_operations"), matches_the_reference, TN_F16,
                        TN_DTYPE_COUNT);
    tcase_add_loop_test(area(suite, "fused_bits"), fusion_changes_no_bit, TN_F16, TN_DTYPE_COUNT);
    tcase_add_test(area(suite, "layouts"), in_every_layout);
    TCase *tests = area(suite, "elementwise");
    tcase_add_loop_test(tests, weak_scalars_fold_on_the_host, 0, 3);
    tcase_add_loop_test(tests, integers_divide_by_scalars, TN_I8, TN_F16);
    tcase_add_test(tests, composite_operations);
    tcase_add_test(tests, small_powers_are_multiplied);
    tcase_add_test(tests, nothing_is_rewritten);
    tcase_add_test(tests, integers_never_pass_through_floats);
    tcase_add_loop_test(area(suite, "sizes"), sizes_around_the_vector_and_the_group, TN_U64,
                        TN_F64);
}
