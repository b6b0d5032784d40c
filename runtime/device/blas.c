/* Matrix products through CLBlast. */
#include "runtime/device/profile.h"

#include <clblast_c.h>

/* From this side up CLBlast takes the kernel that our parameters are for. On a CPU it always
 * should. */
enum { GPU_LEAST_SIDE = 512 };

static CLBlastStatusCode override(const tn_device *device, CLBlastPrecision precision,
                                  blas_parameters p)
{
    const struct {
        const char *name;
        int value;
    } table[] = {{"GEMMK", 0},
                 {"KREG", 1},
                 {"KWG", p.depth},
                 {"KWI", p.unroll},
                 {"MDIMA", p.group_m},
                 {"MDIMC", p.group_m},
                 {"NDIMB", p.group_n},
                 {"NDIMC", p.group_n},
                 {"MWG", p.group_m * p.vectors_m * p.width_m},
                 {"NWG", p.group_n * p.vectors_n * p.width_n},
                 {"SA", p.local},
                 {"SB", p.local},
                 {"STRM", p.local},
                 {"STRN", p.local},
                 {"VWM", p.width_m},
                 {"VWN", p.width_n}};
    const char *names[COUNT_OF(table)];
    size_t values[COUNT_OF(table)];
    for (int i = 0; i < COUNT_OF(table); i++) {
        names[i] = table[i].name;
        values[i] = (size_t)table[i].value;
    }
    CLBlastStatusCode code =
        CLBlastOverrideParameters(device->id, "Xgemm", precision, COUNT_OF(table), names, values);
    return code != CLBlastSuccess
               ? code
               : CLBlastOverrideParameters(device->id, "GemmRoutine", precision, 1,
                                           (const char *[]){"XGEMM_MIN_INDIRECT_SIZE"},
                                           (size_t[]){device->traits.is_cpu ? 0 : GPU_LEAST_SIDE});
}

static CLBlastStatusCode set_parameters(tn_device *device)
{
    static const CLBlastPrecision precisions[] = {CLBlastPrecisionSingle, CLBlastPrecisionDouble};
    CLBlastStatusCode code = CLBlastSuccess;
    pthread_mutex_lock(&device->lock);
    for (int i = 0; i < 2 && !device->blas_is_set && code == CLBlastSuccess; i++)
        if (device->blas[i].depth > 0)
            code = override(device, precisions[i], device->blas[i]);
    device->blas_is_set = code == CLBlastSuccess;
    pthread_mutex_unlock(&device->lock);
    return code;
}

static CLBlastTranspose transpose_of(const matrix *m)
{
    return is_row_major(m) ? CLBlastTransposeNo : CLBlastTransposeYes;
}

static size_t leading_stride(const matrix *m)
{
    matrix stored = is_row_major(m) ? *m : transposed(*m);
    return (size_t)(stored.rows == 1 ? stored.columns : stored.row_stride);
}

/* The arguments that CLBlast's calls share. */
#define SHAPE \
    CLBlastLayoutRowMajor, transpose_of(&g->a), transpose_of(&g->b), (size_t)g->a.rows, \
        (size_t)g->b.columns, (size_t)g->a.columns
#define AT_A (size_t) a.offset, leading_stride(&g->a)
#define AT_B (size_t) b.offset, leading_stride(&g->b)
#define AT_OUT (size_t) out.offset, (size_t)g->b.columns
#define BY_DTYPE(single, wide, ...) (dtype == TN_F32 ? single(__VA_ARGS__) : wide(__VA_ARGS__))

/* Its scratch comes from the pool. The queue is in order, so that can be given back at once. */
static tn_status multiply_one(const gemm *g, tn_dtype dtype, gemm_operand a, gemm_operand b,
                              gemm_operand out)
{
    tn_device *device = out.buffer->device;
    size_t bytes = 0;
    CLBlastStatusCode code = BY_DTYPE(CLBlastSGemmTempBufferSize, CLBlastDGemmTempBufferSize, SHAPE,
                                      AT_A, AT_B, AT_OUT, &device->queue, &bytes);
    buffer *scratch = code == CLBlastSuccess ? tni_buffer_acquire(device, (int64_t)bytes) : NULL;
    if (scratch)
        code = BY_DTYPE(CLBlastSgemmWithTempBuffer, CLBlastDgemmWithTempBuffer, SHAPE, 1,
                        a.buffer->memory, AT_A, b.buffer->memory, AT_B, 0, out.buffer->memory,
                        AT_OUT, &device->queue, NULL, scratch->memory);
    else if (code == CLBlastSuccess)
        return tn_last_status();
    tni_buffer_release(scratch);
    return tni_cl_status(device, code, "CLBlast's GEMM");
}

/* All of the last batch axis. */
static tn_status multiply_batch(const gemm *g, tn_dtype dtype, gemm_operand a, gemm_operand b,
                                gemm_operand out)
{
    tn_device *device = out.buffer->device;
    int last = g->batch_rank - 1;
    CLBlastStatusCode code =
        BY_DTYPE(CLBlastSgemmStridedBatched, CLBlastDgemmStridedBatched, SHAPE, 1, a.buffer->memory,
                 AT_A, (size_t)g->a.batch_stride[last], b.buffer->memory, AT_B,
                 (size_t)g->b.batch_stride[last], 0, out.buffer->memory, AT_OUT,
                 (size_t)(g->a.rows * g->b.columns), (size_t)g->batch[last], &device->queue, NULL);
    return tni_cl_status(device, code, "CLBlast's batched GEMM");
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
    tn_status status =
        tni_cl_status(device, set_parameters(device), "setting CLBlast's parameters");
    activity whole = tni_activity(device, "kernel", "CLBlast GEMM");
    whole.flops = gemm_flops(g);
    cl_event mark = tni_profile_mark(device);
    int64_t per_call = g->batch[g->batch_rank - 1];
    for (int64_t call = 0; call < product(g->batch, g->batch_rank - 1) && status == TN_OK; call++) {
        status = (per_call == 1 ? multiply_one : multiply_batch)(
            g, dtype, advanced(a, g, &g->a, call), advanced(b, g, &g->b, call),
            (gemm_operand){out, call * per_call * g->a.rows * g->b.columns});
        if (status == TN_OK)
            status = tni_device_throttle(device);
    }
    tni_profile_since(whole, device, mark);
    /* As in tni_launch_settle: the process must not exit while the driver is still compiling. */
    return status == TN_OK && first_time ? tn_synchronize(device) : status;
}

/* Its cache keeps contexts alive. */
void tni_gemm_forget_devices(void)
{
    CLBlastClearCache();
}
