/* Reading values back to the host, in row-major order. */
#ifndef TENSORCL_READ_H
#define TENSORCL_READ_H

#include <tensorcl/types.h>

/* Evaluates `t`, and waits. `bytes` must be its exact size. */
TN_API tn_status tn_into_data(tn_tensor t, void *data, size_t bytes);

/* The same for as many of the first elements as make `bytes`. */
TN_API tn_status tn_into_data_prefix(tn_tensor t, void *data, size_t bytes);

/* As tn_into_data, but on a device that shares host memory, a lazy tensor is computed straight into
 * an array that is aligned to 128 bytes, and stays lazy. No tensor may be borrowing that array. */
TN_API tn_status tn_into_data_lent(tn_tensor t, void *data, size_t bytes);

typedef struct tn_read {
    tn_tensor tensor;
    void *data;
    size_t bytes;
} tn_read;

/* Evaluates several tensors together, of any dtypes and devices, and waits once for each device. */
TN_API tn_status tn_into_data_many(const tn_read *reads, int count);

typedef struct tn_reading tn_reading;

/* The same without the wait. The list and the handles are free again on return, but the arrays must
 * last until tn_reading_wait, which has to be called once, before any tn_shutdown. */
TN_API tn_status tn_into_data_async(const tn_read *reads, int count, tn_reading **reading);

/* Whether tn_reading_wait would return at once. */
TN_API bool tn_reading_done(const tn_reading *reading);

typedef void (*tn_reading_callback)(tn_status status, void *context);

/* Has `callback` called once, when all the data has arrived or failed to: perhaps at once, and
 * perhaps on a driver's thread. It must be quick, and call nothing of this library's but
 * tn_last_error. It will have returned before tn_reading_wait does. */
TN_API tn_status tn_reading_notify(tn_reading *reading, tn_reading_callback callback,
                                   void *context);

/* Waits for the data, reports a bad index or a failure of the device, and frees `reading`. */
TN_API tn_status tn_reading_wait(tn_reading *reading);

#endif
