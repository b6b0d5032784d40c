/* Building generated kernels, and launching them. */
#include "runtime/device/profile.h"

#include <stdlib.h>

enum { BUILD_ATTEMPTS = 4, MAX_PROGRAMS = 2048 };
enum { LARGE_GRID = 65535 }; /* PoCL compiles a kernel once more for grids from here up */

static void program_free(program *p)
{
    if (p->kernel)
        clReleaseKernel(p->kernel);
    if (p->built)
        clReleaseProgram(p->built);
    free(p);
}

void tni_program_release(program *p)
{
    if (p && --p->references == 0)
        program_free(p);
}

static void release_entry(void *p)
{
    tni_program_release(p);
}

void tni_programs_clear(tn_device *device)
{
    tni_table_clear(&device->programs, release_entry);
    device->program_count = 0;
}

bool tni_programs_make_room(tn_device *device)
{
    pthread_mutex_lock(&device->lock);
    bool full = device->program_count >= MAX_PROGRAMS;
    if (full)
        tni_programs_clear(device);
    pthread_mutex_unlock(&device->lock);
    return full;
}

static cl_int build(program *p, const kernel_code *code)
{
    cl_int result =
        clBuildProgram(p->built, 1, &p->device->id, p->device->build_options, NULL, NULL);
    if (result == CL_SUCCESS)
        p->kernel = clCreateKernel(p->built, tni_kernel_name(code).chars, &result);
    return result;
}

static bool build_from_disk(program *p, const kernel_code *code)
{
    tn_device *device = p->device;
    size_t bytes = 0;
    unsigned char *binary = tni_disk_cache_load(p->disk_key, &bytes);
    if (!binary)
        return false;
    const unsigned char *binaries[] = {binary};
    p->built =
        clCreateProgramWithBinary(device->context, 1, &device->id, &bytes, binaries, NULL, NULL);
    free(binary);
    if (p->built && build(p, code) == CL_SUCCESS) {
        COUNT(device, disk_cache_hits, 1);
        return true;
    }
    if (p->built)
        clReleaseProgram(p->built);
    p->built = NULL;
    return false;
}

static tn_status fail_with_log(const program *p, const kernel_code *code)
{
    size_t bytes = 0;
    clGetProgramBuildInfo(p->built, p->device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = calloc(1, bytes + 1);
    if (log)
        clGetProgramBuildInfo(p->built, p->device->id, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    tni_fail(TN_ERROR_DEVICE, "%s could not build the kernel %s:\n%s", p->device->name,
             tni_kernel_name(code).chars, log ? log : "");
    free(log);
    return TN_ERROR_DEVICE;
}

/* A build on PoCL can fail because another process is writing the same entry of its own cache. */
static tn_status build_from_source(program *p, const kernel_code *code, const char *source)
{
    cl_int result = CL_BUILD_PROGRAM_FAILURE;
    for (int attempt = 0; attempt < BUILD_ATTEMPTS && result == CL_BUILD_PROGRAM_FAILURE;
         attempt++) {
        if (p->built)
            clReleaseProgram(p->built);
        p->built = clCreateProgramWithSource(p->device->context, 1, &source, NULL, &result);
        if (result == CL_SUCCESS)
            result = build(p, code);
    }
    COUNT(p->device, compiles, 1);
    p->unsaved = true;
    return result == CL_BUILD_PROGRAM_FAILURE
               ? fail_with_log(p, code)
               : tni_cl_status(p->device, result, "building a kernel");
}

static program *program_new(tn_device *device, const kernel_code *code)
{
    activity building = tni_activity(NULL, "compile", tni_kernel_name(code).chars);
    program *p = calloc(1, sizeof *p);
    char *source = tni_kernel_source(code);
    tn_status status = p && source ? tni_device_open(device) : tni_fail_out_of_memory();
    if (p && source && status == TN_OK) {
        p->device = device;
        p->disk_key = tni_disk_cache_key(device, source);
        if (!build_from_disk(p, code))
            status = build_from_source(p, code, source);
    }
    free(source);
    tni_profile_host(building);
    if (p && status != TN_OK)
        program_free(p);
    return status == TN_OK ? p : NULL;
}

/* The known program, or else `built` once that is in the table. */
static program *share(tn_device *device, const kernel_code *code, program *built)
{
    pthread_mutex_lock(&device->lock);
    program *p = tni_table_find(&device->programs, code, code_bytes(code));
    if (!p && built && tni_table_insert(&device->programs, code, code_bytes(code), built)) {
        p = built;
        p->references = 1;
        device->program_count++;
    }
    if (p)
        p->references++;
    pthread_mutex_unlock(&device->lock);
    return p;
}

/* Two threads may build the same kernel at once. Neither waits, and the first to finish wins. */
program *tni_program_get(tn_device *device, const kernel_code *code)
{
    program *p = share(device, code, NULL);
    program *built = p ? NULL : program_new(device, code);
    if (!built)
        return p;
    p = share(device, code, built);
    if (p != built)
        program_free(built);
    if (!p)
        tni_fail_out_of_memory();
    return p;
}

static cl_int enqueue(program *p, const launch *l, const launch_argument *arguments,
                      cl_event *command)
{
    tn_device *device = p->device;
    cl_int code = CL_SUCCESS;
    pthread_mutex_lock(&device->lock);
    for (int i = 0; i < l->arguments.count && code == CL_SUCCESS; i++) {
        const argument *a = &l->arguments.at[i];
        code = a->kind == ARG_BUFFER
                   ? clSetKernelArg(p->kernel, (cl_uint)i, sizeof(cl_mem),
                                    &arguments[i].buffer->memory)
                   : clSetKernelArg(p->kernel, (cl_uint)i, (size_t)a->bytes, &arguments[i].bits);
    }
    if (code == CL_SUCCESS)
        code = clEnqueueNDRangeKernel(device->queue, p->kernel, 1, NULL, &l->global_size,
                                      &l->local_size, 0, NULL, command);
    pthread_mutex_unlock(&device->lock);
    return code;
}

tn_status tni_launch(program *p, const launch *l, const launch_argument *arguments)
{
    bool timed = tni_profiling();
    activity a =
        timed ? tni_activity(p->device, "kernel", tni_kernel_name(l->code).chars) : (activity){0};
    cl_event command = NULL;
    tn_status status =
        ENQUEUE(p->device, "launching a kernel", enqueue(p, l, arguments, timed ? &command : NULL));
    if (command) {
        a.variant = (uint32_t)p->disk_key;
        a.bytes = (double)l->bytes;
        a.flops = l->gemm ? gemm_flops(l->gemm) : 0;
        tni_profile_command(a, command);
    }
    return status;
}

/* Asking for the binary can cost as much as compiling it did. */
static void save_binary(const program *p)
{
    if (!tni_disk_cache_is_writable())
        return;
    size_t bytes = 0;
    clGetProgramInfo(p->built, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, NULL);
    void *binary = bytes > 0 ? malloc(bytes) : NULL;
    if (binary &&
        clGetProgramInfo(p->built, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) == CL_SUCCESS)
        tni_disk_cache_store(p->disk_key, binary, bytes);
    free(binary);
}

/* Drivers finish compiling during a first launch. Only after it is the binary complete, and is it
 * safe for the process to exit. */
tn_status tni_launch_settle(program *p, const launch *l)
{
    tn_status status = tni_device_throttle(p->device);
    atomic_bool *launched = &p->launched[l->global_size >= LARGE_GRID];
    if (status != TN_OK || *launched)
        return status;
    status = tn_synchronize(p->device);
    *launched = status == TN_OK;
    if (status == TN_OK && atomic_exchange(&p->unsaved, false))
        save_binary(p);
    return status;
}
