/* Float functions that are the same under both schedules. */

/* Towards zero, with the last bit set if anything was lost, so that rounding this again to f16 or
 * bf16 is as right as rounding once. */
static inline float$N tn_to_odd_float_$S($T x)
{
    const float$N lower = convert_float$N_rtz(x);
    return as_float$N(as_int$N(lower) | (convert_int$N(convert_$T(lower) != x) & 1));
}

static inline $T tn_sigmoid_$S($T x)
{
    const $T small = tn_exp_$S(-fabs(x));
    return (x < ($T)(0) ? small : ($T)(1)) / (($T)(1) + small);
}

static inline $T tn_logaddexp_$S($T a, $T b)
{
    const $T gap = a == b ? ($T)(0) : fabs(a - b); /* two infinities are no gap either */
    return (a > b ? a : b) + tn_log1p_$S(tn_exp_$S(-gap));
}

static inline $T tn_fmod_$S($T a, $T b)
{
    return ($T)($EACH(fmod(a.s$L, b.s$L)));
}

static inline $T tn_hypot_$S($T a, $T b)
{
    return ($T)($EACH(hypot(a.s$L, b.s$L)));
}

static inline $M tn_float_floors_lower_$S($T rest, $T b)
{
    return (rest != ($T)(0)) & ((rest < ($T)(0)) != (b < ($T)(0)));
}

static inline $T tn_remainder_$S($T a, $T b)
{
    const $T rest = tn_fmod_$S(a, b);
    const $T moved = tn_float_floors_lower_$S(rest, b) ? rest + b : rest;
    return rest == ($T)(0) ? copysign(rest, b) : moved;
}

/* From the exact remainder, since floor(a / b) is one too high where the division rounds up. */
static inline $T tn_floor_div_$S($T a, $T b)
{
    const $T rest = tn_fmod_$S(a, b), plain = a / b;
    const $T nearly = (a - rest) / b - (tn_float_floors_lower_$S(rest, b) ? ($T)(1) : ($T)(0));
    const $T below = floor(nearly);
    const $T whole = nearly - below > ($T)(0.5f) ? below + ($T)(1) : below;
    return b == ($T)(0) ? plain : copysign(whole, plain);
}
