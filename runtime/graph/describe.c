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

static void write_graph(text *out, const void *subject)
{
    const explanation *e = subject;
    tni_text_printf(out, "digraph tensorcl {\n");
    for (int i = 0; i < e->request->snapshots.count; i++)
        tni_plan_draw(e->plans[i], i, out);
    tni_text_printf(out, "}\n");
}

static char *plan_and_write(const request *r, void (*write)(text *, const void *), bool with_source)
{
    plan **plans = calloc((size_t)r->snapshots.count + 1, sizeof(plan *));
    bool planned = plans != NULL;
    for (int i = 0; i < r->snapshots.count && planned; i++) {
        const snapshot *s = &r->snapshots.at[i];
        plans[i] = tni_plan_new(s->trace->nodes, s->nodes.count, tni_device_traits(s->device),
                                s->trace->fusion);
        planned = plans[i] != NULL;
    }
    char *result = planned ? tni_text_collect(write, &(explanation){r, plans, with_source}) : NULL;
    for (int i = 0; plans && i < r->snapshots.count; i++)
        tni_plan_free(plans[i]);
    free(plans);
    if (!result)
        tni_fail_out_of_memory();
    return result;
}

static char *describe(request r, void (*write)(text *, const void *), bool with_source)
{
    char *result = tni_request_open(&r) == TN_OK ? plan_and_write(&r, write, with_source) : NULL;
    tni_request_close(&r);
    return result;
}

char *tn_explain(const tn_tensor *roots, int count, bool with_source)
{
    return describe((request){.handles = roots, .count = count}, write_explanation, with_source);
}

char *tn_graphviz(const tn_tensor *roots, int count)
{
    return describe((request){.handles = roots, .count = count}, write_graph, false);
}
