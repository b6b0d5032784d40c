#include "runtime/graph/run.h"

#include "base/error.h"
#include "runtime/graph/plan_cache.h"

#include <stdlib.h>

typedef struct run {
    snapshot *snapshot;
    const plan *plan;
    node **temporaries; /* the plan's nodes past the trace's */
} run;

/* Where an output is written. */
typedef struct destination {
    buffer *buffer;
    node *donor; /* whose buffer that is, or NULL for a new one */
} destination;

static node **slot_at(const run *r, int id)
{
    int traced = r->snapshot->nodes.count;
    return id < traced ? &r->snapshot->nodes.at[id] : &r->temporaries[id - traced];
}

static node *node_at(const run *r, int id)
{
    return *slot_at(r, id);
}

static void lose_reference(node *n, uint64_t visit)
{
    n->scratch = (n->visit == visit ? n->scratch : n->references) - 1;
    n->visit = visit;
}

static void lose_inputs(const node *n, uint64_t visit)
{
    for (int i = 0; i < MAX_INPUTS && n->inputs[i]; i++)
        lose_reference(n->inputs[i], visit);
}

/* Works out, without releasing any, how many references each node will have after the launch. */
static uint64_t foresee_releases(const run *r, const launch *l)
{
    uint64_t visit = tni_next_visit();
    for (int i = 0; i < l->outputs.count; i++)
        lose_inputs(node_at(r, l->outputs.at[i].node), visit);
    for (int i = 0; i < l->retired.count; i++) {
        node *n = node_at(r, l->retired.at[i]);
        lose_reference(n, visit);
        if (n->scratch == 0 && output_number(l, l->retired.at[i]) < 0)
            lose_inputs(n, visit);
    }
    return visit;
}

static tn_status choose_destination(const run *r, const launch *l, const output *o, uint64_t visit,
                                    destination *to)
{
    node *result = node_at(r, o->node);
    if (result->destination) {
        *to = (destination){result->destination, NULL};
        result->destination = NULL;
        return TN_OK;
    }
    for (int i = 0; i < o->donors.count; i++) {
        node *donor = node_at(r, o->donors.at[i]);
        if (donor->visit == visit && donor->scratch == 0 &&
            tni_buffer_can_be_overwritten(donor->buffer)) {
            donor->scratch = -1; /* taken */
            *to = (destination){donor->buffer, donor};
            return TN_OK;
        }
    }
    int64_t bytes = op_bytes(&r->plan->nodes[o->node].op);
    *to = (destination){tni_buffer_acquire(r->snapshot->device, bytes), NULL};
    if (!to->buffer)
        return tn_last_status();
    if (l->target < 0)
        return TN_OK;
    COUNT(r->snapshot->device, forced_copies, 1);
    return tni_buffer_copy(to->buffer, node_at(r, l->target)->buffer, (size_t)bytes);
}

static launch_argument bind(const run *r, const launch *l, const argument *a, const destination *to)
{
    if (a->kind == ARG_NUMBER)
        return (launch_argument){.bits = a->number};
    if (a->kind != ARG_BUFFER)
        return (launch_argument){
            .bits = tni_argument_bits(r->plan, a, node_at(r, a->node)->parameters)};
    int written = output_number(l, a->node);
    return (launch_argument){.buffer =
                                 written < 0 ? node_at(r, a->node)->buffer : to[written].buffer};
}

static void commit(const run *r, const launch *l, const destination *to)
{
    for (int i = 0; i < l->outputs.count; i++) {
        if (to[i].donor) {
            to[i].donor->buffer = NULL;
            COUNT(r->snapshot->device, reuses_in_place, 1);
        }
        tni_node_attach(node_at(r, l->outputs.at[i].node), to[i].buffer);
    }
    for (int i = 0; i < l->retired.count; i++) {
        node **retired = slot_at(r, l->retired.at[i]);
        (*retired)->computed = true;
        tni_node_release(*retired);
        *retired = NULL;
    }
    if (l->gemm && l->code)
        COUNT(r->snapshot->device, generated_products, 1);
    else if (l->gemm)
        COUNT(r->snapshot->device, clblast_products, 1);
    COUNT(r->snapshot->device, kernel_bytes, (uint64_t)l->bytes);
}

/* The lock is held from choosing donors to committing, so that nobody can come to need one. */
static tn_status run_kernel(const run *r, const launch *l, program *p)
{
    destination to[MAX_ARGUMENTS] = {{0}};
    launch_argument arguments[MAX_ARGUMENTS];
    tn_status status = TN_OK;
    tni_graph_lock();
    uint64_t visit = foresee_releases(r, l);
    for (int i = 0; i < l->outputs.count && status == TN_OK; i++)
        status = choose_destination(r, l, &l->outputs.at[i], visit, &to[i]);
    for (int i = 0; i < l->arguments.count && status == TN_OK; i++)
        arguments[i] = bind(r, l, &l->arguments.at[i], to);
    if (status == TN_OK)
        status = tni_launch(p, l, arguments);
    if (status == TN_OK)
        commit(r, l, to);
    for (int i = 0; i < l->outputs.count && status != TN_OK; i++)
        tni_buffer_release(to[i].donor ? NULL : to[i].buffer);
    tni_graph_unlock();
    return status == TN_OK ? tni_launch_settle(p, l) : status;
}

/* No lock is needed: the buffer of a node that this run holds cannot change. */
static gemm_operand locate(const run *r, const matrix *m)
{
    gemm_operand operand = {node_at(r, m->node)->buffer, m->offset};
    for (int i = 0; i < m->offset_terms.count; i++) {
        offset_term t = m->offset_terms.at[i];
        operand.offset += t.factor * (int64_t)node_at(r, t.node)->parameters[t.parameter];
    }
    return operand;
}

static tn_status run_gemm(const run *r, const launch *l, bool first_time)
{
    destination to[MAX_ARGUMENTS] = {{0}};
    const output *result = &l->outputs.at[0];
    tn_status status = choose_destination(r, l, result, 0, to);
    if (status == TN_OK)
        status = tni_gemm(l->gemm, r->plan->nodes[result->node].op.dtype, locate(r, &l->gemm->a),
                          locate(r, &l->gemm->b), to->buffer, first_time);
    if (status != TN_OK) {
        tni_buffer_release(to->buffer);
        return status;
    }
    tni_graph_lock();
    commit(r, l, to);
    tni_graph_unlock();
    return TN_OK;
}

static tn_status make_temporaries(run *r, int count)
{
    if (count == 0)
        return TN_OK;
    r->temporaries = calloc((size_t)count, sizeof(node *));
    bool made = r->temporaries != NULL;
    tni_graph_lock();
    for (int i = 0; i < count && made; i++) {
        r->temporaries[i] = tni_node_new(r->snapshot->device, &(op){.kind = OP_INPUT}, NULL, NULL);
        made = r->temporaries[i] != NULL;
    }
    tni_graph_unlock();
    return made ? TN_OK : tni_fail_out_of_memory();
}

static void free_temporaries(run *r, int count)
{
    if (!r->temporaries)
        return;
    tni_graph_lock();
    for (int i = 0; i < count; i++)
        tni_node_release(r->temporaries[i]);
    tni_graph_unlock();
    free(r->temporaries);
}

tn_status tni_run(snapshot *s)
{
    cached_plan *cached = tni_plan_acquire(s->device, s->trace);
    if (!cached)
        return tn_last_status();
    run r = {s, cached->plan, NULL};
    int temporary_count = r.plan->node_count - s->nodes.count;
    tn_status status = make_temporaries(&r, temporary_count);
    for (int i = 0; i < r.plan->launch_count && status == TN_OK; i++) {
        const launch *l = &r.plan->launches[i];
        status =
            l->code ? run_kernel(&r, l, cached->programs[i]) : run_gemm(&r, l, !cached->has_run);
    }
    if (status == TN_OK) {
        cached->has_run = true;
        tni_device_flush(s->device);
        tni_device_return_loans(s->device);
    }
    free_temporaries(&r, temporary_count);
    tni_plan_release(cached);
    return status;
}
