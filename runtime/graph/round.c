#include "runtime/graph/round.h"

/* In additions for each element. Less than this is better left to fuse with what arrives. */
enum { WORTH_STARTING = 32 };

static bool is_pending_transfer(const node *n)
{
    return n->op.kind == OP_TRANSFER && !n->buffer;
}

/* For each node, the most pending transfers on a way down to it from a root. */
static int *transfers_above(arena *memory, node_list order)
{
    int *above = NEW(memory, int, order.count);
    for (int i = order.count - 1; i >= 0; i--) {
        const node *n = order.at[i];
        for (int k = 0; k < MAX_INPUTS && n->inputs[k]; k++) {
            int *below = &above[n->inputs[k]->scratch];
            *below = (int)max64(*below, above[i] + is_pending_transfer(n));
        }
    }
    return above;
}

static int *pending_work(arena *memory, node_list order)
{
    int *work = NEW(memory, int, order.count);
    for (int i = 0; i < order.count; i++) {
        const op *o = &order.at[i]->op;
        int64_t sum = o->kind == OP_MAP      ? tni_primitives[o->primitive].cost
                      : o->kind >= OP_REDUCE ? WORTH_STARTING
                                             : 0;
        for (int k = 0; k < MAX_INPUTS && order.at[i]->inputs[k]; k++)
            sum += work[order.at[i]->inputs[k]->scratch];
        work[i] = order.at[i]->inputs[0] ? (int)min64(sum, WORTH_STARTING) : 0;
    }
    return work;
}

/* The reference is taken last, since making room can jump away. */
static void hold(arena *memory, node_list *list, node *n)
{
    PUSH(memory, *list, n);
    tni_node_retain(n);
}

static void hold_work_beneath(arena *memory, node_list order, round_plan *out)
{
    const int *work = pending_work(memory, order);
    const int64_t *pinned = tni_pinned_bytes(memory, order);
    for (int i = 0; i < order.count; i++) {
        const node *n = order.at[i];
        for (int k = 0; n->awaits_transfer && k < MAX_INPUTS && n->inputs[k]; k++) {
            node *ready = below_views(n->inputs[k]);
            if (!ready->awaits_transfer && work[ready->scratch] == WORTH_STARTING &&
                worth_storing(ready, pinned[ready->scratch]))
                hold(memory, &out->meanwhile, ready);
        }
    }
}

/* Where a pending view starts in its stored source, if it is one run of that; or else -1. */
static int64_t start_of_run(node *n)
{
    if (n->op.kind != OP_VIEW || !n->inputs[0] || !storage_of(n->inputs[0])->buffer)
        return -1;
    const op *whole = &n->inputs[0]->op;
    int64_t start = 0;
    for (int axis = 0; axis < whole->rank; axis++)
        start = start * whole->shape[axis] + (int64_t)n->parameters[axis];
    for (int i = 0; i < n->op.rank; i++) {
        int inner = n->op.source_axis[i] + 1;
        if (n->op.shape[i] > 1 &&
            (inner == 0 || n->op.step[i] * product(whole->shape + inner, whole->rank - inner) !=
                               product(n->op.shape + i + 1, n->op.rank - i - 1)))
            return -1;
    }
    return start * tni_dtypes[whole->dtype].size;
}

static void hold_transfer(arena *memory, node *n, round_plan *out)
{
    node *source = storage_of(n->inputs[0]);
    int64_t start = start_of_run(source);
    hold(memory, &out->transfers, n);
    hold(memory, &out->sources, start < 0 ? source : storage_of(source->inputs[0]));
    PUSH(memory, out->offsets, max64(start, 0));
}

void tni_plan_round(arena *memory, node_list roots, round_plan *out)
{
    bool any = false;
    for (int i = 0; i < roots.count; i++)
        any |= roots.at[i]->awaits_transfer;
    node_list order = any ? tni_walk(memory, roots, ALL_DEVICES) : (node_list){0};
    const int *above = any ? transfers_above(memory, order) : NULL;
    int most = -1;
    for (int i = 0; i < order.count; i++)
        most = is_pending_transfer(order.at[i]) ? (int)max64(most, above[i]) : most;
    if (most < 0)
        return;
    for (int i = 0; i < order.count; i++)
        if (is_pending_transfer(order.at[i]) && above[i] == most)
            hold_transfer(memory, order.at[i], out);
    for (int i = 0; i < roots.count; i++)
        if (!roots.at[i]->awaits_transfer)
            hold(memory, &out->meanwhile, roots.at[i]);
    hold_work_beneath(memory, order, out);
}
