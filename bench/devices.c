/* A compute-bound job on one half of the default device, and shared between both halves. */
#include "tools/measure.h"

#include <stdio.h>

enum { RUNS = 21, STEPS = 60, SIZE = 1 << 23 };

/* From sending x out to having the total back on the first device. */
static bool time_job(tn_tensor x, tn_device *const *devices, int count, double *ms, float *total)
{
    double start = now_ms();
    tn_scope_begin();
    tn_tensor pieces[2];
    tn_shard(x, 0, devices, NULL, count, pieces);
    for (int i = 0; i < count; i++) {
        for (int step = 0; step < STEPS; step++)
            pieces[i] = tn_tanh(tn_mul(pieces[i], tn_float(1.01)));
        pieces[i] = tn_sum(tn_abs(pieces[i]), TN_ALL_AXES, false);
    }
    tn_all_reduce(pieces, count, TN_REDUCE_SUM, pieces);
    bool done = succeeded(tn_into_data(pieces[0], total, sizeof *total));
    tn_scope_end(TN_NONE);
    *ms = now_ms() - start;
    return done;
}

int main(void)
{
    tn_device *halves[2];
    if (tn_device_partition(tn_device_default(), 2, halves) != TN_OK)
        return printf("%s\n", tn_last_error()) < 0;
    tn_tensor x = tn_random_normal(&(tn_generator){0}, halves[0], TN_F32, TN_DIMS(SIZE), 0, 1);
    double ms[2][RUNS];
    float totals[2];
    bool done = succeeded(tn_eval(&x, 1));
    for (int run = 0; run < 2 * RUNS && done; run++)
        done = time_job(x, halves, 1 + run % 2, &ms[run % 2][run / 2], &totals[run % 2]);
    tn_release(x);
    if (!done)
        return 1;
    double one = median_of(ms[0], RUNS);
    double two = median_of(ms[1], RUNS);
    printf("One half of the device: %.1f ms. Both: %.1f ms, %.2fx. The totals are %.7g and %.7g\n",
           one, two, one / two, totals[0], totals[1]);
    return 0;
}
