/* Moving data between the host and a buffer, and within one device. */
#include "runtime/device/profile.h"

tn_status tni_buffer_write_at(buffer *b, int64_t offset, const void *data, int64_t bytes,
                              cl_event *end)
{
    COUNT(b->device, uploaded_bytes, (uint64_t)bytes);
    return ENQUEUE_COPY(b->device, "uploading", bytes,
                        clEnqueueWriteBuffer(b->device->queue, b->memory, !end, (size_t)offset,
                                             (size_t)bytes, data, 0, NULL, end));
}

/* Reading a lent array into itself copies nothing, but does bring the host's view up to date. */
tn_status tni_buffer_read_at(buffer *b, int64_t offset, void *data, int64_t bytes, cl_event *end)
{
    if (tni_device_health(b->device) != TN_OK)
        return TN_ERROR_DEVICE;
    COUNT(b->device, downloaded_bytes, data == b->loan.host ? 0 : (uint64_t)bytes);
    return ENQUEUE_COPY(b->device, "reading back", bytes,
                        clEnqueueReadBuffer(b->device->queue, b->memory, CL_FALSE, (size_t)offset,
                                            (size_t)bytes, data, 0, NULL, end));
}

tn_status tni_buffer_write(buffer *b, const void *data, size_t bytes)
{
    return tni_buffer_write_at(b, 0, data, (int64_t)bytes, NULL);
}

tn_status tni_buffer_copy(buffer *to, buffer *from, size_t bytes)
{
    return ENQUEUE_COPY(to->device, "copying", 2 * bytes,
                        clEnqueueCopyBuffer(to->device->queue, from->memory, to->memory, 0, 0,
                                            bytes, 0, NULL, NULL));
}

tn_status tni_buffer_begin_read(buffer *b, void *data, size_t bytes, event **end)
{
    cl_event read = NULL;
    tn_status status = tni_buffer_read_at(b, 0, data, (int64_t)bytes, &read);
    if (status != TN_OK)
        return status;
    if (*end)
        clReleaseEvent((cl_event)*end);
    *end = (event *)read;
    return TN_OK;
}

/* Where the driver will not say, it is not known to be done. */
bool tni_event_done(event *e)
{
    cl_int state = CL_RUNNING;
    clGetEventInfo((cl_event)e, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return state <= CL_COMPLETE; /* failures are negative */
}

static void CL_CALLBACK pass_on(cl_event e, cl_int state, void *context)
{
    (void)e;
    listener *l = context;
    l->notify(l, state == CL_COMPLETE);
}

void tni_event_listen(event *e, listener *l)
{
    cl_event awaited = (cl_event)e;
    if (clSetEventCallback(awaited, CL_COMPLETE, pass_on, l) != CL_SUCCESS)
        l->notify(l, clWaitForEvents(1, &awaited) == CL_SUCCESS);
}

/* A failed wait must not leave the device writing to an array that the caller takes back. */
tn_status tni_event_finish(tn_device *device, event *e)
{
    cl_event awaited = (cl_event)e;
    cl_int code = clWaitForEvents(1, &awaited);
    if (code != CL_SUCCESS)
        clFinish(device->queue);
    clReleaseEvent(awaited);
    tni_device_after_wait(device);
    return tni_cl_status(device, code, "reading back");
}
