/* One device: what it can do, its queue and its counters. */
#include "runtime/device/internal.h"

#include <stdlib.h>
#include <string.h>

enum { PREFERRED_GROUP_SIZE = 256, LAUNCHES_PER_MARKER = 256 };

tn_status tni_cl_status(const tn_device *device, cl_int code, const char *what)
{
    if (code == CL_SUCCESS)
        return TN_OK;
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY)
        return tni_fail(TN_ERROR_MEMORY, "%s ran out of memory on %s", what, device->name);
    return tni_fail(TN_ERROR_DEVICE, "%s failed on %s with error %d", what, device->name, code);
}

/* Works for numbers of any width, on the little-endian hosts that configure accepts. */
static uint64_t number(cl_device_id id, cl_device_info property)
{
    uint64_t value = 0;
    clGetDeviceInfo(id, property, sizeof value, &value, NULL);
    return value;
}

static void query_info(tn_device *device)
{
    static const char *const type_names[] = {"gpu", "cpu", "other"};
    cl_device_id id = device->id;
    clGetDeviceInfo(id, CL_DEVICE_NAME, DEVICE_TEXT_BYTES - 1, device->name, NULL);
    clGetDeviceInfo(id, CL_DRIVER_VERSION, DEVICE_TEXT_BYTES - 1, device->driver, NULL);
    cl_platform_id platform = NULL;
    if (clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL) ==
        CL_SUCCESS)
        clGetPlatformInfo(platform, CL_PLATFORM_NAME, DEVICE_TEXT_BYTES - 1, device->platform,
                          NULL);
    uint64_t type = number(id, CL_DEVICE_TYPE);
    tn_device_info *info = &device->info;
    info->name = device->name;
    info->platform = device->platform;
    info->driver = device->driver;
    info->type = type & CL_DEVICE_TYPE_GPU   ? TN_DEVICE_GPU
                 : type & CL_DEVICE_TYPE_CPU ? TN_DEVICE_CPU
                                             : TN_DEVICE_OTHER;
    info->type_name = type_names[info->type];
    info->compute_units = (int)max64((int64_t)number(id, CL_DEVICE_MAX_COMPUTE_UNITS), 1);
    info->has_f64 = number(id, CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
    info->shares_host_memory = number(id, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
    info->memory_bytes = number(id, CL_DEVICE_GLOBAL_MEM_SIZE);
    info->max_buffer_bytes = number(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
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

static void choose_traits(tn_device *device)
{
    cl_device_id id = device->id;
    const char *forced = getenv("TENSORCL_SCHEDULE");
    bool gpu = device->info.type != TN_DEVICE_CPU;
    if (forced && (strcmp(forced, "gpu") == 0 || strcmp(forced, "cpu") == 0))
        gpu = strcmp(forced, "gpu") == 0;
    device->info.schedule = gpu ? "gpu" : "cpu";
    device->max_group_size = number(id, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    int64_t group = clamp64((int64_t)device->max_group_size, 1, PREFERRED_GROUP_SIZE);
    device->traits = (device_traits){
        .is_cpu = device->info.type == TN_DEVICE_CPU,
        .gpu_schedule = gpu,
        .group_size = (int)ceil_power_of_two(group + 1) / 2,
        .compute_units = device->info.compute_units,
        .max_arguments = MAX_ARGUMENTS,
        .cache_bytes = (int64_t)number(id, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
        .local_bytes = (int64_t)number(id, CL_DEVICE_LOCAL_MEM_SIZE),

        .engine = choose_engine(device),
    };
    device->compute =
        (uint64_t)device->info.compute_units * number(id, CL_DEVICE_MAX_CLOCK_FREQUENCY);
    bool exact = number(id, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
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
    query_info(device);
    choose_traits(device);
    tni_device_load_tuning(device, 4 * (int)number(id, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT));
    pthread_mutex_init(&device->lock, NULL);
    return device;
}

void tni_device_free(tn_device *device)
{
    tni_programs_clear(device);
    tni_pool_trim(device, 0);
    tni_staging_trim(device, 0);
    if (device->staging_queue) {
        clFinish(device->staging_queue);
        clReleaseCommandQueue(device->staging_queue);
    }
    if (device->marker)
        clReleaseEvent(device->marker);
    if (device->queue)
        clReleaseCommandQueue(device->queue);
    if (device->context)
        clReleaseContext(device->context);
    if (device->holds_id)
        clReleaseDevice(device->id);
    pthread_mutex_destroy(&device->lock);
    free(device);
}

tn_status tni_device_open(tn_device *device)
{
    cl_int code = CL_SUCCESS;
    pthread_mutex_lock(&device->lock);
    if (!device->context)
        device->context = clCreateContext(NULL, 1, &device->id, NULL, NULL, &code);
    if (device->context && !device->queue)
        device->queue = clCreateCommandQueue(device->context, device->id, 0, &code);
    pthread_mutex_unlock(&device->lock);
    return tni_cl_status(device, code, "making a context and queue");
}

tn_status tni_device_throttle(tn_device *device)
{
    cl_event previous = NULL;
    pthread_mutex_lock(&device->lock);
    device->stats.launches++;
    if (++device->since_marker == LAUNCHES_PER_MARKER) {
        previous = device->marker;
        device->marker = NULL;
        device->since_marker = 0;
        clEnqueueMarkerWithWaitList(device->queue, 0, NULL, &device->marker);
    }
    pthread_mutex_unlock(&device->lock);
    if (!previous)
        return TN_OK;
    cl_int code = clWaitForEvents(1, &previous);
    clReleaseEvent(previous);
    return tni_cl_status(device, code, "earlier work");
}

void tni_device_flush(tn_device *device)
{
    clFlush(device->queue);
}

cl_command_queue tni_device_queue(tn_device *device)
{
    pthread_mutex_lock(&device->lock);
    cl_command_queue queue = device->queue;
    pthread_mutex_unlock(&device->lock);
    return queue;
}

tn_status tn_synchronize(tn_device *device)
{
    if (tni_device_check(device) != TN_OK)
        return TN_ERROR_DEVICE;
    cl_command_queue queue = tni_device_queue(device);
    cl_int code = queue ? clFinish(queue) : CL_SUCCESS;
    tni_device_return_loans(device);
    return tni_cl_status(device, code, "waiting");
}

const tn_device_info *tni_device_info(const tn_device *device)
{
    return &device->info;
}

const tn_device_info *tn_device_describe(tn_device *device)
{
    return tni_device_check(device) == TN_OK ? &device->info : NULL;
}

const device_traits *tni_device_traits(const tn_device *device)
{
    return &device->traits;
}

void tni_device_count(tn_device *device, size_t field, uint64_t amount)
{
    pthread_mutex_lock(&device->lock);
    *(uint64_t *)((char *)&device->stats + field) += amount;
    pthread_mutex_unlock(&device->lock);
}

tn_stats tn_device_stats(tn_device *device)
{
    tn_stats stats = {0};
    if (tni_device_check(device) == TN_OK) {
        pthread_mutex_lock(&device->lock);
        stats = device->stats;
        pthread_mutex_unlock(&device->lock);
    }
    return stats;
}
