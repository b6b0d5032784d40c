/* Devices that the program adds: parts of another, and ones on its own queues. */
#include "runtime/device/internal.h"

#include <tensorcl/opencl.h>

static pthread_mutex_t derive_lock = PTHREAD_MUTEX_INITIALIZER;

/* The device gets references of its own to all three. `queue` may be NULL. */
static tn_device *derive(cl_device_id id, cl_context context, cl_command_queue queue)
{
    tn_device *device = tni_device_new(id);
    if (!device)
        return NULL;
    device->info.added = true;
    cl_int code = clRetainDevice(id);
    device->holds_id = code == CL_SUCCESS;
    if (code == CL_SUCCESS && (code = clRetainContext(context)) == CL_SUCCESS)
        device->context = context;
    if (code == CL_SUCCESS && queue && (code = clRetainCommandQueue(queue)) == CL_SUCCESS)
        device->queue = queue;
    if (tni_cl_status(device, code, "retaining OpenCL objects") == TN_OK)
        return device;
    tni_device_free(device);
    return NULL;
}

static tn_device *adopt_queue(cl_command_queue queue)
{
    for (int i = 0; i < tn_device_count(); i++)
        if (tni_device_queue(tn_device_get(i)) == queue)
            return tn_device_get(i);
    cl_device_id id = NULL;
    cl_context context = NULL;
    cl_command_queue_properties properties = 0;
    cl_int code = clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &id, NULL);
    if (code == CL_SUCCESS)
        code = clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    if (code == CL_SUCCESS)
        code =
            clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    if (code != CL_SUCCESS)
        tni_fail(TN_ERROR_DEVICE, "device_from_queue: asking about the queue failed with error %d",
                 code);
    else if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        tni_fail(TN_ERROR_ARGUMENT, "device_from_queue: the queue must be in order");
    if (code != CL_SUCCESS || properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return NULL;
    tn_device *device = derive(id, context, queue);
    return device && tni_devices_add(&device, 1) == TN_OK ? device : NULL;
}

tn_device *tn_device_from_queue(cl_command_queue queue)
{
    if (!queue)
        tni_fail(TN_ERROR_ARGUMENT, "device_from_queue: the queue is NULL");
    if (!queue || tn_device_count() == 0)
        return NULL;
    pthread_mutex_lock(&derive_lock);
    tn_device *device = adopt_queue(queue);
    pthread_mutex_unlock(&derive_lock);
    return device;
}

cl_command_queue tn_device_queue(tn_device *device)
{
    return tni_device_check(device) == TN_OK && tni_device_open(device) == TN_OK ? device->queue
                                                                                 : NULL;
}

/* They share a context, so that they can copy from one another. */
static tn_status adopt_parts(tn_device *whole, const cl_device_id *ids, int count, tn_device **out)
{
    cl_int code = CL_SUCCESS;
    cl_context context = clCreateContext(NULL, (cl_uint)count, ids, NULL, NULL, &code);
    if (!context)
        return tni_cl_status(whole, code, "making a context");
    int made = 0;
    for (; made < count && (out[made] = derive(ids[made], context, NULL)); made++) {
        out[made]->whole = whole;
        out[made]->parts = count;
    }
    clReleaseContext(context);
    if (made == count)
        return tni_devices_add(out, count);
    while (made > 0)
        tni_device_free(out[--made]);
    return tn_last_status();
}

static tn_status partition(tn_device *device, int count, tn_device **out)
{
    int found = 0;
    for (int i = 0; i < tn_device_count(); i++)
        if (tn_device_get(i)->whole == device && tn_device_get(i)->parts == count)
            out[found++] = tn_device_get(i);
    if (found > 0)
        return TN_OK;
    int units = device->info.compute_units;
    cl_device_partition_property counts[MAX_DEVICES + 3] = {CL_DEVICE_PARTITION_BY_COUNTS};
    for (int i = 0; i < count; i++)
        counts[i + 1] = units / count + (i < units % count);
    cl_device_id ids[MAX_DEVICES];
    cl_int code = clCreateSubDevices(device->id, counts, (cl_uint)count, ids, NULL);
    if (code != CL_SUCCESS)
        return tni_fail(TN_ERROR_DEVICE,
                        "device_partition: the driver cannot cut %s into %d parts (error %d)",
                        device->name, count, code);
    tn_status status = adopt_parts(device, ids, count, out);
    for (int i = 0; i < count; i++)
        clReleaseDevice(ids[i]);
    return status;
}

tn_status tn_device_partition(tn_device *device, int count, tn_device **out)
{
    if (tni_device_check(device) != TN_OK)
        return TN_ERROR_DEVICE;
    int most = (int)min64(device->info.compute_units, MAX_DEVICES);
    if (!out || count < 1 || count > most)
        return tni_fail(TN_ERROR_ARGUMENT,
                        "device_partition: `out` is NULL, or the count of %d is not from 1 to %d",
                        count, most);
    pthread_mutex_lock(&derive_lock);
    tn_status status = partition(device, count, out);
    pthread_mutex_unlock(&derive_lock);
    for (int i = 0; i < count && status != TN_OK; i++)
        out[i] = NULL;
    return status;
}
