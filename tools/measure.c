#include "tools/measure.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { MIN_RUNS = 7, MAX_RUNS = 201, BUDGET_MS = 1500 };

/* Each mode follows a copy, so that neither finds the inputs in the cache because of the other. */
typedef enum contender { FUSED, OUR_COPY, UNFUSED, DRIVER_COPY, CONTENDERS } contender;

typedef struct trial {
    const workspace *inputs;
    const char *source;
    bool fusion;
    double ms[MAX_RUNS];
} trial;

double now_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static bool evaluate(const trial *t, results *out)
{
    bool before = tn_set_fusion(t->fusion);
    bool done = expression_build(t->inputs, t->source, out) &&
                succeeded(tn_eval(out->at, out->count)) &&
                succeeded(tn_synchronize(t->inputs->device));
    tn_set_fusion(before);
    return done;
}

static bool time_once(const trial *t, double *ms)
{
    results r;
    double start = now_ms();
    bool done = evaluate(t, &r);
    *ms = now_ms() - start;
    results_release(&r);
    return done;
}

bool time_evaluation(const workspace *inputs, const char *source, double *ms)
{
    return time_once(&(trial){inputs, source, true, {0}}, ms);
}

static bool count_kernels(const trial *t, results *r, timing *out)
{
    tn_stats before = tn_device_stats(t->inputs->device);
    bool done = evaluate(t, r);
    tn_stats after = tn_device_stats(t->inputs->device);
    out->kernels = after.launches - before.launches;
    out->kernel_bytes = after.kernel_bytes - before.kernel_bytes;
    return done;
}

static bool check(const trial *trials, measurement *m)
{
    results fused = {0};
    results unfused = {0};
    bool agree = count_kernels(&trials[FUSED], &fused, &m->fused) &&
                 count_kernels(&trials[UNFUSED], &unfused, &m->unfused) &&
                 results_agree(&fused, &unfused, &m->identical);
    m->bytes = fused.input_bytes;
    for (int i = 0; i < fused.count; i++)
        m->bytes += tensor_bytes(fused.at[i]);
    if (m->fused.kernel_bytes < m->bytes) /* it reads only a part of some input */
        m->bytes = m->fused.kernel_bytes;
    results_release(&fused);
    results_release(&unfused);
    return agree;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median_of(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, ascending);
    return values[count / 2];
}

/* In turn, so that a noisy machine slows them alike. Each timed run follows one of its own, and so
 * finds neither a cold pool nor the cache full of another's unwritten results. */
static bool interleave(trial *trials, int *runs)
{
    double start = now_ms();
    for (*runs = 0; *runs < MAX_RUNS && (*runs < MIN_RUNS || now_ms() - start < BUDGET_MS); ++*runs)
        for (int i = 0; i < 2 * CONTENDERS; i++)
            if (!time_once(&trials[i / 2], &trials[i / 2].ms[*runs]))
                return false;
    return true;
}

/* Far larger than the device's cache, and small beside its memory. */
static bool add_copy_source(workspace *w)
{
    const tn_device_info *info = tn_device_describe(w->device);
    int64_t count = info->type == TN_DEVICE_CPU ? 1 << 24 : 1 << 28;
    while ((uint64_t)count * sizeof(float) > info->memory_bytes / 16)
        count /= 2;
    tn_scope_begin();
    tn_tensor x = tn_keep(tn_arange(w->device, TN_F32, tn_int(0), tn_int(count), tn_int(1)));
    tn_scope_end(TN_NONE);
    w->variables[w->count++] = (variable){name_at("x"), x};
    return succeeded(tn_eval(&x, 1));
}

bool measure(const workspace *inputs, const char *source, measurement *out)
{
    workspace copied = {.device = inputs->device};
    trial trials[CONTENDERS] = {
        [FUSED] = {inputs, source, true, {0}},
        [UNFUSED] = {inputs, source, false, {0}},
        [OUR_COPY] = {&copied, "copy(x)", true, {0}},
        /* An update of a tensor that is still held starts with the driver's copy of it. */
        [DRIVER_COPY] = {&copied, "slice_assign(x, s_[:1], 0)", true, {0}},
    };
    bool done = check(trials, out) && add_copy_source(&copied) && interleave(trials, &out->runs);
    if (done) {
        out->fused.ms = median_of(trials[FUSED].ms, out->runs);
        out->unfused.ms = median_of(trials[UNFUSED].ms, out->runs);
        double copy_ms = fmin(median_of(trials[OUR_COPY].ms, out->runs),
                              median_of(trials[DRIVER_COPY].ms, out->runs));
        out->copy_gb_s = gb_per_second(2 * tensor_bytes(copied.variables[0].value), copy_ms);
    }
    workspace_release(&copied);
    return done;
}

double gb_per_second(uint64_t bytes, double ms)
{
    return (double)bytes / ms / 1e6;
}

double share_of_copy_rate(const measurement *m, const timing *t)
{
    return gb_per_second(m->bytes, t->ms) / m->copy_gb_s;
}
