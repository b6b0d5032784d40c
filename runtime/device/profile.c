#include "runtime/device/profile.h"

#include "base/clock.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <tensorcl/profile.h>

typedef struct pending {
    activity activity;
    cl_event mark, last; /* without a mark, `last` is the activity's one command */
    struct pending *next;
} pending;

static atomic_bool profiling;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards all below */
static report current;
static pending *waiting; /* latest first */
static char table_path[PATH_MAX];

bool tni_profiling(void)
{
    return profiling;
}

tn_status tn_profile_start(const char *trace_path)
{
    tn_status status = TN_OK;
    FILE *trace = NULL;
    pthread_mutex_lock(&lock);
    if (profiling)
        status = tni_fail(TN_ERROR_ARGUMENT, "profile_start: a profile is being taken already");
    else if (trace_path && !(trace = fopen(trace_path, "we")))
        status = tni_fail(TN_ERROR_FILE, "profile_start: cannot write %s: %s", trace_path,
                          strerror(errno));
    else
        current = (report){.trace = trace, .start = seconds_now()};
    profiling = profiling || status == TN_OK;
    pthread_mutex_unlock(&lock);
    return status;
}

static void start_if_asked(void)
{
    const char *path = getenv("TENSORCL_PROFILE");
    if (!path || !*path)
        return;
    if (tn_profile_start(path) == TN_OK)
        snprintf(table_path, sizeof table_path, "%s.txt", path);
    else /* no call could report it */
        fprintf(stderr, "TENSORCL_PROFILE: %s\n", tn_last_error());
}

void tni_profile_from_environment(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_if_asked);
}

activity tni_activity(const tn_device *device, const char *category, const char *name)
{
    activity a = {category, .device = device ? device->info.index : -1, .start = seconds_now()};
    snprintf(a.name.chars, sizeof a.name.chars, "%s", name);
    return a;
}

void tni_profile_host(activity a)
{
    a.seconds = seconds_now() - a.start;
    pthread_mutex_lock(&lock);
    if (profiling)
        tni_report_add(&current, &a);
    pthread_mutex_unlock(&lock);
}

static void release_events(cl_event mark, cl_event last)
{
    if (mark)
        clReleaseEvent(mark);
    if (last)
        clReleaseEvent(last);
}

static void await_events(activity a, cl_event mark, cl_event last)
{
    pthread_mutex_lock(&lock);
    pending *p = profiling && last ? malloc(sizeof *p) : NULL;
    if (p) {
        *p = (pending){a, mark, last, waiting};
        waiting = p;
    } else {
        current.incomplete = true;
        release_events(mark, last);
    }
    pthread_mutex_unlock(&lock);
}

void tni_profile_command(activity a, cl_event command)
{
    await_events(a, NULL, command);
}

cl_event tni_profile_mark(tn_device *device)
{
    cl_event mark = NULL;
    if (profiling)
        clEnqueueMarkerWithWaitList(device->queue, 0, NULL, &mark);
    return mark;
}

void tni_profile_since(activity a, tn_device *device, cl_event mark)
{
    if (mark)
        await_events(a, mark, tni_profile_mark(device));
}

static bool time_of(cl_event e, cl_profiling_info moment, cl_ulong *nanoseconds)
{
    return clGetEventProfilingInfo(e, moment, sizeof *nanoseconds, nanoseconds, NULL) == CL_SUCCESS;
}

/* The moment of enqueueing is known on both clocks. */
static void write_down(pending *p)
{
    cl_event first = p->mark ? p->mark : p->last;
    cl_ulong queued = 0;
    cl_ulong start = 0;
    cl_ulong end = 0;
    if (profiling && time_of(first, CL_PROFILING_COMMAND_QUEUED, &queued) &&
        time_of(p->last, CL_PROFILING_COMMAND_END, &end) &&
        time_of(first, p->mark ? CL_PROFILING_COMMAND_END : CL_PROFILING_COMMAND_START, &start)) {
        p->activity.start += 1e-9 * (double)(int64_t)(start - queued);
        p->activity.seconds = 1e-9 * (double)max64((int64_t)(end - start), 0);
        tni_report_add(&current, &p->activity);
    }
    release_events(p->mark, p->last);
    free(p);
}

static void rewrite_table(void)
{
    char *table = tni_report_table(&current);
    FILE *file = table ? fopen(table_path, "we") : NULL;
    if (file) {
        fputs(table, file);
        fclose(file);
    }
    free(table);
}

static void collect(bool waits)
{
    for (pending **link = &waiting; *link;) {
        pending *p = *link;
        if (waits)
            clWaitForEvents(1, &p->last);
        if (waits || tni_event_done((event *)p->last)) {
            *link = p->next;
            write_down(p);
        } else {
            link = &p->next;
        }
    }
    tni_report_flush(&current);
    if (*table_path)
        rewrite_table();
}

void tni_profile_collect(bool waits)
{
    if (!profiling)
        return;
    pthread_mutex_lock(&lock);
    collect(waits);
    pthread_mutex_unlock(&lock);
}

static char *finish(void)
{
    collect(true);
    bool whole = !current.incomplete & (!current.trace || fclose(current.trace) == 0);
    char *table = whole ? tni_report_table(&current) : NULL;
    if (!table)
        tni_fail(whole || !current.trace ? TN_ERROR_MEMORY : TN_ERROR_FILE,
                 "profile_stop: a part of the profile could not be kept or written");
    free(current.totals);
    current = (report){0};
    *table_path = '\0';
    profiling = false;
    return table;
}

char *tn_profile_stop(void)
{
    pthread_mutex_lock(&lock);
    if (!profiling)
        tni_fail(TN_ERROR_ARGUMENT, "profile_stop: no profile is being taken");
    char *table = profiling ? finish() : NULL;
    pthread_mutex_unlock(&lock);
    return table;
}
