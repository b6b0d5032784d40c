#include "runtime/device/internal.h"

#include <stdlib.h>
#include <string.h>

/* Three quarters of a CPU's registers hold sums. Those with 64-byte ones have 32, and others 16. */
static tuning defaults_for_cpu(int vector_bytes)
{
    tuning t;
    bool wide = vector_bytes >= 64;
    for (int i = 0; i < 2; i++) {
        int lanes = (int)clamp64(vector_bytes / (4 << i), 1, 16);
        int vectors = (int)max64(lanes * (wide ? 24 : 12) / 16, 2);
        int across = (int)max64(vectors / 6, 1);
        t.tiles[i] = (product_tile){vectors / across, across, 256};
        t.blas[i] = (blas_parameters){1, 1, wide ? 4 : 2, 1, lanes, 4, 16, 1, false};
    }
    return t;
}

static uint128 tuning_key(const tn_device *device)
{
    return tni_disk_cache_key(device,
                              device->traits.gpu_schedule ? "tuning 1, gpu" : "tuning 1, cpu");
}

void tni_device_load_tuning(tn_device *device, int vector_bytes)
{
    static const tuning for_gpu = {.tiles = {{8, 2, 16}, {8, 1, 8}}};
    tuning t = defaults_for_cpu(vector_bytes);
    if (device->traits.gpu_schedule)
        memcpy(t.tiles, for_gpu.tiles, sizeof t.tiles);
    if (!device->traits.is_cpu)
        memcpy(t.blas, for_gpu.blas, sizeof t.blas);
    size_t bytes = 0;
    tuning *saved = tni_disk_cache_load(tuning_key(device), &bytes);
    tni_device_set_tuning(device, saved && bytes == sizeof t ? saved : &t, device->traits.engine);
    free(saved);
}

tuning tni_device_tuning(const tn_device *device)
{
    return (tuning){{device->traits.tiles[0], device->traits.tiles[1]},
                    {device->blas[0], device->blas[1]}};
}

void tni_device_set_tuning(tn_device *device, const tuning *t, gemm_engine engine)
{
    memcpy(device->traits.tiles, t->tiles, sizeof t->tiles);
    memcpy(device->blas, t->blas, sizeof t->blas);
    device->traits.engine = engine;
    device->blas_is_set = false;
}

tn_status tni_device_check_can_save(void)
{
    return tni_disk_cache_is_writable()
               ? TN_OK
               : tni_fail(TN_ERROR_FILE,
                          "tune: the results could not be kept; set TENSORCL_CACHE_DIR "
                          "to a folder that only you can write to");
}

tn_status tni_device_save_tuning(const tn_device *device)
{
    tuning t = tni_device_tuning(device);
    return tni_disk_cache_store(tuning_key(device), &t, sizeof t)
               ? TN_OK
               : tni_fail(TN_ERROR_FILE, "tune: the results could not be written to the cache");
}
