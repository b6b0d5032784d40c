/* Moving vectors to and from memory. `live` counts the lanes that lie inside the tensor; in a kernel
 * without a tail it is a constant, and the branches on it vanish. */

static $R $T tn_load_lanes_$S(global const $S *from, uint live)
{
    $S lanes[$N];
    for (uint i = 0; i < $N; i++)
        lanes[i] = from[min(i, live - 1)];
    return ($T)($EACH(lanes[0x$L]));
}

static $R void tn_store_lanes_$S(global $S *to, uint live, $T value)
{
    const $S lanes[$N] = {$EACH(value.s$L)};
    for (uint i = 0; i < $N; i++)
        if (i < live)
            to[i] = lanes[i];
}

static inline $T tn_load_$S(global const $S *from, uint live)
{
    return live == $N ? tn_load_whole_$S(from) : tn_load_tail_$S(from, live);
}

static inline $T tn_load_aligned_$S(global const $S *from, uint live)
{
    return live == $N ? *(global const $T *)from : tn_load_tail_$S(from, live);
}

static inline $T tn_gather_$S(global const $S *from, $I$N at)
{
    return ($T)($EACH(from[at.s$L]));
}

static inline void tn_store_$S(global $S *to, uint live, $T value)
{
    if (live == $N)
        tn_store_whole_$S(to, value);
    else
        tn_store_tail_$S(to, live, value);
}

static inline void tn_store_aligned_$S(global $S *to, uint live, $T value)
{
    if (live == $N)
        *(global $T *)to = value;
    else
        tn_store_tail_$S(to, live, value);
}

static inline void tn_store_one_$S(global $S *to, $T value)
{
    *to = value.s0;
}

static inline void tn_scatter_$S(global $S *to, $I$N at, uint live, $T value)
{
    $EACH(0x$L < live ? to[at.s$L] = value.s$L : 0);
}

static inline $T tn_first_lanes_$S($T value, uint live, $T otherwise)
{
    return ($M)($EACH(0x$L)) < ($M)(live) ? value : otherwise;
}

static inline int$N tn_unpack_bool(uchar$N stored)
{
    return convert_int$N(stored != (uchar$N)(0));
}

static inline uchar$N tn_pack_bool(int$N mask)
{
    return convert_uchar$N(mask & 1);
}

static inline float$N tn_unpack_f16(ushort$N stored)
{
    return vload_half$N(0, (const half *)&stored);
}

static inline ushort$N tn_pack_f16(float$N value)
{
    ushort$N stored;
    vstore_half$N(value, 0, (half *)&stored);
    return stored;
}

static inline float$N tn_unpack_bf16(ushort$N stored)
{
    return as_float$N(convert_uint$N(stored) << 16);
}

static inline ushort$N tn_pack_bf16(float$N value)
{
    const uint$N bits = as_uint$N(value);
    const uint$N nearest_even = (bits + 0x7fffu + (bits >> 16 & 1u)) >> 16;
    return convert_ushort$N(value != value ? (uint$N)(0x7fc0u) : nearest_even);
}
