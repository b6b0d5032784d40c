/* A hand-written kernel between two of the library's, on the program's own queue:
 *   cc own_kernel.c $(pkg-config --cflags --libs tensorcl OpenCL) */
#define CL_TARGET_OPENCL_VERSION 120
#include <stdio.h>
#include <tensorcl/opencl.h>
#include <tensorcl/tensorcl.h>

static const char *source = "kernel void count_bits(global const int *x, global int *bits)\n"
                            "{ bits[get_global_id(0)] = popcount(x[get_global_id(0)]); }";

int main(void)
{
    int result[8];
    const size_t count = sizeof result / sizeof *result;

    cl_platform_id platform = NULL;
    cl_device_id id = NULL;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, NULL);
    cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, id, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 1, &id, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "count_bits", NULL);
    cl_mem bits = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof result, NULL, NULL);

    /* All three kernels are on one queue, so nothing waits until the result is read. */
    tn_scope_begin();
    tn_device *device = tn_device_from_queue(queue);
    cl_mem squares = tn_buffer_of(tn_square(tn_iota(device, TN_I32, TN_DIMS(count))));
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &squares);
    clSetKernelArg(kernel, 1, sizeof(cl_mem), &bits);
    cl_int code = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);
    tn_tensor totals =
        tn_cumsum_as(tn_from_buffer(device, TN_I32, TN_DIMS(count), bits), TN_I32, 0, false, false);
    if (code != CL_SUCCESS || tn_into_data(totals, result, sizeof result) != TN_OK) {
        fprintf(stderr, "OpenCL status %d. %s\n", code, tn_last_error());
        return 1;
    }
    for (size_t i = 0; i < count; i++)
        printf("%d%c", result[i], i + 1 < count ? ' ' : '\n'); /* 0 1 2 4 5 8 10 13 */
    tn_scope_end(TN_NONE);

    tn_shutdown();
    clReleaseMemObject(bits);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
