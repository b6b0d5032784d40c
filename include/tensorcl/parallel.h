/* One job over several devices. All of this is lazy, and one evaluation keeps every device busy.
 *
 * A call with an array `out` writes `count` handles there, which the caller owns. After a failure
 * each is the error. */
#ifndef TENSORCL_PARALLEL_H
#define TENSORCL_PARALLEL_H

#include <tensorcl/types.h>

typedef enum tn_reduction { TN_REDUCE_SUM, TN_REDUCE_MEAN, TN_REDUCE_MAX } tn_reduction;

/* Cuts x along an axis into a piece for each device, with lengths in proportion to `weights`, or as
 * even as can be if that is NULL. A piece may be empty. */
TN_API tn_status tn_shard(tn_tensor x, int64_t axis, tn_device *const *devices,
                          const double *weights, int count, tn_tensor *out);

/* All of x on each device. */
TN_API tn_status tn_replicate(tn_tensor x, tn_device *const *devices, int count, tn_tensor *out);

/* Joins pieces from any devices along an axis, on one device. */
TN_API tn_tensor tn_unshard(const tn_tensor *shards, int count, int64_t axis, tn_device *device);

/* Combines tensors of one shape and dtype, element by element, and gives each one's device the same
 * bits. They are combined from first to last on the device of the first. f16 and bf16 accumulate in
 * f32, and the mean of integers is f32. `out` may be `shards`, whose handles are not released. */
TN_API tn_status tn_all_reduce(const tn_tensor *shards, int count, tn_reduction reduction,
                               tn_tensor *out);

#endif
