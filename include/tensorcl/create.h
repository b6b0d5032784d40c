/* Making tensors. */
#ifndef TENSORCL_CREATE_H
#define TENSORCL_CREATE_H

#include <tensorcl/types.h>

/* Weak scalars have no device, take the dtype of the tensor that they meet, and reach kernels as
 * arguments, so a new value never compiles. On their own they are f32, i64 and bool. An operation
 * that needs a tensor, such as tn_cast or tn_reshape, puts one on the default device. */
TN_API tn_tensor tn_float(double value);
TN_API tn_tensor tn_int(int64_t value);
TN_API tn_tensor tn_uint(uint64_t value);
TN_API tn_tensor tn_bool(bool value);

/* Uploads row-major data, of exactly `bytes` bytes. The array is free again on return. */
TN_API tn_tensor tn_from_data(tn_device *device, tn_dtype dtype, tn_dims shape, const void *data,
                              size_t bytes);

/* The weak scalar `value` in every element. It takes no memory until it is evaluated. */
TN_API tn_tensor tn_full(tn_device *device, tn_dtype dtype, tn_dims shape, tn_tensor value);

/* start + i * step, for as long as that is short of `stop`. All three are weak scalars, and
 * integers if `dtype` is. */
TN_API tn_tensor tn_arange(tn_device *device, tn_dtype dtype, tn_tensor start, tn_tensor stop,
                           tn_tensor step);

#endif
