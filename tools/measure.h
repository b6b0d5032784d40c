/* Timing an expression, fused and unfused, beside a plain copy. */
#ifndef TOOLS_MEASURE_H
#define TOOLS_MEASURE_H

#include "tools/expression.h"

typedef struct timing {
    double ms; /* the median, from building the expression to the device's finishing it */
    uint64_t kernels, kernel_bytes;
} timing;

typedef struct measurement {
    timing fused, unfused;
    uint64_t bytes;   /* each input read once and each result written once */
    double copy_gb_s; /* the better of our copy kernel and the driver's copy, read plus written */
    bool identical;   /* bit for bit; reductions may instead agree only to rounding */
    int runs;
} measurement;

/* Fails, having complained, if the two modes do not agree. */
bool measure(const workspace *inputs, const char *source, measurement *out);

/* Once, and fused. */
bool time_evaluation(const workspace *inputs, const char *source, double *ms);

double now_ms(void);

/* It sorts them. */
double median_of(double *values, int count);

double gb_per_second(uint64_t bytes, double ms);
double share_of_copy_rate(const measurement *m, const timing *t);

/* compare.c: whether two evaluations of an expression agree. It complains if not. */
bool results_agree(const results *a, const results *b, bool *identical);

#endif
