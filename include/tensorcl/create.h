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

/* The same for data of another dtype, which is converted as by tn_cast. It may be f64 even where
 * the device has none. */
TN_API tn_tensor tn_from_data_as(tn_device *device, tn_dtype dtype, tn_dims shape,
                                 tn_dtype data_dtype, const void *data, size_t bytes);

/* As tn_from_data, but a device that shares host memory reads the array where it lies, if it is
 * aligned to 128 bytes (to 4096, for some drivers). It must not change until `give_back` has been
 * called. That happens once, after a failure too: here if the data was copied, and otherwise in an
 * evaluation, read or wait on that device, or tn_shutdown, once nothing needs the array.
 * `give_back` may be NULL. */
TN_API tn_tensor tn_from_data_lent(tn_device *device, tn_dtype dtype, tn_dims shape,
                                   const void *data, size_t bytes, void (*give_back)(void *context),
                                   void *context);

/* The same value on another device. The transfer is made when something needs it. */
TN_API tn_tensor tn_to_device(tn_tensor x, tn_device *device);

/* The weak scalar `value` in every element. It takes no memory until it is evaluated. */
TN_API tn_tensor tn_full(tn_device *device, tn_dtype dtype, tn_dims shape, tn_tensor value);
TN_API tn_tensor tn_zeros(tn_device *device, tn_dtype dtype, tn_dims shape);
TN_API tn_tensor tn_ones(tn_device *device, tn_dtype dtype, tn_dims shape);

/* Zeros, since they cost no more than values that could differ from run to run. */
TN_API tn_tensor tn_empty(tn_device *device, tn_dtype dtype, tn_dims shape);

/* With the device, dtype and shape of x. */
TN_API tn_tensor tn_full_like(tn_tensor x, tn_tensor value);
TN_API tn_tensor tn_zeros_like(tn_tensor x);
TN_API tn_tensor tn_ones_like(tn_tensor x);

/* Ones on the diagonal that is `k` places right of the main one. */
TN_API tn_tensor tn_eye(tn_device *device, tn_dtype dtype, int64_t rows, int64_t columns,
                        int64_t k);

/* Each element's place in row-major order, or its coordinate on one axis, cast to `dtype`. */
TN_API tn_tensor tn_iota(tn_device *device, tn_dtype dtype, tn_dims shape);
TN_API tn_tensor tn_iota_along(tn_device *device, tn_dtype dtype, tn_dims shape, int64_t axis);

/* `count` evenly spaced floats from `start`, which end at `stop` or one step short of it. */
TN_API tn_tensor tn_linspace(tn_device *device, tn_dtype dtype, double start, double stop,
                             int64_t count, bool endpoint);

/* start + i * step, for as long as that is short of `stop`. All three are weak scalars, and
 * integers if `dtype` is. */
TN_API tn_tensor tn_arange(tn_device *device, tn_dtype dtype, tn_tensor start, tn_tensor stop,
                           tn_tensor step);

#endif
