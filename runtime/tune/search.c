/* The search for a device's tuning. It turns one knob at a time, and keeps a clear gain. */
#include "base/clock.h"
#include "base/error.h"
#include "runtime/device/tuning.h"
#include "runtime/graph/plan_cache.h"
#include "runtime/tune/trial.h"

#define CLEAR_GAIN 1.03

enum { MAX_CHOICES = 6, MAX_KNOBS = 9, MAX_SUMS = 32, MAX_GROUP = 256 };

typedef struct knob {
    size_t offset;
    int32_t choices[MAX_CHOICES]; /* up to the first that does not grow */
} knob;

#define TILE(field, ...) \
    { \
        offsetof(product_tile, field), \
        { \
            __VA_ARGS__ \
        } \
    }
#define BLAS(field, ...) \
    { \
        offsetof(blas_parameters, field), \
        { \
            __VA_ARGS__ \
        } \
    }

/* By engine, for a CPU and for a GPU. */
static const knob knobs[][2][MAX_KNOBS] = {
    [ENGINE_GENERATED] = {{TILE(rows, 3, 4, 5, 6, 8, 12), TILE(vectors, 1, 2, 3, 4, 5),
                           TILE(depth, 128, 192, 256, 384)},
                          {TILE(rows, 4, 8, 16), TILE(vectors, 1, 2), TILE(depth, 8, 16, 32)}},
    [ENGINE_CLBLAST] = {{BLAS(vectors_m, 1, 2, 4), BLAS(width_n, 2, 4, 8), BLAS(unroll, 1, 2, 4),
                         BLAS(group_n, 1, 4, 16), BLAS(width_m, 4, 8, 16), BLAS(depth, 16, 64)},
                        {BLAS(vectors_m, 1, 2, 4), BLAS(vectors_n, 1, 2, 4),
                         BLAS(group_m, 8, 16, 32), BLAS(group_n, 8, 16), BLAS(depth, 16, 32),
                         BLAS(width_m, 2, 4, 8), BLAS(width_n, 2, 4, 8), BLAS(unroll, 2, 8),
                         BLAS(local, 0, 1)}}};

/* CLBlast's C interface does not tell its own choice, so a search that has only that starts here.
 */
static const blas_parameters gpu_start = {16, 16, 1, 1, 4, 4, 16, 2, true};

typedef struct search {
    tn_device *device;
    gemm_engine engine;
    trial trial;
    tuning best, current; /* they differ only while CLBlast's own choice is unbeaten */
    double current_gflops;
    double start, deadline;
    tn_tuning progress;
    tn_tuning_callback report;
    void *context;
} search;

static int precision_of(const search *s)
{
    return s->progress.dtype == TN_F64;
}

static void apply(tn_device *device, const tuning *t, gemm_engine engine)
{
    tni_device_set_tuning(device, t, engine);
    tni_plan_cache_clear();
}

static void tell(search *s)
{
    s->progress.seconds = seconds_now() - s->start;
    if (s->report)
        s->report(&s->progress, s->context);
}

/* CLBlast checks none of this itself. */
static bool is_possible(const search *s, const tuning *t)
{
    product_tile tile = t->tiles[precision_of(s)];
    blas_parameters p = t->blas[precision_of(s)];
    if (s->engine == ENGINE_GENERATED)
        return tile.rows * tile.vectors <= MAX_SUMS;
    int64_t lines = p.group_m * p.vectors_m * p.width_m + p.group_n * p.vectors_n * p.width_n;
    int64_t local_bytes = lines * p.depth * tni_dtypes[s->progress.dtype].size;
    return p.group_m * p.group_n <= MAX_GROUP && p.depth % p.group_m == 0 &&
           p.depth % p.group_n == 0 &&
           (!p.local || local_bytes <= tni_device_traits(s->device)->local_bytes);
}

static double measure(search *s, const tuning *t)
{
    apply(s->device, t, s->engine);
    double gflops = tni_trial_passes(&s->trial) ? tni_trial_gflops(&s->trial) : 0;
    s->progress.tried++;
    s->progress.refused += gflops == 0;
    return gflops;
}

/* A machine's speed drifts, so a winner has to beat the holder again, timed straight after it. */
static bool beats_current(search *s, double gflops)
{
    if (gflops <= CLEAR_GAIN * s->current_gflops)
        return false;
    if (s->current_gflops == 0)
        return true;
    apply(s->device, &s->current, s->engine);
    return gflops > CLEAR_GAIN * tni_trial_gflops(&s->trial);
}

static bool consider(search *s, const tuning *candidate)
{
    double gflops = measure(s, candidate);
    bool wins = beats_current(s, gflops);
    if (wins) {
        s->current = *candidate;
        s->current_gflops = gflops;
    }
    if (wins && gflops > s->progress.best_gflops) {
        s->best = *candidate;
        s->progress.best_gflops = gflops;
    }
    tell(s);
    return wins;
}

static bool turn(search *s, const knob *k)
{
    bool gained = false;
    for (int i = 0; i < MAX_CHOICES && seconds_now() < s->deadline &&
                    k->choices[i] > (i ? k->choices[i - 1] : -1);
         i++) {
        tuning candidate = s->current;
        void *part = s->engine == ENGINE_GENERATED ? (void *)&candidate.tiles[precision_of(s)]
                                                   : &candidate.blas[precision_of(s)];
        int32_t *value = (int32_t *)((char *)part + k->offset);
        bool is_new = *value != k->choices[i];
        *value = k->choices[i];
        if (is_new && is_possible(s, &candidate))
            gained |= consider(s, &candidate);
    }
    return gained;
}

static tn_status run(search *s)
{
    s->current = s->best;
    s->current_gflops = s->progress.first_gflops = s->progress.best_gflops = measure(s, &s->best);
    if (s->current_gflops == 0)
        return tni_fail(TN_ERROR_DEVICE, "tune: the %s engine fails as it is set now: %s",
                        s->progress.engine, tn_last_error());
    tell(s);
    if (s->engine == ENGINE_CLBLAST && s->best.blas[precision_of(s)].depth == 0) {
        s->current.blas[precision_of(s)] = gpu_start;
        s->current_gflops = 0;
        if (seconds_now() < s->deadline)
            consider(s, &s->current);
    }
    const device_traits *traits = tni_device_traits(s->device);
    const knob *own =
        knobs[s->engine][s->engine == ENGINE_GENERATED ? traits->gpu_schedule : !traits->is_cpu];
    for (bool gained = true; gained;) {
        gained = false;
        for (int i = 0; i < MAX_KNOBS && own[i].choices[1] > 0; i++)
            gained |= turn(s, &own[i]);
    }
    s->progress.finished = true;
    tell(s);
    return TN_OK;
}

tn_status tn_tune(tn_device *device, double seconds, tn_tuning_callback report, void *context)
{
    if (tni_device_check(device) != TN_OK || tni_device_check_can_save() != TN_OK)
        return tn_last_status();
    if (!(seconds > 0))
        return tni_fail(TN_ERROR_ARGUMENT, "tune: the time of %g seconds is not positive", seconds);
    gemm_engine usual = tni_device_traits(device)->engine;
    /* The engine that takes the device's large products comes first, and so does f32. */
    bool blas_first =
        usual == ENGINE_CLBLAST || (usual == ENGINE_BY_RULE && !tni_device_traits(device)->is_cpu);
    int dtypes = tni_device_info(device)->has_f64 ? 2 : 1;
    int searches = dtypes * (usual == ENGINE_GENERATED ? 1 : 2);
    search s = {device, .best = tni_device_tuning(device), .start = seconds_now(), .report = report,
                .context = context};
    tn_status status = TN_OK;
    for (int i = 0;
         i < searches && status == TN_OK && (i == 0 || seconds_now() < s.start + seconds); i++) {
        s.engine = (i < dtypes) == blas_first ? ENGINE_CLBLAST : ENGINE_GENERATED;
        s.progress = (tn_tuning){.engine = s.engine == ENGINE_CLBLAST ? "clblast" : "generated",
                                 .dtype = i % dtypes ? TN_F64 : TN_F32};
        s.deadline =
            seconds_now() + (s.start + seconds - seconds_now()) / (i + 1 < searches ? 2 : 1);
        tn_scope_begin();
        s.trial = tni_trial_new(device, s.progress.dtype);
        status = run(&s);
        tn_scope_end(TN_NONE);
    }
    apply(device, &s.best, usual);
    return status == TN_OK ? tni_device_save_tuning(device) : status;
}
