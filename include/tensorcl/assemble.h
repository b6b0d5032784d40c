/* Tensors made of the elements of others. All but tn_repeat with a tensor of counts stay lazy. */
#ifndef TENSORCL_ASSEMBLE_H
#define TENSORCL_ASSEMBLE_H

#include <tensorcl/types.h>

/* Joins one or more tensors along an axis that they have, or along a new one. They promote. Up to 4
 * fuse into the kernel that uses them; more take a launch each. */
TN_API tn_tensor tn_concat(const tn_tensor *tensors, int count, int64_t axis);
TN_API tn_tensor tn_stack(const tn_tensor *tensors, int count, int64_t axis);

/* a b a b. `repeats` lines up with the last axes, and may be longer than the rank. */
TN_API tn_tensor tn_tile(tn_tensor x, tn_dims repeats);

/* The same along one axis. */
TN_API tn_tensor tn_tile_along(tn_tensor x, int64_t times, int64_t axis);

/* a a b b. `repeats` is a weak integer, or a vector with a count for each element or one for all.
 * A vector is evaluated, to learn the shape. */
TN_API tn_tensor tn_repeat(tn_tensor x, tn_tensor repeats, int64_t axis);

/* Moves elements up, and those past the end to the start. There is a shift for each axis, or one
 * for all. TN_ALL_AXES rolls the flattened tensor. */
TN_API tn_tensor tn_roll(tn_tensor x, tn_dims shifts, tn_dims axes);

/* Puts `value` (a weak scalar, a tensor of rank 0, or TN_NONE for 0) before, after and between the
 * elements of each axis. Each list has an amount for every axis, or is TN_NO_DIMS. A negative `low`
 * or `high` crops.
 */
TN_API tn_tensor tn_pad(tn_tensor x, tn_dims low, tn_dims high, tn_dims interior, tn_tensor value);

/* Zeroes each matrix above, or below, the diagonal that is `k` places right of the main one. */
TN_API tn_tensor tn_tril(tn_tensor x, int64_t k);
TN_API tn_tensor tn_triu(tn_tensor x, int64_t k);

/* x[1:] - x[:-1] along an axis, `n` times over (up to 1024); for bool, whether they differ. */
TN_API tn_tensor tn_diff(tn_tensor x, int64_t n, int64_t axis);

#endif
