#include "tests/shim/shim.h"

#include <clblast_c.h>
#include <string.h>

injector shim_opencl;
cl_int shim_error = CL_OUT_OF_RESOURCES;
pose shim_pose;

static atomic_long buffer_bytes; /* of those that are alive, while no buffer is retained */
static char no_kernel;

#define FAILS is_due(&shim_opencl)

/* EACH(F, types...) is F(the first, a), F(the second, b) and so on. */
// clang-format off
#define EACH(F, ...) PICK(__VA_ARGS__, E10, E9, E8, E7, E6, E5, E4, E3, E2, E1, )(F, __VA_ARGS__)
#define PICK(a, b, c, d, e, f, g, h, i, j, chosen, ...) chosen
#define E1(F, t) F(t, p1)
#define E2(F, t, ...) F(t, p2), E1(F, __VA_ARGS__)
#define E3(F, t, ...) F(t, p3), E2(F, __VA_ARGS__)
#define E4(F, t, ...) F(t, p4), E3(F, __VA_ARGS__)
#define E5(F, t, ...) F(t, p5), E4(F, __VA_ARGS__)
#define E6(F, t, ...) F(t, p6), E5(F, __VA_ARGS__)
#define E7(F, t, ...) F(t, p7), E6(F, __VA_ARGS__)
#define E8(F, t, ...) F(t, p8), E7(F, __VA_ARGS__)
#define E9(F, t, ...) F(t, p9), E8(F, __VA_ARGS__)
#define E10(F, t, ...) F(t, p10), E9(F, __VA_ARGS__)
#define DECLARED(type, name) __typeof__(type) name
#define PASSED(type, name) name

#define PLAIN(name, ...) \
    WRAP(name, cl_int, EACH(DECLARED, __VA_ARGS__)) \
    { return FAILS ? shim_error : __real_##name(EACH(PASSED, __VA_ARGS__)); }

/* Its last parameter is for the status. */
#define CREATES(name, type, ...) \
    WRAP(name, type, EACH(DECLARED, __VA_ARGS__), cl_int *code) \
    { return FAILS ? refuse(code) : created(__real_##name(EACH(PASSED, __VA_ARGS__), code)); }

/* A failed release still releases, or there would be no way not to leak. */
#define COUNTS(name, type, change) \
    WRAP(name, cl_int, type object) \
    { \
        bool fails = FAILS; \
        if (fails && (change) > 0) \
            return shim_error; \
        shim_opencl.alive += (change); \
        cl_int code = __real_##name(object); \
        return fails ? shim_error : code; \
    }

/* It starts with a queue, and ends with a wait list and an event. */
#define WAITS cl_uint count, const cl_event *waits, cl_event *event
#define ENQUEUES(name, ...) \
    WRAP(name, cl_int, cl_command_queue queue, EACH(DECLARED, __VA_ARGS__), WAITS) \
    { \
        cl_int code = admit(); \
        return code ? code : enqueued(__real_##name(queue, EACH(PASSED, __VA_ARGS__), count, waits, event), event); \
    }
// clang-format on

static void *refuse(cl_int *code)
{
    if (code)
        *code = shim_error;
    return NULL;
}

static void *created(void *object)
{
    shim_opencl.alive += object != NULL;
    return object;
}

static cl_int admit(void)
{
    long limit = shim_pose.bytes_before_enqueues_fail;
    return FAILS                           ? shim_error
           : limit && buffer_bytes > limit ? CL_MEM_OBJECT_ALLOCATION_FAILURE
                                           : CL_SUCCESS;
}

static cl_int enqueued(cl_int code, const cl_event *event)
{
    shim_opencl.alive += code == CL_SUCCESS && event;
    return code;
}

// clang-format off
PLAIN(clGetPlatformIDs, cl_uint, cl_platform_id *, cl_uint *)
PLAIN(clGetPlatformInfo, cl_platform_id, cl_platform_info, size_t, void *, size_t *)
PLAIN(clGetDeviceIDs, cl_platform_id, cl_device_type, cl_uint, cl_device_id *, cl_uint *)
PLAIN(clGetCommandQueueInfo, cl_command_queue, cl_command_queue_info, size_t, void *, size_t *)
PLAIN(clGetEventInfo, cl_event, cl_event_info, size_t, void *, size_t *)
PLAIN(clGetEventProfilingInfo, cl_event, cl_profiling_info, size_t, void *, size_t *)
PLAIN(clGetMemObjectInfo, cl_mem, cl_mem_info, size_t, void *, size_t *)
PLAIN(clGetProgramInfo, cl_program, cl_program_info, size_t, void *, size_t *)
PLAIN(clGetProgramBuildInfo, cl_program, cl_device_id, cl_program_build_info, size_t, void *, size_t *)
PLAIN(clSetEventCallback, cl_event, cl_int, void (*)(cl_event, cl_int, void *), void *)
PLAIN(clSetMemObjectDestructorCallback, cl_mem, void (*)(cl_mem, void *), void *)
PLAIN(clFlush, cl_command_queue)
PLAIN(CLBlastOverrideParameters, cl_device_id, const char *, CLBlastPrecision, size_t, const char **, const size_t *)
CREATES(clCreateContext, cl_context, const cl_context_properties *, cl_uint, const cl_device_id *, void *, void *)
CREATES(clCreateCommandQueue, cl_command_queue, cl_context, cl_device_id, cl_command_queue_properties)
CREATES(clCreateProgramWithBinary, cl_program, cl_context, cl_uint, const cl_device_id *, const size_t *, const unsigned char **, cl_int *)
COUNTS(clRetainContext, cl_context, 1)
COUNTS(clRetainCommandQueue, cl_command_queue, 1)
COUNTS(clRetainMemObject, cl_mem, 1)
COUNTS(clRetainDevice, cl_device_id, 1)
COUNTS(clReleaseContext, cl_context, -1)
COUNTS(clReleaseCommandQueue, cl_command_queue, -1)
COUNTS(clReleaseDevice, cl_device_id, -1)
COUNTS(clReleaseEvent, cl_event, -1)
COUNTS(clReleaseProgram, cl_program, -1)
ENQUEUES(clEnqueueReadBuffer, cl_mem, cl_bool, size_t, size_t, void *)
ENQUEUES(clEnqueueWriteBuffer, cl_mem, cl_bool, size_t, size_t, const void *)
ENQUEUES(clEnqueueCopyBuffer, cl_mem, cl_mem, size_t, size_t, size_t)
ENQUEUES(clEnqueueUnmapMemObject, cl_mem, void *)
// clang-format on

WRAP(clEnqueueMarkerWithWaitList, cl_int, cl_command_queue queue, WAITS)
{
    return FAILS ? shim_error
                 : enqueued(__real_clEnqueueMarkerWithWaitList(queue, count, waits, event), event);
}

WRAP(clEnqueueMapBuffer, void *, cl_command_queue queue, cl_mem memory, cl_bool blocks,
     cl_map_flags flags, size_t offset, size_t bytes, WAITS, cl_int *code)
{
    return FAILS ? refuse(code)
                 : __real_clEnqueueMapBuffer(queue, memory, blocks, flags, offset, bytes, count,
                                             waits, event, code);
}

WRAP(clCreateSubDevices, cl_int, cl_device_id id, const cl_device_partition_property *how,
     cl_uint count, cl_device_id *parts, cl_uint *made)
{
    cl_int code = FAILS ? shim_error : __real_clCreateSubDevices(id, how, count, parts, made);
    shim_opencl.alive += code == CL_SUCCESS ? count : 0;
    return code;
}

WRAP(clGetDeviceInfo, cl_int, cl_device_id id, cl_device_info property, size_t size, void *value,
     size_t *needed)
{
    const cl_ulong posed[][2] = {{CL_DEVICE_TYPE, shim_pose.type},
                                 {CL_DEVICE_MAX_WORK_GROUP_SIZE, shim_pose.group_size},
                                 {CL_DEVICE_LOCAL_MEM_SIZE, shim_pose.local_bytes},
                                 {CL_DEVICE_MAX_MEM_ALLOC_SIZE, shim_pose.buffer_bytes}};
    cl_int code = FAILS ? shim_error : __real_clGetDeviceInfo(id, property, size, value, needed);
    for (size_t i = 0; i < sizeof posed / sizeof *posed; i++)
        if (property == posed[i][0] && posed[i][1] != 0)
            *(cl_ulong *)value = posed[i][1];
    if (property == CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT && shim_pose.float_lanes)
        *(cl_uint *)value = shim_pose.float_lanes;
    if (property == CL_DEVICE_DOUBLE_FP_CONFIG && shim_pose.lacks_f64)
        *(cl_ulong *)value = 0;
    return code;
}

WRAP(clCreateBuffer, cl_mem, cl_context context, cl_mem_flags flags, size_t bytes, void *host,
     cl_int *code)
{
    bool too_large = shim_pose.buffer_bytes && bytes > shim_pose.buffer_bytes;
    cl_mem memory = FAILS || too_large
                        ? refuse(code)
                        : created(__real_clCreateBuffer(context, flags, bytes, host, code));
    buffer_bytes += memory ? (long)bytes : 0;
    return memory;
}

WRAP(clReleaseMemObject, cl_int, cl_mem memory)
{
    size_t bytes = 0;
    __real_clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    buffer_bytes -= (long)bytes;
    shim_opencl.alive--;
    cl_int code = __real_clReleaseMemObject(memory);
    return FAILS ? shim_error : code;
}

WRAP(clCreateProgramWithSource, cl_program, cl_context context, cl_uint count, const char **sources,
     const size_t *lengths, cl_int *code)
{
    const char *broken = "kernel void broken(void) { the_shim_broke_this; }";
    bool breaks = shim_pose.breaks_builds || (shim_pose.lacks_f64 && strstr(*sources, "double"));
    return FAILS ? refuse(code)
                 : created(__real_clCreateProgramWithSource(
                       context, count, breaks ? &broken : sources, lengths, code));
}

static void before_a_wait(void)
{
    if (shim_pose.before_waits)
        shim_pose.before_waits();
}

WRAP(clBuildProgram, cl_int, cl_program program, cl_uint count, const cl_device_id *ids,
     const char *options, void *notify, void *data)
{
    before_a_wait();
    return FAILS ? shim_error
           : shim_pose.skips_kernels
               ? CL_SUCCESS
               : __real_clBuildProgram(program, count, ids, options, notify, data);
}

WRAP(clCreateKernel, cl_kernel, cl_program program, const char *name, cl_int *code)
{
    return FAILS ? refuse(code)
                 : created(shim_pose.skips_kernels ? (cl_kernel)&no_kernel
                                                   : __real_clCreateKernel(program, name, code));
}

WRAP(clReleaseKernel, cl_int, cl_kernel kernel)
{
    shim_opencl.alive--;
    cl_int code = shim_pose.skips_kernels ? CL_SUCCESS : __real_clReleaseKernel(kernel);
    return FAILS ? shim_error : code;
}

WRAP(clSetKernelArg, cl_int, cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    return FAILS                     ? shim_error
           : shim_pose.skips_kernels ? CL_SUCCESS
                                     : __real_clSetKernelArg(kernel, index, size, value);
}

WRAP(clEnqueueNDRangeKernel, cl_int, cl_command_queue queue, cl_kernel kernel, cl_uint rank,
     const size_t *offset, const size_t *global, const size_t *local, WAITS)
{
    cl_ulong local_bytes = 0;
    if (shim_pose.local_bytes)
        clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_bytes,
                                 &local_bytes, NULL);
    if (local_bytes > shim_pose.local_bytes)
        return CL_OUT_OF_RESOURCES;
    if (shim_pose.group_size && *local > shim_pose.group_size)
        return CL_INVALID_WORK_GROUP_SIZE;
    cl_int code = admit();
    return code || shim_pose.skips_kernels
               ? code
               : enqueued(__real_clEnqueueNDRangeKernel(queue, kernel, rank, offset, global, local,
                                                        count, waits, event),
                          event);
}

WRAP(clFinish, cl_int, cl_command_queue queue)
{
    before_a_wait();
    return FAILS ? shim_error : __real_clFinish(queue);
}

WRAP(clWaitForEvents, cl_int, cl_uint count, const cl_event *events)
{
    cl_command_queue queue = NULL;
    __real_clGetEventInfo(*events, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, NULL);
    before_a_wait();
    return FAILS                     ? shim_error
           : queue == shim_pose.lost ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
                                     : __real_clWaitForEvents(count, events);
}

#define SHAPE int layout, int left, int right, size_t m, size_t n, size_t k
#define MATRIX(x) cl_mem x, size_t x##_at, size_t x##_leading

WRAP(CLBlastSgemmWithTempBuffer, int, SHAPE, float alpha, MATRIX(a), MATRIX(b), float beta,
     MATRIX(c), cl_command_queue *queue, cl_event *event, cl_mem scratch)
{
    before_a_wait();
    return FAILS ? shim_error
                 : __real_CLBlastSgemmWithTempBuffer(layout, left, right, m, n, k, alpha, a, a_at,
                                                     a_leading, b, b_at, b_leading, beta, c, c_at,
                                                     c_leading, queue, event, scratch);
}
