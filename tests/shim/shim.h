/* Stands between the library's objects and OpenCL, CLBlast and malloc, through the linker's --wrap.
 * It counts what is alive, fails chosen calls, and poses as other devices. */
#ifndef TESTS_SHIM_SHIM_H
#define TESTS_SHIM_SHIM_H

#include <CL/cl.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Declares the real function, and begins its stand-in. Makefile.am finds the names by these macros.
 */
#define WRAP(name, result, ...) \
    result __real_##name(__VA_ARGS__); \
    result __wrap_##name(__VA_ARGS__)

typedef struct injector {
    atomic_long calls, alive;
    long fails_at; /* the number of the call that fails, from 1; or 0 */
} injector;

static inline bool is_due(injector *i)
{
    return ++i->calls == i->fails_at;
}

/* Each limit is reported and enforced, unless it is 0. */
typedef struct pose {
    cl_device_type type;
    bool lacks_f64;
    size_t group_size;
    cl_uint float_lanes;
    cl_ulong local_bytes, buffer_bytes;
    long bytes_before_enqueues_fail;
    bool breaks_builds;
    bool skips_kernels; /* they are neither built nor run */
    bool disk_is_full;
    cl_command_queue lost;      /* waiting for its work fails */
    void (*before_waits)(void); /* and before builds */
} pose;

extern injector shim_opencl, shim_memory;
extern cl_int shim_error; /* what a failed call gives */
extern pose shim_pose;

#endif
