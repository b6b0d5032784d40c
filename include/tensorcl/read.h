/* Reading values back to the host, in row-major order. */
#ifndef TENSORCL_READ_H
#define TENSORCL_READ_H

#include <tensorcl/types.h>

/* Evaluates `t`, and waits. `bytes` must be its exact size. */
TN_API tn_status tn_into_data(tn_tensor t, void *data, size_t bytes);

/* The same for as many of the first elements as make `bytes`. */
TN_API tn_status tn_into_data_prefix(tn_tensor t, void *data, size_t bytes);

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

/* Waits for the data, reports a bad index or a failure of the device, and frees `reading`. */
TN_API tn_status tn_reading_wait(tn_reading *reading);

#endif
