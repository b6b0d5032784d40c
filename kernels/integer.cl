/* Integer arithmetic with every case defined. Signed overflow is not, so it is done unsigned. */

static inline $U tn_magnitude_$S($T x)
{
    return x < ($T)(0) ? -as_$U(x) : as_$U(x);
}

static inline $S tn_high_half_$S($S a, $S b)
{
    return mul_hi(a, b);
}

static inline $T tn_mul_hi_$S($T a, $T b)
{
    return mul_hi(a, b);
}

/* |a| / |b|. The callers of both quotients discard them where b is 0. */
static inline $T tn_quotient_$S($T a, $T b)
{
    return as_$T(tn_magnitude_$S(a) / max(tn_magnitude_$S(b), ($U)(1)));
}

/* The same from what the host worked out for |b|: see tni_argument_bits. */
static inline $T tn_quotient_by_$S($T a, $T multiplier, $T shift)
{
    const $U n = tn_magnitude_$S(a), high = tn_mul_hi_$V(n, as_$U(multiplier));
    const $U first = min(as_$U(shift), ($U)(1));
    return as_$T((((n - high) >> first) + high) >> (as_$U(shift) - first));
}

static inline $T tn_signed_trunc_div_$S($T a, $T b, $T quotient)
{
    return b == ($T)(0) ? b : (a ^ b) < ($T)(0) ? as_$T(-as_$U(quotient)) : quotient;
}

static inline $T tn_signed_fmod_$S($T a, $T b, $T quotient)
{
    const $U rest = tn_magnitude_$S(a) - as_$U(quotient) * tn_magnitude_$S(b);
    return b == ($T)(0) ? b : as_$T(a < ($T)(0) ? -rest : rest);
}

/* -1 where flooring and truncating differ, else 0. */
static inline $T tn_floors_lower_$S($T rest, $T b)
{
    return (rest != ($T)(0)) & ((rest ^ b) < ($T)(0));
}

static inline $T tn_signed_floor_div_$S($T a, $T b, $T quotient)
{
    const $T rest = tn_signed_fmod_$S(a, b, quotient);
    return tn_signed_trunc_div_$S(a, b, quotient) + tn_floors_lower_$S(rest, b);
}

static inline $T tn_signed_remainder_$S($T a, $T b, $T quotient)
{
    const $T rest = tn_signed_fmod_$S(a, b, quotient);
    return rest + (tn_floors_lower_$S(rest, b) & b);
}

static inline $T tn_unsigned_pow_$S($T base, $T exponent)
{
    $T power = ($T)(1);
    for (; any(exponent != ($T)(0)); exponent >>= 1, base *= base)
        power = (exponent & ($T)(1)) != ($T)(0) ? power * base : power;
    return power;
}

static inline $T tn_signed_pow_$S($T base, $T exponent)
{
    const $T power = as_$T(tn_unsigned_pow_$V(as_$U(base), tn_magnitude_$S(exponent)));
    return exponent < ($T)(0) && tn_magnitude_$S(base) != ($U)(1) ? ($T)(0) : power;
}

static inline $T tn_shift_left_$S($T x, $T count)
{
    return as_$U(count) < ($U)($B) ? as_$T(as_$U(x) << as_$U(count)) : ($T)(0);
}
