/* OpenCL objects of a test's own, on the default device. */
#ifndef TESTS_QUEUES_H
#define TESTS_QUEUES_H

#include "tests/support.h"

#include <tensorcl/opencl.h>

cl_context context_of(cl_command_queue queue);

/* In a new context if `context` is NULL. */
cl_command_queue new_queue(cl_context context, cl_command_queue_properties properties);
void release_queue(cl_command_queue queue);

/* Another device, in the default one's context or in one of its own. */
tn_device *new_device(bool shares_context);

/* Holds up all that is enqueued on a device from now on, until open_gate. */
cl_event close_gate(tn_device *gated);
void open_gate(cl_event gate);

#endif
