/* Reading and writing chosen elements. */
#ifndef TENSORCL_INDEX_H
#define TENSORCL_INDEX_H

#include <tensorcl/types.h>

/* Replaces `axis` of x by the shape of `indices`, which may have any integer dtype. Negative
 * indices wrap once. If one is out of range, reading the result, or anything computed from it,
 * gives TN_ERROR_INDEX. */
TN_API tn_tensor tn_take(tn_tensor x, tn_tensor indices, int64_t axis);

/* x with tn_slice(x, ranges, count) replaced by `value`, which is broadcast to the slice and must
 * promote to x's dtype. x keeps its value; if nothing needs that any more, no copy is made. */
TN_API tn_tensor tn_slice_assign(tn_tensor x, const tn_range *ranges, int count, tn_tensor value);

#endif
