#include "tests/queues.h"

cl_context context_of(cl_command_queue queue)
{
    cl_context context = NULL;
    ck_assert_int_eq(
        clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL),
        CL_SUCCESS);
    return context;
}

cl_command_queue new_queue(cl_context context, cl_command_queue_properties properties)
{
    cl_device_id id = NULL;
    clGetCommandQueueInfo(tn_device_queue(device()), CL_QUEUE_DEVICE, sizeof(cl_device_id), &id,
                          NULL);
    if (context)
        clRetainContext(context);
    else
        context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, id, properties, NULL);
    if (!queue)
        clReleaseContext(context);
    return queue;
}

void release_queue(cl_command_queue queue)
{
    cl_context context = context_of(queue);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

tn_device *new_device(bool shares_context)
{
    cl_command_queue queue =
        new_queue(shares_context ? context_of(tn_device_queue(device())) : NULL, 0);
    tn_device *made = tn_device_from_queue(queue);
    EXPECT(made, "%s", tn_last_error());
    release_queue(queue);
    return made;
}

cl_event close_gate(tn_device *gated)
{
    cl_command_queue queue = tn_device_queue(gated);
    cl_event gate = clCreateUserEvent(context_of(queue), NULL);
    ck_assert_int_eq(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL), CL_SUCCESS);
    return gate;
}

void open_gate(cl_event gate)
{
    clSetUserEventStatus(gate, CL_COMPLETE);
    clReleaseEvent(gate);
}
