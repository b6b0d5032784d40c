/* Reductions and scans. `axes` may be TN_ALL_AXES; TN_NO_DIMS reduces nothing. f16 and bf16
 * accumulate in f32. */
#ifndef TENSORCL_REDUCE_H
#define TENSORCL_REDUCE_H

#include <tensorcl/types.h>

/* Signed integers and bool widen to i64, unsigned ones to u64. The _as forms cast x to `dtype`
 * first, and give that. */
TN_API tn_tensor tn_sum(tn_tensor x, tn_dims axes, bool keepdims);
TN_API tn_tensor tn_prod(tn_tensor x, tn_dims axes, bool keepdims);
TN_API tn_tensor tn_sum_as(tn_tensor x, tn_dtype dtype, tn_dims axes, bool keepdims);
TN_API tn_tensor tn_prod_as(tn_tensor x, tn_dtype dtype, tn_dims axes, bool keepdims);

/* These spread NaN. An empty axis is an error. */
TN_API tn_tensor tn_max(tn_tensor x, tn_dims axes, bool keepdims);
TN_API tn_tensor tn_min(tn_tensor x, tn_dims axes, bool keepdims);
TN_API tn_tensor tn_max_abs(tn_tensor x, tn_dims axes, bool keepdims);

/* The first place of the max or min, or of a NaN, as i64. Over several axes it counts through them
 * in row-major order. */
TN_API tn_tensor tn_argmax(tn_tensor x, tn_dims axes, bool keepdims);
TN_API tn_tensor tn_argmin(tn_tensor x, tn_dims axes, bool keepdims);
TN_API tn_pair tn_max_with_indices(tn_tensor x, tn_dims axes, bool keepdims);
TN_API tn_pair tn_min_with_indices(tn_tensor x, tn_dims axes, bool keepdims);

/* Of any dtype, as "not 0". */
TN_API tn_tensor tn_any(tn_tensor x, tn_dims axes, bool keepdims);
TN_API tn_tensor tn_all(tn_tensor x, tn_dims axes, bool keepdims);
TN_API tn_tensor tn_count_nonzero(tn_tensor x, tn_dims axes, bool keepdims);

/* Integers give f32. The mean of nothing is NaN. */
TN_API tn_tensor tn_mean(tn_tensor x, tn_dims axes, bool keepdims);

/* From integers to an integer dtype, this is the exact mean, truncated, of up to 2^32 elements. */
TN_API tn_tensor tn_mean_as(tn_tensor x, tn_dtype dtype, tn_dims axes, bool keepdims);

/* The squared deviations are divided by their number less `correction`; NaN unless that is over 0.
 */
TN_API tn_tensor tn_var(tn_tensor x, tn_dims axes, bool keepdims, double correction);
TN_API tn_tensor tn_std(tn_tensor x, tn_dims axes, bool keepdims, double correction);

/* log(sum(exp(x))), without overflow. */
TN_API tn_tensor tn_logsumexp(tn_tensor x, tn_dims axes, bool keepdims);

/* Running results, in the dtypes of the reductions above. With `exclusive`, each leaves its own
 * element out, so the first is 0, 1, or the dtype's lowest or highest value (infinite for floats).
 * With `reverse`, they run from the end. */
TN_API tn_tensor tn_cumsum(tn_tensor x, int64_t axis, bool exclusive, bool reverse);
TN_API tn_tensor tn_cumprod(tn_tensor x, int64_t axis, bool exclusive, bool reverse);
TN_API tn_tensor tn_cummax(tn_tensor x, int64_t axis, bool exclusive, bool reverse);
TN_API tn_tensor tn_cummin(tn_tensor x, int64_t axis, bool exclusive, bool reverse);
TN_API tn_tensor tn_cumsum_as(tn_tensor x, tn_dtype dtype, int64_t axis, bool exclusive,
                              bool reverse);
TN_API tn_tensor tn_cumprod_as(tn_tensor x, tn_dtype dtype, int64_t axis, bool exclusive,
                               bool reverse);

#endif
