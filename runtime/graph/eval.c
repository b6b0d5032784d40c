/* The public ways to evaluate. */
#include "runtime/graph/eval.h"

#include "base/error.h"
#include "runtime/graph/handle.h"
#include "runtime/graph/plan_cache.h"
#include "runtime/graph/run.h"

#include <stdlib.h>
#include <string.h>
#include <tensorcl/eval.h>

typedef enum fusion_setting { FUSION_UNSET, FUSION_OFF, FUSION_ON } fusion_setting;

static _Thread_local fusion_setting fusion;

typedef struct request {
    const tn_tensor *roots;
    int count;
    bool early;
    arena memory;
    jmp_buf out_of_memory;
    LIST(snapshot) snapshots; /* one for each device that has work */
} request;

static bool fusion_is_on(void)
{
    if (fusion == FUSION_UNSET) {
        const char *setting = getenv("TENSORCL_FUSION");
        fusion = setting && strcmp(setting, "0") == 0 ? FUSION_OFF : FUSION_ON;
    }
    return fusion == FUSION_ON;
}

bool tn_set_fusion(bool on)
{
    bool before = fusion_is_on();
    fusion = on ? FUSION_ON : FUSION_OFF;
    return before;
}

static void add_if_lazy(request *r, node_list *lazy, node *n)
{
    if (n && n->kind == NODE_TENSOR && !n->buffer && op_size(&n->op) > 0)
        PUSH(&r->memory, *lazy, n);
}

/* Takes the roots on the first one's device out of `lazy`. */
static node_list split_off_device(request *r, node_list *lazy)
{
    node_list same = {0};
    const tn_device *device = lazy->at[0]->device;
    int left = 0;
    for (int i = 0; i < lazy->count; i++) {
        if (lazy->at[i]->device == device)
            PUSH(&r->memory, same, lazy->at[i]);
        else
            lazy->at[left++] = lazy->at[i];
    }
    lazy->count = left;
    return same;
}

static tn_status take_snapshots(request *r)
{
    node_list lazy = {0};
    for (int i = 0; i < r->count; i++) {
        node *root = tni_handle_node(r->roots[i]);
        if (tni_node_status(root) != TN_OK ||
            (root->device && tni_device_check(root->device) != TN_OK))
            return tni_last_status();
        add_if_lazy(r, &lazy, storage_of(root));
        add_if_lazy(r, &lazy, root->fault);
    }
    while (lazy.count > 0) {
        int added = PUSH(&r->memory, r->snapshots, (snapshot){0});
        r->snapshots.at[added] =
            tni_snapshot(&r->memory, split_off_device(r, &lazy), fusion_is_on(), r->early);
    }
    return TN_OK;
}

static tn_status take_snapshots_guarded(request *r)
{
    r->memory.out_of_memory = &r->out_of_memory;
    if (setjmp(r->out_of_memory))
        return tni_fail_out_of_memory();
    return take_snapshots(r);
}

static tn_status open_request(request *r)
{
    if (r->count < 0 || (r->count > 0 && !r->roots))
        return tni_fail(TN_ERROR_ARGUMENT, "the roots are NULL, or their count of %d is negative",
                        r->count);
    tni_graph_lock();
    tn_status status = take_snapshots_guarded(r);
    tni_graph_unlock();
    return status;
}

static void close_request(request *r)
{
    tni_graph_lock();
    for (int i = 0; i < r->snapshots.count; i++)
        for (int n = 0; n < r->snapshots.at[i].nodes.count; n++)
            tni_node_release(r->snapshots.at[i].nodes.at[n]);
    tni_graph_unlock();
    tni_arena_free(&r->memory);
}

static tn_status evaluate(request r)
{
    tn_status status = open_request(&r);
    for (int i = 0; i < r.snapshots.count && status == TN_OK; i++)
        status = tni_run(&r.snapshots.at[i]);
    close_request(&r);
    return status;
}

tn_status tn_eval(const tn_tensor *roots, int count)
{
    return evaluate((request){.roots = roots, .count = count});
}

void tni_eval_early(tn_tensor t)
{
    if (evaluate((request){.roots = &t, .count = 1, .early = true}) == TN_OK)
        return;
    tni_graph_lock();
    tni_handle_node(t)->depth = 0; /* so that not every later operation tries again */
    tni_graph_unlock();
}

typedef struct explanation {
    const request *request;
    plan **plans;
    bool with_source;
} explanation;

static void write_explanation(text *out, const void *subject)
{
    const explanation *e = subject;
    if (e->request->snapshots.count == 0)
        tni_text_printf(out, "nothing is pending\n");
    for (int i = 0; i < e->request->snapshots.count; i++) {
        const snapshot *s = &e->request->snapshots.at[i];
        const tn_device_info *info = tni_device_info(s->device);
        int launches = e->plans[i]->launch_count;
        tni_text_printf(out, "%s%d kernel%s on %s (%s schedule, fusion %s)\n", i ? "\n" : "",
                        launches, launches == 1 ? "" : "s", info->name, info->schedule,
                        s->trace->fusion ? "on" : "off");
        tni_plan_explain(e->plans[i], e->with_source, out);
    }
}

static char *explain(const request *r, bool with_source)
{
    plan **plans = calloc((size_t)r->snapshots.count + 1, sizeof(plan *));
    bool planned = plans != NULL;
    for (int i = 0; i < r->snapshots.count && planned; i++) {
        const snapshot *s = &r->snapshots.at[i];
        plans[i] = tni_plan_new(s->trace->nodes, s->nodes.count, tni_device_traits(s->device),
                                s->trace->fusion);
        planned = plans[i] != NULL;
    }
    char *result =
        planned ? tni_text_collect(write_explanation, &(explanation){r, plans, with_source}) : NULL;
    for (int i = 0; plans && i < r->snapshots.count; i++)
        tni_plan_free(plans[i]);
    free(plans);
    if (!result)
        tni_fail_out_of_memory();
    return result;
}

char *tn_explain(const tn_tensor *roots, int count, bool with_source)
{
    request r = {.roots = roots, .count = count};
    char *result = open_request(&r) == TN_OK ? explain(&r, with_source) : NULL;
    close_request(&r);
    return result;
}

void tn_shutdown(void)
{
    tni_graph_lock();
    tni_handles_release_all();
    tni_graph_unlock();
    tni_plan_cache_clear();
    tni_devices_shut_down();
}
