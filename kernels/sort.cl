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
static inline void tn_select_runs_$S($I item, global const $S *keys, global ulong *out, $I n, $I runs,
                                     $I length, $I chunk, $I run_stride, $I key_stride)
{
    $K best[MAX_SELECTED];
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

/* Orders each of 8 cells with the one whose number differs in the bits of `distance`. PoCL unrolls no
 * loop, so this file spells them out. */
static $Y void tn_sort_step_$S($W *v, uint distance)
{
    $EACH($L < ($L ^ distance) ? tn_order_$S(&v[$L], &v[$L ^ distance]) : (void)0);
}

/* Three steps of a bitonic network, on the 8 cells of `group`, which lie `stride` apart. The first
 * step of a merge is `mirrored`, and the first of all is `fresh`. */
static $Y void tn_sort_steps_$S($A $W *cells, uint group, uint stride, bool mirrored, bool fresh)
{
    const uint within = group & (stride - 1), block = 8 * (group - within);
    const uint starts[2] = {block + within, block + (mirrored ? stride - 1 - within : within)};
    $W v[8] = {$EACH(cells[tn_cell_place(starts[$L / 4] + $L * stride)])};
    if (fresh) {
        tn_sort_step_$S(v, 1);
        tn_sort_step_$S(v, 3);
        tn_sort_step_$S(v, 1);
    }
    tn_sort_step_$S(v, mirrored ? 7 : 4);
    tn_sort_step_$S(v, 2);
    tn_sort_step_$S(v, 1);
    $EACH(cells[tn_cell_place(starts[$L / 4] + $L * stride)] = v[$L]);
}

/* Sorts each run of `length` cells, a power of two from 8 up. A step that is repeated to make up the
 * last three changes nothing. */
static inline void tn_sort_cells_$S($A $W *cells, uint count, uint length, uint member, uint team)
{
    for (uint group = member; group < count / 8; group += team)
        tn_sort_steps_$S(cells, group, 1, true, true);
    tn_team_wait();
    for (uint merged = 16; merged <= length; merged *= 2) {
        for (uint group = member; group < count / 8; group += team)
            tn_sort_steps_$S(cells, group, merged / 8, true, false);
        tn_team_wait();
        for (uint left = merged / 8; left > 1; left /= 8) {
            for (uint group = member; group < count / 8; group += team)
                tn_sort_steps_$S(cells, group, max(left / 8, 1u), false, false);
            tn_team_wait();
        }
    }
}

/* How many of the first `count` of two merged runs come from the first. The second follows it. */
static inline $I tn_merge_point_$S(global const $K *a, $I a_length, $I b_length, $I count)
{
    $I low = count - min(count, b_length), high = min(count, a_length);
    while (low < high) {
        const $I middle = (low + high) / 2;
        if (tn_precedes_$S(a[a_length + count - 1 - middle], a[middle]))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Rows of `total` entries in runs of `length` become rows of `new_total` in runs of `new_length`. */
static inline void tn_merge_runs_$S($I item, global const ulong *in, global ulong *out, $I total,
                                    $I length, $I new_total, $I new_length, $I span, $I spans, $I streams)
{
    const $I row = item / spans, start = item % spans * span, stop = min(start + span, new_total);
    for ($I pair = start / new_length; pair * new_length < stop; pair++) {
        const $I from = 2 * pair * length, to = pair * new_length;
        const $I a_length = min(length, total - from), b_length = min(length, total - from - a_length);
        global const $K *a = (global const $K *)in + row * total + from;
        tn_merge_range_$S(a, a_length, b_length, (global $K *)out + row * new_total + to,
                          max(start, to) - to, min(stop - to, new_length), streams);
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
