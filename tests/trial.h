/* Inputs that cover dtypes, layouts and sizes. Successive trials step through all three at once, so
 * a few are a spread, 13 take in each dtype, and 546 take in every combination. */
#ifndef TESTS_TRIAL_H
#define TESTS_TRIAL_H

#include "tests/support.h"

typedef enum domain {
    SMALL,  /* whole numbers, whose sums are exact in any order */
    UNITS,  /* the same for products */
    AWKWARD /* with NaN, infinities, both zeros and the ends of the dtype */
} domain;

typedef enum layout { CONTIGUOUS, STRIDED, BROADCAST, LAYOUTS } layout;

typedef struct trial {
    array x;
    tn_tensor tensor; /* x, in that layout */
    layout layout;
    int axis;
    char label[128];
} trial;

/* TENSORCL_TEST_TRIALS, or a few. */
int trial_count(void);

trial trial_of(const char *name, tn_dtype dtype, tn_dims shape, int axis, layout how,
               domain values);

/* Whether a dtype's class is among the letters f, i, u and b. */
bool is_among(const char *classes, tn_dtype dtype);

/* Runs `check` on each trial whose dtype is among `classes`, and on two empty tensors. */
void run_trials(const char *name, int subject, const char *classes, domain values,
                void (*check)(const trial *t, const void *context), const void *context);

#endif
