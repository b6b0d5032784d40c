/* Owning handles, and asking about them. Nothing here evaluates or waits. */
#ifndef TENSORCL_TENSOR_H
#define TENSORCL_TENSOR_H

#include <tensorcl/types.h>

/* Frees a handle, on any thread. TN_NONE and handles already released are ignored. */
TN_API void tn_release(tn_tensor t);

/* A new handle to the same value, which no scope owns. */
TN_API tn_tensor tn_keep(tn_tensor t);

/* Releases what `variable` holds, and puts tn_keep(t) there (TN_NONE stays TN_NONE). For loop
 * state. */
TN_API void tn_assign(tn_tensor *variable, tn_tensor t);

/* Starts collecting the handles that this thread creates. Scopes nest. */
TN_API void tn_scope_begin(void);

/* Releases the collected handles that are still live, and returns a new handle to `result` in the
 * enclosing scope. `result` may be TN_NONE. */
TN_API tn_tensor tn_scope_end(tn_tensor result);

/* TN_OK, or the status of an error tensor, whose message then becomes tn_last_error. */
TN_API tn_status tn_check(tn_tensor t);

/* An error tensor, for operations of your own to return. The message is copied. */
TN_API tn_tensor tn_error(tn_status status, const char *message);

/* The first cause of an error tensor, or "". It lasts as long as the handle. */
TN_API const char *tn_error_message(tn_tensor t);

/* The shape. An error tensor has a count of -1. */
TN_API tn_dims tn_shape(tn_tensor t);

/* The number of elements, or -1 for an error tensor. */
TN_API int64_t tn_size(tn_tensor t);

/* The dtype, or TN_DTYPE_COUNT for an error tensor. A weak scalar reports what it is read as. */
TN_API tn_dtype tn_dtype_of(tn_tensor t);

/* The value of a weak scalar, which tn_into_data would round to f32. An error for any other tensor.
 */
TN_API tn_status tn_scalar_value(tn_tensor t, double *value);

/* The device, or NULL for a weak scalar or an error tensor. */
TN_API tn_device *tn_device_of(tn_tensor t);

#endif
