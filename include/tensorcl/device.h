/* Finding devices, and what they have done. */
#ifndef TENSORCL_DEVICE_H
#define TENSORCL_DEVICE_H

#include <tensorcl/types.h>

typedef enum tn_device_type { TN_DEVICE_GPU, TN_DEVICE_CPU, TN_DEVICE_OTHER } tn_device_type;

typedef struct tn_device_info {
    const char *name, *platform, *driver;
    const char *type_name; /* "gpu", "cpu" or "other" */
    const char *schedule;  /* how kernels are laid out for it: "gpu" or "cpu" */
    tn_device_type type;
    int index, compute_units;
    bool has_f64, shares_host_memory;
    bool added; /* by tn_device_partition or tn_device_from_queue */
    uint64_t memory_bytes;
    uint64_t max_buffer_bytes; /* the largest tensor that it can store */
    uint64_t max_pooled_bytes; /* the most freed memory that is kept for reuse */
} tn_device_info;

/* Totals for one device since it was found. */
typedef struct tn_stats {
    uint64_t launches;        /* generated kernels and CLBlast calls */
    uint64_t compiles;        /* generated kernels built from source */
    uint64_t disk_cache_hits; /* generated kernels loaded from the disk cache instead */
    uint64_t plan_cache_hits, plan_cache_misses;
    uint64_t allocations;     /* buffers that came from the driver and not from the pool */
    uint64_t reuses_in_place; /* outputs written over an input that nothing needed any more */
    uint64_t forced_copies;   /* updates that copied their target because it was still needed */
    uint64_t kernel_bytes;    /* the fewest bytes that the launches had to read and write */
    uint64_t uploaded_bytes, downloaded_bytes;
    uint64_t bytes_in_use, pooled_bytes, peak_bytes;
    uint64_t generated_products,
        clblast_products; /* matrix products, by the engine that ran them */
} tn_stats;

/* The number of devices on all platforms. If it is 0, tn_last_error says what to install. */
TN_API int tn_device_count(void);

/* Device `index`, from 0, or NULL. */
TN_API tn_device *tn_device_get(int index);

/* The device that `choice` names, or NULL: an index, "gpu", "cpu", or part of a device's or
 * platform's name in any case. Of several, GPUs come first, then the one with most compute. */
TN_API tn_device *tn_device_find(const char *choice);

/* The device that TENSORCL_DEVICE names, else the best GPU, else a CPU device, else NULL. */
TN_API tn_device *tn_device_default(void);

/* Cuts a device into `count` that share its compute units evenly, where its driver can, as CPUs'
 * do. They join the list of devices. Asking again gives the same ones. */
TN_API tn_status tn_device_partition(tn_device *device, int count, tn_device **out);

/* Facts that last as long as the device does, or NULL if `device` is not one. */
TN_API const tn_device_info *tn_device_describe(tn_device *device);

/* The counters, all 0 if `device` is not one. */
TN_API tn_stats tn_device_stats(tn_device *device);

/* Makes allocations fail that would take more than `bytes` in all. 0 lifts the cap. */
TN_API tn_status tn_device_set_memory_cap(tn_device *device, uint64_t bytes);

/* Gives the memory that is pooled for reuse back to the driver. */
TN_API tn_status tn_device_trim(tn_device *device);

/* Waits for all that has been enqueued on the device. */
TN_API tn_status tn_synchronize(tn_device *device);

#endif
