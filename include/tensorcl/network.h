/* Pieces of neural networks. Integers give f32, except in a convolution or a max. */
#ifndef TENSORCL_NETWORK_H
#define TENSORCL_NETWORK_H

#include <tensorcl/types.h>

/* exp(x) over its sum along one axis, and the logarithm of that. Neither overflows. */
TN_API tn_tensor tn_softmax(tn_tensor x, int64_t axis);
TN_API tn_tensor tn_log_softmax(tn_tensor x, int64_t axis);

/* x times the normal distribution's cumulative function, or with `approximate`, the tanh form of
 * that. */
TN_API tn_tensor tn_gelu(tn_tensor x, bool approximate);

/* x * sigmoid(x) */
TN_API tn_tensor tn_silu(tn_tensor x);

/* Along the last axis: (x - mean) / sqrt(variance + epsilon) * weight + bias, and
 * x / sqrt(mean(x^2) + epsilon) * weight. The weight and the bias may be TN_NONE. */
TN_API tn_tensor tn_layer_norm(tn_tensor x, tn_tensor weight, tn_tensor bias, double epsilon);
TN_API tn_tensor tn_rms_norm(tn_tensor x, tn_tensor weight, double epsilon);

/* A loss for each label: -log_softmax(logits) at that class. Classes lie along the last axis, and
 * the integer labels have the shape of the others. They are checked like indices. */
TN_API tn_tensor tn_cross_entropy(tn_tensor logits, tn_tensor labels);

/* softmax(q k^T * scale) v, for [..., positions, features]. A scale of 0 stands for 1 /
 * sqrt(features). `mask` is TN_NONE, true where a query may see a key, or floats to add to the
 * scores. With `causal`, no query sees a later key, where the last query lines up with the last
 * key. A query that sees no key gives NaN. */
TN_API tn_tensor tn_attention(tn_tensor q, tn_tensor k, tn_tensor v, tn_tensor mask, bool causal,
                              double scale);

/* The next three take x as [batch, channels, 1 to 3 sizes]. Each list has a number for each of
 * those sizes, or one for all, or is TN_NO_DIMS for the default. Padding goes on both sides. */

/* Cross-correlation, as in PyTorch, with weights of [outputs, channels / groups, the window's
 * sizes]. The bias is [outputs], or TN_NONE. The stride and the dilation default to 1. It stores
 * each window, which takes the size of x times that of a window, over the strides. */
TN_API tn_tensor tn_conv(tn_tensor x, tn_tensor weights, tn_tensor bias, tn_dims stride,
                         tn_dims padding, tn_dims dilation, int64_t groups);

/* The stride defaults to the window, and the padding is at most half of that. An average counts it
 * as 0. */
TN_API tn_tensor tn_max_pool(tn_tensor x, tn_dims window, tn_dims stride, tn_dims padding);
TN_API tn_tensor tn_avg_pool(tn_tensor x, tn_dims window, tn_dims stride, tn_dims padding);

/* The sum over all axes but the last, in the dtype that tn_sum gives. */
TN_API tn_tensor tn_bias_add_grad(tn_tensor gradient);

/* 1 - tanh(x)^2 */
TN_API tn_tensor tn_tanh_grad(tn_tensor x);

/* gradient * sigmoid(x) * (1 - sigmoid(x)), where x is the forward input. */
TN_API tn_tensor tn_sigmoid_grad(tn_tensor x, tn_tensor gradient);

#endif
