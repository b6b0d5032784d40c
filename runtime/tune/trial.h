/* Checking and timing matrix products under whatever parameters their device has. */
#ifndef RUNTIME_TUNE_TRIAL_H
#define RUNTIME_TUNE_TRIAL_H

#include <tensorcl/tensorcl.h>

/* Its tensors belong to the scope in which it was made. */
typedef struct trial {
    tn_tensor a, b;
} trial;

trial tni_trial_new(tn_device *device, tn_dtype dtype);

/* Whether the whole product and an awkward part of it run, and come out exactly right. If not,
 * tn_last_error says why. */
bool tni_trial_passes(const trial *t);

/* The best of a few runs, or 0 on failure. */
double tni_trial_gflops(const trial *t);

#endif
