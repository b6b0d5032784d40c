/* Memory under the CPU schedule. */

/* PoCL's vloadn and vstoren move a vector in pieces. */
static inline $T tn_load_whole_$S(global const $S *from)
{
    return ((global const struct __attribute__((packed)) { $T v; } *)from)->v;
}

static inline void tn_store_whole_$S(global $S *to, $T value)
{
    ((global struct __attribute__((packed)) { $T v; } *)to)->v = value;
}

/* Whether no lane has a bit set. Drivers' own `any` takes the lanes one by one. */
static inline bool tn_is_clear_$S($T x)
{
#ifdef __AVX512F__
    typedef long line __attribute__((vector_size(64)));
    const line bits = *(line *)&x;
    if (sizeof x == sizeof bits)
        return __builtin_ia32_cmpq512_mask(bits, bits ^ bits, 4 /* not equal */, 0xff) == 0;
#endif
    const $S4 quarter = x.lo.lo | x.lo.hi | x.hi.lo | x.hi.hi;
    return (quarter.x | quarter.y | quarter.z | quarter.w) == 0;
}

/* The lanes of `window` at these places, which compilers know as one instruction. */
static $Y $T tn_permuted_$S($T window, $I$N places)
{
#ifdef __clang__
    const $U at = convert_$U(places) & ($V)($N - 1);
    return ($T)($EACH(window[at.s$L]));
#else
    return shuffle(window, convert_$U(places));
#endif
}

/* In a pad, a concat or a roll, nearly every vector's indices are neighbours. In a flip, a short
 * broadcast or a small table, or over a short stride, up to four whole vectors hold them all. */
static $Y $T tn_look_up_$S(global const $S *from, $I$N at, $I size)
{
    if (size <= $N)
        return tn_permuted_$S(tn_load_$S(from, size), at);
    if (tn_is_clear_$I((at - at.s0) ^ ($I$N)($EACH(0x$L))))
        return tn_load_whole_$S(from + at.s0);
    $I start = min(min(at.s0, at.sf), size - $N);
    const $I reach = min(max(at.s0, at.sf) - start, ($I)(4 * $N - 1)) | ($N - 1), end = start + reach;
    if (!tn_is_clear_$I(min(at - start, ($I$N)(reach)) ^ (at - start)))
        return tn_gather_$S(from, at);
    $T found = tn_permuted_$S(tn_load_whole_$S(from + start), at - start);
    while ((start += $N) < end) {
        const $I window = min(start, size - $N);
        found = select(found, tn_permuted_$S(tn_load_whole_$S(from + window), at - window), convert_$M(at >= window));
    }
    return found;
}

/* Compilers read constants under a mask. While every mask is empty their page stays unmapped, and
 * the CPU suppresses a fault on each read, which can make a loop 30 times slower. */
static inline void tn_touch_constants(void)
{
    (void)*(volatile constant char *)"";
}

/* A hint, which may point past its buffer. PoCL ignores OpenCL's own. */
static inline void tn_prefetch(global const void *soon)
{
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
    __builtin_prefetch((const void *)(size_t)soon, 0, 2);
#else
    prefetch((global const uchar *)soon, 1);
#endif
}

/* An output too large for the cache need not be read into it first. */
static inline void tn_stream_$S(global $S *to, uint live, $T value)
{
#ifdef __has_builtin
#if __has_builtin(__builtin_nontemporal_store)
    if (live == $N) {
        __builtin_nontemporal_store(value, (global $T *)to);
        return;
    }
#endif
#endif
    tn_store_aligned_$S(to, live, value);
}

/* A bit for each of the first `bytes` of 64. */
static inline ulong tn_byte_mask(int bytes)
{
    return bytes >= 64 ? ULONG_MAX : ((ulong)1 << max(bytes, 0)) - 1;
}

static inline $T tn_load_tail_$S(global const $S *from, uint live)
{
#ifdef __AVX512BW__
    typedef char line __attribute__((vector_size(64)));
    const line *lines = (const line *)(size_t)from;
    union {
        $T vector;
        line lines[2];
    } v = {($T)(*from)};
    v.lines[0] = __builtin_ia32_loaddquqi512_mask(lines, v.lines[0], tn_byte_mask(live * sizeof($S)));
    if (sizeof($T) > 64)
        v.lines[1] = __builtin_ia32_loaddquqi512_mask(lines + 1, v.lines[1], tn_byte_mask(live * sizeof($S) - 64));
    return v.vector;
#else
    return tn_load_lanes_$S(from, live);
#endif
}

static inline void tn_store_tail_$S(global $S *to, uint live, $T value)
{
#ifdef __AVX512BW__
    typedef char line __attribute__((vector_size(64)));
    line *lines = (line *)(size_t)to;
    const union {
        $T vector;
        line lines[2];
    } v = {value};
    __builtin_ia32_storedquqi512_mask(lines, v.lines[0], tn_byte_mask(live * sizeof($S)));
    if (sizeof($T) > 64)
        __builtin_ia32_storedquqi512_mask(lines + 1, v.lines[1], tn_byte_mask(live * sizeof($S) - 64));
#else
    tn_store_lanes_$S(to, live, value);
#endif
}

/* Four of these transpose 16 vectors. */
static $Y void tn_interleave_$S($T *to, const $T *from)
{
    $EACH(to[0x$L] = (0x$L & 1 ? ($T)(from[0x$L / 2].hi, from[0x$L / 2 + 8].hi)
                             : ($T)(from[0x$L / 2].lo, from[0x$L / 2 + 8].lo)).s08192a3b4c5d6e7f);
}

/* Overwrites `from`. */
static $Y void tn_transpose_$S($T *to, $T *from)
{
    $T between[$N];
    tn_interleave_$S(between, from);
    tn_interleave_$S(from, between);
    tn_interleave_$S(between, from);
    tn_interleave_$S(to, between);
}

static $R $T tn_load_apart_$S(global const $S *from, $I at, $I stride, uint live)
{
    return tn_gather_$S(from, at + stride * min(($I$N)($EACH(0x$L)), ($I$N)(live - 1)));
}

/* What lies past the tensor's own elements could be an index that nobody has checked. */
static inline $T tn_live_lanes_$S($T value, uint live)
{
    return tn_first_lanes_$S(value, live, ($T)(value.s0));
}

/* Lanes a constant `stride` of at most 8 apart, picked from whole vectors up to `last_start`. */
static $Y $T tn_load_strided_$S(global const $S *from, $I at, $I stride, $I last_start, uint live)
{
    if (at > last_start)
        return tn_load_apart_$S(from, at, stride, live);
    $EACH(0x$L < stride ? tn_prefetch(from + at + (64 + 0x$L) * $N) : (void)0);
    const union {
        $T vectors[$N];
        $S elements[$N * $N];
    } all = {{$EACH(0x$L < stride ? tn_load_whole_$S(from + at + 0x$L * $N) : ($T)(0))}};
    return tn_live_lanes_$S(($T)($EACH(all.elements[0x$L * stride])), live);
}

static $R void tn_fill_tile_$S($T *tile, global const $S *from, size_t stride, size_t ahead)
{
    $T a[$N] = {$EACH(tn_load_whole_$S(from + 0x$L * stride))};
    $EACH(tn_prefetch(from + ahead + 0x$L * stride));
    tn_transpose_$S(tile, a);
}

/* The same for any stride. A tile holds the lanes for 16 neighbouring values of `at`. */
static $Y $T tn_load_tiled_$S($T *tile, $I *start, $I ahead, global const $S *from, $I at, $I stride,
                              $I last_start, uint live)
{
    if (at - *start >= $N) {
        if (at > last_start)
            return tn_load_apart_$S(from, at, stride, live);
        tn_fill_tile_$S(tile, from + at, stride, ahead);
        *start = at;
    }
    return tn_live_lanes_$S(tile[at - *start], live);
}
