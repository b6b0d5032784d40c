#include "runtime/graph/snapshot.h"

#include <string.h>

enum { DEPTH_LIMIT = 512, DEPTH_HARD_LIMIT = 4 * DEPTH_LIMIT };

#define PINNED_LIMIT (256 * MIB)

/* To one device's trace, a transfer is an input. */
static int input_count(const node *n, reach how_far)
{
    return n->buffer || (n->op.kind == OP_TRANSFER && how_far == ONE_DEVICE) ? 0 : n->op.arity;
}

static node *unvisited_input(const node *n, uint64_t visit, reach how_far)
{
    for (int i = 0; i < input_count(n, how_far) && n->inputs[i]; i++)
        if (n->inputs[i]->visit != visit)
            return n->inputs[i];
    return NULL;
}

static void refresh(node *n)
{
    n->stored_clock = tni_stored_clock();
    n->depth = 0;
    n->awaits_transfer = false;
    for (int i = 0; i < MAX_INPUTS && n->inputs[i]; i++)
        note_input(n, n->inputs[i]);
}

node_list tni_walk(arena *memory, node_list roots, reach how_far)
{
    uint64_t visit = tni_next_visit();
    node_list order = {0};
    node *top = NULL; /* of a stack that is linked through the nodes */
    for (int i = 0; i < roots.count || top;) {
        node *next = top ? unvisited_input(top, visit, how_far) : roots.at[i++];
        if (next && next->visit != visit) {
            next->visit = visit;
            next->link = top;
            top = next;
        } else if (top) {
            refresh(top);
            top->scratch = PUSH(memory, order, top);
            top = top->link;
        }
    }
    return order;
}

int64_t *tni_pinned_bytes(arena *memory, node_list order)
{
    int64_t *pinned = NEW(memory, int64_t, order.count);
    for (int i = 0; i < order.count; i++) {
        const node *n = order.at[i];
        pinned[i] = n->buffer ? op_bytes(&n->op) : 0;
        for (int k = 0; k < input_count(n, ONE_DEVICE) && n->inputs[k]; k++)
            pinned[i] = saturating_add(pinned[i], pinned[n->inputs[k]->scratch]);
    }
    return pinned;
}

/* For each node, its references that are neither handles nor consumers in this walk. */
static int *later_uses(arena *memory, node_list order)
{
    int *uses = NEW(memory, int, order.count);
    for (int i = 0; i < order.count; i++) {
        const node *n = order.at[i];
        uses[i] += n->references - n->handles;
        for (int k = 0; k < input_count(n, ONE_DEVICE) && n->inputs[k]; k++)
            uses[n->inputs[k]->scratch]--;
    }
    return uses;
}

/* Loop state is what an earlier evaluation computed, and this one needs for something new. A view
 * that was looked through stands for the value beneath it. An optimiser's state shows sooner: the
 * next step has been built on it already. */
static bool *find_state(arena *memory, node_list order)
{
    bool *is_state = NEW(memory, bool, order.count);
    const int *uses = NULL;
    for (int i = 0; i < order.count; i++) {
        const node *n = order.at[i];
        uses = uses || !n->follows_gradient ? uses : later_uses(memory, order);
        is_state[i] = n->follows_gradient && uses[i] > 0;
        for (int k = 0; !n->computed && k < input_count(n, ONE_DEVICE) && n->inputs[k]; k++) {
            const node *input = n->inputs[k];
            while (input->computed && is_pending_view(input))
                input = input->inputs[0];
            is_state[input->scratch] |= input->computed;
        }
    }
    return is_state;
}

static void describe(const node *n, trace_node *out)
{
    if (n->buffer || n->op.kind == OP_TRANSFER) {
        out->op = (op){.kind = OP_INPUT, .dtype = n->op.dtype, .rank = n->op.rank};
        memcpy(out->op.shape, n->op.shape, sizeof n->op.shape);
        return;
    }
    out->op = n->op;
    for (int i = 0; i < n->op.arity; i++)
        out->inputs[i] = n->inputs[i]->scratch;
}

snapshot tni_snapshot(arena *memory, node_list roots, bool fusion, bool early)
{
    snapshot s = {.device = roots.at[0]->device, .nodes = tni_walk(memory, roots, ONE_DEVICE)};
    const int64_t *pinned = tni_pinned_bytes(memory, s.nodes);
    const bool *is_state = find_state(memory, s.nodes);
    trace header = {tni_device_info(s.device)->index, fusion, s.nodes.count};
    s.trace = tni_arena_alloc(memory, trace_bytes(&header));
    *s.trace = header;

    int64_t largest_root = 0;
    for (int i = 0; i < roots.count; i++) {
        if (roots.at[i]->op.kind != OP_TRANSFER)
            s.trace->nodes[roots.at[i]->scratch].store = STORE_ROOT;
        largest_root = max64(largest_root, op_bytes(&roots.at[i]->op));
    }
    for (int i = 0; i < s.nodes.count; i++) {
        node *n = tni_node_retain(s.nodes.at[i]);
        trace_node *traced = &s.trace->nodes[i];
        describe(n, traced);
        bool lasts = traced->op.kind != OP_INPUT && (is_state[i] || (early && n->unscoped > 0));
        if (lasts && !traced->store && worth_storing(n, max64(pinned[i], largest_root)))
            traced->store = STORE_STATE;
        if (n->is_saved && n->inputs[0] && !traced->store)
            traced->store = STORE_SAVED;
    }
    return s;
}

static bool examine(arena *memory, node *n)
{
    if (setjmp(*memory->out_of_memory))
        return false;
    node_list order = tni_walk(memory, (node_list){&n, 1}, ALL_DEVICES);
    int64_t pinned = 0;
    int64_t orphaned = 0; /* what evaluating would free */
    for (int i = 0; i < order.count; i++) {
        int64_t bytes = order.at[i]->buffer ? op_bytes(&order.at[i]->op) : 0;
        pinned += bytes;
        orphaned += order.at[i]->handles == 0 ? bytes : 0;
    }
    if (n->depth > DEPTH_LIMIT)
        return n->depth > DEPTH_HARD_LIMIT || worth_storing(n, pinned);
    /* A chain over a few large inputs that it has outlived is ordinary, and should stay fused. */
    int64_t memory_bytes = (int64_t)tni_device_info(n->device)->memory_bytes;
    int64_t tolerated = min64(min64(op_bytes(&n->op), memory_bytes) * 8, memory_bytes / 4);
    return orphaned > max64(PINNED_LIMIT, tolerated) && worth_storing(n, pinned);
}

bool tni_is_overdue(node *n)
{
    bool may_pin_more = tni_stored_clock() - n->stored_clock > PINNED_LIMIT / 4;
    if (!n->inputs[0] || (n->depth <= DEPTH_LIMIT && !may_pin_more))
        return false;
    jmp_buf out_of_memory;
    arena memory = {.out_of_memory = &out_of_memory};
    bool overdue = examine(&memory, n);
    tni_arena_free(&memory);
    return overdue;
}
