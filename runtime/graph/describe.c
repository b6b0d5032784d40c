/* The pending graph as text. */
#include "base/error.h"
#include "runtime/graph/request.h"

#include <stdlib.h>
#include <tensorcl/eval.h>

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
    request r = {.handles = roots, .count = count};
    char *result = tni_request_open(&r) == TN_OK ? explain(&r, with_source) : NULL;
    tni_request_close(&r);
    return result;
}

static void write_graph(text *out, const void *subject)
{
    const request *r = subject;
    tni_text_printf(out, "digraph tensorcl {\n");
    for (int i = 0; i < r->snapshots.count; i++)
        tni_trace_draw(r->snapshots.at[i].trace->nodes, r->snapshots.at[i].nodes.count, i, out);
    tni_text_printf(out, "}\n");
}

char *tn_graphviz(const tn_tensor *roots, int count)
{
    request r = {.handles = roots, .count = count};
    bool opened = tni_request_open(&r) == TN_OK;
    char *result = opened ? tni_text_collect(write_graph, &r) : NULL;
    tni_request_close(&r);
    if (opened && !result)
        tni_fail_out_of_memory();
    return result;
}
