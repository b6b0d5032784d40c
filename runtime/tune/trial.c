#include "runtime/tune/trial.h"

#include "base/clock.h"
#include "base/error.h"

#include <math.h>

enum { CPU_SIDE = 1024, GPU_SIDE = 4096, MIN_RUNS = 2, MAX_RUNS = 16 };

#define TIMING_SECONDS 0.1

/* Small whole numbers, whose sums are exact in any order. */
static tn_tensor sample(tn_generator *generator, tn_device *device, tn_dtype dtype, tn_dims shape)
{
    return tn_cast(tn_random_uniform(generator, device, TN_I32, shape, tn_int(-4), tn_int(5)),
                   dtype);
}

trial tni_trial_new(tn_device *device, tn_dtype dtype)
{
    tn_generator generator = {0};
    int64_t side = tn_device_describe(device)->type == TN_DEVICE_GPU ? GPU_SIDE : CPU_SIDE;
    trial t = {sample(&generator, device, dtype, TN_DIMS(side, side)),
               sample(&generator, device, dtype, TN_DIMS(side, side))};
    tn_eval((tn_tensor[]){t.a, t.b}, 2);
    return t;
}

/* In integers and by plain sums, so that it shares nothing with the candidate. */
static tn_tensor times_vector(tn_tensor matrix, tn_tensor vector)
{
    return tn_vecdot(tn_cast(matrix, TN_I64), vector, -1);
}

/* Freivalds's check: (a b) v = a (b v), for a random v. */
static bool multiplies_exactly(tn_tensor a, tn_tensor b)
{
    tn_generator generator = {.seed = 1};
    tn_tensor product = tn_matmul(a, b);
    tn_tensor probe = tn_random_uniform(&generator, tn_device_of(a), TN_I64,
                                        TN_DIMS(tn_shape(b).at[1]), tn_int(1), tn_int(1 << 20));
    tn_tensor same =
        tn_equal(times_vector(product, probe), times_vector(a, times_vector(b, probe)));
    bool exact = false;
    if (tn_eval(&product, 1) != TN_OK ||
        tn_into_data(tn_all(same, TN_ALL_AXES, false), &exact, sizeof exact) != TN_OK)
        return false;
    if (!exact)
        tni_fail(TN_ERROR_DEVICE, "a product came out wrong");
    return exact;
}

bool tni_trial_passes(const trial *t)
{
    static const tn_range left[] = {{1, -4, 1}, {3, -8, 1}};
    static const tn_range right[] = {{2, -9, 1}, {5, -14, 1}};
    tn_scope_begin();
    bool passes = multiplies_exactly(t->a, t->b) &&
                  multiplies_exactly(tn_slice(t->a, left, 2), tn_slice(t->b, right, 2));
    tn_scope_end(TN_NONE);
    return passes;
}

double tni_trial_gflops(const trial *t)
{
    double shortest = INFINITY;
    double end = seconds_now() + TIMING_SECONDS;
    for (int run = 0; run < MIN_RUNS || (run < MAX_RUNS && seconds_now() < end); run++) {
        double start = seconds_now();
        tn_tensor product = tn_matmul(t->a, t->b);
        bool ran = tn_eval(&product, 1) == TN_OK && tn_synchronize(tn_device_of(t->a)) == TN_OK;
        shortest = fmin(shortest, seconds_now() - start);
        tn_release(product);
        if (!ran)
            return 0;
    }
    return 2e-9 * pow((double)tn_shape(t->a).at[0], 3) / shortest;
}
