/* Fitting matrix products to one machine. The defaults are good without it. */
#ifndef TENSORCL_TUNE_H
#define TENSORCL_TUNE_H

#include <tensorcl/types.h>

/* The state of one search. There is one for each engine in f32 and f64. */
typedef struct tn_tuning {
    const char *engine; /* "generated" or "clblast" */
    tn_dtype dtype;
    int tried, refused; /* candidates; and of those, the ones that failed or gave a wrong result */
    double first_gflops, best_gflops;
    double seconds; /* since tn_tune began */
    bool finished;
} tn_tuning;

typedef void (*tn_tuning_callback)(const tn_tuning *progress, void *context);

/* Searches the parameters of both engines for about `seconds`, checking each candidate's result,
 * and stores the winners in the disk cache for later processes. `report`, unless NULL, is called
 * after each candidate. No other thread may evaluate on the device meanwhile. */
TN_API tn_status tn_tune(tn_device *device, double seconds, tn_tuning_callback report,
                         void *context);

#endif
