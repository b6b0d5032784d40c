/* Pieces of neural networks. Integers give f32. */
#ifndef TENSORCL_NETWORK_H
#define TENSORCL_NETWORK_H

#include <tensorcl/types.h>

/* exp(x) over its sum along one axis, and the logarithm of that. Neither overflows. */
TN_API tn_tensor tn_softmax(tn_tensor x, int64_t axis);
TN_API tn_tensor tn_log_softmax(tn_tensor x, int64_t axis);

/* The sum over all axes but the last, in the dtype that tn_sum gives. */
TN_API tn_tensor tn_bias_add_grad(tn_tensor gradient);

/* 1 - tanh(x)^2 */
TN_API tn_tensor tn_tanh_grad(tn_tensor x);

/* gradient * sigmoid(x) * (1 - sigmoid(x)), where x is the forward input. */
TN_API tn_tensor tn_sigmoid_grad(tn_tensor x, tn_tensor gradient);

/* The same value, at no cost. */
TN_API tn_tensor tn_stop_gradient(tn_tensor x);

#endif
