/* Sorting under the CPU schedule. A cell is 8 entries: one from each of 8 runs in the network, and 8
 * neighbours in a merge. With keys of 64 bits it holds all the keys and then all the places, where
 * memory has them in pairs. */

static inline ulong8 tn_paired_uint(ulong8 cell)
{
    return cell;
}

static inline ulong16 tn_paired_ulong(ulong16 cell)
{
    return cell.s08192a3b4c5d6e7f;
}

static inline ulong8 tn_unpaired_uint(ulong8 entries)
{
    return entries;
}

static inline ulong16 tn_unpaired_ulong(ulong16 entries)
{
    return (ulong16)(entries.even, entries.odd);
}

static inline void tn_order_uint(ulong8 *low, ulong8 *high)
{
    const ulong8 a = *low, b = *high;
    *low = min(a, b);
    *high = max(a, b);
}

static $Y void tn_order_ulong(ulong16 *low, ulong16 *high)
{
    const ulong16 a = *low, b = *high;
    const long8 swaps = (b.lo < a.lo) | ((b.lo == a.lo) & (b.hi < a.hi));
    *low = (ulong16)(min(a.lo, b.lo), swaps ? b.hi : a.hi);
    *high = (ulong16)(max(a.lo, b.lo), swaps ? a.hi : b.hi);
}

static inline ulong8 tn_cell_uint(uint8 keys, ulong8 places, ulong8 padding)
{
    return convert_ulong8(keys) << 32 | places | padding;
}

static inline ulong16 tn_cell_ulong(ulong8 keys, ulong8 places, ulong8 padding)
{
    return (ulong16)(keys | padding, places | padding);
}

static inline uint tn_cell_place(uint cell)
{
    return cell;
}

static inline void tn_team_wait(void)
{
}

static inline void tn_sort_network_$S($I item, global const $S *keys, global ulong *out, $I n, $I runs,
                                      $I length, $I chunk, $I padded, $I all_runs)
{
    union {
        $W cells[SORT_BYTES / sizeof($W)];
        $K entries[SORT_BYTES / sizeof($W)][8];
    } sorted;
    const $I8 run = min(item * 8 + ($I8)($EACH($L)), ($I8)(all_runs - 1)), row = run / runs;
    const $I8 starts = (run - row * runs) * chunk, lasts = min(starts + chunk, ($I8)(n)) - 1;
    for ($I i = 0; i < padded; i++) {
        const $I8 places = starts + i;
        const $T found = tn_gather_$S(keys, row * n + min(places, lasts));
        sorted.cells[i] = tn_cell_$S(found, convert_ulong8(places), convert_ulong8(places > lasts));
    }
    tn_sort_cells_$S(sorted.cells, padded, padded, 0, 1);
    for ($I i = 0; i < length; i++)
        sorted.cells[i] = tn_paired_$S(sorted.cells[i]);
    for ($I block = 0; block < length; block += 64)
        for (uint lane = 0; lane < 8 && item * 8 + lane < all_runs; lane++)
            for ($I i = block; i < min(block + 64, length); i++)
                ((global $K *)out)[(item * 8 + lane) * length + i] = sorted.entries[i][lane];
}

/* Each entry trades places with the one whose number differs in the bits of `distance`. */
static $Y ulong8 tn_exchanged_uint(ulong8 v, uint distance)
{
    return distance == 7 ? v.s76543210 : distance == 4 ? v.s45670123 : distance == 2 ? v.s23016745 : v.s10325476;
}

static $Y ulong16 tn_exchanged_ulong(ulong16 v, uint distance)
{
    return (ulong16)(tn_exchanged_uint(v.lo, distance), tn_exchanged_uint(v.hi, distance));
}

static inline long8 tn_entry_numbers_uint(void)
{
    return (long8)(0, 1, 2, 3, 4, 5, 6, 7);
}

static inline long16 tn_entry_numbers_ulong(void)
{
    return (long16)(tn_entry_numbers_uint(), tn_entry_numbers_uint());
}

static $Y $W tn_ordered_within_$S($W v, uint distance)
{
    $W other = tn_exchanged_$S(v, distance);
    tn_order_$S(&v, &other);
    return (tn_entry_numbers_$S() & distance) != 0 ? other : v;
}

/* Sorts a cell whose entries rise and then fall. */
static $Y $W tn_straightened_$S($W v)
{
    return tn_ordered_within_$S(tn_ordered_within_$S(tn_ordered_within_$S(v, 4), 2), 1);
}

/* The next 8 entries of the run whose head is lower. Each of `at` and `end` is a place in both runs. */
static $Y $W tn_next_cell_$S(global const $K *runs, $I *at, const $I *end)
{
    const $K a = at[0] < end[0] ? runs[at[0]] : ($K)(ULONG_MAX);
    const $K b = at[1] < end[1] ? runs[at[1]] : ($K)(ULONG_MAX);
    const $I second = -($I)tn_precedes_$S(b, a); /* a mask, since no branch could be predicted */
    const $I from = at[0] + ((at[1] - at[0]) & second), stop = end[0] + ((end[1] - end[0]) & second);
    at[0] += 8 & ~second;
    at[1] += 8 & second;
    tn_prefetch(runs + from + 128);
    if (from + 8 <= stop)
        return tn_unpaired_$S(((global const struct __attribute__((packed)) { $W v; } *)(runs + from))->v);
    union {
        $W cell;
        $K entries[8];
    } last;
    for (uint i = 0; i < 8; i++)
        last.entries[i] = from + i < stop ? runs[from + i] : ($K)(ULONG_MAX);
    return tn_unpaired_$S(last.cell);
}

static inline void tn_stream_cell_uint(global ulong *to, ulong8 cell)
{
    tn_stream_ulong(to, 8, cell);
}

static inline void tn_stream_cell_ulong(global ulong *to, ulong16 cell)
{
    tn_stream_ulong(to, 8, cell.lo);
    tn_stream_ulong(to + 8, 8, cell.hi);
}

/* Writes the lowest 8, or `room`, of `held` and the next cell. The rest stay held. */
static $Y void tn_merge_step_$S(global const $K *runs, $I *at, const $I *end, $W *held,
                                    global $K *out, $I room, bool streams)
{
    $W lowest = tn_exchanged_$S(tn_next_cell_$S(runs, at, end), 7);
    tn_order_$S(&lowest, held);
    *held = tn_straightened_$S(*held);
    lowest = tn_paired_$S(tn_straightened_$S(lowest));
    if (room >= 8 && streams && (size_t)out % sizeof($W) == 0) {
        tn_stream_cell_$S((global ulong *)out, lowest);
        return;
    }
    if (room >= 8) {
        ((global struct __attribute__((packed)) { $W v; } *)out)->v = lowest;
        return;
    }
    union {
        $W cell;
        $K entries[8];
    } last = {lowest};
    for (uint i = 0; i < room; i++)
        out[i] = last.entries[i];
}

/* Places `first` to `end` of the merged runs. Each step waits for the one before, so two halves are
 * merged side by side. */
static inline void tn_merge_range_$S(global const $K *a, $I a_length, $I b_length, global $K *out,
                                     $I first, $I end, bool streams)
{
    const $I half_length = (end - first) / 16 * 8, middle = first + half_length;
    const $I ends[2] = {a_length, a_length + b_length};
    $I early[2] = {tn_merge_point_$S(a, a_length, b_length, first)};
    $I late[2] = {tn_merge_point_$S(a, a_length, b_length, middle)};
    early[1] = a_length + first - early[0];
    late[1] = a_length + middle - late[0];
    $W early_held = tn_next_cell_$S(a, early, ends), late_held = tn_next_cell_$S(a, late, ends);
    for ($I done = 0; middle + done < end; done += 8) {
        if (done < half_length)
            tn_merge_step_$S(a, early, ends, &early_held, out + first + done, 8, streams);
        tn_merge_step_$S(a, late, ends, &late_held, out + middle + done, end - middle - done, streams);
    }
}
