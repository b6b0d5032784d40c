/* Copies between devices: direct within one context, and otherwise through pinned host memory in
 * chunks, so that one chunk is written while the next are read. */
#include "runtime/device/profile.h"

#include <stdlib.h>

enum { CHUNKS_IN_FLIGHT = 16, SMALLEST_CHUNK = 4096 };

#define CHUNK_BYTES (4 * MIB)
#define STAGING_LIMIT (128 * MIB) /* that a device keeps for its next transfers */

/* Host memory that the source's driver has pinned. */
struct staging {
    cl_mem memory;
    void *host;
    int64_t capacity;
    cl_event busy;          /* the last read into it, or write from it, */
    cl_command_queue queue; /* which is on this */
    struct staging *next;
};

struct transfer {
    buffer *to, *from;
    int64_t offset, bytes;
    cl_event produced; /* within one context */
    staging *chunks[CHUNKS_IN_FLIGHT];
};

static cl_int await(staging *s)
{
    cl_int code = s->busy ? clWaitForEvents(1, &s->busy) : CL_SUCCESS;
    if (code != CL_SUCCESS) /* the memory must not be reused while it is in use */
        clFinish(s->queue);
    if (s->busy)
        clReleaseEvent(s->busy);
    s->busy = NULL;
    return code;
}

static void staging_free(tn_device *device, staging *s)
{
    await(s);
    if (s->host)
        clEnqueueUnmapMemObject(device->staging_queue, s->memory, s->host, 0, NULL, NULL);
    if (s->memory)
        clReleaseMemObject(s->memory);
    free(s);
}

void tni_staging_trim(tn_device *device, int64_t keep_bytes)
{
    pthread_mutex_lock(&device->lock);
    staging **link = &device->staging;
    for (; *link && (keep_bytes -= (*link)->capacity) >= 0; link = &(*link)->next) {
    }
    staging *excess = *link;
    *link = NULL;
    pthread_mutex_unlock(&device->lock);
    for (staging *next = NULL; excess; excess = next) {
        next = excess->next;
        staging_free(device, excess);
    }
}

static staging *take_idle(tn_device *device, int64_t capacity, cl_int *code)
{
    pthread_mutex_lock(&device->lock);
    staging **link = &device->staging;
    while (*link && ((*link)->capacity != capacity ||
                     ((*link)->busy && !tni_event_done((event *)(*link)->busy))))
        link = &(*link)->next;
    staging *found = *link;
    if (found)
        *link = found->next;
    else if (!device->staging_queue) /* mapping on the device's own queue would wait for its work */
        device->staging_queue = clCreateCommandQueue(device->context, device->id, 0, code);
    pthread_mutex_unlock(&device->lock);
    return found;
}

static staging *staging_acquire(tn_device *device, int64_t bytes, cl_int *code)
{
    int64_t capacity = ceil_power_of_two(max64(bytes, SMALLEST_CHUNK));
    staging *s = take_idle(device, capacity, code);
    if (s)
        await(s);
    if (s || *code != CL_SUCCESS)
        return s;
    *code = CL_OUT_OF_HOST_MEMORY;
    if (!(s = calloc(1, sizeof *s)))
        return NULL;
    s->capacity = capacity;
    s->memory =
        clCreateBuffer(device->context, CL_MEM_ALLOC_HOST_PTR, (size_t)capacity, NULL, code);
    if (s->memory)
        s->host = clEnqueueMapBuffer(device->staging_queue, s->memory, CL_TRUE,
                                     CL_MAP_READ | CL_MAP_WRITE, 0, (size_t)capacity, 0, NULL, NULL,
                                     code);
    if (s->host)
        return s;
    staging_free(device, s);
    return NULL;
}

static int64_t chunk_bytes(const transfer *t, int64_t chunk)
{
    return min64(CHUNK_BYTES, t->bytes - chunk * CHUNK_BYTES);
}

/* Each of the two waits for the other's last use of the chunk's staging memory. */
static tn_status read_chunk(transfer *t, int64_t chunk)
{
    tn_device *device = t->from->device;
    staging **s = &t->chunks[chunk % CHUNKS_IN_FLIGHT];
    cl_int code = CL_SUCCESS;
    if (*s && (code = await(*s)) != CL_SUCCESS)
        return tni_cl_status(t->to->device, code, "a transfer");
    if (!*s && !(*s = staging_acquire(device, chunk_bytes(t, chunk), &code)))
        return tni_cl_status(device, code, "pinning host memory");
    (*s)->queue = device->queue;
    tn_status status = tni_buffer_read_at(t->from, t->offset + chunk * CHUNK_BYTES, (*s)->host,
                                          chunk_bytes(t, chunk), &(*s)->busy);
    tni_device_flush(device);
    return status;
}

static tn_status write_chunk(transfer *t, int64_t chunk)
{
    staging *s = t->chunks[chunk % CHUNKS_IN_FLIGHT];
    tn_status status = tni_cl_status(t->from->device, await(s), "a transfer");
    s->queue = t->to->device->queue;
    if (status == TN_OK)
        status = tni_buffer_write_at(t->to, chunk * CHUNK_BYTES, s->host, chunk_bytes(t, chunk),
                                     &s->busy);
    tni_device_flush(t->to->device);
    return status;
}

static bool is_direct(const transfer *t)
{
    return t->to->device->context == t->from->device->context;
}

static tn_status start(transfer *t)
{
    tn_device *source = t->from->device;
    tn_status status = tni_device_health(source);
    if (status == TN_OK && is_direct(t)) {
        status =
            tni_cl_status(source, clEnqueueMarkerWithWaitList(source->queue, 0, NULL, &t->produced),
                          "a transfer");
        tni_device_flush(source);
        return status;
    }
    for (int chunk = 0; chunk < CHUNKS_IN_FLIGHT && chunk_bytes(t, chunk) > 0 && status == TN_OK;
         chunk++)
        status = read_chunk(t, chunk);
    return status;
}

transfer *tni_transfer_begin(buffer *to, buffer *from, int64_t offset, int64_t bytes)
{
    transfer *t = malloc(sizeof *t);
    if (!t) {
        tni_fail_out_of_memory();
        return NULL;
    }
    *t = (transfer){.to = to, .from = from, .offset = offset, .bytes = bytes};
    if (start(t) == TN_OK)
        return t;
    tni_transfer_free(t);
    return NULL;
}

static tn_status copy_directly(transfer *t)
{
    tn_device *device = t->to->device;
    foreign_read *read = malloc(sizeof *read);
    if (!read)
        return tni_fail_out_of_memory();
    tn_status status = ENQUEUE_COPY(
        device, "copying from another device", t->bytes,
        clEnqueueCopyBuffer(device->queue, t->from->memory, t->to->memory, (size_t)t->offset, 0,
                            (size_t)t->bytes, 1, &t->produced, &read->done));
    if (status != TN_OK) {
        free(read);
        return status;
    }
    tni_device_flush(device);
    tni_buffer_note_read(t->from, read);
    return TN_OK;
}

tn_status tni_transfer_finish(transfer *t)
{
    if (is_direct(t))
        return copy_directly(t);
    /* A chunk's memory is filled again only half a ring later, when its write has had time. */
    const int lag = CHUNKS_IN_FLIGHT / 2;
    tn_status status = TN_OK;
    for (int64_t chunk = 0; chunk_bytes(t, chunk) > 0 && status == TN_OK; chunk++) {
        status = write_chunk(t, chunk);
        if (status == TN_OK && chunk >= lag && chunk_bytes(t, chunk + lag) > 0)
            status = read_chunk(t, chunk + lag);
    }
    return status;
}

void tni_transfer_free(transfer *t)
{
    if (!t)
        return;
    tn_device *source = t->from->device;
    if (t->produced)
        clReleaseEvent(t->produced);
    pthread_mutex_lock(&source->lock);
    for (int i = 0; i < CHUNKS_IN_FLIGHT && t->chunks[i]; i++) {
        t->chunks[i]->next = source->staging;
        source->staging = t->chunks[i];
    }
    pthread_mutex_unlock(&source->lock);
    tni_staging_trim(source, STAGING_LIMIT);
    free(t);
}
