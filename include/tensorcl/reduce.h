/* Reductions. `axes` may be TN_ALL_AXES; TN_NO_DIMS reduces nothing. */
#ifndef TENSORCL_REDUCE_H
#define TENSORCL_REDUCE_H

#include <tensorcl/types.h>

/* Signed integers and bool widen to i64, unsigned ones to u64. f16 and bf16 accumulate in f32. */
TN_API tn_tensor tn_sum(tn_tensor x, tn_dims axes, bool keepdims);

/* Integers give f32. The mean of nothing is NaN. */
TN_API tn_tensor tn_mean(tn_tensor x, tn_dims axes, bool keepdims);

/* These spread NaN. An empty axis is an error. */
TN_API tn_tensor tn_max(tn_tensor x, tn_dims axes, bool keepdims);
TN_API tn_tensor tn_min(tn_tensor x, tn_dims axes, bool keepdims);

/* exp(x - max(x)) / sum(exp(x - max(x))) along one axis. */
TN_API tn_tensor tn_softmax(tn_tensor x, int64_t axis);

#endif
