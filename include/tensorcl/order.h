/* Sorting and searching. NaN is the greatest value, -0 equals 0, and equal elements keep their
 * order in both directions. Indices are i64. A sorted axis has fewer than 2^32 elements. */
#ifndef TENSORCL_ORDER_H
#define TENSORCL_ORDER_H

#include <tensorcl/types.h>

TN_API tn_tensor tn_sort(tn_tensor x, int64_t axis, bool descending);
TN_API tn_tensor tn_argsort(tn_tensor x, int64_t axis, bool descending);
TN_API tn_pair tn_sort_with_indices(tn_tensor x, int64_t axis, bool descending);

/* The `k` greatest elements, greatest first. Up to 64 are picked out without a full sort. */
TN_API tn_tensor tn_topk(tn_tensor x, int64_t k, int64_t axis);
TN_API tn_tensor tn_argtopk(tn_tensor x, int64_t k, int64_t axis);
TN_API tn_pair tn_topk_with_indices(tn_tensor x, int64_t k, int64_t axis);

/* For each value, how many elements of the ascending vector `sorted` come before it; with `right`,
 * the equal ones too. */
TN_API tn_tensor tn_searchsorted(tn_tensor sorted, tn_tensor values, bool right);

/* The rest evaluate x, to learn the shape of their result. */

/* The coordinates of the elements that are not 0, in row-major order: [count, rank]. */
TN_API tn_tensor tn_argwhere(tn_tensor x);

/* The same as a list (see types.h), with a vector for each axis. */
TN_API int64_t tn_nonzero(tn_tensor x, tn_tensor *out, int capacity);

/* The distinct values of the flattened tensor, ascending. Each NaN is distinct. */
TN_API tn_tensor tn_unique(tn_tensor x);

/* A list of four: those values; where each is first found; for each element of x, which of them it
 * is; and how often each occurs. */
TN_API int64_t tn_unique_all(tn_tensor x, tn_tensor *out, int capacity);

#endif
