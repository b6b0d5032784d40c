/* The passes in order: split, group, then lower, schedule and emit for each group. */
#include "jit/plan.h"

#include "jit/emit.h"
#include "jit/matrix.h"
#include "jit/product.h"
#include "jit/routine.h"
#include "jit/split.h"

#include <stdlib.h>
#include <string.h>

/* The elements that an access touches: one for each value of the atoms in its index. */
static int64_t elements_touched(const lowered *k, affine index, int64_t limit)
{
    int64_t count = 1;
    for (int i = 0; i < index.count; i++) {
        const atom *a = &k->space.atoms.at[index.terms[i].atom];
        if (a->kind != ATOM_OFFSET)
            count = count > limit / (a->max + 1) ? limit : count * (a->max + 1);
    }
    return count;
}

static int64_t loop_size(const lowered *k)
{
    int64_t size = k->tile;
    for (int i = 0; i < k->axis_count; i++)
        size *= k->axes[i].role == AXIS_PART ? 1 : k->axes[i].extent;
    return size;
}

static int64_t bytes_moved(const compiler *c, const lowered *k)
{
    int64_t bytes = 0;
    for (int n = 0; n < k->nodes.count; n++) {
        const op *o = op_of(c, k->nodes.at[n]);
        int64_t elements = 0;
        for (int i = 0; i < k->values.count; i++) {
            const value *v = &k->values.at[i];
            if ((v->kind == IN_LOAD || v->kind == IN_STORE) && v->node == k->nodes.at[n])
                elements =
                    min64(elements + elements_touched(k, v->index, loop_size(k)), op_size(o));
        }
        bytes = saturating_add(bytes, elements * tni_dtypes[o->dtype].size);
    }
    return bytes;
}

/* Whether the kernel loads a node at no index but `only`, or not at all if that is NULL. */
static bool loads_only_at(const lowered *k, int node, const affine *only)
{
    for (int i = 0; i < k->values.count; i++) {
        const value *v = &k->values.at[i];
        if (v->kind == IN_LOAD && v->node == node && !(only && tni_index_equal(v->index, *only)))
            return false;
    }
    return true;
}

static output plan_output(const compiler *c, const lowered *k, const value *store, const launch *l)
{
    output out = {.node = store->node};
    int target = l->target;
    if (target != NONE) {
        if (loads_only_at(k, target, NULL))
            PUSH(c->kept, out.donors, target);
        return out;
    }
    /* A row's result is written by one member of a team, while others may still be reading. */
    const op *stored = op_of(c, store->node);
    if (op_size(stored) != loop_size(k) || k->tile > 1 || stored->kind == OP_PARTIAL)
        return out;
    for (int i = 0; i < k->values.count; i++) {
        const value *v = &k->values.at[i];
        bool multiplied = l->gemm && (v->node == l->gemm->a.node || v->node == l->gemm->b.node);
        if (v->kind == IN_LOAD && v->dtype == store->dtype && !multiplied &&
            op_size(op_of(c, v->node)) == op_size(stored) &&
            loads_only_at(k, v->node, &store->index))
            PUSH(c->kept, out.donors, v->node);
    }
    return out;
}

static void plan_kernel(compiler *c, const group *g, int group_id, launch *out)
{
    lowered k = tni_lower(c, g, group_id);
    out->bytes += bytes_moved(c, &k);
    blocking blocks = out->gemm ? tni_block_product(c, g->product) : (blocking){0};
    schedule s = out->gemm ? tni_schedule_product(c, &k, &blocks, out->bytes)
                           : tni_schedule(c, &k, out->bytes);
    for (int i = 0; i < k.nodes.count; i++)
        PUSH(c->kept, out->nodes, k.nodes.at[i]);
    tni_emit(c, g, &k, &s, out);
    for (int i = 0; i < k.values.count; i++)
        if (k.values.at[i].kind == IN_STORE && output_number(out, k.values.at[i].node) < 0)
            PUSH(c->kept, out->outputs, plan_output(c, &k, &k.values.at[i], out));
}

static void plan_blas_call(const compiler *c, int node, launch *out)
{
    out->bytes += op_bytes(op_of(c, node));
    PUSH(c->kept, out->nodes, node);
    PUSH(c->kept, out->outputs, (output){.node = node});
}

static void plan_launch(compiler *c, const group *g, int group_id, launch *out)
{
    int first = g->lead;
    const op *o = op_of(c, first);
    out->target = op_has_target(o) ? tni_add_stored_operand(c, input_of(c, first, 0), out) : NONE;
    if (g->product != NONE) {
        out->gemm = c->products[g->product];
        tni_add_matrices(c, g->product, out);
    }
    if (o->kind == OP_GEMM)
        plan_blas_call(c, first, out);
    else if (op_is_routine(o))
        tni_plan_routine(c, first, out);
    else
        plan_kernel(c, g, group_id, out);
}

static int ascending(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void sort_unique(int_list *list)
{
    qsort(list->at, (size_t)list->count, sizeof *list->at, ascending);
    int count = 0;
    for (int i = 0; i < list->count; i++)
        if (count == 0 || list->at[i] != list->at[count - 1])
            list->at[count++] = list->at[i];
    list->count = count;
}

static void find_last_uses(const compiler *c, plan *p)
{
    bool *needed_later = NEW(c->scratch, bool, p->node_count);
    for (launch *l = p->launches + p->launch_count; l-- > p->launches;) {
        sort_unique(&l->nodes);
        for (int i = l->nodes.count - 1; i >= 0; i--) {
            if (!needed_later[l->nodes.at[i]])
                PUSH(c->kept, l->retired, l->nodes.at[i]);
            needed_later[l->nodes.at[i]] = true;
        }
    }
}

static void compile(compiler *c, const trace_node *trace, int count, plan *p)
{
    for (int i = 0; i < count; i++)
        PUSH(c->scratch, c->nodes, trace[i]);
    tni_split(c);
    tni_mark_required_stores(c);
    group_list groups = tni_group(c);

    size_t node_bytes = (size_t)c->nodes.count * sizeof *trace;
    p->nodes = memcpy(tni_arena_alloc(c->kept, node_bytes), c->nodes.at, node_bytes);
    p->node_count = c->nodes.count;
    p->launches = NEW(c->kept, launch, groups.count);
    c->memos = NEW(c->scratch, struct memo *, c->nodes.count);
    for (int id = groups.count - 1; id >= 0; id--)
        plan_launch(c, &groups.at[id], id, &p->launches[p->launch_count++]);
    find_last_uses(c, p);
}

static bool compile_guarded(compiler *c, const trace_node *trace, int count, plan *p)
{
    if (setjmp(*c->scratch->out_of_memory))
        return false;
    compile(c, trace, count, p);
    return true;
}

plan *tni_plan_new(const trace_node *trace, int count, const device_traits *device, bool fusion)
{
    plan *p = calloc(1, sizeof *p);
    if (!p)
        return NULL;
    jmp_buf out_of_memory;
    arena scratch = {.out_of_memory = &out_of_memory};
    p->memory = scratch;
    compiler c = {.scratch = &scratch, .kept = &p->memory, .device = device, .fusion = fusion};
    bool compiled = compile_guarded(&c, trace, count, p);
    tni_arena_free(&scratch);
    p->memory.out_of_memory = NULL;
    if (compiled)
        return p;
    tni_plan_free(p);
    return NULL;
}

void tni_plan_free(plan *p)
{
    if (p)
        tni_arena_free(&p->memory);
    free(p);
}

/* Granlund and Montgomery's division by an invariant; kernels/integer.cl has the other half. */
uint64_t tni_argument_bits(const plan *p, const argument *a, const uint64_t *parameters)
{
    if (a->kind == ARG_NUMBER)
        return a->number;
    if (a->kind == ARG_PARAMETER)
        return parameters[a->number];
    bool negative =
        tni_dtypes[p->nodes[a->node].op.dtype].class == CLASS_SIGNED && (int64_t)parameters[0] < 0;
    uint64_t divisor = negative ? -parameters[0] : parameters[0];
    int shift = ceil_log2(divisor);
    if (a->kind == ARG_SHIFT || divisor == 0)
        return (uint64_t)shift;
    return (uint64_t)(((((uint128)1 << shift) - divisor) << 8 * a->bytes) / divisor + 1);
}
