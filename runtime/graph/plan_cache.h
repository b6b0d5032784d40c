/* Plans by trace. These calls take the graph lock themselves. */
#ifndef RUNTIME_GRAPH_PLAN_CACHE_H
#define RUNTIME_GRAPH_PLAN_CACHE_H

#include "runtime/graph/snapshot.h"

#include <stdatomic.h>

typedef struct cached_plan {
    plan *plan;
    atomic_int references;
    atomic_bool has_run;
    program *programs[]; /* for each launch of a generated kernel */
} cached_plan;

/* Plans and compiles on a miss. NULL on failure. */
cached_plan *tni_plan_acquire(tn_device *device, const trace *t);
void tni_plan_release(cached_plan *p);

void tni_plan_cache_clear(void);

#endif
