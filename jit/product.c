#include "jit/product.h"

#include <stdlib.h>

enum {
    FEW_ROWS = 8, /* up to here a product waits for memory, and not for arithmetic */
    GPU_WIDTH = 4,
    GPU_MIN_GROUP = 64,

    CPU_TASKS_PER_UNIT = 8,
    CPU_STREAMED_DEPTH = 16,
    CPU_NARROW_DEPTH = 256
};

/* In multiplications. Below the first, CLBlast's seconds of compiling would take thousands of calls
 * to win back. Below the second, waking another core costs more than it saves. */
#define WORTH_BLAS ((double)(256 * MIB))
#define WORTH_A_TASK ((double)MIB)

typedef struct extents {
    int64_t batch, m, n, k;
} extents;

static extents extents_of(const compiler *c, int node)
{
    const op *o = op_of(c, node);
    return (extents){product(o->shape, o->rank - 2), o->shape[o->rank - 2], o->shape[o->rank - 1],
                     op_of(c, input_of(c, node, 0))->shape[o->rank - 1]};
}

static double multiplications(extents e)
{
    return (double)(e.batch * e.m * e.n) * (double)e.k;
}

static bool blas_takes(const device_traits *device, tn_dtype dtype)
{
    return (dtype == TN_F32 || dtype == TN_F64) && device->engine != ENGINE_GENERATED;
}

bool tni_product_is_plain_sum(const device_traits *device, tn_dtype dtype, int64_t m, int64_t n)
{
    if (device->engine == ENGINE_CLBLAST && blas_takes(device, dtype))
        return false;
    bool idles_a_group = min64(m, n) == 1 || max64(m, n) <= FEW_ROWS;
    return dtype == TN_BOOL || max64(m, n) == 1 ||
           (device->gpu_schedule && (idles_a_group || device->group_size < GPU_MIN_GROUP));
}

bool tni_product_goes_to_blas(const compiler *c, int node)
{
    bool can = op_size(op_of(c, node)) <= INT32_MAX; /* CLBlast counts in int */
    for (int i = 0; i < 2; i++) {
        const op *operand = op_of(c, input_of(c, node, i));
        can &= blas_takes(c->device, operand->dtype) && op_size(operand) <= INT32_MAX;
    }
    if (!can || c->device->engine == ENGINE_CLBLAST)
        return can;
    extents e = extents_of(c, node);
    int64_t rows = op_size(op_of(c, input_of(c, node, 1))) == e.k * e.n ? e.batch * e.m : e.m;
    return !c->device->is_cpu && multiplications(e) >= WORTH_BLAS && min64(rows, e.n) > FEW_ROWS;
}

/* Parts keep the device busy where the result is too small to, and keep long sums accurate. */
int64_t tni_product_parts(const compiler *c, int node)
{
    extents e = extents_of(c, node);
    bool gpu = c->device->gpu_schedule;
    int64_t blocks = e.batch * ceil_div(e.m, gpu ? 64 : 48) * ceil_div(e.n, 64);
    int64_t wanted = (gpu ? 4 : 2) * (int64_t)c->device->compute_units / blocks;
    int64_t least_depth = gpu ? 128 : max64(KIB, (int64_t)WORTH_A_TASK * 4 / e.m / max64(e.n, 16));
    return max64(min64(wanted, e.k / least_depth), ceil_div(e.k, gpu ? 64 * KIB : MIB));
}

static int64_t block_count(const blocking *b)
{
    return b->parts * product(b->gemm->batch, b->gemm->batch_rank) * b->row_blocks *
           b->column_blocks;
}

/* Blocks of at most that size, as even as whole tiles allow. */
static void set_blocks(blocking *b, int64_t rows, int64_t vectors, int width)
{
    int64_t tile_rows = (int64_t)b->code.tile.rows * b->code.group_rows;
    int64_t tile_vectors = (int64_t)b->code.tile.vectors * b->code.group_columns;
    int64_t down = ceil_div(b->gemm->a.rows, tile_rows);
    int64_t across = ceil_div(b->gemm->b.columns, tile_vectors * width);
    b->row_blocks = ceil_div(down, max64(rows / tile_rows, 1));
    b->column_blocks = ceil_div(across, max64(vectors / tile_vectors, 1));
    b->block_rows = ceil_div(down, b->row_blocks) * tile_rows;
    b->block_vectors = ceil_div(across, b->column_blocks) * tile_vectors;
}

static void block_for_gpu(const device_traits *device, int element_bytes, blocking *b)
{
    product_code *code = &b->code;
    int side = device->group_size >= 256 ? 16 : 8;
    code->form = PRODUCT_GROUPS;
    code->tile = device->tiles[element_bytes == 8];
    code->group_rows = code->group_columns = side;
    set_blocks(b, 0, 0, GPU_WIDTH);
    if (block_count(b) < device->compute_units || b->gemm->a.rows <= b->block_rows / 2 ||
        b->gemm->b.columns <= b->block_vectors * GPU_WIDTH / 2)
        code->tile = (product_tile){b->gemm->a.rows <= side ? 1 : 4, 1, 16};
    set_blocks(b, 0, 0, GPU_WIDTH);
    int64_t line = b->block_rows + b->block_vectors * GPU_WIDTH + 2 * (int64_t)PRODUCT_PADDING;
    while (code->tile.depth > 1 && code->tile.depth * line * element_bytes > device->local_bytes)
        code->tile.depth /= 2;
}

/* A narrower, taller tile, where the usual one would spend a tenth more on padding. */
static product_tile fit_to_columns(product_tile usual, int64_t vectors)
{
    product_tile best = usual;
    for (int across = usual.vectors - 1; across >= (vectors > 1 ? 2 : 1); across--)
        if (round_up(vectors, across) * 11 < round_up(vectors, best.vectors) * 10)
            best = (product_tile){(int)min64(usual.rows * usual.vectors / across, FEW_ROWS), across,
                                  usual.depth};
    return best;
}

/* The right operand is read once, so it is read where it lies: a few of its rows at a time. */
static void block_for_streaming(blocking *b, int64_t room, int64_t vectors)
{
    product_tile *tile = &b->code.tile;
    int sums = tile->rows * tile->vectors;
    tile->rows = (int)min64(ceil_power_of_two(b->gemm->a.rows), sums < FEW_ROWS ? 4 : FEW_ROWS);
    tile->vectors = (int)max64(min64(sums / tile->rows, vectors > 8 ? sums / 3 : tile->vectors), 1);
    int64_t rows = round_up(b->gemm->a.rows, tile->rows);
    b->depth = min64(vectors > 8 ? CPU_STREAMED_DEPTH : CPU_NARROW_DEPTH, b->part_length);
    set_blocks(b, rows, min64(room / 4, room - LEFT_VECTORS * round_up(b->depth, 16)) / rows,
               CPU_WIDTH);
}

/* A work-item's memory holds panels of the right operand, perhaps a strip of the left, and sums.
 * Where a panel can have the whole inner axis, sums need only wait for their own row of tiles. */
static void block_for_packing(blocking *b, int64_t room)
{
    product_tile tile = b->code.tile;
    int64_t per_step = tile.vectors + (b->code.packs_left ? LEFT_VECTORS : 0);
    int64_t whole = round_up(b->part_length, 16);
    if (whole * per_step + (int64_t)tile.rows * tile.vectors <= room) {
        b->depth = whole;
        int64_t left = room - whole * (per_step - tile.vectors);
        set_blocks(b, INT64_MAX, left / (whole + tile.rows), CPU_WIDTH);
        return;
    }
    int64_t deepest = min64(tile.depth, room / 2 / per_step / 16 * 16);
    b->depth = round_up(ceil_div(b->part_length, ceil_div(b->part_length, deepest)), 16);
    set_blocks(b, (room - b->depth * per_step) / tile.vectors, 0, CPU_WIDTH);
}

/* Halves blocks until there are enough for the cores to end together. */
static void share_among_cores(const device_traits *device, blocking *b)
{
    const gemm *g = b->gemm;
    extents e = {product(g->batch, g->batch_rank), max64(g->a.rows, FEW_ROWS),
                 max64(g->b.columns, CPU_WIDTH), g->a.columns};
    bool streams = b->code.form == PRODUCT_TILES && !b->code.packs_right && g->a.rows <= FEW_ROWS;
    double wanted = (double)device->compute_units * (streams ? 1 : CPU_TASKS_PER_UNIT);
    while ((double)block_count(b) < wanted &&
           2 * (double)block_count(b) * WORTH_A_TASK <= multiplications(e)) {
        product_tile tile = b->code.tile;
        bool narrows = b->block_vectors > tile.vectors;
        if (b->block_rows > max64(narrows ? 4 * b->block_vectors * CPU_WIDTH : 0, 4L * tile.rows))
            set_blocks(b, round_up(b->block_rows / 2, tile.rows), b->block_vectors, CPU_WIDTH);
        else if (narrows)
            set_blocks(b, b->block_rows, round_up(b->block_vectors / 2, tile.vectors), CPU_WIDTH);
        else
            return;
    }
}

static void block_for_cpu(const device_traits *device, int element_bytes, blocking *b)
{
    const gemm *g = b->gemm;
    product_code *code = &b->code;
    int64_t vectors = ceil_div(g->b.columns, CPU_WIDTH);
    int64_t room = PRODUCT_MEMORY_BYTES / CPU_WIDTH / element_bytes;
    bool few_rows = g->a.rows <= FEW_ROWS;
    code->group_rows = code->group_columns = 1;
    code->tile = fit_to_columns(device->tiles[element_bytes == 8], vectors);
    if (few_rows && g->a.column_stride == 1 && g->b.row_stride == 1 && g->a.columns >= CPU_WIDTH) {
        code->form = PRODUCT_DOTS;
        code->tile = (product_tile){(int)min64(ceil_power_of_two(g->a.rows), 4), 1, 0};
        set_blocks(b, FEW_ROWS, INT64_MAX, CPU_WIDTH);
    } else {
        code->form = PRODUCT_TILES;
        code->packs_right = !few_rows || g->b.column_stride != 1;
        code->packs_left = is_half(code->left) || (!few_rows && llabs(g->a.column_stride) > 4);
        if (code->packs_right)
            block_for_packing(b, room);
        else
            block_for_streaming(b, room, vectors);
    }
    code->tile.depth = 0; /* it is an argument */
    share_among_cores(device, b);
}

blocking tni_block_product(const compiler *c, int node)
{
    const op *o = op_of(c, node);
    const gemm *g = c->products[node];
    blocking b = {.gemm = g,
                  .code = {.sum = o->dtype,
                           .left = op_of(c, g->a.node)->dtype,
                           .right = op_of(c, g->b.node)->dtype,
                           .left_along_k = llabs(g->a.column_stride) <= 4 && g->a.row_stride != 1,
                           .right_along_k = g->b.row_stride == 1 && g->b.column_stride != 1},
                  .parts = max64(o->parts.count, 1),
                  .part_length = o->parts.count ? o->parts.length : g->a.columns};
    (c->device->gpu_schedule ? block_for_gpu : block_for_cpu)(c->device, tni_dtypes[o->dtype].size,
                                                              &b);
    return b;
}

schedule tni_schedule_product(const compiler *c, const lowered *k, const blocking *b,
                              int64_t bytes_moved)
{
    bool gpu = c->device->gpu_schedule;
    int64_t work = b->block_rows * b->block_vectors * b->part_length;
    schedule s = tni_schedule_items(c->device, block_count(b), work / 16 + 4);
    s.width = gpu ? GPU_WIDTH : CPU_WIDTH;
    s.product = b;
    s.band = 1;
    s.has_steps = s.lanes_along_row = true;
    s.streams = !gpu && bytes_moved > c->device->cache_bytes;
    s.vectors = ceil_div(b->gemm->b.columns, s.width);
    if (gpu) {
        s.local_size = (int64_t)b->code.group_rows * b->code.group_columns;
        s.global_size = s.items * s.local_size;
    }
    int first_lane_axis = k->axis_count;
    for (int64_t columns = 1; columns < b->gemm->b.columns;)
        columns *= k->axes[--first_lane_axis].extent;
    for (loop_role role = 0; role < LOOP_COUNT; role++)
        s.loops[role].extent = 1;
    for (int axis = 0; axis < k->axis_count; axis++)
        append_axis(k, &s.loops[axis < first_lane_axis ? LOOP_ITEMS : LOOP_LANES], axis);
    return s;
}
