/* A plan in words, and as a picture. */
#include "base/error.h"
#include "jit/compiler.h"
#include "jit/plan.h"

#include <inttypes.h>

static const char *const reasons[] = {
    [STORE_ROOT] = "it was asked for",
    [STORE_STATE] = "it is state that later evaluations will need",
    [STORE_SAVED] = "a gradient reads it, and would otherwise repeat a product",
    [STORE_FUSION_OFF] = "fusion is off",
    [STORE_OWN_KERNEL] = "a call of CLBlast, a sort or an update is a launch of its own",
    [STORE_PRODUCT] = "a product fuses only with one elementwise chain that follows it",
    [STORE_MATMUL_OPERAND] = "a matrix product reads its operands from memory",
    [STORE_SORT_OPERAND] = "a sort reads its operands from memory",
    [STORE_UPDATE_TARGET] = "an update writes into it",
    [STORE_UPDATE_OVERLAP] = "it reads the tensor that an update writes it into",
    [STORE_REDUCTION] = "its users do not all walk the rows that it reduces",
    [STORE_PARTIAL] = "long work is split into parts or passes",
    [STORE_SHARED] = "several kernels use it, and storing it is cheaper than recomputing it",
    [STORE_STENCIL] = "it is read through several views",
    [STORE_REPEATED] = "it is dear, and its user reads each element many times",
    [STORE_ARGUMENT_LIMIT] = "its user has reached the device's limit on arguments",
    [STORE_SIZE_LIMIT] = "its user has reached the limit on a kernel's size",
};

static void explain_operation(const trace_node *n, text *out)
{
    static const char *const names[] = {
        [OP_CONSTANT] = "scalar", [OP_IOTA] = "iota",           [OP_CAST] = "cast",
        [OP_RESHAPE] = "reshape", [OP_VIEW] = "view",           [OP_TAKE] = "take",
        [OP_MATMUL] = "matmul",   [OP_UPDATE] = "slice_assign", [OP_BITCAST] = "bitcast",
        [OP_SCATTER] = "scatter", [OP_SEGMENTS] = "scatter",    [OP_SORT] = "sort",
        [OP_MERGE] = "merge",     [OP_SELECT] = "select",       [OP_INPUT] = "load",
        [OP_GEMM] = "matmul"};
    const char *name =
        n->op.kind == OP_MAP ? tni_primitives[n->op.primitive].name : names[n->op.kind];
    tni_text_printf(out, "%s%s",
                    n->op.kind == OP_PARTIAL ? "partial_"
                    : n->op.kind == OP_SCAN  ? "cum"
                                             : "",
                    name ? name : tni_reductions[n->op.primitive].name);
    for (int i = 0; i < n->op.arity; i++)
        tni_text_printf(out, "%st%d%s", i ? ", " : "(", n->inputs[i],
                        i + 1 == n->op.arity ? ")" : "");
}

static void explain_node(const plan *p, const launch *l, int node, text *out)
{
    const trace_node *n = &p->nodes[node];
    bool written = output_number(l, node) >= 0;
    tni_text_printf(out, "  t%d: %s%s = ", node, tni_dtypes[n->op.dtype].name,
                    tni_dims_text(n->op.shape, n->op.rank).chars);
    if (n->store != STORE_NOT && !written)
        tni_text_printf(out, "load");
    else
        explain_operation(n, out);
    if (written)
        tni_text_printf(out, "\n    stored because %s", reasons[n->store]);
    tni_text_printf(out, "\n");
}

static void explain_heading(const launch *l, text *out)
{
    const gemm *g = l->gemm;
    if (l->code)
        tni_text_printf(out, "%s, %zu work-items in groups of %zu, %d lanes, ",
                        tni_kernel_name(l->code).chars, l->global_size, l->local_size,
                        l->code->width);
    if (g)
        tni_text_printf(out,
                        "%s GEMM, m %" PRId64 ", n %" PRId64 ", k %" PRId64 ", batch %" PRId64 ", ",
                        l->code ? "generated" : "CLBlast", g->a.rows, g->b.columns, g->a.columns,
                        product(g->batch, g->batch_rank));
    tni_text_printf(out, "%" PRId64 " bytes\n", l->bytes);
}

void tni_plan_explain(const plan *p, bool with_source, text *out)
{
    for (int i = 0; i < p->launch_count; i++) {
        const launch *l = &p->launches[i];
        tni_text_printf(out, "\nkernel %d: ", i + 1);
        explain_heading(l, out);
        for (int n = 0; n < l->nodes.count; n++)
            explain_node(p, l, l->nodes.at[n], out);
        if (with_source && l->code) {
            tni_text_printf(out, "\n");
            tni_kernel_write(out, l->code);
        }
    }
}

/* A value that several kernels compute stands in each. One that is stored stands where it is
 * written. */
static void draw_name(const plan *p, int number, int kernel, int node, text *out)
{
    bool shared = p->nodes[node].store != STORE_NOT || p->nodes[node].op.kind == OP_INPUT;
    tni_text_printf(out, "d%d_k%d_t%d", number, shared ? 0 : kernel + 1, node);
}

static void draw_node(const plan *p, int number, int kernel, int node, text *out)
{
    const trace_node *n = &p->nodes[node];
    tni_text_printf(out, "  ");
    draw_name(p, number, kernel, node, out);
    tni_text_printf(out, " [label=\"t%d = ", node);
    explain_operation(n, out);
    tni_text_printf(out, "\\n%s%s\"%s];\n", tni_dtypes[n->op.dtype].name,
                    tni_dims_text(n->op.shape, n->op.rank).chars,
                    n->op.kind == OP_INPUT || n->store != STORE_NOT ? ", shape=box" : "");
}

static bool computes(const plan *p, const launch *l, int node)
{
    const trace_node *n = &p->nodes[node];
    return n->store == STORE_NOT ? n->op.kind != OP_INPUT : output_number(l, node) >= 0;
}

static void draw_kernel(const plan *p, int number, int kernel, text *out)
{
    const launch *l = &p->launches[kernel];
    tni_text_printf(out, "  subgraph cluster_%d_%d {\n  label=\"kernel %d: %s\";\n", number,
                    kernel + 1, kernel + 1,
                    l->code ? tni_kernel_name(l->code).chars : "CLBlast GEMM");
    for (const int *node = l->nodes.at; node < l->nodes.at + l->nodes.count; node++)
        if (computes(p, l, *node))
            draw_node(p, number, kernel, *node, out);
    tni_text_printf(out, "  }\n");
    for (const int *node = l->nodes.at; node < l->nodes.at + l->nodes.count; node++) {
        for (int i = 0; computes(p, l, *node) && i < p->nodes[*node].op.arity; i++) {
            tni_text_printf(out, "  ");
            draw_name(p, number, kernel, p->nodes[*node].inputs[i], out);
            tni_text_printf(out, " -> ");
            draw_name(p, number, kernel, *node, out);
            tni_text_printf(out, ";\n");
        }
    }
}

void tni_plan_draw(const plan *p, int number, text *out)
{
    for (int node = 0; node < p->node_count; node++)
        if (p->nodes[node].op.kind == OP_INPUT)
            draw_node(p, number, 0, node, out);
    for (int kernel = 0; kernel < p->launch_count; kernel++)
        draw_kernel(p, number, kernel, out);
}
