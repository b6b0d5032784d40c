/* Arithmetic on shapes. */
#ifndef RUNTIME_OPS_DIMS_H
#define RUNTIME_OPS_DIMS_H

#include "base/error.h"
#include "runtime/graph/node.h"

#include <string.h>

#define MAX_ELEMENTS ((int64_t)1 << 56) /* leaves room for bytes and for strides in an int64_t */

#define SHAPE_TEXT(n) tni_dims_text((n)->op.shape, (n)->op.rank).chars
#define DIMS_TEXT(dims) tni_dims_text((dims).at, (dims).count).chars

/* Rank 0 for the NULL of a failed call. */
static inline tn_dims tni_dims_of(const node *n)
{
    tn_dims shape = {.count = n ? n->op.rank : 0};
    if (n)
        memcpy(shape.at, n->op.shape, sizeof shape.at);
    return shape;
}

static inline bool same_dims(tn_dims a, tn_dims b)
{
    return a.count == b.count && memcmp(a.at, b.at, (size_t)a.count * sizeof *a.at) == 0;
}

static inline bool tni_has_shape(const node *n, tn_dims shape)
{
    bool same = n->op.rank == shape.count;
    for (int i = 0; same && i < shape.count; i++)
        same = n->op.shape[i] == shape.at[i];
    return same;
}

static inline int64_t size_of(tn_dims shape)
{
    return product(shape.at, shape.count);
}

/* Past TN_MAX_RANK only the count grows, and tni_check_shape then refuses it. */
static inline void append_dim(tn_dims *dims, int64_t value)
{
    if (dims->count < TN_MAX_RANK)
        dims->at[dims->count] = value;
    dims->count++;
}

static inline tn_dims dims_between(tn_dims dims, int first, int end)
{
    tn_dims part = TN_NO_DIMS;
    for (int i = first; i < end; i++)
        append_dim(&part, dims.at[i]);
    return part;
}

/* With `removed` items from `first` on replaced by `inserted`. */
static inline tn_dims spliced(tn_dims dims, int first, int removed, tn_dims inserted)
{
    tn_dims result = dims_between(dims, 0, first);
    for (int i = 0; i < inserted.count; i++)
        append_dim(&result, inserted.at[i]);
    for (int i = first + removed; i < dims.count; i++)
        append_dim(&result, dims.at[i]);
    return result;
}

static inline tn_dims with_size(tn_dims shape, int axis, int64_t size)
{
    shape.at[axis] = size;
    return shape;
}

/* [before, the `count` axes from `first`, after] */
static inline tn_dims folded_around(tn_dims shape, int first, int count)
{
    return TN_DIMS(product(shape.at, first), product(shape.at + first, count),
                   product(shape.at + first + count, shape.count - first - count));
}

/* Ones, but for `size` on one axis. */
static inline tn_dims along_axis(int rank, int axis, int64_t size)
{
    tn_dims shape = {.count = rank};
    for (int i = 0; i < rank; i++)
        shape.at[i] = i == axis ? size : 1;
    return shape;
}

/* The axes in a mask become 1, or go. */
static inline tn_dims reduced_shape(tn_dims shape, unsigned axes, bool keepdims)
{
    tn_dims result = TN_NO_DIMS;
    for (int i = 0; i < shape.count; i++)
        if (keepdims || !(axes >> i & 1))
            append_dim(&result, axes >> i & 1 ? 1 : shape.at[i]);
    return result;
}

static inline int64_t reduced_length(tn_dims shape, unsigned axes)
{
    return size_of(reduced_shape(shape, ~axes, true));
}

/* Cuts a size that may have overflowed to one that tni_check_shape refuses. */
static inline int64_t capped_size(int128 size)
{
    return size > INT64_MAX ? INT64_MAX : size < INT64_MIN ? INT64_MIN : (int64_t)size;
}

#endif
