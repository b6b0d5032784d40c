/* Sorting under the GPU schedule. A cell is one entry, and a work-group shares 16 KiB of them. */

static inline void tn_order_$S($K *low, $K *high)
{
    const $K a = *low, b = *high;
    const bool swaps = tn_precedes_$S(b, a);
    *low = swaps ? b : a;
    *high = swaps ? a : b;
}

/* Work-items that each take 8 neighbouring cells would otherwise all use the same banks. */
static inline uint tn_cell_place(uint cell)
{
    return cell ^ (cell >> 4 & 7) ^ (cell >> 3 & 8);
}

static inline void tn_team_wait(void)
{
    barrier(CLK_LOCAL_MEM_FENCE);
}

static inline void tn_sort_network_$S(local $K *cells, global const $S *keys, global ulong *out, $I n,
                                      $I runs, $I length, $I chunk, $I padded, $I all_runs)
{
    const uint count = SORT_BYTES / sizeof($K), shift = popcount(padded - 1);
    const uint member = get_local_id(0), team = get_local_size(0);
    const $I first_run = get_group_id(0) * (count >> shift);
    for (uint cell = member; cell < count; cell += team) {
        const $I run = first_run + (cell >> shift), i = cell & (padded - 1);
        const $I place = run % runs * chunk + i;
        const bool live = run < all_runs && i < chunk && place < n;
        cells[tn_cell_place(cell)] = live ? tn_entry_$S(keys[run / runs * n + place], place) : ($K)(ULONG_MAX);
    }
    tn_team_wait();
    tn_sort_cells_$S(cells, count, padded, member, team);
    for (uint cell = member; cell < count; cell += team) {
        const $I run = first_run + (cell >> shift), i = cell & (padded - 1);
        if (run < all_runs && i < length)
            ((global $K *)out)[run * length + i] = cells[tn_cell_place(cell)];
    }
}

/* Places `first` to `end` of the merged runs. */
static inline void tn_merge_range_$S(global const $K *a, $I a_length, $I b_length, global $K *out,
                                     $I first, $I end, bool streams)
{
    $I in_a = tn_merge_point_$S(a, a_length, b_length, first), in_b = a_length + first - in_a;
    for ($I place = first; place < end; place++) {
        const $K from_a = in_a < a_length ? a[in_a] : ($K)(ULONG_MAX);
        const $K from_b = in_b < a_length + b_length ? a[in_b] : ($K)(ULONG_MAX);
        const bool b_is_lower = tn_precedes_$S(from_b, from_a);
        out[place] = b_is_lower ? from_b : from_a;
        in_a += !b_is_lower;
        in_b += b_is_lower;
    }
}
