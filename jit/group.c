/* Nodes are visited from the roots down, so all uses of a value are known when its turn comes. It
 * is then either computed inside each kernel that uses it, or stored. A new group runs before all
 * the earlier ones, so a stored value may join only a group that is no older than any of its users.
 */
#include "jit/group.h"

#include "jit/index.h"
#include "jit/path.h"
#include "jit/plan.h"

#include <string.h>

enum {
    MAX_OPERATIONS = 256, /* bounds compile time, and the depth to which lowering recurses */
    MAX_REDUCTIONS = 8,
    SIZE_ARGUMENTS = 24, /* left free for extents and strides */
    PRODUCT_ARGUMENTS = 24,
    SIBLING_SEARCH = 8,
    CHEAP = 8,
    DEAR = 40
};

typedef struct use {
    int group, path;
} use;

typedef struct usage {
    LIST(use) uses;
    int64_t cost;  /* of computing one element from stored values */
    int64_t reads; /* the bytes of those values */
} usage;

typedef struct grouper {
    compiler *c;
    group_list groups;
    path_list paths;
    usage *of;
} grouper;

static bool is_reduction(const op *o)
{
    return o->kind == OP_REDUCE || o->kind == OP_PARTIAL || o->kind == OP_SCAN;
}

/* Whether it gives a kernel its loops, and so is never computed twice. */
static bool shapes_kernel(const op *o)
{
    return is_reduction(o) || o->kind == OP_MATMUL;
}

static void estimate_costs(grouper *s)
{
    const compiler *c = s->c;
    for (int i = 0; i < c->order.count; i++) {
        int node = c->order.at[i];
        const op *o = op_of(c, node);
        usage *u = &s->of[node];
        u->cost = o->kind == OP_MAP ? tni_primitives[o->primitive].cost : o->kind == OP_TAKE;
        for (int k = 0; k < o->arity; k++) {
            int input = input_of(c, node, k);
            bool loaded = is_stored(c, input) || shapes_kernel(op_of(c, input));
            u->cost = saturating_add(u->cost, loaded ? 0 : s->of[input].cost);
            u->reads =
                saturating_add(u->reads, loaded ? op_bytes(op_of(c, input)) : s->of[input].reads);
        }
    }
}

/* Views have no uses of their own: they pass each on to the value beneath. */
static void add_use(grouper *s, int node, use u)
{
    group *g = &s->groups.at[u.group];
    for (; is_fused_view(s->c, node); node = input_of(s->c, node, 0)) {
        g->arguments += tni_view_offset_count(s->c, node);
        u.path = tni_path_through(s->c, &s->paths, g, u.path, node);
    }
    usage *of = &s->of[node];
    for (int i = of->uses.count - 1; i >= 0; i--)
        if (of->uses.at[i].group == u.group && of->uses.at[i].path == u.path)
            return;
    PUSH(s->c->scratch, of->uses, u);
    g->arguments++;
}

static void add_matrix(grouper *s, const matrix *m, int group_id)
{
    s->groups.at[group_id].arguments += m->offset_terms.count;
    add_use(s, m->node, (use){group_id, PATH_MATRIX});
}

/* The most arguments that computing a node adds to a kernel. */
static int argument_need(const compiler *c, int node)
{
    const op *o = op_of(c, node);
    const gemm *g = c->products[node];
    if (g)
        return PRODUCT_ARGUMENTS + g->a.offset_terms.count + g->b.offset_terms.count;
    int need = o->arity + (o->kind == OP_CONSTANT) + 2 * divides_by_scalar(c, node);
    need += o->kind == OP_VIEW ? tni_view_offset_count(c, node) : 0;
    for (int i = 0; i < o->arity; i++)
        for (int view = input_of(c, node, i); is_fused_view(c, view); view = input_of(c, view, 0))
            need += tni_view_offset_count(c, view);
    return need;
}

static store_reason check_budget(const grouper *s, const group *g, int node, int times)
{
    int arguments = g->arguments + times * argument_need(s->c, node) + 1;
    if (arguments > s->c->device->max_arguments - SIZE_ARGUMENTS)
        return STORE_ARGUMENT_LIMIT;
    bool too_long = g->operations + times > MAX_OPERATIONS ||
                    (is_reduction(op_of(s->c, node)) && g->reductions == MAX_REDUCTIONS);
    return too_long ? STORE_SIZE_LIMIT : STORE_NOT;
}

static bool is_closed(const grouper *s, const group *g)
{
    return op_has_own_launch(op_of(s->c, g->lead));
}

/* A kernel can reduce if it wants one result for each row, and has no other rows already. It can
 * scan if it wants each result once, and does nothing else with rows. A product is like a scan. */
static bool can_reduce(const grouper *s, int node, use u)
{
    const group *g = &s->groups.at[u.group];
    if (g->product != NONE)
        return false;
    if (op_of(s->c, node)->kind == OP_SCAN || op_of(s->c, node)->kind == OP_MATMUL)
        return g->rows.count == 0 && u.path == PATH_OUTPUT && !is_closed(s, g);
    row_layout rows = tni_rows_of_reduction(s->c, node);

    if (g->rows.count > 0)
        return u.path == g->row_path && tni_rows_equal(&rows, &g->rows);
    const path *p = &s->paths.at[u.path];
    bool undone = p->parent == PATH_OUTPUT && tni_rows_equal(&rows, &p->broadcast);
    return (undone || u.path == PATH_OUTPUT) && rows.parts == 1 && !is_closed(s, g);
}

/* Returns the path to the elements of the row. */
static int add_reduction(grouper *s, int node, use u)
{
    group *g = &s->groups.at[u.group];
    if (g->reductions++ == 0) {
        g->rows = tni_rows_of_reduction(s->c, node);
        bool scans = op_of(s->c, node)->kind == OP_SCAN;
        g->row_path = scans ? NONE : u.path;
        g->full_path = u.path == PATH_OUTPUT && !scans ? PATH_ROW : PATH_OUTPUT;
    }
    return g->full_path;
}

static void compute_in(grouper *s, int node, use u)
{
    const compiler *c = s->c;
    const op *o = op_of(c, node);
    group *g = &s->groups.at[u.group];
    g->operations++;
    if (c->products[node]) {
        g->product = node;
        add_matrix(s, &c->products[node]->a, u.group);
        add_matrix(s, &c->products[node]->b, u.group);
        return;
    }
    g->arguments += (o->kind == OP_CONSTANT) + 2 * divides_by_scalar(c, node);
    if (o->kind == OP_VIEW || o->kind == OP_UPDATE)
        g->arguments += tni_view_offset_count(c, node);
    int first_path = u.path;
    if (o->kind == OP_VIEW || o->kind == OP_TAKE)
        first_path = tni_path_through(c, &s->paths, g, u.path, node);
    else if (is_reduction(o))
        first_path = add_reduction(s, node, u);
    else if (o->kind == OP_SCATTER && o->axes)
        g->rows = tni_rows_of_reduction(c, node);
    for (int i = 0; i < o->arity; i++)
        add_use(s, input_of(c, node, i), (use){u.group, i == 0 ? first_path : u.path});
}

static store_reason check_sharing(const grouper *s, int node)
{
    const usage *of = &s->of[node];
    use first = of->uses.at[0];
    if (of->uses.count == 1) {
        bool repeats =
            s->paths.at[first.path].repeats && first.path != s->groups.at[first.group].row_path;
        return repeats && of->cost > DEAR ? STORE_REPEATED : STORE_NOT;
    }
    if (of->uses.count > CHEAP)
        return STORE_SHARED;
    bool is_free = of->cost <= (of->reads == 0 ? CHEAP : 0); /* arithmetic on places alone */
    for (int i = 0; i < of->uses.count && !is_free; i++)
        for (int j = 0; j < i; j++)
            if (of->uses.at[i].group == of->uses.at[j].group)
                return STORE_STENCIL;
    /* Storing costs a write, and a read for each use. Recomputing reads the inputs each time. */
    int64_t bytes = op_bytes(op_of(s->c, node));
    int64_t affordable = of->reads < bytes / 4 ? DEAR : CHEAP;
    return of->reads / 2 <= bytes && of->cost <= affordable ? STORE_NOT : STORE_SHARED;
}

static store_reason reason_to_store(const grouper *s, int node)
{
    const op *o = op_of(s->c, node);
    const usage *of = &s->of[node];
    if (!s->c->fusion && !o->implicit)
        return STORE_FUSION_OFF;
    if (shapes_kernel(o) && (of->uses.count > 1 || !can_reduce(s, node, of->uses.at[0])))
        return o->kind == OP_MATMUL ? STORE_PRODUCT : STORE_REDUCTION;
    store_reason reason = shapes_kernel(o) ? STORE_NOT : check_sharing(s, node);
    for (int i = 0; i < of->uses.count && reason == STORE_NOT; i++)
        reason = check_budget(s, &s->groups.at[of->uses.at[i].group], node, of->uses.count);
    return reason;
}

static bool can_join(const grouper *s, int node, use u)
{
    const group *g = &s->groups.at[u.group];
    if (is_closed(s, g))
        return false;
    if (shapes_kernel(op_of(s->c, node)) && !can_reduce(s, node, u))
        return false;
    bool once_each = u.path == PATH_OUTPUT || u.path == g->row_path || u.path == g->full_path;
    return once_each && check_budget(s, g, node, 1) == STORE_NOT;
}

static bool is_sibling(const grouper *s, int node, const group *g)
{
    const op *a = op_of(s->c, node);
    const op *b = op_of(s->c, g->lead);
    return a->rank == b->rank && memcmp(a->shape, b->shape, sizeof a->shape) == 0 &&
           (a->kind == OP_PARTIAL) == (b->kind == OP_PARTIAL) && a->kind != OP_MATMUL &&
           g->product == NONE;
}

/* The first of its users to run, or else a kernel of its shape that runs before them all. */
static use find_home(const grouper *s, int node)
{
    const usage *of = &s->of[node];
    use earliest = {NONE, NONE};
    if (!s->c->fusion || op_has_own_launch(op_of(s->c, node)))
        return earliest;
    bool only_use_there = false;
    for (int i = 0; i < of->uses.count; i++) {
        if (of->uses.at[i].group >= earliest.group) {
            only_use_there = of->uses.at[i].group > earliest.group;
            earliest = of->uses.at[i];
        }
    }
    if (only_use_there && can_join(s, node, earliest))
        return earliest;
    int oldest = (int)max64(earliest.group + 1, s->groups.count - SIBLING_SEARCH);
    for (use u = {s->groups.count - 1, PATH_OUTPUT}; u.group >= oldest; u.group--)
        if (is_sibling(s, node, &s->groups.at[u.group]) && can_join(s, node, u))
            return u;
    return (use){NONE, NONE};
}

static void store(grouper *s, int node)
{
    compiler *c = s->c;
    use home = find_home(s, node);
    if (home.group == NONE) {
        home = (use){s->groups.count++, PATH_OUTPUT};
        s->groups.at[home.group] =
            (group){.lead = node, .product = NONE, .row_path = NONE, .full_path = NONE};
    }
    group *g = &s->groups.at[home.group];
    PUSH(c->scratch, g->outputs, node);
    g->arguments++;
    c->home[node] = home.group;
    compute_in(s, node, home);
}

static void fuse(grouper *s, int node)
{
    const usage *of = &s->of[node];
    for (int i = 0; i < of->uses.count; i++) {
        s->groups.at[of->uses.at[i].group].arguments--; /* it needs no buffer after all */
        compute_in(s, node, of->uses.at[i]);
    }
}

group_list tni_group(compiler *c)
{
    group_list groups = {NEW(c->scratch, group, c->nodes.count), 0};
    grouper s = {c, groups, tni_paths_new(c), NEW(c->scratch, usage, c->nodes.count)};
    c->home = NEW(c->scratch, int, c->nodes.count);
    estimate_costs(&s);
    for (int i = c->order.count - 1; i >= 0; i--) {
        int node = c->order.at[i];
        const op *o = op_of(c, node);
        c->home[node] = NONE;
        bool always_fused = op_is_view(o) || o->arity == 0;
        if (!is_stored(c, node) && !always_fused)
            c->nodes.at[node].store = (int32_t)reason_to_store(&s, node);
        if (c->nodes.at[node].store != STORE_NOT)
            store(&s, node);
        else if (!always_fused)
            fuse(&s, node);
    }
    return s.groups;
}
