/* Buffers, and their pool by size. */
#include "runtime/device/internal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)

enum { SMALLEST_BUFFER = 256, CLASSES_PER_DOUBLING = 8 };

static int64_t class_spacing(int64_t bytes)
{
    return ceil_power_of_two(max64(bytes, SMALLEST_BUFFER)) / 2 / CLASSES_PER_DOUBLING;
}

static int64_t capacity_for(const tn_device *device, int64_t bytes)
{
    int64_t rounded = round_up(max64(bytes, SMALLEST_BUFFER), class_spacing(bytes));
    return min64(rounded, (int64_t)device->info.max_buffer_bytes);
}

static size_class *class_of(tn_device *device, int64_t capacity)
{
    int doubling = ceil_log2((uint64_t)capacity);
    int64_t within = ceil_div(capacity, class_spacing(capacity)) - CLASSES_PER_DOUBLING - 1;
    size_class *found = &device->pool[(int64_t)doubling * CLASSES_PER_DOUBLING + within];
    found->last_used = ++device->pool_clock;
    return found;
}

static buffer *take_free(tn_device *device, size_class *from)
{
    buffer *b = from->free;
    if (b) {
        from->free = b->next_free;
        device->stats.pooled_bytes -= (uint64_t)b->capacity;
    }
    return b;
}

static void forget_read(foreign_read **link)
{
    foreign_read *read = *link;
    *link = read->next;
    clReleaseEvent(read->done);
    free(read);
}

bool tni_buffer_is_idle(buffer *b)
{
    for (foreign_read **link = &b->reads; *link;) {
        if (tni_event_done((event *)(*link)->done))
            forget_read(link);
        else
            link = &(*link)->next;
    }
    return !b->reads && (!b->last_use || tni_event_done((event *)b->last_use));
}

void tni_buffer_note_read(buffer *b, foreign_read *read)
{
    pthread_mutex_lock(&b->device->lock);
    tni_buffer_is_idle(b);
    read->next = b->reads;
    b->reads = read;
    pthread_mutex_unlock(&b->device->lock);
}

bool tni_buffer_can_be_overwritten(buffer *b)
{
    pthread_mutex_lock(&b->device->lock);
    bool can = !b->borrowed && tni_buffer_is_idle(b);
    pthread_mutex_unlock(&b->device->lock);
    return can;
}

void *tni_buffer_memory(const buffer *b)
{
    return b->memory;
}

/* The driver keeps the memory for as long as enqueued work needs it. */
void tni_buffer_free(buffer *b)
{
    while (b->reads)
        forget_read(&b->reads);
    if (b->last_use)
        clReleaseEvent(b->last_use);
    if (b->memory)
        clReleaseMemObject(b->memory);
    free(b);
}

void tni_pool_trim(tn_device *device, uint64_t keep_bytes)
{
    while (device->stats.pooled_bytes > keep_bytes) {
        size_class *stalest = NULL;
        for (size_class *c = device->pool; c < device->pool + SIZE_CLASSES; c++)
            if (c->free && (!stalest || c->last_used < stalest->last_used))
                stalest = c;
        if (!stalest)
            return;
        tni_buffer_free(take_free(device, stalest));
    }
}

static void CL_CALLBACK free_pages(cl_mem memory, void *pages)
{
    (void)memory;
    free(pages);
}

/* On a CPU, huge pages save a large buffer most of its page faults and TLB misses. Each buffer
 * starts at another offset in them, so that equal indices in two do not compete for the same cache
 * sets. */
static cl_mem create_memory(tn_device *device, size_t bytes, cl_int *code)
{
    if (device->info.type != TN_DEVICE_CPU || bytes < 2 * HUGE_PAGE)
        return clCreateBuffer(device->context, CL_MEM_READ_WRITE, bytes, NULL, code);
    size_t offset = device->stats.allocations % 16 * (4096 + 256);
    void *pages = NULL;
    *code = CL_OUT_OF_HOST_MEMORY;
    if (posix_memalign(&pages, HUGE_PAGE, offset + bytes) != 0)
        return NULL;
    madvise(pages, offset + bytes, MADV_HUGEPAGE);
    cl_mem memory = clCreateBuffer(device->context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes,
                                   (char *)pages + offset, code);
    if (memory)
        *code = clSetMemObjectDestructorCallback(memory, free_pages, pages);
    if (*code == CL_SUCCESS)
        return memory;
    if (memory)
        clReleaseMemObject(memory);
    free(pages);
    return NULL;
}

static buffer *allocate(tn_device *device, int64_t capacity)
{
    uint64_t needed = device->stats.bytes_in_use + (uint64_t)capacity;
    uint64_t limit = device->memory_cap ? device->memory_cap : device->info.memory_bytes;
    if (needed > limit) {
        tni_fail(TN_ERROR_MEMORY,
                 "%" PRId64 " more bytes would take %s past its %s of %" PRIu64 " bytes", capacity,
                 device->name, device->memory_cap ? "memory cap" : "memory", limit);
        return NULL;
    }
    /* Pooled memory may grow with what the program has needed at once, up to the device's share. */
    uint64_t pool_limit = (uint64_t)max64(256 * MIB, 2 * (int64_t)device->stats.peak_bytes);
    tni_pool_trim(device, (uint64_t)min64((int64_t)pool_limit, (int64_t)(limit - needed)));
    buffer *b = malloc(sizeof *b);
    if (!b) {
        tni_fail_out_of_memory();
        return NULL;
    }
    cl_int code = CL_SUCCESS;
    *b = (buffer){.device = device, .capacity = capacity};
    for (int attempt = 0; attempt < 2 && !b->memory; attempt++) {
        if (attempt > 0)
            tni_pool_trim(device, 0);
        b->memory = create_memory(device, (size_t)capacity, &code);
    }
    if (tni_cl_status(device, code, "allocating a buffer") != TN_OK) {
        free(b);
        return NULL;
    }
    device->stats.allocations++;
    return b;
}

buffer *tni_buffer_acquire(tn_device *device, int64_t bytes)
{
    if ((uint64_t)bytes > device->info.max_buffer_bytes) {
        tni_fail(TN_ERROR_MEMORY,
                 "a tensor of %" PRId64 " bytes is past the limit of %" PRIu64
                 " bytes for one buffer on %s",
                 bytes, device->info.max_buffer_bytes, device->name);
        return NULL;
    }
    if (tni_device_open(device) != TN_OK)
        return NULL;
    int64_t capacity = capacity_for(device, bytes);
    tn_stats *stats = &device->stats;
    pthread_mutex_lock(&device->lock);
    bool under_cap =
        !device->memory_cap || stats->bytes_in_use + (uint64_t)capacity <= device->memory_cap;
    buffer *b = under_cap ? take_free(device, class_of(device, capacity)) : NULL;
    if (!b)
        b = allocate(device, capacity);
    if (b) {
        stats->bytes_in_use += (uint64_t)capacity;
        stats->peak_bytes =
            (uint64_t)max64((int64_t)stats->peak_bytes, (int64_t)stats->bytes_in_use);
    }
    pthread_mutex_unlock(&device->lock);
    return b;
}

static void give_to_pool(tn_device *device, buffer *b)
{
    device->stats.bytes_in_use -= (uint64_t)b->capacity;
    if (!tni_buffer_is_idle(b)) {
        tni_buffer_free(b);
        return;
    }
    size_class *home = class_of(device, b->capacity);
    b->next_free = home->free;
    home->free = b;
    device->stats.pooled_bytes += (uint64_t)b->capacity;
    tni_pool_trim(device, device->info.max_pooled_bytes);
}

void tni_buffer_release(buffer *b)
{
    if (!b || tni_forked())
        return;
    tn_device *device = b->device;
    pthread_mutex_lock(&device->lock);
    if (b->borrowed)
        tni_loan_end(b);
    else
        give_to_pool(device, b);
    pthread_mutex_unlock(&device->lock);
}

static void empty_pool(tn_device *device)
{
    pthread_mutex_lock(&device->lock);
    tni_pool_trim(device, 0);
    pthread_mutex_unlock(&device->lock);
}

bool tni_made_room(tn_device *device, cl_int code)
{
    if (code != CL_MEM_OBJECT_ALLOCATION_FAILURE && code != CL_OUT_OF_RESOURCES &&
        code != CL_OUT_OF_HOST_MEMORY)
        return false;
    empty_pool(device);
    clFinish(device->queue); /* released buffers last until their work is done */
    return true;
}

tn_status tn_device_trim(tn_device *device)
{
    if (tni_device_check(device) != TN_OK)
        return TN_ERROR_DEVICE;
    empty_pool(device);
    tni_staging_trim(device, 0);
    return TN_OK;
}

tn_status tn_device_set_memory_cap(tn_device *device, uint64_t bytes)
{
    if (tni_device_check(device) != TN_OK)
        return TN_ERROR_DEVICE;
    pthread_mutex_lock(&device->lock);
    device->memory_cap = bytes < INT64_MAX ? bytes : 0;
    tni_pool_trim(device, 0);
    pthread_mutex_unlock(&device->lock);
    return TN_OK;
}
