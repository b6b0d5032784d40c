/* The parameters of matrix products that tn_tune searches. Each is there for f32 and for f64. */
#ifndef RUNTIME_DEVICE_TUNING_H
#define RUNTIME_DEVICE_TUNING_H

#include "runtime/device/device.h"

/* For CLBlast's kernel Xgemm, whose names are in the comments. All 0 stands for its own choice. */
typedef struct blas_parameters {
    int32_t group_m, group_n;     /* work-items: MDIMC and NDIMC */
    int32_t vectors_m, vectors_n; /* that each of them sums */
    int32_t width_m, width_n;     /* of a vector: VWM and VWN */
    int32_t depth, unroll;        /* KWG and KWI */
    int32_t local;                /* SA and SB */
} blas_parameters;

typedef struct tuning {
    product_tile tiles[2];
    blas_parameters blas[2];
} tuning;

/* With the defaults filled in. */
tuning tni_device_tuning(const tn_device *device);

/* Plans that were made before keep the old tiles and engine. */
void tni_device_set_tuning(tn_device *device, const tuning *t, gemm_engine engine);

/* These two fail if the disk cache cannot be written. */
tn_status tni_device_check_can_save(void);
tn_status tni_device_save_tuning(const tn_device *device);

#endif
