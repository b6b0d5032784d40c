/* The GPU schedule uses the driver's maths a lane at a time, which is how a GPU runs it anyway. A
 * result then cannot depend on the width of the vector or on its other lanes. */

static inline $T tn_$F_$S($T x)
{
    return ($T)($EACH($F(x.s$L)));
}

static inline $T tn_pow_$S($T a, $T b)
{
    return ($T)($EACH(pow(a.s$L, b.s$L)));
}

static inline $T tn_atan2_$S($T a, $T b)
{
    return ($T)($EACH(atan2(a.s$L, b.s$L)));
}

static inline $T tn_load_whole_$S(global const $S *from)
{
    return vload$N(0, from);
}

static inline void tn_store_whole_$S(global $S *to, $T value)
{
    vstore$N(value, 0, to);
}

static inline $T tn_load_tail_$S(global const $S *from, uint live)
{
    return tn_load_lanes_$S(from, live);
}

static inline void tn_store_tail_$S(global $S *to, uint live, $T value)
{
    tn_store_lanes_$S(to, live, value);
}
