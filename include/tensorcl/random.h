/* Random numbers, from Philox4x32-10. A draw is lazy but has one value, and fuses like any other.
 */
#ifndef TENSORCL_RANDOM_H
#define TENSORCL_RANDOM_H

#include <tensorcl/types.h>

/* The caller owns it: set `seed`, and `counter` to 0. Each draw advances `counter`. */
typedef struct tn_generator {
    uint64_t seed, counter;
} tn_generator;

/* From the weak scalar `low` up to, but never, `high`; the same on every device. Integers are
 * unbiased. TN_NONE stands for 0 and 1 with floats, and for the dtype's whole range with integers.
 */
TN_API tn_tensor tn_random_uniform(tn_generator *generator, tn_device *device, tn_dtype dtype,
                                   tn_dims shape, tn_tensor low, tn_tensor high);

/* Always finite. An integer dtype gets the draws truncated. */
TN_API tn_tensor tn_random_normal(tn_generator *generator, tn_device *device, tn_dtype dtype,
                                  tn_dims shape, double mean, double deviation);

/* 1 with that probability, else 0, in any dtype. */
TN_API tn_tensor tn_random_bernoulli(tn_generator *generator, tn_device *device, tn_dtype dtype,
                                     tn_dims shape, double probability);

#endif
