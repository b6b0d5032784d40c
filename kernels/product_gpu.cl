/* Matrix products under the GPU schedule, in the terms of product_cpu.cl. A work-group brings tiles of
 * both operands into local memory, DEPTH steps at a time, and each of its work-items keeps ROWS by
 * VECTORS sums in registers. */

static inline $T tn_multiply_add_$S($T a, $T b, $T c)
{
    return as_$T(as_$U(a) * as_$U(b) + as_$U(c));
}

static inline $T tn_multiply_add_float($T a, $T b, $T c)
{
    return fma(a, b, c);
}

static inline $T tn_multiply_add_double($T a, $T b, $T c)
{
    return fma(a, b, c);
}

/* One element in every lane, or 0 outside the operand. */
static inline $T tn_read_$S(global const $S *from, $I at, bool inside)
{
    return ($T)(inside ? from[at] : ($S)0);
}

/* The line and the step of a tile's element that this work-item moves in its turn `turn`. Neighbours
 * take elements that are neighbours in memory. */
static inline int2 tn_place_in_tile(int turn, int lines, bool along_k)
{
    const uint i = get_local_id(0) + turn * GROUP_ROWS * GROUP_COLUMNS;
    return along_k ? (int2)(i / DEPTH, i % DEPTH) : (int2)(i % lines, i / lines);
}

/* The next tiles travel to registers while the last ones are multiplied. */
static void tn_product_groups(void)
{
    enum { THREADS = GROUP_ROWS * GROUP_COLUMNS, HEIGHT = ROWS * GROUP_ROWS, WIDTH = VECTORS * $N * GROUP_COLUMNS };
    enum { LEFT_TURNS = HEIGHT * DEPTH / THREADS, RIGHT_TURNS = WIDTH * DEPTH / THREADS };
    local $T left[DEPTH][(HEIGHT + PADDING) / $N], right[DEPTH][(WIDTH + PADDING) / $N];
    const int down = get_local_id(0) / GROUP_COLUMNS * ROWS, across = get_local_id(0) % GROUP_COLUMNS;
    $S next_left[LEFT_TURNS], next_right[RIGHT_TURNS];
    $T sums[ROWS * VECTORS];
    #pragma unroll
    for (int i = 0; i < ROWS * VECTORS; i++) sums[i] = ($T)(0);
    for (number k = p.k_start;; k += DEPTH) {
        #pragma unroll
        for (int turn = 0; turn < LEFT_TURNS; turn++) {
            const int2 place = tn_place_in_tile(turn, HEIGHT, LEFT_ALONG_K);
            const $I line = p.first_row + place.x, step = k + place.y;
            next_left[turn] = READ_LEFT(p.a, p.a_start + line * p.a_row + step * p.a_step, line < p.m && step < p.k_end).s0;
        }
        #pragma unroll
        for (int turn = 0; turn < RIGHT_TURNS; turn++) {
            const int2 place = tn_place_in_tile(turn, WIDTH, RIGHT_ALONG_K);
            const $I line = p.first_vector * $N + place.x, step = k + place.y;
            next_right[turn] = READ_RIGHT(p.b, p.b_start + line * p.b_column + step * p.b_step, line < p.n && step < p.k_end).s0;
        }
        if (k > p.k_start) {
            #pragma unroll
            for (int step = 0; step < DEPTH; step++) {
                #pragma unroll
                for (int i = 0; i < ROWS * VECTORS; i++) {
                    const $T factor = ($T)(((local const $S *)left[step])[down + i / VECTORS]);
                    sums[i] = tn_multiply_add_$S(factor, right[step][across + i % VECTORS * GROUP_COLUMNS], sums[i]);
                }
            }
        }
        if (k >= p.k_end) break;
        barrier(CLK_LOCAL_MEM_FENCE);
        #pragma unroll
        for (int turn = 0; turn < LEFT_TURNS; turn++) {
            const int2 place = tn_place_in_tile(turn, HEIGHT, LEFT_ALONG_K);
            ((local $S *)left[place.y])[place.x] = next_left[turn];
        }
        #pragma unroll
        for (int turn = 0; turn < RIGHT_TURNS; turn++) {
            const int2 place = tn_place_in_tile(turn, WIDTH, RIGHT_ALONG_K);
            ((local $S *)right[place.y])[place.x] = next_right[turn];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    #pragma unroll
    for (int i = 0; i < ROWS * VECTORS; i++) {
        const $I line = p.first_row + down + i / VECTORS, row = p.result_row + line;
        const $I step = p.first_vector + across + i % VECTORS * GROUP_COLUMNS;
        const $T sum = sums[i];
        if (line < p.m && step * $N < p.n) {
            EPILOGUE;
        }
    }
}
