/* The f64 parts of cpu.cl's powers and trigonometry. The polynomials are plain Taylor series. */

/* The next four terms of Horner's rule. */
static inline $T tn_horner_double($T x, $T p, double a, double b, double c, double d)
{
    return fma(x, fma(x, fma(x, fma(x, p, ($T)(a)), ($T)(b)), ($T)(c)), ($T)(d));
}

static inline $T tn_split_power_double($T x, $T *exponent)
{
    const $M denormal = x < 0x1p-1022;
    const $U bits = as_$U(denormal ? x * 0x1p52 : x);
    const $M n = as_$M(bits - 0x3fe6a09e667f3bcdul) >> 52;
    *exponent = convert_$T(n - (denormal & 52));
    return as_$T(bits - (as_$U(n) << 52)) - 1.0;
}

/* A power magnifies the error up to 700 times, so the cubic term has a low part too. */
static inline $T tn_long_log_double($T x, $T *low)
{
    $T exponent;
    const $T f = tn_split_power_double(x, &exponent), d = 2.0 + f, s = f / d, z = s * s;
    const $T s_low = fma(-s, f - (d - 2.0), fma(-s, d, f)) / d;
    const $T cube = s * z, cube_low = fma(s, fma(s, s, -z), fma(s, z, -cube)), term = cube * (2.0 / 3);
    const $T term_low = fma(cube, ($T)(2.0 / 3), -term) + (cube_low + cube * 0x1p-54) * (2.0 / 3);
    $T p = tn_horner_double(z, fma(z, ($T)(2.0 / 23), ($T)(2.0 / 21)), 2.0 / 19, 2.0 / 17, 2.0 / 15, 2.0 / 13);
    p = tn_horner_double(z, p, 2.0 / 11, 2.0 / 9, 2.0 / 7, 2.0 / 5);
    const $T whole = exponent * 0x1.62e42fefa38p-1, line = whole + 2.0 * s, sum = line + term;
    const $T lost = ((whole - line) + 2.0 * s) + ((line - sum) + term) + term_low;
    const $T small = fma(exponent, ($T)(0x1.ef35793c7673p-45), lost + 2.0 * fma(s_low, fma(z, z, z), s_low));
    const $T rest = fma(cube * z, p, small), high = sum + rest;
    *low = rest - (high - sum);
    return high;
}

static inline $T tn_long_exp_double($T x, $T low)
{
    $M n;
    const $T limited = tn_limit_double(x, -746.0, 710.0);
    const $T k = tn_nearest_multiple_double(limited, M_LOG2E, &n), r = fma(k, ($T)(-M_LN2), limited);
    const $T r_low = fma(k, ($T)(-0x1.abc9e3b39803fp-56), limited == x ? low : ($T)(0));
    $T p = tn_horner_double(r, ($T)(1.0 / 87178291200), 1.0 / 6227020800, 1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800);
    p = tn_horner_double(r, p, 1.0 / 362880, 1.0 / 40320, 1.0 / 5040, 1.0 / 720);
    p = tn_horner_double(r, p, 1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5);
    const $T line = 1.0 + r, curve = fma(r * r, p, (1.0 - line) + r);
    const $T value = line + fma(r_low, line + curve, curve);
    return value * tn_power_of_two_double(n >> 1) * tn_power_of_two_double(n - (n >> 1));
}

/* A lane at a time: PoCL's vector pow gives 0 for some doubles that overflow. */
static $R $T tn_far_pow_double($T a, $T b)
{
    return ($T)($EACH(pow(a.s$L, b.s$L)));
}

static inline $T tn_pi_double(void)
{
    return ($T)(M_PI);
}

static inline $M tn_quadrant_double($T x, $T *sine, $T *cosine)
{
    $M quadrant;
    const $T k = tn_nearest_multiple_double(x, M_2_PI, &quadrant);
    $T r = fma(k, ($T)(-M_PI_2), x);
    r = fma(k, ($T)(0x1.f1976b7ed8fbcp-110), fma(k, ($T)(-0x1.1a62633145c07p-54), r));
    const $T s = r * r;
    $T odd = tn_horner_double(s, ($T)(0), 1.0 / 355687428096000, -1.0 / 1307674368000, 1.0 / 6227020800, -1.0 / 39916800);
    odd = tn_horner_double(s, odd, 1.0 / 362880, -1.0 / 5040, 1.0 / 120, -1.0 / 6);
    $T even = tn_horner_double(s, ($T)(1.0 / 20922789888000), -1.0 / 87178291200, 1.0 / 479001600, -1.0 / 3628800, 1.0 / 40320);
    *sine = x == 0.0 ? x : fma(r * s, odd, r);
    *cosine = tn_horner_double(s, even, -1.0 / 720, 1.0 / 24, -0.5, 1.0);
    return quadrant;
}
