/* Moving data to, from and between buffers. */
#include "runtime/device/internal.h"

#include <stdlib.h>

#define STAGING_BYTES (16 * MIB)

static tn_status write_at(buffer *b, size_t offset, const void *data, size_t bytes)
{
    COUNT(b->device, uploaded_bytes, bytes);
    cl_int code = clEnqueueWriteBuffer(b->device->queue, b->memory, CL_TRUE, offset, bytes, data, 0,
                                       NULL, NULL);
    return tni_cl_status(b->device, code, "an upload");
}

/* It waits unless there is an `end` to fill in. */
static tn_status read_at(buffer *b, size_t offset, void *data, size_t bytes, cl_event *end)
{
    COUNT(b->device, downloaded_bytes, bytes);
    cl_int code = clEnqueueReadBuffer(b->device->queue, b->memory, end ? CL_FALSE : CL_TRUE, offset,
                                      bytes, data, 0, NULL, end);
    return tni_cl_status(b->device, code, "reading back");
}

tn_status tni_buffer_write(buffer *b, const void *data, size_t bytes)
{
    return write_at(b, 0, data, bytes);
}

tn_status tni_buffer_copy(buffer *to, buffer *from, size_t bytes)
{
    cl_int code = clEnqueueCopyBuffer(to->device->queue, from->memory, to->memory, 0, 0, bytes, 0,
                                      NULL, NULL);
    return tni_cl_status(to->device, code, "a copy");
}

tn_status tni_buffer_transfer(buffer *to, buffer *from, size_t bytes)
{
    size_t chunk = (size_t)min64((int64_t)bytes, STAGING_BYTES);
    void *staging = malloc(chunk);
    tn_status status = staging ? TN_OK : tni_fail_out_of_memory();
    for (size_t done = 0; done < bytes && status == TN_OK; done += chunk) {
        chunk = (size_t)min64((int64_t)chunk, (int64_t)(bytes - done));
        status = read_at(from, done, staging, chunk, NULL);
        if (status == TN_OK)
            status = write_at(to, done, staging, chunk);
    }
    free(staging);
    return status;
}

tn_status tni_buffer_begin_read(buffer *b, void *data, size_t bytes, event **end)
{
    cl_event read = NULL;
    tn_status status = read_at(b, 0, data, bytes, &read);
    if (status != TN_OK)
        return status;
    if (*end)
        clReleaseEvent((cl_event)*end);
    *end = (event *)read;
    return TN_OK;
}

bool tni_event_done(event *e)
{
    cl_int state = CL_COMPLETE;
    clGetEventInfo((cl_event)e, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return state <= CL_COMPLETE; /* failures are negative */
}

tn_status tni_event_finish(tn_device *device, event *e)
{
    cl_event awaited = (cl_event)e;
    cl_int code = clWaitForEvents(1, &awaited);
    clReleaseEvent(awaited);
    return tni_cl_status(device, code, "reading back");
}
