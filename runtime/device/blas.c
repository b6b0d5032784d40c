/* Matrix products through CLBlast. */
#include "runtime/device/internal.h"

#include <clblast_c.h>

static CLBlastTranspose transpose_of(const matrix *m)
{
    return is_row_major(m) ? CLBlastTransposeNo : CLBlastTransposeYes;
}

static int64_t leading_stride(const matrix *m)
{
    matrix stored = is_row_major(m) ? *m : transposed(*m);
    return stored.rows == 1 ? stored.columns : stored.row_stride;
}

/* One call, for the last batch axis. The plain routine compiles sooner, so one matrix goes there.
 */
static CLBlastStatusCode multiply(const gemm *g, tn_dtype dtype, gemm_operand a, gemm_operand b,
                                  gemm_operand out)
{
    cl_command_queue *queue = &out.buffer->device->queue;
    int last = g->batch_rank - 1;
#define SHAPE \
    CLBlastLayoutRowMajor, transpose_of(&g->a), transpose_of(&g->b), (size_t)g->a.rows, \
        (size_t)g->b.columns, (size_t)g->a.columns
#define MATRIX(operand, leading) \
    (operand).buffer->memory, (size_t)(operand).offset, (size_t)(leading)
#define PLAIN(routine) \
    routine(SHAPE, 1, MATRIX(a, leading_stride(&g->a)), MATRIX(b, leading_stride(&g->b)), 0, \
            MATRIX(out, g->b.columns), queue, NULL)
#define BATCHED(routine) \
    routine(SHAPE, 1, MATRIX(a, leading_stride(&g->a)), (size_t)g->a.batch_stride[last], \
            MATRIX(b, leading_stride(&g->b)), (size_t)g->b.batch_stride[last], 0, \
            MATRIX(out, g->b.columns), (size_t)(g->a.rows * g->b.columns), (size_t)g->batch[last], \
            queue, NULL)
    if (g->batch[last] == 1)
        return dtype == TN_F32 ? PLAIN(CLBlastSgemm) : PLAIN(CLBlastDgemm);
    return dtype == TN_F32 ? BATCHED(CLBlastSgemmStridedBatched)
                           : BATCHED(CLBlastDgemmStridedBatched);
}

/* Where call number `call` starts, counting over the batch axes before the last. */
static gemm_operand advanced(gemm_operand operand, const gemm *g, const matrix *m, int64_t call)
{
    for (int axis = g->batch_rank - 2; axis >= 0; call /= g->batch[axis--])
        operand.offset += call % g->batch[axis] * m->batch_stride[axis];
    return operand;
}

tn_status tni_gemm(const gemm *g, tn_dtype dtype, gemm_operand a, gemm_operand b, buffer *out,
                   bool first_time)
{
    tn_device *device = out->device;
    tn_status status = TN_OK;
    int64_t per_call = g->batch[g->batch_rank - 1] * g->a.rows * g->b.columns;
    for (int64_t call = 0; call < product(g->batch, g->batch_rank - 1) && status == TN_OK; call++) {
        CLBlastStatusCode code =
            multiply(g, dtype, advanced(a, g, &g->a, call), advanced(b, g, &g->b, call),
                     (gemm_operand){out, call * per_call});
        status = tni_cl_status(device, code, "CLBlast's GEMM");
        if (status == TN_OK)
            status = tni_device_throttle(device);
    }
    /* As in tni_launch_settle: the process must not exit while the driver is still compiling. */
    return status == TN_OK && first_time ? tn_synchronize(device) : status;
}

/* Its cache keeps contexts alive. */
void tni_gemm_forget_devices(void)
{
    CLBlastClearCache();
}
