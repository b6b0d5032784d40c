/* The time to a first result, with the driver's own start apart. bench/startup.sh runs it. */
#include "tools/measure.h"

#include <CL/cl.h>
#include <stdio.h>

/* Loading a driver and making its first context are any OpenCL program's cost. */
static cl_context start_driver(void)
{
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    return clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
}

int main(void)
{
    static float data[1000];
    double start = now_ms();
    cl_context context = start_driver();
    double started = now_ms();
    tn_scope_begin();
    tn_tensor x =
        tn_from_data(tn_device_default(), TN_F32, TN_DIMS(COUNT_OF(data)), data, sizeof data);
    bool done =
        succeeded(tn_into_data(tn_tanh(tn_add(tn_mul(x, x), tn_int(1))), data, sizeof data));
    tn_scope_end(TN_NONE);
    printf("the driver's start %.1f ms, the rest %.1f ms\n", started - start, now_ms() - started);
    clReleaseContext(context);
    return !done;
}
