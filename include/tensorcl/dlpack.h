/* Exchanging tensors through DLPack. Include its dlpack.h to look inside the struct. */
#ifndef TENSORCL_DLPACK_H
#define TENSORCL_DLPACK_H

#include <tensorcl/types.h>

struct DLManagedTensor;

/* Takes over a tensor of any strides in host memory, or in a cl_mem of the device's context. Its
 * memory may be shared, as by tn_from_data_lent, so it must not change until the deleter has been
 * called. That happens after a failure too. */
TN_API tn_tensor tn_from_dlpack(tn_device *device, struct DLManagedTensor *source);

/* Evaluates `t`, and waits. With `on_host` the result is a copy in host memory. Otherwise it shares
 * the tensor's cl_mem, which must not be written to, and its deleter has to be called before any
 * tn_shutdown. NULL on failure. */
TN_API struct DLManagedTensor *tn_to_dlpack(tn_tensor t, bool on_host);

#endif
