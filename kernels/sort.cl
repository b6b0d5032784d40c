/* Sorting. An entry is a key with its place in the row below it, so no two are equal and any correct
 * order is the stable one. An entry of all ones pads a short run. jit/routine.c gives the sizes. */

static inline ulong tn_entry_uint(uint key, $I place)
{
    return (ulong)key << 32 | place;
}

static inline ulong2 tn_entry_ulong(ulong key, $I place)
{
    return (ulong2)(key, place);
}

static inline bool tn_precedes_uint(ulong a, ulong b)
{
    return a < b;
}

static inline bool tn_precedes_ulong(ulong2 a, ulong2 b)
{
    return (a.x < b.x) | ((a.x == b.x) & (a.y < b.y));
}

/* Keeps the `length` first of up to `chunk` keys. Most keys of a long chunk fail one comparison. */
static inline void tn_sort_runs_$S($I item, global const $S *keys, global ulong *out, $I n, $I runs,
                                   $I length, $I chunk, $I run_stride, $I key_stride)
{
    $K best[64];
    for ($I i = 0; i < length; i++)
        best[i] = ($K)(ULONG_MAX);
    $K worst = ($K)(ULONG_MAX);
    keys += item / runs * n;
    for ($I i = 0, place = item % runs * run_stride; i < chunk && place < n; i++, place += key_stride) {
        const $K entry = tn_entry_$S(keys[place], place);
        if (tn_precedes_$S(entry, worst)) {
            /* No branch in here depends on the data, so none is mispredicted. */
            $K moving = entry;
            for ($I slot = 0; slot < min(i + 1, length); slot++) {
                const $K old = best[slot];
                const bool displaces = tn_precedes_$S(moving, old);
                best[slot] = displaces ? moving : old;
                moving = displaces ? old : moving;
            }
            worst = best[length - 1];
        }
    }
    for ($I i = 0; i < length; i++)
        ((global $K *)out)[item * length + i] = best[i];
}

/* How many of the first `count` of the merged runs come from a. */
static inline $I tn_merge_point_$S(global const $K *a, $I a_length, global const $K *b, $I b_length,
                                   $I count)
{
    $I low = count - min(count, b_length), high = min(count, a_length);
    while (low < high) {
        const $I middle = (low + high) / 2;
        if (tn_precedes_$S(b[count - 1 - middle], a[middle]))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Places `first` to `end` of the merged runs. Each step waits for the one before, so it works from
 * both ends at once. A place before a run's start has wrapped, and is past its end too. */
static inline void tn_merge_range_$S(global const $K *a, $I a_length, global const $K *b, $I b_length,
                                     global $K *out, $I first, $I end)
{
    $I a_up = tn_merge_point_$S(a, a_length, b, b_length, first), b_up = first - a_up;
    $I a_down = tn_merge_point_$S(a, a_length, b, b_length, end) - 1, b_down = end - a_down - 2;
    for ($I up = first, down = end - 1; up < first + (end - first + 1) / 2; up++, down--) {
        const $K a_low = a_up < a_length ? a[a_up] : ($K)(ULONG_MAX);
        const $K b_low = b_up < b_length ? b[b_up] : ($K)(ULONG_MAX);
        const $K a_high = a_down < a_length ? a[a_down] : ($K)(0);
        const $K b_high = b_down < b_length ? b[b_down] : ($K)(0);
        const bool b_is_lower = tn_precedes_$S(b_low, a_low);
        const bool a_is_higher = tn_precedes_$S(b_high, a_high);
        out[up] = b_is_lower ? b_low : a_low;
        out[down] = a_is_higher ? a_high : b_high;
        a_up += !b_is_lower;
        b_up += b_is_lower;
        a_down -= a_is_higher;
        b_down -= !a_is_higher;
    }
}

/* Rows of `total` entries in runs of `length` become rows of `new_total` in runs of `new_length`. */
static inline void tn_merge_runs_$S($I item, global const ulong *in, global ulong *out, $I total,
                                    $I length, $I new_total, $I new_length, $I span, $I spans)
{
    const $I row = item / spans, start = item % spans * span, stop = min(start + span, new_total);
    for ($I pair = start / new_length; pair * new_length < stop; pair++) {
        const $I from = 2 * pair * length, to = pair * new_length;
        const $I a_length = min(length, total - from), b_length = min(length, total - from - a_length);
        global const $K *a = (global const $K *)in + row * total + from;
        tn_merge_range_$S(a, a_length, a + a_length, b_length, (global $K *)out + row * new_total + to,
                          max(start, to) - to, min(stop - to, new_length));
    }
}

/* The first entry for each place applies all the values that go there, in their order. */
static inline void tn_scatter_segments_$S($I item, global const ulong *entries, global const $S *values,
                                          global $S *out, $I count, $I inner)
{
    const $I first = item / inner, column = item % inner, place = entries[first] >> 32;
    if (first > 0 && entries[first - 1] >> 32 == place)
        return;
    $T a = ($T)(out[place * inner + column]);
    for ($I i = first; i < count && entries[i] >> 32 == place; i++) {
        const $T b = ($T)(values[(uint)entries[i] * inner + column]);
        a = $C;
    }
    out[place * inner + column] = a.s0;
}
