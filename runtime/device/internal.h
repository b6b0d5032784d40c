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

enum { SIZE_CLASSES = 64 * 8, DEVICE_TEXT_BYTES = 256, MAX_DEVICES = 256 };

typedef struct staging staging;

/* A copy that another device's queue makes of a buffer. */
typedef struct foreign_read {
    cl_event done;
    struct foreign_read *next;
} foreign_read;

struct buffer {
    tn_device *device;
    cl_mem memory;
    int64_t capacity;
    buffer *next_free;
    foreign_read *reads; /* under the device's lock */
    bool borrowed;
    loan loan;
    cl_event last_use; /* once its loan has ended */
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
    atomic_int references;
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
    bool holds_id;
    atomic_bool lost;       /* work has failed on it, so no buffer can be trusted */
    const tn_device *whole; /* of which it is one of this many: */
    int parts;
    blas_parameters blas[2];

    pthread_mutex_t lock; /* guards all below, and kernels' arguments; never held over a wait */
    cl_context context;   /* made with the queue, on first use */
    cl_command_queue queue, staging_queue;
    cl_event marker; /* see tni_device_throttle */
    unsigned since_marker;
    bool blas_is_set; /* CLBlast has been given `blas` */
    tn_stats stats;
    uint64_t memory_cap, pool_clock;
    size_class pool[SIZE_CLASSES];
    staging *staging; /* latest first */
    buffer *_Atomic ended_loans;
    table programs;
    int program_count;
};

/* Records a failed OpenCL call, unless `code` is CL_SUCCESS. */
tn_status tni_cl_status(tn_device *device, cl_int code, const char *what);

/* A driver may allocate only when a buffer is first used, so a call that runs out of memory is made
 * again with the pool emptied. The device's lock must not be held. */
#define ENQUEUE(device, what, call) \
    __extension__({ \
        cl_int code_ = (call); \
        tni_cl_status(device, tni_made_room(device, code_) ? (call) : code_, what); \
    })
bool tni_made_room(tn_device *device, cl_int code);

/* True in a child that was forked after first use, where no OpenCL call is safe. */
bool tni_forked(void);

tn_device *tni_device_new(cl_device_id id);
void tni_device_free(tn_device *device);

/* Numbers them and puts them on the list, or frees them if that is full. */
tn_status tni_devices_add(tn_device *const *added, int count);

/* NULL before the first use. */
cl_command_queue tni_device_queue(tn_device *device);

/* Fails if the device has been lost. */
tn_status tni_device_health(const tn_device *device);

/* Makes the context and the queue if they are not there yet. */
tn_status tni_device_open(tn_device *device);

/* Deals with what has finished. No lock may be held. */
void tni_device_after_wait(tn_device *device);

/* Counts a launch, and keeps the host from running so far ahead that the queue eats memory. */
tn_status tni_device_throttle(tn_device *device);

/* A write waits unless there is an `end` to fill in. A read never does. */
tn_status tni_buffer_write_at(buffer *b, int64_t offset, const void *data, int64_t bytes,
                              cl_event *end);
tn_status tni_buffer_read_at(buffer *b, int64_t offset, void *data, int64_t bytes, cl_event *end);

/* For the end of the device, whether or not waiting for it has worked. */
void tni_device_return_all_loans(tn_device *device);

void tni_buffer_note_read(buffer *b, foreign_read *read);
void tni_buffer_free(buffer *b);
void tni_staging_trim(tn_device *device, int64_t keep_bytes);

/* These four need the device's lock. A buffer is idle if none of its events is pending. */
bool tni_buffer_is_idle(buffer *b);
void tni_loan_end(buffer *b);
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
