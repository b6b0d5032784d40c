/* CLBlast as it is shipped, called directly, and then as this library drives it. */
#include "tools/measure.h"

#include <clblast_c.h>
#include <stdio.h>
#include <stdlib.h>
#include <tensorcl/opencl.h>

enum { RUNS = 9, SIDE = 1024 };

/* It has to come first: the library's parameters hold for the whole process once it multiplies. */
static bool time_as_shipped(const workspace *inputs, double *median)
{
    cl_command_queue queue = tn_device_queue(inputs->device);
    tn_tensor result = tn_zeros_like(inputs->variables[0].value); /* nothing reads it afterwards */
    cl_mem a = tn_buffer_of(inputs->variables[0].value);
    cl_mem b = tn_buffer_of(inputs->variables[1].value);
    cl_mem c = tn_buffer_of(result);
    double ms[RUNS];
    bool done = a && b && c;
    for (int run = 0; run < RUNS && done; run++) {
        double start = now_ms();
        done = CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, SIDE,
                            SIDE, SIDE, 1, a, 0, SIDE, b, 0, SIDE, 0, c, 0, SIDE, &queue,
                            NULL) == CLBlastSuccess &&
               clFinish(queue) == CL_SUCCESS;
        ms[run] = now_ms() - start;
    }
    tn_release(result);
    *median = done ? median_of(ms, RUNS) : 0;
    return done || complain("CLBlast failed");
}

int main(void)
{
    setenv("TENSORCL_GEMM", "clblast", 1);
    workspace inputs = {.device = tn_device_default()};
    double shipped = 0;
    measurement ours;
    bool done = workspace_add(&inputs, "a=f32:1024x1024") &&
                workspace_add(&inputs, "b=f32:1024x1024") && time_as_shipped(&inputs, &shipped) &&
                measure(&inputs, "a @ b", &ours);
    workspace_release(&inputs);
    if (done)
        printf("CLBlast at %d^3: %.1f ms as shipped, %.1f ms with our parameters, %.1fx\n", SIDE,
               shipped, ours.fused.ms, shipped / ours.fused.ms);
    return !done;
}
