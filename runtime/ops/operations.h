/* The operations that can be applied by name: X(name, result, parameters...), with the parameters
 * of the C function in its order. The elementwise primitives come from jit/primitives.h. */
#ifndef RUNTIME_OPS_OPERATIONS_H
#define RUNTIME_OPS_OPERATIONS_H

// clang-format off
/* A parameter is (kind, name, optional, default). */
#define NEEDS(kind, name) (kind, name, false, 0)
#define TAKES(kind, name, otherwise) (kind, name, true, otherwise)

#define T(name) NEEDS(TENSOR, name)
#define MAYBE(name) TAKES(TENSOR, name, 0)
#define N(name) NEEDS(INTEGER, name)
#define FLAG(name) TAKES(INTEGER, name, false)
#define AXIS(otherwise) TAKES(INTEGER, axis, otherwise)
#define AXES TAKES(DIMS, axis, -1)
#define NO_AXES(name) TAKES(DIMS, name, 0)
#define SHAPE NEEDS(DIMS, shape)
#define PLACED(otherwise) NEEDS(DEVICE, device), TAKES(DTYPE, dtype, otherwise)
#define DRAWN NEEDS(GENERATOR, generator), PLACED(TN_F32), SHAPE
#define REDUCED T(x), AXES, FLAG(keepdims)
#define REDUCED_AS T(x), NEEDS(DTYPE, dtype), AXES, FLAG(keepdims)
#define SCANNED N(axis), FLAG(exclusive), FLAG(reverse)
#define SORTED T(x), AXIS(-1), FLAG(descending)
#define WRITTEN T(x), T(indices), T(values)
#define POOLED T(x), NEEDS(DIMS, window), NO_AXES(stride), NO_AXES(padding)
#define HOW TAKES(MODE, mode, TN_ASSIGN)

#define OPERATIONS(X) \
    X(full, ONE, PLACED(TN_F32), SHAPE, T(value)) \
    X(empty, ONE, PLACED(TN_F32), SHAPE) \
    X(zeros, ONE, PLACED(TN_F32), SHAPE) \
    X(ones, ONE, PLACED(TN_F32), SHAPE) \
    X(full_like, ONE, T(x), T(value)) \
    X(zeros_like, ONE, T(x)) \
    X(ones_like, ONE, T(x)) \
    X(eye, ONE, PLACED(TN_F32), N(rows), N(columns), TAKES(INTEGER, k, 0)) \
    X(iota, ONE, PLACED(TN_I64), SHAPE) \
    X(iota_along, ONE, PLACED(TN_I64), SHAPE, N(axis)) \
    X(arange, ONE, PLACED(TN_I64), T(start), T(stop), T(step)) \
    X(linspace, ONE, PLACED(TN_F32), NEEDS(REAL, start), NEEDS(REAL, stop), N(num), TAKES(INTEGER, endpoint, true)) \
    X(random_uniform, ONE, DRAWN, MAYBE(low), MAYBE(high)) \
    X(random_normal, ONE, DRAWN, TAKES(REAL, mean, 0), TAKES(REAL, deviation, 1)) \
    X(random_bernoulli, ONE, DRAWN, NEEDS(REAL, probability)) \
    X(to_device, ONE, T(x), NEEDS(DEVICE, device)) \
    X(cast, ONE, T(x), NEEDS(DTYPE, dtype)) \
    X(bitcast, ONE, T(x), NEEDS(DTYPE, dtype)) \
    X(squared_difference, ONE, T(x), T(y)) \
    X(nextafter, ONE, T(x), T(y)) \
    X(clamp, ONE, T(x), MAYBE(min), MAYBE(max)) \
    X(add_n, ONE, NEEDS(TENSORS, terms)) \
    X(reshape, ONE, T(x), SHAPE) \
    X(squeeze, ONE, T(x), AXES) \
    X(expand_dims, ONE, T(x), NEEDS(DIMS, axis)) \
    X(broadcast_to, ONE, T(x), SHAPE) \
    X(broadcast_along, ONE, T(x), SHAPE, NEEDS(DIMS, axes)) \
    X(permute, ONE, T(x), TAKES(DIMS, axes, -1)) \
    X(transpose, ONE, T(x)) \
    X(swap_dims, ONE, T(x), N(axis), N(other)) \
    X(moveaxis, ONE, T(x), NEEDS(DIMS, source), NEEDS(DIMS, destination)) \
    X(flip, ONE, T(x), AXES) \
    X(slice, ONE, T(x), NEEDS(RANGES, ranges)) \
    X(narrow, ONE, T(x), N(axis), N(start), N(length)) \
    X(unfold, ONE, T(x), N(axis), N(size), TAKES(INTEGER, step, 1)) \
    X(to_batched, ONE, T(x), N(size), FLAG(fill)) \
    X(chunk, LIST, T(x), N(chunks), AXIS(0)) \
    X(split, LIST, T(x), NEEDS(INTEGERS, lengths), AXIS(0)) \
    X(unstack, LIST, T(x), AXIS(0)) \
    X(broadcast_arrays, LIST, NEEDS(TENSORS, tensors)) \
    X(meshgrid, LIST, NEEDS(TENSORS, vectors), TAKES(INTEGER, xy, true)) \
    X(concat, ONE, NEEDS(TENSORS, tensors), AXIS(0)) \
    X(stack, ONE, NEEDS(TENSORS, tensors), AXIS(0)) \
    X(tile, ONE, T(x), NEEDS(DIMS, repeats)) \
    X(tile_along, ONE, T(x), N(times), N(axis)) \
    X(repeat, ONE, T(x), T(repeats), N(axis)) \
    X(roll, ONE, T(x), NEEDS(DIMS, shift), AXES) \
    X(pad, ONE, T(x), NO_AXES(low), NO_AXES(high), NO_AXES(interior), MAYBE(value)) \
    X(tril, ONE, T(x), TAKES(INTEGER, k, 0)) \
    X(triu, ONE, T(x), TAKES(INTEGER, k, 0)) \
    X(diff, ONE, T(x), TAKES(INTEGER, n, 1), AXIS(-1)) \
    X(take, ONE, T(x), T(indices), N(axis)) \
    X(take_along_axis, ONE, T(x), T(indices), AXIS(-1)) \
    X(gather_nd, ONE, T(x), T(indices)) \
    X(mask_select, ONE, T(x), T(mask)) \
    X(slice_assign, ONE, T(x), NEEDS(RANGES, ranges), T(value)) \
    X(select_assign, ONE, WRITTEN, N(axis), HOW) \
    X(scatter, ONE, WRITTEN, N(axis), HOW) \
    X(scatter_nd, ONE, WRITTEN, HOW) \
    X(sum, ONE, REDUCED) \
    X(prod, ONE, REDUCED) \
    X(mean, ONE, REDUCED) \
    X(sum_as, ONE, REDUCED_AS) \
    X(prod_as, ONE, REDUCED_AS) \
    X(mean_as, ONE, REDUCED_AS) \
    X(max, ONE, REDUCED) \
    X(min, ONE, REDUCED) \
    X(max_abs, ONE, REDUCED) \
    X(argmax, ONE, REDUCED) \
    X(argmin, ONE, REDUCED) \
    X(max_with_indices, PAIR, REDUCED) \
    X(min_with_indices, PAIR, REDUCED) \
    X(any, ONE, REDUCED) \
    X(all, ONE, REDUCED) \
    X(count_nonzero, ONE, REDUCED) \
    X(var, ONE, REDUCED, TAKES(REAL, correction, 0)) \
    X(std, ONE, REDUCED, TAKES(REAL, correction, 0)) \
    X(logsumexp, ONE, REDUCED) \
    X(cumsum, ONE, T(x), SCANNED) \
    X(cumprod, ONE, T(x), SCANNED) \
    X(cummax, ONE, T(x), SCANNED) \
    X(cummin, ONE, T(x), SCANNED) \
    X(cumsum_as, ONE, T(x), NEEDS(DTYPE, dtype), SCANNED) \
    X(cumprod_as, ONE, T(x), NEEDS(DTYPE, dtype), SCANNED) \
    X(sort, ONE, SORTED) \
    X(argsort, ONE, SORTED) \
    X(sort_with_indices, PAIR, SORTED) \
    X(topk, ONE, T(x), N(k), AXIS(-1)) \
    X(argtopk, ONE, T(x), N(k), AXIS(-1)) \
    X(topk_with_indices, PAIR, T(x), N(k), AXIS(-1)) \
    X(searchsorted, ONE, T(sorted), T(values), FLAG(right)) \
    X(argwhere, ONE, T(x)) \
    X(nonzero, LIST, T(x)) \
    X(unique, ONE, T(x)) \
    X(unique_all, LIST, T(x)) \
    X(matmul, ONE, T(x), T(y)) \
    X(dot, ONE, T(x), T(y), NEEDS(DIMS, x_axes), NEEDS(DIMS, y_axes), NO_AXES(x_batch), NO_AXES(y_batch)) \
    X(vecdot, ONE, T(x), T(y), AXIS(-1)) \
    X(softmax, ONE, T(x), AXIS(-1)) \
    X(log_softmax, ONE, T(x), AXIS(-1)) \
    X(gelu, ONE, T(x), FLAG(approximate)) \
    X(silu, ONE, T(x)) \
    X(layer_norm, ONE, T(x), MAYBE(weight), MAYBE(bias), TAKES(REAL, epsilon, 1e-5)) \
    X(rms_norm, ONE, T(x), MAYBE(weight), TAKES(REAL, epsilon, 1e-5)) \
    X(cross_entropy, ONE, T(logits), T(labels)) \
    X(attention, ONE, T(q), T(k), T(v), MAYBE(mask), FLAG(causal), TAKES(REAL, scale, 0)) \
    X(conv, ONE, T(x), T(weights), MAYBE(bias), NO_AXES(stride), NO_AXES(padding), NO_AXES(dilation), TAKES(INTEGER, groups, 1)) \
    X(max_pool, ONE, POOLED) \
    X(avg_pool, ONE, POOLED) \
    X(bias_add_grad, ONE, T(gradient)) \
    X(tanh_grad, ONE, T(x)) \
    X(sigmoid_grad, ONE, T(x), T(gradient)) \
    X(stop_gradient, ONE, T(x))

#define OPERANDS_1 T(x)
#define OPERANDS_2 T(x), T(y)
#define OPERANDS_3 T(condition), T(x), T(y)
// clang-format on

#endif
