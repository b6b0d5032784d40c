/* What the files of this folder share. */
#ifndef RUNTIME_DEVICE_INTERNAL_H
#define RUNTIME_DEVICE_INTERNAL_H

#include "base/error.h"
#include "base/numbers.h"
#include "base/table.h"
#include "runtime/device/tuning.h"

#include <CL/cl.h>
#include <pthread.h>
#include <stdatomic.h>

enum { SIZE_CLASSES = 64 * 8, DEVICE_TEXT_BYTES = 256 };

struct buffer {
    tn_device *device;
    cl_mem memory;
    int64_t capacity;
    buffer *next_free;
};

typedef struct size_class {
    buffer *free;
    uint64_t last_used;
} size_class;

struct program {
    tn_device *device;
    cl_program built;
    cl_kernel kernel;
    uint128 disk_key;
    atomic_bool unsaved;
    atomic_bool launched[2]; /* on a small grid, and on a large one */
};

struct tn_device {
    tn_device_info info;
    device_traits traits;
    char name[DEVICE_TEXT_BYTES], platform[DEVICE_TEXT_BYTES], driver[DEVICE_TEXT_BYTES];
    const char *build_options;
    uint64_t compute; /* units times MHz, to rank devices of a type */
    size_t max_group_size;
    cl_device_id id;
    blas_parameters blas[2];

    pthread_mutex_t lock; /* guards all below, and kernels' arguments; never held over a wait */
    cl_context context;   /* made with the queue, on first use */
    cl_command_queue queue;
    cl_event marker; /* see tni_device_throttle */
    unsigned since_marker;
    bool blas_is_set; /* CLBlast has been given `blas` */
    tn_stats stats;
    uint64_t memory_cap, pool_clock;
    size_class pool[SIZE_CLASSES];
    table programs;
};

/* Records a failed OpenCL call, unless `code` is CL_SUCCESS. */
tn_status tni_cl_status(const tn_device *device, cl_int code, const char *what);

/* True in a child that was forked after first use, where no OpenCL call is safe. */
bool tni_forked(void);

/* NULL when out of memory. */
tn_device *tni_device_new(cl_platform_id platform, cl_device_id id, int index);
void tni_device_free(tn_device *device);

/* Makes the context and the queue if they are not there yet. */
tn_status tni_device_open(tn_device *device);

/* Counts a launch, and keeps the host from running so far ahead that the queue eats memory. */
tn_status tni_device_throttle(tn_device *device);

/* These two need the device's lock. */
void tni_pool_trim(tn_device *device, uint64_t keep_bytes);
void tni_programs_clear(tn_device *device);

void tni_gemm_forget_devices(void);

/* What tn_tune has stored, or else the defaults. */
void tni_device_load_tuning(tn_device *device, int vector_bytes);

/* Another device or driver gives another key. */
uint128 tni_disk_cache_key(const tn_device *device, const char *subject);

/* An entry's body from malloc, or NULL if it is missing or damaged. */
void *tni_disk_cache_load(uint128 key, size_t *bytes);
bool tni_disk_cache_is_writable(void);
bool tni_disk_cache_store(uint128 key, const void *body, size_t bytes);

#endif
