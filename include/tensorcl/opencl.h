/* Sharing queues and buffers with your own OpenCL code. tensorcl.h does not include this header.
 *
 * The library retains the objects that it is given, and never writes to a buffer of yours. A
 * device's queue is in order, so a kernel that you enqueue there runs between the library's. */
#ifndef TENSORCL_OPENCL_H
#define TENSORCL_OPENCL_H

#include <CL/cl.h>
#include <tensorcl/types.h>

/* A device that works on your in-order queue and in its context. The same queue gives the same
 * device, which lasts until tn_shutdown. NULL on failure. */
TN_API tn_device *tn_device_from_queue(cl_command_queue queue);

/* The device's queue, which it still owns. NULL on failure. */
TN_API cl_command_queue tn_device_queue(tn_device *device);

/* The row-major elements at the start of a readable buffer of the device's context. Values are
 * lazy: change the buffer only once those that are computed from it have been evaluated. */
TN_API tn_tensor tn_from_buffer(tn_device *device, tn_dtype dtype, tn_dims shape, cl_mem memory);

/* Evaluates `t`, and gives the buffer that starts with its row-major elements. While you hold the
 * handle, you may enqueue reads of it on the device's queue. It waits only to report a bad index.
 * NULL on failure, and for an empty tensor or a weak scalar. */
TN_API cl_mem tn_buffer_of(tn_tensor t);

#endif
