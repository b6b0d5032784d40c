#include "runtime/graph/plan_cache.h"

#include "base/error.h"
#include "base/table.h"

#include <stdlib.h>

/* A plan is cheap to make again, so a full cache simply starts afresh. */
#define CACHE_LIMIT (32 * MIB)

static table plans;
static int64_t cached_bytes;

static void destroy(cached_plan *p)
{
    for (int i = 0; i < p->plan->launch_count; i++)
        tni_program_release(p->programs[i]);
    tni_plan_free(p->plan);
    free(p);
}

void tni_plan_release(cached_plan *p)
{
    if (--p->references == 0)
        destroy(p);
}

static void release_entry(void *p)
{
    tni_plan_release(p);
}

static void clear(void)
{
    tni_table_clear(&plans, release_entry);
    cached_bytes = 0;
}

void tni_plan_cache_clear(void)
{
    tni_graph_lock();
    clear();
    tni_graph_unlock();
}

static cached_plan *build(tn_device *device, const trace *t)
{
    plan *made = tni_plan_new(t->nodes, (int)t->count, tni_device_traits(device), t->fusion);
    cached_plan *p =
        made ? calloc(1, sizeof *p + (size_t)made->launch_count * sizeof(program *)) : NULL;
    if (!p) {
        tni_plan_free(made);
        tni_fail_out_of_memory();
        return NULL;
    }
    p->plan = made;
    p->references = 1;
    for (int i = 0; i < made->launch_count; i++) {
        const kernel_code *code = made->launches[i].code;
        p->programs[i] = code ? tni_program_get(device, code) : NULL;
        if (code && !p->programs[i]) {
            destroy(p);
            return NULL;
        }
    }
    return p;
}

static void insert(const trace *t, cached_plan *p)
{
    tni_graph_lock();
    if (cached_bytes > CACHE_LIMIT)
        clear();
    if (!tni_table_find(&plans, t, trace_bytes(t)) &&
        tni_table_insert(&plans, t, trace_bytes(t), p)) {
        p->references++;
        cached_bytes += (int64_t)(trace_bytes(t) + p->plan->memory.bytes);
    }
    tni_graph_unlock();
}

cached_plan *tni_plan_acquire(tn_device *device, const trace *t)
{
    tni_graph_lock();
    cached_plan *p = tni_table_find(&plans, t, trace_bytes(t));
    if (p)
        p->references++;
    tni_graph_unlock();
    if (p) {
        COUNT(device, plan_cache_hits, 1);
        return p;
    }
    COUNT(device, plan_cache_misses, 1);
    if (tni_programs_make_room(device))
        tni_plan_cache_clear();
    p = build(device, t);
    if (p)
        insert(t, p);
    return p;
}
