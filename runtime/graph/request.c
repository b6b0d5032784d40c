#include "runtime/graph/request.h"

#include "base/error.h"
#include "runtime/graph/handle.h"

#include <stdlib.h>
#include <string.h>
#include <tensorcl/eval.h>

typedef enum fusion_setting { FUSION_UNSET, FUSION_OFF, FUSION_ON } fusion_setting;

static _Thread_local fusion_setting fusion;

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
        node *root = r->handles ? tni_handle_node(r->handles[i]) : r->nodes[i];
        if (tni_node_status(root) != TN_OK ||
            (root->device && tni_device_check(root->device) != TN_OK))
            return tn_last_status();
        add_if_lazy(r, &lazy, storage_of(root));
        if (!r->values_only)
            add_if_lazy(r, &lazy, root->fault);
    }
    if (r->runs)
        tni_plan_round(&r->memory, lazy, &r->round);
    while (lazy.count > 0 && r->round.transfers.count == 0) {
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

tn_status tni_request_open(request *r)
{
    if (r->count < 0 || (r->count > 0 && !r->handles && !r->nodes))
        return tni_fail(TN_ERROR_ARGUMENT, "the roots are NULL, or their count of %d is negative",
                        r->count);
    tni_graph_lock();
    tn_status status = take_snapshots_guarded(r);
    tni_graph_unlock();
    return status;
}

static void release_all(node_list list)
{
    for (int i = 0; i < list.count; i++)
        tni_node_release(list.at[i]);
}

void tni_request_close(request *r)
{
    tni_graph_lock();
    release_all(r->round.transfers);
    release_all(r->round.sources);
    release_all(r->round.meanwhile);
    for (int i = 0; i < r->snapshots.count; i++)
        release_all(r->snapshots.at[i].nodes);
    tni_graph_unlock();
    tni_arena_free(&r->memory);
}
