/* The builders that operations share. call.h has their conventions. */
#ifndef RUNTIME_OPS_BUILD_H
#define RUNTIME_OPS_BUILD_H

#include "runtime/ops/check.h"

static inline tn_dtype float_dtype(tn_dtype dtype)
{
    return is_float(dtype) ? dtype : TN_F32;
}

static inline tn_dtype accumulator_dtype(tn_dtype dtype)
{
    return is_half(dtype) ? TN_F32 : dtype;
}

static inline tn_dtype sum_dtype(tn_dtype dtype)
{
    return is_float(dtype) ? dtype : tni_dtypes[dtype].class == CLASS_UNSIGNED ? TN_U64 : TN_I64;
}

static inline int128 tni_lowest(tn_dtype dtype)
{
    return tn_dtype_limits(dtype).lowest;
}

static inline int128 tni_highest(tn_dtype dtype)
{
    return tn_dtype_limits(dtype).highest;
}

/* Holds sums and differences of two indices up to `limit`. */
static inline tn_dtype index_dtype_for(int64_t limit)
{
    return limit <= INT32_MAX / 2 ? TN_I32 : TN_I64;
}

/* scalar.c */

node *tni_integer(call *c, int128 value);
node *tni_real(call *c, double value);
#define INT(c, value) tni_integer(c, value)

bool tni_scalar_fits(const node *scalar, tn_dtype dtype);
double tni_scalar_as_real(const node *scalar);

/* Rounds once, with the float dtype's own denormals and overflow, in the way of `to_integer`. */
double tni_rounded_to(tn_dtype dtype, long double value, long double (*to_integer)(long double));

/* As a kernel's register holds it, with a signed integer extended to 64 bits. */
uint64_t tni_register_bits(weak_scalar value, tn_dtype dtype);

/* A primitive over weak scalars, computed in `class`. */
node *tni_fold(call *c, primitive p, dtype_class class, node *const *operands);

/* A weak scalar in every element. An integer that does not fit is rejected. */
node *tni_constant(call *c, tn_device *device, tn_dtype dtype, tn_dims shape, const node *scalar);

/* A weak scalar becomes a constant of `dtype` there. A tensor stays as it is. */
node *tni_on_default_device(call *c, node *x, tn_dtype dtype);

/* An argument, with a weak scalar put on the default device. */
node *tni_tensor_argument(call *c, tn_tensor t);

/* An argument that has to be a weak scalar. */
node *tni_scalar_argument(call *c, tn_tensor t, const char *role);

/* create.c */

node *tni_to_device(call *c, node *x, tn_device *device);
bool tni_check_data(call *c, tn_dtype dtype, tn_dims shape, const void *data, size_t bytes);
node *tni_upload(call *c, tn_device *device, tn_dtype dtype, tn_dims shape, const void *data);

/* A weak scalar in every element, with the device, dtype and faults of x. */
node *tni_filled_like(call *c, const node *x, tn_dims shape, const node *scalar);

/* ranges.c */

node *tni_iota(call *c, tn_device *device, tn_dtype dtype, tn_dims shape);

/* Each element's column less its row: [rows, columns]. */
node *tni_diagonal_numbers(call *c, tn_device *device, int64_t rows, int64_t columns);

/* promote.c */

/* The dtype in which tensors and weak scalars meet. TN_DTYPE_COUNT on failure. */
tn_dtype tni_promote(call *c, node *const *operands, int count);

/* A value that is to be written into `target`, in its dtype and in this shape. */
node *tni_conform_to_target(call *c, node *value, node *target, tn_dims shape);

/* elementwise.c */

node *tni_cast(call *c, node *x, tn_dtype dtype);
node *tni_bitcast(call *c, node *x, tn_dtype dtype);

/* A tensor or weak scalar as a tensor of exactly this dtype and shape. */
node *tni_conform(call *c, node *x, tn_device *device, tn_dtype dtype, tn_dims shape);

/* Promotes and broadcasts. */
node *tni_map(call *c, primitive p, node *const *operands);
#define MAP(c, p, ...) tni_map(c, PRIM_##p, (node *[MAX_INPUTS]){__VA_ARGS__})

/* views.c */

typedef struct view {
    tn_dims shape;
    int8_t source_axis[TN_MAX_RANK];
    int64_t step[TN_MAX_RANK];
    uint64_t offsets[TN_MAX_RANK];
} view;

view tni_whole_view(const node *x);
view tni_slice_view(call *c, const node *x, const tn_range *ranges, int count);
node *tni_view(call *c, node *x, const view *v);

/* An OP_VIEW of inputs[0], or an OP_UPDATE of that view with inputs[1]. */
node *tni_make_viewing(call *c, op_kind kind, const view *v, node *const *inputs);

node *tni_reshape(call *c, node *x, tn_dims shape);
node *tni_flatten(call *c, node *x);
node *tni_broadcast(call *c, node *x, tn_dims shape);
node *tni_narrow(call *c, node *x, int axis, int64_t start, int64_t length);

/* Widens `shape` to what it and `other` broadcast to. False if they do not. */
bool tni_broadcast_shapes(tn_dims *shape, tn_dims other);

/* The same, rejecting the call if they do not. */
bool tni_broadcast_with(call *c, tn_dims *shape, tn_dims other);

/* axes.c: the axes have been checked, and count from the front. */

node *tni_permute(call *c, node *x, tn_dims axes);
node *tni_move_axes(call *c, node *x, tn_dims source, tn_dims destination);
node *tni_flip(call *c, node *x, unsigned axes);

/* history.c */

/* `value`, with the gradient that it would have if `how` had made it from `inputs`. */
node *tni_differentiated_as(call *c, node *value, op how, const uint64_t *parameters,
                            node *const *inputs);
node *tni_differentiated_as_update(call *c, node *value, primitive p, const view *region,
                                   node *const *inputs);
node *tni_without_gradient(call *c, node *x);

/* matmul.c */

node *tni_matmul(call *c, node *x, node *y);

/* assemble.c */

node *tni_pad(call *c, node *x, tn_dims low, tn_dims high, tn_dims interior, node *value);

/* Pieces of one device, rank and dtype. */
node *tni_concat(call *c, node *const *pieces, int count, int axis);

/* gather.c */

/* An argument of indices into x, with a weak one put on x's device. */
node *tni_index_argument(call *c, tn_tensor t, const node *x);

/* The caller's indices, wrapped and clamped into an axis. They carry a fault if that changed one.
 */
node *tni_checked_indices(call *c, node *indices, int64_t size);

/* The same for coordinates on `count` axes of `sizes`, broadcast together and made flat. */
node *tni_checked_coordinates(call *c, node *const *coordinates, const int64_t *sizes, int count);

/* The same from the rows of one tensor. Sets how many of x's axes they cover. */
node *tni_checked_rows(call *c, const node *x, node *indices, int *count);

/* take_along_axis, at indices in range that broadcast to x on the other axes. */
node *tni_lookup(call *c, node *x, int axis, node *at);

/* take, at flat indices in range into the `count` axes from `first`. */
node *tni_take(call *c, node *x, int first, int count, node *at);

/* scatter.c */

node *tni_update(call *c, node *x, const view *region, node *value);

/* With x as `folded`, [outer, n, inner], and in-range indices that broadcast to [outer, m, inner].
 */
node *tni_scatter_folded(call *c, primitive p, node *x, tn_dims folded, node *at, node *values);

/* Writes to what tni_take reads. */
node *tni_put(call *c, primitive p, node *x, int first, int count, node *at, node *values);

/* The vector with values[i] at at[i], where `at` is a permutation. */
node *tni_permuted_into_place(call *c, node *at, node *values);

/* reduce.c: these work in x's own dtype, which may not be f16 or bf16. */

node *tni_reduce(call *c, primitive p, node *x, unsigned axes, bool keepdims);
node *tni_scan(call *c, primitive p, node *x, int axis, bool exclusive);

/* The weak scalar that a reduction starts from. */
node *tni_identity(call *c, primitive p, tn_dtype dtype);

/* sort.c */

/* u32 or u64 in the order of x, with NaN greatest and -0 as 0. */
node *tni_sort_keys(call *c, node *x);

/* From keys [rows, n], the OP_SORT with the first k of each row. */
node *tni_sorted_entries(call *c, node *keys, int64_t k);

/* search.c */

node *tni_search(call *c, node *sorted, node *values, bool right);

/* Evaluates and reads an i64 of one element, inside a composite. */
typedef struct known_integer {
    tn_tensor tensor; /* an error if reading failed */
    int64_t value;
} known_integer;

known_integer tni_read_integer(tn_tensor t);

/* Its value, or 0 having rejected the call. */
int64_t tni_known_argument(call *c, known_integer known);

/* The flat places of the `count` true elements of a mask. */
node *tni_true_places(call *c, node *mask, int64_t count);

#endif
