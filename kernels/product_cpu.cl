/* Matrix products under the CPU schedule. jit/product_source.c defines the names in capitals and the
 * `block`, and pastes a skeleton's body into the kernel. At EPILOGUE, the generated code takes `sum`
 * as vector `step` of the result's row `row`.
 *
 * Some drivers unroll no loops, so those over a register tile are written with $EACH. */

static $Y $T tn_multiply_add_$S($T a, $T b, $T c)
{
    return as_$T(as_$U(a) * as_$U(b) + as_$U(c));
}

static $Y $T tn_multiply_add_float($T a, $T b, $T c)
{
#pragma OPENCL FP_CONTRACT ON
    return a * b + c;
}

static $Y $T tn_multiply_add_double($T a, $T b, $T c)
{
#pragma OPENCL FP_CONTRACT ON
    return a * b + c;
}

static $Y $T tn_plus_$S($T a, $T b)
{
    return tn_multiply_add_$S(a, ($T)(1), b);
}

static $Y $T tn_plus_float($T a, $T b)
{
    return a + b;
}

static $Y $T tn_plus_double($T a, $T b)
{
    return a + b;
}

static $R $T tn_read_apart_$S(global const $S *from, long stride, int live)
{
    $S lanes[$N];
    for (int i = 0; i < $N; i++)
        lanes[i] = i < live ? from[i * stride] : 0;
    return ($T)($EACH(lanes[0x$L]));
}

/* As many elements as there are `left`, up to a vector, and then zeros. */
static $Y $T tn_read_$S(global const $S *from, long stride, long left)
{
    if (left <= 0)
        return ($T)(0);
    if (stride != 1 && left >= $N)
        return ($T)($EACH(from[0x$L * stride]));
    if (stride != 1)
        return tn_read_apart_$S(from, stride, left);
    return left >= $N ? tn_load_whole_$S(from)
                      : tn_first_lanes_$S(tn_load_tail_$S(from, left), left, ($T)(0));
}

/* A panel has VECTORS vectors for each of its p.depth steps, and the block's panels follow one
 * another. */
static $Y void tn_pack_right_$S($T *panels, block p, number k, int depth, int vectors)
{
    const long first = (long)p.first_vector * $N, columns = p.n - first;
    global const RIGHT *b = p.b + p.b_start + (long)k * p.b_step + first * p.b_column;
#if RIGHT_ALONG_K
    for (int v = 0; v < (vectors + VECTORS - 1) / VECTORS * VECTORS; v++) {
        $T *to = panels + v / VECTORS * VECTORS * p.depth + v % VECTORS;
        for (int step = 0; step < depth; step += $N) {
            $T x[$N], y[$N];
            for (int i = 0; i < $N; i++) {
                global const RIGHT *from = b + (long)(v * $N + i) * p.b_column + step;
                x[i] = READ_RIGHT(from, 1, v * $N + i < columns ? depth - step : 0);
            }
            tn_transpose_$S(y, x);
            $EACH(to[(step + 0x$L) * VECTORS] = y[0x$L]);
        }
    }
#else
    for (int step = 0; step < depth; step++, b += p.b_step) {
        for (int v = 0; v < vectors; v += VECTORS) {
            $T *to = panels + v * p.depth + step * VECTORS;
            global const RIGHT *from = b + (long)v * $N * p.b_column;
            $EACH(0x$L < VECTORS ? to[0x$L] = READ_RIGHT(from + 0x$LL * $N * p.b_column, p.b_column,
                                                         columns - (v + 0x$L) * $N) : ($T)(0));
        }
    }
#endif
}

/* A strip keeps the order in which its rows lie in memory. */
static $Y void tn_pack_left_$S($T *strip, block p, number first, number k, int depth, int rows)
{
    global const LEFT *a = p.a + p.a_start + (long)first * p.a_row + (long)k * p.a_step;
#if LEFT_ALONG_K
    for (int i = 0; i < rows; i++, a += p.a_row)
        for (int step = 0; step < depth; step += $N)
            strip[i * ((p.depth + $N - 1) / $N) + step / $N] =
                READ_LEFT(a + (long)step * p.a_step, p.a_step, depth - step);
#else
    for (int step = 0; step < depth; step++, a += p.a_step) {
        $EACH(0x$L < LEFT_VECTORS ? tn_prefetch(a + 16L * p.a_step + 0x$L * $N) : (void)0);
        $EACH(0x$L < LEFT_VECTORS ? strip[step * LEFT_VECTORS + 0x$L] =
                  READ_LEFT(a + 0x$LL * $N * p.a_row, p.a_row, rows - 0x$L * $N) : ($T)(0));
    }
#endif
}

static $Y void tn_add_multiples_$S($T *sums, $S factor, const $T *vectors)
{
    $EACH(0x$L < VECTORS ? sums[0x$L] = tn_multiply_add_$S(($T)(factor), vectors[0x$L], sums[0x$L]) : ($T)(0));
}

static $Y void tn_put_sums_$S($T *to, const $T *sums, bool adds)
{
    $EACH(0x$L < VECTORS ? to[0x$L] = adds ? tn_plus_$S(to[0x$L], sums[0x$L]) : sums[0x$L] : ($T)(0));
}

/* One of the `depth` pieces of a panel that is still to be packed. */
static $Y void tn_fetch_piece(global const RIGHT *panel, long stride, uint piece)
{
    const uint run = VECTORS * $N;
    global const RIGHT *at = panel + (RIGHT_ALONG_K ? piece % run * stride + piece / run * run : piece * stride);
    $EACH(0x$L * 64 < run * sizeof(RIGHT) ? tn_prefetch(at + 0x$L * 64 / sizeof(RIGHT)) : (void)0);
}

/* ROWS by VECTORS sums over `depth` steps, in registers. Rows past the last repeat it. Meanwhile
 * it fetches the left operand's next rows, and some `pieces` of the `next` panel. */
static $Y void tn_tile_$S($T *to, int pitch, bool adds, int depth,
#if PACKS_LEFT
                          const $S *a,
#else
                          global const $S *a,
#endif
                          long a_row, long a_step, int rows,
#if PACKS_RIGHT
                          const $T *b,
#else
                          global const RIGHT *b,
#endif
                          long b_step, long columns, global const RIGHT *next, long next_stride, int2 pieces)
{
    $T sums[$N][VECTORS], right[$N];
    const $T zeros[$N] = {$EACH(($T)(0))};
    const long starts[$N] = {$EACH((0x$L < rows ? 0x$L : rows - 1) * a_row)};
    $EACH(0x$L < ROWS ? tn_put_sums_$S(sums[0x$L], zeros, false) : (void)0);
    const int pieces_at_once = PACKS_RIGHT ? (pieces.y - pieces.x) * $N / depth + 1 : 0;
    for (int done = 0; done < depth; done += $N) {
        for (int i = 0; i < pieces_at_once && pieces.x < pieces.y; i++)
            tn_fetch_piece(next, next_stride, pieces.x++);
#if !PACKS_LEFT && PACKS_RIGHT
        $EACH(0x$L < ROWS ? tn_prefetch(a + starts[0x$L] + ROWS * a_row) : (void)0);
#endif
        for (int left = depth - done < $N ? depth - done : $N; left > 0; left--, a += a_step, b += b_step) {
#if PACKS_RIGHT
            $EACH(0x$L < VECTORS ? right[0x$L] = b[0x$L] : ($T)(0));
#else
            /* With fewer rows, the loads themselves run far enough ahead. */
            $EACH(0x$L < VECTORS && ROWS >= 4 ? tn_prefetch(b + 16 * b_step + 0x$L * $N) : (void)0);
            $EACH(0x$L < VECTORS ? right[0x$L] = READ_RIGHT(b + 0x$L * $N, 1, columns - 0x$L * $N) : ($T)(0));
#endif
            $EACH(0x$L < ROWS ? tn_add_multiples_$S(sums[0x$L], a[starts[0x$L]], right) : (void)0);
        }
    }
    if (adds)
        $EACH(0x$L < ROWS ? tn_put_sums_$S(to + 0x$L * pitch, sums[0x$L], true) : (void)0);
    else
        $EACH(0x$L < ROWS ? tn_put_sums_$S(to + 0x$L * pitch, sums[0x$L], false) : (void)0);
}

/* The tiles of the block's ROWS rows from `down`, over `depth` steps from `k`. */
static $Y void tn_tile_row_$S($T *sums, const $T *panels, $T *strip, block p, number down, number rows,
                              int vectors, number k, int depth)
{
    const int live = rows - down < ROWS ? rows - down : ROWS;
#if PACKS_LEFT
    const int strip_rows = LEFT_VECTORS * $N / ROWS * ROWS, within = down % strip_rows;
    if (within == 0)
        tn_pack_left_$S(strip, p, p.first_row + down, k, depth, rows - down < strip_rows ? rows - down : strip_rows);
    const long a_row = LEFT_ALONG_K ? (p.depth + $N - 1) / $N * $N : 1;
    const long a_step = LEFT_ALONG_K ? 1 : LEFT_VECTORS * $N;
    const $S *a = (const $S *)strip + within * a_row;
#else
    const long a_row = p.a_row, a_step = p.a_step;
    global const $S *a = p.a + p.a_start + (p.first_row + down) * a_row + k * a_step;
#endif
    const bool last = k + depth == p.k_end;
    const int share = depth * ROWS / rows + 1;
    const int2 pieces = (int2)(down / ROWS * share, down / ROWS * share + share);
    for (int v = 0; v < vectors; v += VECTORS) {
#if PACKS_RIGHT
        const long next_column = (long)(p.first_vector + v + (last ? p.block_vectors : 0)) * $N;
        global const RIGHT *next = p.b + p.b_start + next_column * p.b_column + (long)(last ? p.k_start : k + depth) * p.b_step;
        tn_tile_$S(sums + v, p.block_vectors, k > p.k_start, depth, a, a_row, a_step, live,
                   panels + v * p.depth, VECTORS, 0, next, RIGHT_ALONG_K ? p.b_column : p.b_step, next_column < p.n ? pieces : 0);
#else
        const long column = (long)(p.first_vector + v) * $N;
        global const RIGHT *b = p.b + p.b_start + (long)k * p.b_step + column;
        if (p.n - column >= VECTORS * $N)
            tn_tile_$S(sums + v, p.block_vectors, k > p.k_start, depth, a, a_row, a_step, live, b,
                       p.b_step, VECTORS * $N, 0, 0, 0);
        else
            tn_tile_$S(sums + v, p.block_vectors, k > p.k_start, depth, a, a_row, a_step, live, b,
                       p.b_step, p.n - column, 0, 0, 0);
#endif
    }
}

/* Vectors run along the result's rows, and each element of the left operand is broadcast. */
static void tn_product_tiles(void)
{
    $T memory[MEMORY_BYTES / sizeof($T)];
    $T *const strip = memory + (PACKS_RIGHT ? p.depth * p.block_vectors : 0);
    $T *const all_sums = strip + (PACKS_LEFT ? (p.depth + $N - 1) / $N * $N * LEFT_VECTORS : 0);
    const number rows = min(p.block_rows, p.m - p.first_row);
    const int vectors = min(p.block_vectors, (p.n + $N - 1) / $N - p.first_vector);
    for (number k = p.k_start; k < p.k_end; k += p.depth) {
        const int depth = min(p.depth, p.k_end - k);
        if (PACKS_RIGHT) tn_pack_right_$S(memory, p, k, depth, vectors);
        for (number down = 0; down < rows; down += ROWS) {
            $T *const sums = all_sums + (p.k_end - p.k_start > p.depth ? down * p.block_vectors : 0);
            tn_tile_row_$S(sums, memory, strip, p, down, rows, vectors, k, depth);
            for (int i = 0; k + depth == p.k_end && i < ROWS && down + i < rows; i++) {
                for (int v = 0; v < vectors; v++) {
                    const $I row = p.result_row + p.first_row + down + i, step = p.first_vector + v;
                    const $T sum = sums[i * p.block_vectors + v];
                    EPILOGUE;
                }
            }
        }
    }
}

/* Adds neighbouring lanes. The sums of `a` come first. */
static $Y $T tn_pair_sums_$S($T a, $T b)
{
    return tn_plus_$S(($T)(a.even, b.even), ($T)(a.odd, b.odd));
}

static $Y void tn_dot_step_$S($T (*sums)[4], const $T *left, $T right, int column)
{
    $EACH(0x$L < ROWS ? sums[0x$L][column] = tn_multiply_add_$S(left[0x$L], right, sums[0x$L][column]) : ($T)(0));
}

/* The dot products of ROWS rows with four columns. Each is left in four neighbouring lanes. */
static $Y void tn_dots_$S($T *to, block p, number down, long column)
{
    global const LEFT *a = p.a + p.a_start;
    global const RIGHT *b = p.b + p.b_start;
    const long rows[$N] = {$EACH((down + 0x$L < p.m ? down + 0x$L : p.m - 1) * (long)p.a_row)};
    const long columns[$N] = {$EACH((column + 0x$L < p.n ? column + 0x$L : p.n - 1) * p.b_column)};
    $T sums[$N][4], left[$N];
    $EACH(sums[0x$L / 4][0x$L % 4] = ($T)(0));
    long k = p.k_start;
    for (; k + $N <= p.k_end; k += $N) {
        $EACH(0x$L < ROWS ? left[0x$L] = READ_LEFT(a + rows[0x$L] + k, 1, $N) : ($T)(0));
        $EACH(0x$L < 4 ? tn_dot_step_$S(sums, left, READ_RIGHT(b + columns[0x$L] + k, 1, $N), 0x$L) : (void)0);
    }
    if (k < p.k_end) {
        $EACH(0x$L < ROWS ? left[0x$L] = READ_LEFT(a + rows[0x$L] + k, 1, p.k_end - k) : ($T)(0));
        $EACH(0x$L < 4 ? tn_dot_step_$S(sums, left, READ_RIGHT(b + columns[0x$L] + k, 1, p.k_end - k), 0x$L) : (void)0);
    }
    $EACH(0x$L < ROWS ? to[0x$L] = tn_pair_sums_$S(tn_pair_sums_$S(sums[0x$L][0], sums[0x$L][1]),
                                                   tn_pair_sums_$S(sums[0x$L][2], sums[0x$L][3])) : ($T)(0));
}

/* For a few rows, where both operands lie along the inner axis: vectors run along that. */
static void tn_product_dots(void)
{
    const number end_vector = min(p.first_vector + p.block_vectors, (p.n + $N - 1) / $N);
    for (number step = p.first_vector; step < end_vector; step++) {
        $T quarters[4][8];
        for (int q = 0; q < 4; q++) {
            for (int down = 0; down < p.m; down += ROWS) {
                tn_dots_$S(quarters[q] + down, p, down, (long)step * $N + 4 * q);
            }
        }
        for (int i = 0; i < p.m; i++) {
            const $I row = p.result_row + i;
            const $T low = tn_pair_sums_$S(quarters[0][i], quarters[1][i]);
            const $T sum = tn_pair_sums_$S(low, tn_pair_sums_$S(quarters[2][i], quarters[3][i]));
            EPILOGUE;
        }
    }
}
