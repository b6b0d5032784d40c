/* What a device is, and what it can do. */
#include "runtime/device/internal.h"

#include <stdlib.h>
#include <string.h>

enum { PREFERRED_GROUP_SIZE = 256 };

typedef struct inquiry {
    cl_device_id id;
    cl_int failure;
} inquiry;

/* A property that the driver does not know stays 0 or empty. */
static void note(inquiry *q, cl_int code)
{
    q->failure = code == CL_SUCCESS || code == CL_INVALID_VALUE ? q->failure : code;
}

/* Works for numbers of any width, on the little-endian hosts that configure accepts. */
static uint64_t number(inquiry *q, cl_device_info property)
{
    uint64_t value = 0;
    note(q, clGetDeviceInfo(q->id, property, sizeof value, &value, NULL));
    return value;
}

static void query_info(inquiry *q, tn_device *device)
{
    static const char *const type_names[] = {"gpu", "cpu", "other"};
    cl_platform_id platform = NULL;
    note(q, clGetDeviceInfo(q->id, CL_DEVICE_NAME, DEVICE_TEXT_BYTES - 1, device->name, NULL));
    note(q, clGetDeviceInfo(q->id, CL_DRIVER_VERSION, DEVICE_TEXT_BYTES - 1, device->driver, NULL));
    note(q, clGetDeviceInfo(q->id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL));
    if (platform)
        note(q, clGetPlatformInfo(platform, CL_PLATFORM_NAME, DEVICE_TEXT_BYTES - 1,
                                  device->platform, NULL));
    uint64_t type = number(q, CL_DEVICE_TYPE);
    tn_device_info *info = &device->info;
    info->name = device->name;
    info->platform = device->platform;
    info->driver = device->driver;
    info->type = type & CL_DEVICE_TYPE_GPU   ? TN_DEVICE_GPU
                 : type & CL_DEVICE_TYPE_CPU ? TN_DEVICE_CPU
                                             : TN_DEVICE_OTHER;
    info->type_name = type_names[info->type];
    info->compute_units = (int)max64((int64_t)number(q, CL_DEVICE_MAX_COMPUTE_UNITS), 1);
    info->has_f64 = number(q, CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
    info->shares_host_memory = number(q, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
    info->memory_bytes = number(q, CL_DEVICE_GLOBAL_MEM_SIZE);
    info->max_buffer_bytes = number(q, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    info->max_pooled_bytes = info->memory_bytes / (info->type == TN_DEVICE_GPU ? 4 : 16);
}

static gemm_engine choose_engine(const tn_device *device)
{
    const char *forced = getenv("TENSORCL_GEMM");
    bool runs_blas = device->max_group_size >= PREFERRED_GROUP_SIZE; /* its kernels assume that */
    if (!runs_blas || (forced && strcmp(forced, "generated") == 0))
        return ENGINE_GENERATED;
    return forced && strcmp(forced, "clblast") == 0 ? ENGINE_CLBLAST : ENGINE_BY_RULE;
}

static void choose_traits(inquiry *q, tn_device *device)
{
    const char *forced = getenv("TENSORCL_SCHEDULE");
    bool gpu = device->info.type != TN_DEVICE_CPU;
    if (forced && (strcmp(forced, "gpu") == 0 || strcmp(forced, "cpu") == 0))
        gpu = strcmp(forced, "gpu") == 0;
    device->info.schedule = gpu ? "gpu" : "cpu";
    device->max_group_size = number(q, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    int64_t group = clamp64((int64_t)device->max_group_size, 1, PREFERRED_GROUP_SIZE);
    device->traits = (device_traits){
        .is_cpu = device->info.type == TN_DEVICE_CPU,
        .gpu_schedule = gpu,
        .group_size = (int)ceil_power_of_two(group + 1) / 2,
        .compute_units = device->info.compute_units,
        .max_arguments = MAX_ARGUMENTS,
        .cache_bytes = (int64_t)number(q, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
        .local_bytes = (int64_t)number(q, CL_DEVICE_LOCAL_MEM_SIZE),

        .engine = choose_engine(device),
    };
    device->compute =
        (uint64_t)device->info.compute_units * number(q, CL_DEVICE_MAX_CLOCK_FREQUENCY);
    bool exact = number(q, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    /* Some drivers print warnings on the process's standard error. */
    device->build_options = exact ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
}

tn_device *tni_device_new(cl_device_id id)
{
    tn_device *device = calloc(1, sizeof *device);
    if (!device) {
        tni_fail_out_of_memory();
        return NULL;
    }
    device->id = id;
    inquiry q = {id, CL_SUCCESS};
    query_info(&q, device);
    choose_traits(&q, device);
    tni_device_load_tuning(device, 4 * (int)number(&q, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT));
    if (tni_cl_status(device, q.failure, "asking for properties") != TN_OK) {
        free(device);
        return NULL;
    }
    pthread_mutex_init(&device->lock, NULL);
    return device;
}
