/* Views. They copy nothing: the kernel that uses one reads its source at another index. */
#ifndef TENSORCL_VIEWS_H
#define TENSORCL_VIEWS_H

#include <tensorcl/types.h>

/* The same elements in row-major order under another shape. One size may be -1, to be inferred. */
TN_API tn_tensor tn_reshape(tn_tensor x, tn_dims shape);

/* Repeats along new leading axes and along axes of size 1. */
TN_API tn_tensor tn_broadcast_to(tn_tensor x, tn_dims shape);

/* Axis i of the result is axis axes.at[i] of x. TN_ALL_AXES reverses their order. */
TN_API tn_tensor tn_permute(tn_tensor x, tn_dims axes);

/* Swaps the last two axes. */
TN_API tn_tensor tn_transpose(tn_tensor x);

/* Reverses the elements along each of `axes`. */
TN_API tn_tensor tn_flip(tn_tensor x, tn_dims axes);

/* x[ranges[0], ranges[1], ...]. Axes past `count` stay whole. */
TN_API tn_tensor tn_slice(tn_tensor x, const tn_range *ranges, int count);

#endif
