/* Reverse-mode gradients. They are lazy tensors, and fuse like any others. */
#ifndef TENSORCL_GRADIENT_H
#define TENSORCL_GRADIENT_H

#include <tensorcl/types.h>

/* Computes one float from stand-ins for the parameters, which last until it returns. It gives up
 * the handle that it returns. No scope is opened around it. */
typedef tn_tensor (*tn_objective)(const tn_tensor *parameters, int count, void *context);

/* Calls `objective` once, returns its value, and writes the gradient for each parameter to
 * `gradients`, with the parameter's device, dtype and shape. The caller owns them all, and after a
 * failure each is the error. Parameters are float tensors.
 *
 * The objective may evaluate, read, use other threads and devices, and call this function in turn.
 * What comes back from the host, or from integers, counts as a constant. Equal maxima share their
 * gradient. */
TN_API tn_tensor tn_value_and_grad(tn_objective objective, const tn_tensor *parameters, int count,
                                   void *context, tn_tensor *gradients);

/* The same value at no cost, as a constant to every gradient that is being taken. */
TN_API tn_tensor tn_stop_gradient(tn_tensor x);

#endif
