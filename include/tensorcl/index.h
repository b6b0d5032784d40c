/* Reading and writing chosen elements.
 *
 * Indices may have any integer dtype, and negative ones wrap once. If one is out of range, reading
 * the result, or anything computed from it, gives TN_ERROR_INDEX.
 *
 * A write returns a new tensor. Its values are broadcast, and must promote to x's dtype. x keeps
 * its own value; if nothing needs that any more, no copy is made. */
#ifndef TENSORCL_INDEX_H
#define TENSORCL_INDEX_H

#include <tensorcl/types.h>

/* Replaces `axis` of x by the shape of `indices`. */
TN_API tn_tensor tn_take(tn_tensor x, tn_tensor indices, int64_t axis);

/* For axis 1: result[i, j, k] = x[i, indices[i, j, k], k]. The other axes broadcast. */
TN_API tn_tensor tn_take_along_axis(tn_tensor x, tn_tensor indices, int64_t axis);

/* Each row of `indices`, along its last axis, holds coordinates on the first axes of x. */
TN_API tn_tensor tn_gather_nd(tn_tensor x, tn_tensor indices);

/* x[mask], where a bool mask has the shape of x's first axes. It evaluates the mask. */
TN_API tn_tensor tn_mask_select(tn_tensor x, tn_tensor mask);

/* Writes over tn_slice(x, ranges, count). */
TN_API tn_tensor tn_slice_assign(tn_tensor x, const tn_range *ranges, int count, tn_tensor value);

/* Where indices repeat, the last value is assigned, and the other modes take in all of them. */
typedef enum tn_mode { TN_ASSIGN, TN_ADD, TN_MUL, TN_MIN, TN_MAX, TN_MODE_COUNT } tn_mode;

/* "assign", "add", "mul", "min", "max", or NULL. */
TN_API const char *tn_mode_name(tn_mode mode);

/* These write to the elements that tn_take, tn_take_along_axis and tn_gather_nd would read. */
TN_API tn_tensor tn_select_assign(tn_tensor x, tn_tensor indices, tn_tensor values, int64_t axis,
                                  tn_mode mode);
TN_API tn_tensor tn_scatter(tn_tensor x, tn_tensor indices, tn_tensor values, int64_t axis,
                            tn_mode mode);
TN_API tn_tensor tn_scatter_nd(tn_tensor x, tn_tensor indices, tn_tensor values, tn_mode mode);

typedef enum tn_subscript_kind {
    TN_SUBSCRIPT_RANGE,
    TN_SUBSCRIPT_INTEGER,  /* range.start */
    TN_SUBSCRIPT_TENSOR,   /* indices, or a bool mask, which is evaluated */
    TN_SUBSCRIPT_NEW_AXIS, /* None */
    TN_SUBSCRIPT_REST      /* ... */
} tn_subscript_kind;

typedef struct tn_subscript {
    tn_subscript_kind kind;
    tn_range range;
    tn_tensor tensor;
} tn_subscript;

/* NumPy's x[...] and x[...] = value, advanced indexing included. */
TN_API tn_tensor tn_index(tn_tensor x, const tn_subscript *subscripts, int count);
TN_API tn_tensor tn_index_assign(tn_tensor x, const tn_subscript *subscripts, int count,
                                 tn_tensor value);

#endif
