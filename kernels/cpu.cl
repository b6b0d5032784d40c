/* The CPU schedule's own maths. Drivers' vector functions are calls that cost more than the memory
 * traffic around them, and some let one lane spoil another. The polynomials are minimax fits of
 * the relative error on the reduced range; tests/accuracy.c holds them to OpenCL's ulp limits. */

static inline $T tn_$F_$S($T x)
{
    return $F(x);
}

/* PoCL builds mul_hi from 16-bit pieces. */
static inline uint tn_high_half_uint(uint a, uint b)
{
    return (ulong)a * b >> 32;
}

static inline uint$N tn_mul_hi_uint(uint$N a, uint$N b)
{
    return convert_uint$N(convert_ulong$N(a) * convert_ulong$N(b) >> 32);
}

static inline int tn_fraction_bits_$S(void)
{
    return $B == 32 ? 23 : 52;
}

/* Adding 1.5 * 2^(the fraction's bits) rounds to an integer, which the sum's low bits then hold. */
static inline $T tn_nearest_multiple_$S($T x, $S inverse_unit, $M *count)
{
    const $T rounder = ($T)(($S)(3L << (tn_fraction_bits_$S() - 1)));
    const $T shifted = fma(x, ($T)(inverse_unit), rounder);
    *count = as_$M(as_$U(shifted) - as_$U(rounder));
    return shifted - rounder;
}

static inline $T tn_power_of_two_$S($M n)
{
    const $T one = ($T)(1);
    return as_$T(as_$U(one) + (as_$U(n) << tn_fraction_bits_$S()));
}

/* exp(x) = 2^n * (1 + the result) */
static inline $T tn_exp_fraction_float($T x, $M *n)
{
    const $T k = tn_nearest_multiple_float(x, 1.44269502f, n);
    const $T r = fma(k, ($T)(1.90465421e-9f), fma(k, ($T)(-0.693147182f), x));
    $T p = fma(r, ($T)(0.00138825178f), ($T)(0.00836653821f));
    p = fma(r, p, ($T)(0.0416672006f));
    p = fma(r, p, ($T)(0.166665435f));
    p = fma(r, p, ($T)(0.49999997f));
    return fma(r * r, p, r);
}

/* Unlike clamp, this passes NaN on. */
static inline $T tn_limit_$S($T x, $S low, $S high)
{
    const $T above = low > x ? ($T)(low) : x;
    return high < above ? ($T)(high) : above;
}

/* 2^n is applied in halves, so that it reaches both infinity and the denormals. */
static inline $T tn_scaled_exp_float($T x, int doublings)
{
    $M n;
    const $T fraction = tn_exp_fraction_float(tn_limit_float(x, -104.0f, 90.0f), &n);
    const $T first = tn_power_of_two_float(n >> 1);
    return fma(fraction, first, first) * tn_power_of_two_float(n - (n >> 1) + doublings);
}

static inline $T tn_exp_float($T x)
{
    return tn_scaled_exp_float(x, 0);
}

static inline $T tn_cosh_float($T x)
{
    const $T larger = tn_scaled_exp_float(fabs(x), -1);
    return larger + 0.25f / larger;
}

/* Below 1 the difference would cancel, and the series is short. */
static inline $T tn_sinh_float($T x)
{
    const $T larger = tn_scaled_exp_float(fabs(x), -1), s = x * x;
    $T p = fma(s, ($T)(1.0f / 362880), ($T)(1.0f / 5040));
    p = fma(s, fma(s, p, ($T)(1.0f / 120)), ($T)(1.0f / 6));
    return s < 1.0f ? fma(x * s, p, x) : copysign(larger - 0.25f / larger, x);
}

static inline $T tn_expm1_float($T x)
{
    $M n;
    const $T fraction = tn_exp_fraction_float(tn_limit_float(x, -20.0f, 89.0f), &n);
    const $T half_scale = tn_power_of_two_float(n - 1);
    return fabs(x) < 0x1p-25f ? x : 2.0f * fma(fraction, half_scale, half_scale - 0.5f);
}

/* With x = n log(2) / 2 + r, this is the addition formula for tanh(n log(2) / 2), which is
 * (2^n - 1) / (2^n + 1), and tanh(r). The rounding constant also holds the exponent's bias. */
static inline $T tn_tanh_float($T x)
{
    const $T limited = tn_limit_float(x, -10.0f, 10.0f);
    const $T shifted = fma(limited, ($T)(2.88539004f), ($T)(0x1.8p23f + 127));
    const $T r = fma(shifted - (0x1.8p23f + 127), ($T)(-0.346573591f), limited), s = r * r;
    const $T small = r * fma(s, fma(s, ($T)(0.131103858f), ($T)(-0.33331269f)), ($T)(1.0f));
    const $T scale = as_$T(as_$U(shifted) << 23), above = 1.0f + scale, below = 1.0f - scale;
    return fma(small, above, -below) / fma(-small, below, above);
}

/* A ratio of polynomials, up to where it rounds to 1. */
static inline $T tn_erf_float($T x)
{
    const $T limited = tn_limit_float(x, -3.925f, 3.925f), s = limited * limited;
    $T p = fma(s, ($T)(2.04602088e-6f), ($T)(0.000284845009f));
    p = fma(s, fma(s, p, ($T)(0.00377260498f)), ($T)(0.0527694672f));
    p = fma(s, fma(s, p, ($T)(0.190595001f)), ($T)(1.12837911f));
    $T q = fma(s, ($T)(3.80477832e-5f), ($T)(0.00116387149f));
    q = fma(s, fma(s, q, ($T)(0.0149833076f)), ($T)(0.11418324f));
    q = fma(s, fma(s, q, ($T)(0.502243161f)), ($T)(1.0f));
    return fabs(x) >= 3.925f ? copysign(($T)(1), x) : tn_limit_float(limited * p / q, -1.0f, 1.0f);
}

/* x = 2^exponent * (1 + the result), for finite positive x. */
static inline $T tn_split_power_float($T x, $T *exponent)
{
    const $M denormal = x < 0x1p-126f;
    const $U bits = as_$U(denormal ? x * 0x1p23f : x);
    const $M n = as_$M(bits - 0x3f3504f3u) >> 23; /* leaves a factor from sqrt(1/2) to sqrt(2) */
    *exponent = convert_$T(n - (denormal & 23));
    return as_$T(bits - (as_$U(n) << 23)) - 1.0f;
}

/* log(x) = exponent * log(2) + the result. */
static inline $T tn_log_fraction_float($T x, $T *exponent)
{
    const $T f = tn_split_power_float(x, exponent);
    $T p = fma(f, ($T)(-0.0763632134f), ($T)(0.127636597f));
    p = fma(f, p, ($T)(-0.131605014f));
    p = fma(f, p, ($T)(0.14201504f));
    p = fma(f, p, ($T)(-0.166233003f));
    p = fma(f, p, ($T)(0.200012356f));
    p = fma(f, p, ($T)(-0.250008225f));
    p = fma(f, p, ($T)(0.333333313f));
    return fma(f * f, fma(f, p, ($T)(-0.5f)), f);
}

static inline $T tn_log_edges_float($T x, $T result)
{
    const $T outside = x == 0.0f ? ($T)(-INFINITY) : x < 0.0f ? ($T)(NAN) : x;
    return x > 0.0f && x < INFINITY ? result : outside;
}

/* `of_two` is the logarithm of 2 in two parts, and `of_e` that of e. */
static inline $T tn_log_base_float($T x, float2 of_two, float of_e)
{
    $T exponent;
    const $T fraction = tn_log_fraction_float(x, &exponent);
    const $T small = fma(fraction, ($T)(of_e), exponent * of_two.y);
    return tn_log_edges_float(x, fma(exponent, ($T)(of_two.x), small));
}

static inline $T tn_log_float($T x)
{
    return tn_log_base_float(x, (float2)(0.693147182f, -1.90465421e-9f), 1.0f);
}

static inline $T tn_log2_float($T x)
{
    return tn_log_base_float(x, (float2)(1.0f, 0.0f), 1.44269502f);
}

static inline $T tn_log10_float($T x)
{
    return tn_log_base_float(x, (float2)(0.30103001f, -1.43209888e-8f), 0.434294492f);
}

/* log(1 + x), corrected for what the addition lost. */
static inline $T tn_log1p_float($T x)
{
    const $T sum = 1.0f + x;
    const $T result = tn_log_float(sum);
    const $T lost = sum > 0.0f && sum < INFINITY ? (x - (sum - 1.0f)) / sum : ($T)(0);
    return x == 0.0f ? x : result + lost;
}

static inline $T tn_atanh_float($T x)
{
    return copysign(0.5f * tn_log1p_float(2.0f * fabs(x) / (1.0f - fabs(x))), x);
}

/* log(x) as the result plus `low`, from the series of 2 atanh(s) for s = f / (2 + f). */
static inline $T tn_long_log_float($T x, $T *low)
{
    $T exponent;
    const $T f = tn_split_power_float(x, &exponent), d = 2.0f + f, s = f / d, z = s * s;
    const $T s_low = fma(-s, f - (d - 2.0f), fma(-s, d, f)) / d;
    $T p = fma(z, ($T)(2.0f / 11), ($T)(2.0f / 9));
    p = fma(z, fma(z, fma(z, p, ($T)(2.0f / 7)), ($T)(2.0f / 5)), ($T)(2.0f / 3));
    const $T whole = exponent * 0.693145752f, sum = whole + 2.0f * s; /* the products are exact */
    const $T small = fma(exponent, ($T)(1.42860677e-6f), (whole - sum) + 2.0f * s + 2.0f * fma(s_low, z, s_low));
    const $T rest = fma(s * z, p, small), high = sum + rest;
    *low = rest - (high - sum);
    return high;
}

/* exp(x + low), near enough that a power which is a float comes out as that. */
static inline $T tn_long_exp_float($T x, $T low)
{
    $M n;
    const $T limited = tn_limit_float(x, -105.0f, 90.0f);
    const $T k = tn_nearest_multiple_float(limited, 1.44269502f, &n), r = fma(k, ($T)(-0.693147182f), limited);
    const $T r_low = fma(k, ($T)(1.90465421e-9f), limited == x ? low : ($T)(0));
    $T p = fma(r, fma(r, ($T)(1.0f / 40320), ($T)(1.0f / 5040)), ($T)(1.0f / 720));
    p = fma(r, fma(r, fma(r, fma(r, p, ($T)(1.0f / 120)), ($T)(1.0f / 24)), ($T)(1.0f / 6)), ($T)(0.5f));
    const $T line = 1.0f + r, curve = fma(r * r, p, (1.0f - line) + r);
    const $T value = line + fma(r_low, line + curve, curve);
    return value * tn_power_of_two_float(n >> 1) * tn_power_of_two_float(n - (n >> 1));
}

static $R $T tn_far_pow_float($T a, $T b)
{
    return pow(a, b);
}

/* Zeros, infinities, NaN and negative bases go to the driver. */
static inline $T tn_pow_$S($T a, $T b)
{
    $T low;
    const $T high = tn_long_log_$S(a, &low), product = b * high;
    const $T near = tn_long_exp_$S(product, fma(b, low, fma(b, high, -product)));
    const $M far = ~((a > ($T)(0)) & (a < ($T)(INFINITY)) & (fabs(b) < ($T)(INFINITY)));
    return tn_is_clear_int(convert_int$N(far)) ? near : far ? tn_far_pow_$S(a, b) : near;
}

static $R $T tn_far_fmod_float($T a, $T b)
{
    return ($T)($EACH(fmod(a.s$L, b.s$L)));
}

/* A small quotient is at most 1 off, and with the right one the remainder is exact. */
static inline $T tn_fmod_float($T a, $T b)
{
    const $T x = fabs(a), y = fabs(b), guess = rint(x / y);
    const $T quotient = fma(-guess, y, x) < 0.0f ? guess - 1.0f : guess;
    const $T near = copysign(fma(-quotient, y, x), a);
    const $M far = ~((guess < 0x1p20f) & (y < INFINITY));
    return tn_is_clear_int(far) ? near : far ? tn_far_fmod_float(a, b) : near;
}

static inline $T tn_hypot_float($T a, $T b)
{
    const $T larger = fabs(a) > fabs(b) ? fabs(a) : fabs(b);
    const $T scale = larger > 0x1p50f ? ($T)(0x1p-70f) : larger < 0x1p-50f ? ($T)(0x1p100f) : ($T)(1);
    const $T x = a * scale, y = b * scale;
    return (fabs(a) == INFINITY) | (fabs(b) == INFINITY) ? ($T)(INFINITY) : sqrt(fma(x, x, y * y)) / scale;
}

static inline $T tn_pi_float(void)
{
    return ($T)(M_PI_F);
}

static inline $T tn_atan2_$S($T y, $T x)
{
    const $T rise = fabs(y), run = fabs(x);
    const $M steep = rise > run;
    const $T slope = (steep ? run : rise) / (steep ? rise : run);
    const $T small = atan(rise != run ? slope : rise == ($T)(0) ? ($T)(0) : ($T)(1));
    const $T acute = steep ? tn_pi_$S() / ($T)(2) - small : small;
    return copysign(as_$M(x) < 0 ? tn_pi_$S() - acute : acute, y);
}

/* The sine and cosine of x less the nearest multiple of pi/2, and that multiple. */
static inline $M tn_quadrant_float($T x, $T *sine, $T *cosine)
{
    $M quadrant;
    const $T k = tn_nearest_multiple_float(x, 0.636619747f, &quadrant);
    $T r = fma(k, ($T)(-1.57079637f), x);
    r = fma(k, ($T)(1.71512451e-15f), fma(k, ($T)(4.37113883e-8f), r));
    const $T s = r * r;
    const $T odd = fma(s, fma(s, ($T)(-0.000195030691f), ($T)(0.00833207089f)), ($T)(-0.166666538f));
    const $T even = fma(s, fma(s, ($T)(2.44191961e-5f), ($T)(-0.00138871942f)), ($T)(0.0416666418f));
    *sine = x == 0.0f ? x : fma(r * s, odd, r);
    *cosine = fma(s, fma(s, even, ($T)(-0.5f)), ($T)(1.0f));
    return quadrant;
}

static inline $T tn_sine_in_quadrant_$S($M quadrant, $T sine, $T cosine)
{
    return as_$T(as_$U((quadrant & 1) != 0 ? cosine : sine) ^ (as_$U(quadrant & 2) << ($B - 2)));
}

/* Three parts of pi/2 are too few for these lanes, so they go to the driver. */
static inline $M tn_beyond_reduction_$S($T x)
{
    return fabs(x) > ($T)(65536);
}

static $R $T tn_far_sin_$S($T x)
{
    return ($T)($EACH(sin(x.s$L)));
}

static $R $T tn_far_cos_$S($T x)
{
    return ($T)($EACH(cos(x.s$L)));
}

static $R $T tn_far_tan_$S($T x)
{
    return ($T)($EACH(tan(x.s$L)));
}

static inline $T tn_sin_$S($T x)
{
    $T sine, cosine;
    const $M quadrant = tn_quadrant_$S(x, &sine, &cosine), far = tn_beyond_reduction_$S(x);
    const $T near = tn_sine_in_quadrant_$S(quadrant, sine, cosine);
    return tn_is_clear_int(convert_int$N(far)) ? near : far ? tn_far_sin_$S(x) : near;
}

static inline $T tn_cos_$S($T x)
{
    $T sine, cosine;
    const $M quadrant = tn_quadrant_$S(x, &sine, &cosine), far = tn_beyond_reduction_$S(x);
    const $T near = tn_sine_in_quadrant_$S(quadrant + 1, sine, cosine);
    return tn_is_clear_int(convert_int$N(far)) ? near : far ? tn_far_cos_$S(x) : near;
}

static inline $T tn_tan_$S($T x)
{
    $T sine, cosine;
    const $M odd = (tn_quadrant_$S(x, &sine, &cosine) & 1) != 0;
    const $M far = tn_beyond_reduction_$S(x);
    const $T near = (odd ? -cosine : sine) / (odd ? sine : cosine);
    return tn_is_clear_int(convert_int$N(far)) ? near : far ? tn_far_tan_$S(x) : near;
}
