/* What the graph may ask of a device. Every OpenCL call is in this folder. A function that fails
 * records why with tni_fail. */
#ifndef RUNTIME_DEVICE_DEVICE_H
#define RUNTIME_DEVICE_DEVICE_H

#include "jit/plan.h"

#include <tensorcl/device.h>

enum { MAX_ARGUMENTS = 128 };

typedef struct buffer buffer;
typedef struct program program;
typedef struct event event;
typedef struct transfer transfer;

/* Fails for a pointer that is not a device, and in a child that was forked after first use. */
tn_status tni_device_check(const tn_device *device);
const tn_device_info *tni_device_info(const tn_device *device);
const device_traits *tni_device_traits(const tn_device *device);

/* Adds to the counter at offsetof(tn_stats, field). */
void tni_device_count(tn_device *device, size_t field, uint64_t amount);
#define COUNT(device, field, amount) tni_device_count(device, offsetof(tn_stats, field), amount)

/* Starts what has been enqueued, which a driver may otherwise hold back until the next wait. */
void tni_device_flush(tn_device *device);

/* Waits for each device and frees all that it has. No buffer may be in use. */
void tni_devices_shut_down(void);

/* A released buffer may be reused at once, since each device has one in-order queue. */
buffer *tni_buffer_acquire(tn_device *device, int64_t bytes);
void tni_buffer_release(buffer *b);

/* Not if it is borrowed, or another device may still be reading it. */
bool tni_buffer_can_be_overwritten(buffer *b);

/* Its cl_mem. */
void *tni_buffer_memory(const buffer *b);

/* The caller's array, or else its cl_mem. */
typedef struct loan {
    void *host, *memory;
    bool writable;
    void (*give_back)(void *context);
    void *context;
} loan;

bool tni_device_can_borrow(const tn_device *device, const void *host);

/* On failure, giving the memory back is left to the caller. */
buffer *tni_buffer_borrow(tn_device *device, int64_t bytes, const loan *l);

/* Gives back those that the device has finished with. It calls the program's
 * code, so no lock may be held. */
void tni_device_return_loans(tn_device *device);

tn_status tni_buffer_copy(buffer *to, buffer *from, size_t bytes);

/* It waits. */
tn_status tni_buffer_write(buffer *b, const void *data, size_t bytes);

/* A copy between devices. Beginning one enqueues the source's part. Finishing it enqueues the rest,
 * and may wait for the source. */
transfer *tni_transfer_begin(buffer *to, buffer *from, int64_t offset, int64_t bytes);
tn_status tni_transfer_finish(transfer *t);
void tni_transfer_free(transfer *t);

/* Enqueues a read. Its event replaces `*end`, which is NULL or an earlier one of that device. */
tn_status tni_buffer_begin_read(buffer *b, void *data, size_t bytes, event **end);
bool tni_event_done(event *e);

typedef struct listener {
    void (*notify)(struct listener *self, bool succeeded);
} listener;

/* Notifies once, on any thread, when the event is done. */
void tni_event_listen(event *e, listener *l);

/* Waits, and frees the event. */
tn_status tni_event_finish(tn_device *device, event *e);

/* From memory, the disk cache or the compiler. The caller gets a reference. */
program *tni_program_get(tn_device *device, const kernel_code *code);
void tni_program_release(program *p);

/* Forgets the device's programs if it has too many, and says so. Plans that hold them should go
 * too. */
bool tni_programs_make_room(tn_device *device);

typedef union launch_argument {
    buffer *buffer;
    uint64_t bits;
} launch_argument;

tn_status tni_launch(program *p, const launch *l, const launch_argument *arguments);

/* To be called after tni_launch with no lock held, since it sometimes waits. */
tn_status tni_launch_settle(program *p, const launch *l);

typedef struct gemm_operand {
    buffer *buffer;
    int64_t offset;
} gemm_operand;

/* May compile, and waits if `first_time`, so no lock may be held. */
tn_status tni_gemm(const gemm *g, tn_dtype dtype, gemm_operand a, gemm_operand b, buffer *out,
                   bool first_time);

#endif
