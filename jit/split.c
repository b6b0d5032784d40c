#include "jit/split.h"

#include "jit/code.h"
#include "jit/product.h"

enum {
    WHOLE_VECTORS = 16, /* a multiple of every width */
    SHORTEST_NETWORK = 8
};

/* Adjacent kept elements, where there are enough for vectors to run across them, else 0. */
static int64_t column_count(const row_layout *layout)
{
    int last = layout->count - 1;
    return last >= 0 && !layout->reduced[last] && layout->extent[last] >= 16 ? layout->extent[last]
                                                                             : 0;
}

static int64_t cpu_parts(const device_traits *device, const row_layout *layout)
{
    if (layout->rows * layout->length < 128 * KIB)
        return 1;
    int64_t columns = column_count(layout);
    int64_t busy = 4 * (int64_t)device->compute_units;
    if (columns >= 64) { /* a work-item sweeps through some 1024 of them at once */
        int64_t sweeps = layout->rows / min64(columns, 1024);
        return sweeps >= busy / 2 ? 1 : min64(layout->length / 64, 2 * busy / sweeps);
    }
    if (columns > 0) /* each vector walks the whole part, which should stay in the cache */
        return layout->length / (32 * KIB / columns);
    int64_t wanted = max64(4 * busy, layout->length / (64 * KIB));
    return layout->rows < busy ? min64(layout->length / (16 * KIB), wanted) : 1;
}

static int64_t gpu_parts(const device_traits *device, const row_layout *layout)
{
    int64_t busy = 16 * (int64_t)device->compute_units; /* work-groups */
    if (column_count(layout) > 0)
        return layout->length > 512 ? min64(layout->length / 128, busy * 256 / layout->rows) : 1;
    if (layout->length <= 64 * KIB || layout->rows >= busy / 4)
        return 1;
    return min64(layout->length / (4 * KIB), 2 * busy / layout->rows);
}

/* A scan's teams are small, so it takes more and shorter parts than a reduction to fill a GPU. */
static int64_t gpu_scan_parts(const device_traits *device, const row_layout *layout)
{
    bool columns = column_count(layout) > 0;
    int64_t busy = (columns ? 8 * KIB : 256) * (int64_t)device->compute_units;
    return layout->length > 4 * KIB || (columns && layout->length > 128)
               ? min64(layout->length / (columns ? 32 : 256), busy / layout->rows / 2)
               : 1;
}

static int64_t part_count(const compiler *c, int node, int64_t stored_bytes)
{
    row_layout layout = tni_rows_of_reduction(c, node);
    bool scans = op_of(c, node)->kind == OP_SCAN;
    int64_t for_speed = (!c->device->gpu_schedule ? cpu_parts
                         : scans                  ? gpu_scan_parts
                                                  : gpu_parts)(c->device, &layout);
    /* A sum over broadcast operands reads far less than it computes, and so must its parts. */
    int64_t affordable = max64(stored_bytes / 4, 4 * MIB) / 8 / layout.rows;
    int64_t longest = scans || column_count(&layout) ? 64 * KIB : MIB;
    return max64(min64(for_speed, affordable), ceil_div(layout.length, longest));
}

static int add_temporary(compiler *c, op o, int input)
{
    o.arity = 1;
    return PUSH(c->scratch, c->nodes, (trace_node){o, {input}, STORE_PARTIAL});
}

static int add_partial(compiler *c, int node, int64_t parts, int64_t part_length)
{
    const op *o = op_of(c, node);
    op partial = {OP_PARTIAL,
                  o->primitive,
                  o->dtype,
                  .rank = 2,
                  .axes = o->axes,
                  .parts = {parts, part_length},
                  .shape = {parts, tni_rows_of_reduction(c, node).rows}};
    int added = add_temporary(c, partial, input_of(c, node, 0));
    PUSH(c->scratch, c->order, added);
    return added;
}

static void split_reduction(compiler *c, int node, int64_t stored_bytes)
{
    for (int64_t parts = 0; (parts = part_count(c, node, stored_bytes)) > 1;) {
        int partial = add_partial(c, node, parts, 0);
        c->nodes.at[node].inputs[0] = partial;
        c->nodes.at[node].op.axes = 1;
    }
}

/* Each part's total, a scan of those, and then each part after the total of the ones before. */
static void split_scan(compiler *c, int node, int64_t stored_bytes)
{
    int64_t length = tni_rows_of_reduction(c, node).length;
    int64_t part_length =
        round_up(ceil_div(length, part_count(c, node, stored_bytes)), WHOLE_VECTORS);
    int64_t parts = ceil_div(length, part_length);
    if (parts == 1)
        return;
    int partial = add_partial(c, node, parts, part_length);
    op totals = {OP_SCAN,
                 op_of(c, node)->primitive,
                 op_of(c, node)->dtype,
                 .rank = 2,
                 .axes = 1,
                 .exclusive = true,
                 .shape = {parts, op_of(c, partial)->shape[1]}};
    int before = add_temporary(c, totals, partial);
    split_scan(c, before, op_bytes(&totals));
    PUSH(c->scratch, c->order, before);
    trace_node *scan = &c->nodes.at[node];
    scan->op.parts = op_of(c, partial)->parts;
    scan->inputs[scan->op.arity++] = before;
}

/* A network sorts short runs, or to select a few, each work-item sifts many keys. Then runs are
 * merged in pairs, and cut to `k`. */
static void split_sort(compiler *c, int node)
{
    op pass = *op_of(c, node);
    int input = input_of(c, node, 0);
    int64_t n = op_of(c, input)->shape[1];
    int64_t k = pass.shape[1];
    int64_t run_bytes = c->device->gpu_schedule ? GPU_SORT_BYTES : CPU_SORT_BYTES / CPU_SORT_LANES;
    pass.runs.chunk = min64(run_bytes / 8 / pass.shape[2], n);
    pass.runs.length = min64(pass.runs.chunk, k);
    if (k <= MAX_SELECTED && (k <= n / 64 || k < SHORTEST_NETWORK)) {
        pass.kind = OP_SELECT;
        int64_t busy = (c->device->gpu_schedule ? 256 : 4) * (int64_t)c->device->compute_units;
        pass.runs.length = k;
        pass.runs.chunk = max64(8 * k, ceil_div(n, ceil_div(busy, pass.shape[0])));
    }
    pass.shape[1] = ceil_div(n, pass.runs.chunk) * pass.runs.length;
    while (pass.shape[1] > k || pass.runs.length < k) {
        input = add_temporary(c, pass, input);
        PUSH(c->scratch, c->order, input);
        int64_t pair = 2 * pass.runs.length;
        pass.kind = OP_MERGE;
        pass.runs.length = min64(pair, k);
        pass.shape[1] = pass.shape[1] / pair * pass.runs.length + min64(pass.shape[1] % pair, k);
    }
    c->nodes.at[node].op = pass;
    c->nodes.at[node].inputs[0] = input;
}

/* Where the inner axis is cut, the node becomes the sum of a product for each part. */
static void split_product(compiler *c, int node)
{
    if (tni_product_goes_to_blas(c, node)) {
        c->nodes.at[node].op.kind = OP_GEMM;
        return;
    }
    trace_node whole = c->nodes.at[node];
    int64_t k = op_of(c, whole.inputs[0])->shape[whole.op.rank - 1];
    int64_t length = round_up(ceil_div(k, tni_product_parts(c, node)), WHOLE_VECTORS);
    int64_t parts = ceil_div(k, length);
    if (parts == 1)
        return;
    op partial = {OP_MATMUL,  .dtype = whole.op.dtype,  .rank = 2,
                  .arity = 2, .parts = {parts, length}, .shape = {parts, op_size(&whole.op)}};
    int added = PUSH(c->scratch, c->nodes,
                     (trace_node){partial, {whole.inputs[0], whole.inputs[1]}, STORE_PARTIAL});
    PUSH(c->scratch, c->order, added);
    trace_node *sum = &c->nodes.at[node];
    sum->inputs[0] = added;
    sum->op.kind = OP_REDUCE;
    sum->op.primitive = PRIM_ADD;
    sum->op.arity = sum->op.axes = 1;
}

void tni_split(compiler *c)
{
    int traced = c->nodes.count;
    int64_t *stored_bytes = NEW(c->scratch, int64_t, traced); /* of the largest input beneath */
    for (int node = 0; node < traced; node++) {
        const op *o = op_of(c, node);
        for (int i = 0; i < o->arity; i++)
            stored_bytes[node] = max64(stored_bytes[node], stored_bytes[input_of(c, node, i)]);
        if (o->kind == OP_INPUT || o->kind == OP_IOTA || o->kind == OP_MATMUL ||
            op_has_own_launch(o))
            stored_bytes[node] = op_bytes(o);
        if (o->kind == OP_REDUCE)
            split_reduction(c, node, stored_bytes[node]);
        else if (o->kind == OP_SCAN)
            split_scan(c, node, stored_bytes[node]);
        else if (o->kind == OP_SORT)
            split_sort(c, node);
        else if (o->kind == OP_MATMUL)
            split_product(c, node);
        PUSH(c->scratch, c->order, node);
    }
}

scatter_method tni_scatter_method(const device_traits *device, int64_t lines, int64_t n, int64_t m)
{
    if (!device->gpu_schedule) /* a core is quick at serial work, and the parts keep sums short */
        return (scatter_method){max64(m / max64(8 * n, 64 * KIB), 1), false};
    int64_t busy = 512 * (int64_t)device->compute_units;
    int64_t parts = clamp64(m / max64(n / 2, 64), 1, max64(busy / lines, ceil_div(m, 64 * KIB)));
    bool crawls = m / parts > 2 * KIB && lines * parts < busy / 8;
    return (scatter_method){crawls ? 1 : parts, crawls};
}
