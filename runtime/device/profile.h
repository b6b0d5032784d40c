/* The profiler: profile.c takes the times, and report.c writes them down. */
#ifndef RUNTIME_DEVICE_PROFILE_H
#define RUNTIME_DEVICE_PROFILE_H

#include "runtime/device/internal.h"

#include <stdio.h>

/* A stretch of work. */
typedef struct activity {
    const char *category; /* a literal */
    kernel_name name;
    uint32_t variant; /* tells kernels of one name apart */
    int device;       /* its index, or -1 for the host */
    double start, seconds;
    double bytes, flops;
} activity;

bool tni_profiling(void);

/* Starts the profile that TENSORCL_PROFILE asks for, once. */
void tni_profile_from_environment(void);

/* An activity that starts now. Then one of the next three. */
activity tni_activity(const tn_device *device, const char *category, const char *name);

/* It ends now, on the host. */
void tni_profile_host(activity a);

/* It is the command of that event, which the profiler takes over. */
void tni_profile_command(activity a, cl_event command);

/* It is all that has been enqueued since tni_profile_mark, which gives NULL unless profiling. */
cl_event tni_profile_mark(tn_device *device);
void tni_profile_since(activity a, tn_device *device, cl_event mark);

/* ENQUEUE for a copy of that many bytes, which is timed too. */
#define ENQUEUE_COPY(device, name, size, enqueueing) \
    __extension__({ \
        activity copy_ = tni_profiling() ? tni_activity(device, "transfer", name) : (activity){0}; \
        cl_event mark_ = copy_.category ? tni_profile_mark(device) : NULL; \
        tn_status status_ = ENQUEUE(device, name, enqueueing); \
        copy_.bytes = (double)(size); \
        tni_profile_since(copy_, device, mark_); \
        status_; \
    })

/* Writes down what has finished, or with `waits`, all. */
void tni_profile_collect(bool waits);

/* report.c: the caller locks. */

typedef struct report {
    FILE *trace;
    double start;
    bool named[MAX_DEVICES + 1]; /* the tracks, after the host's */
    struct total *totals;
    int count;
    bool incomplete;
} report;

void tni_report_add(report *r, const activity *a);

/* Leaves the trace as whole JSON. False if anything has been lost. */
bool tni_report_flush(report *r);

/* From malloc, or NULL. */
char *tni_report_table(report *r);

#endif
