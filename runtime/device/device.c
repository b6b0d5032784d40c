/* One device: its queue and its counters. */
#include "runtime/device/profile.h"

#include <stdlib.h>

enum { LAUNCHES_PER_MARKER = 256 };

tn_status tni_cl_status(tn_device *device, cl_int code, const char *what)
{
    if (code == CL_SUCCESS)
        return TN_OK;
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY)
        return tni_fail(TN_ERROR_MEMORY, "%s ran out of memory on %s", what, device->name);
    if (code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST || code == CL_DEVICE_NOT_AVAILABLE)
        device->lost = true;
    return tni_fail(TN_ERROR_DEVICE, "%s failed on %s with error %d", what, device->name, code);
}

tn_status tni_device_health(const tn_device *device)
{
    return device->lost ? tni_fail(TN_ERROR_DEVICE,
                                   "device %d, %s, has been lost, and its tensors with it; it can "
                                   "be tried again after tn_shutdown",
                                   device->info.index, device->name)
                        : TN_OK;
}

void tni_device_free(tn_device *device)
{
    tni_programs_clear(device);
    tni_pool_trim(device, 0);

    if (device->staging_queue) {
        clFinish(device->staging_queue);
        clReleaseCommandQueue(device->staging_queue);
    }
    if (device->marker)
        clReleaseEvent(device->marker);
    if (device->queue)
        clReleaseCommandQueue(device->queue);
    if (device->context)
        clReleaseContext(device->context);
    if (device->holds_id)
        clReleaseDevice(device->id);
    pthread_mutex_destroy(&device->lock);
    free(device);
}

tn_status tni_device_open(tn_device *device)
{
    if (tni_device_health(device) != TN_OK)
        return TN_ERROR_DEVICE;
    cl_int code = CL_SUCCESS;
    pthread_mutex_lock(&device->lock);
    if (!device->context)
        device->context = clCreateContext(NULL, 1, &device->id, NULL, NULL, &code);
    if (device->context && !device->queue)
        device->queue =
            clCreateCommandQueue(device->context, device->id, CL_QUEUE_PROFILING_ENABLE, &code);
    pthread_mutex_unlock(&device->lock);
    return tni_cl_status(device, code, "making a context and queue");
}

tn_status tni_device_throttle(tn_device *device)
{
    cl_event previous = NULL;
    pthread_mutex_lock(&device->lock);
    device->stats.launches++;
    if (++device->since_marker == LAUNCHES_PER_MARKER) {
        previous = device->marker;
        device->marker = NULL;
        device->since_marker = 0;
        clEnqueueMarkerWithWaitList(device->queue, 0, NULL, &device->marker);
    }
    pthread_mutex_unlock(&device->lock);
    if (!previous)
        return TN_OK;
    cl_int code = clWaitForEvents(1, &previous);
    clReleaseEvent(previous);
    tni_device_after_wait(device);
    return tni_cl_status(device, code, "earlier work");
}

void tni_device_flush(tn_device *device)
{
    clFlush(device->queue);
}

cl_command_queue tni_device_queue(tn_device *device)
{
    pthread_mutex_lock(&device->lock);
    cl_command_queue queue = device->queue;
    pthread_mutex_unlock(&device->lock);
    return queue;
}

void tni_device_after_wait(tn_device *device)
{
    tni_device_return_loans(device);
    tni_profile_collect(false);
}

tn_status tn_synchronize(tn_device *device)
{
    if (tni_device_check(device) != TN_OK)
        return TN_ERROR_DEVICE;
    cl_command_queue queue = tni_device_queue(device);
    cl_int code = queue ? clFinish(queue) : CL_SUCCESS;
    tni_device_after_wait(device);
    return tni_cl_status(device, code, "waiting");
}

const tn_device_info *tni_device_info(const tn_device *device)
{
    return &device->info;
}

const tn_device_info *tn_device_describe(tn_device *device)
{
    return tni_device_check(device) == TN_OK ? &device->info : NULL;
}

const device_traits *tni_device_traits(const tn_device *device)
{
    return &device->traits;
}

void tni_device_count(tn_device *device, size_t field, uint64_t amount)
{
    pthread_mutex_lock(&device->lock);
    *(uint64_t *)((char *)&device->stats + field) += amount;
    pthread_mutex_unlock(&device->lock);
}

tn_stats tn_device_stats(tn_device *device)
{
    tn_stats stats = {0};
    if (tni_device_check(device) == TN_OK) {
        pthread_mutex_lock(&device->lock);
        stats = device->stats;
        pthread_mutex_unlock(&device->lock);
    }
    return stats;
}
