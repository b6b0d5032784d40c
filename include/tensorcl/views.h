/* Views. They copy nothing: the kernel that uses one reads its source at another index. */
#ifndef TENSORCL_VIEWS_H
#define TENSORCL_VIEWS_H

#include <tensorcl/types.h>

/* The same elements in row-major order under another shape. One size may be -1, to be inferred. */
TN_API tn_tensor tn_reshape(tn_tensor x, tn_dims shape);

/* Removes axes of size 1; for TN_ALL_AXES, all that there are. */
TN_API tn_tensor tn_squeeze(tn_tensor x, tn_dims axes);

/* Adds axes of size 1, at these places in the result. */
TN_API tn_tensor tn_expand_dims(tn_tensor x, tn_dims axes);

/* Repeats along new leading axes and along axes of size 1. */
TN_API tn_tensor tn_broadcast_to(tn_tensor x, tn_dims shape);

/* The same with axis i of x as axis axes.at[i] of `shape`. */
TN_API tn_tensor tn_broadcast_along(tn_tensor x, tn_dims shape, tn_dims axes);

/* Axis i of the result is axis axes.at[i] of x. TN_ALL_AXES reverses their order. */
TN_API tn_tensor tn_permute(tn_tensor x, tn_dims axes);

/* Swaps the last two axes. */
TN_API tn_tensor tn_transpose(tn_tensor x);

TN_API tn_tensor tn_swap_dims(tn_tensor x, int64_t axis, int64_t other);

/* Moves axes to new places. The rest keep their order. */
TN_API tn_tensor tn_moveaxis(tn_tensor x, tn_dims source, tn_dims destination);

/* Reverses the elements along each of `axes`. */
TN_API tn_tensor tn_flip(tn_tensor x, tn_dims axes);

/* x[ranges[0], ranges[1], ...]. Axes past `count` stay whole. */
TN_API tn_tensor tn_slice(tn_tensor x, const tn_range *ranges, int count);

/* `length` elements from `start`, which may be negative. They must lie inside the axis. */
TN_API tn_tensor tn_narrow(tn_tensor x, int64_t axis, int64_t start, int64_t length);

/* Turns an axis of n into (n - size) / step + 1 windows, which lie along a new last axis. */
TN_API tn_tensor tn_unfold(tn_tensor x, int64_t axis, int64_t size, int64_t step);

/* Turns the first axis into [batches, size]. Rows left over are dropped, or with `fill` made up to
 * a batch from row 0 on. */
TN_API tn_tensor tn_to_batched(tn_tensor x, int64_t size, bool fill);

/* The rest give lists: see types.h. */

/* At most `chunks` pieces of one length, but for a shorter last: 5 into 4 is 2, 2, 1. */
TN_API int64_t tn_chunk(tn_tensor x, int64_t chunks, int64_t axis, tn_tensor *out, int capacity);

/* Pieces of these lengths, which add up to the axis. */
TN_API int64_t tn_split(tn_tensor x, const int64_t *lengths, int count, int64_t axis,
                        tn_tensor *out, int capacity);

/* A tensor for each place on an axis, without that axis. */
TN_API int64_t tn_unstack(tn_tensor x, int64_t axis, tn_tensor *out, int capacity);

/* Each tensor, in the shape to which they all broadcast. */
TN_API int64_t tn_broadcast_arrays(const tn_tensor *tensors, int count, tn_tensor *out,
                                   int capacity);

/* Spreads each vector over a grid with an axis for each. With `xy`, the first two axes swap. */
TN_API int64_t tn_meshgrid(const tn_tensor *vectors, int count, bool xy, tn_tensor *out,
                           int capacity);

#endif
