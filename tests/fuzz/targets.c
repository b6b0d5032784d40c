/* libFuzzer's entry. TENSORCL_FUZZ names the target. Kernels are planned and rendered, but the shim
 * neither builds nor runs them, so the host's code is all that takes time. */
#include "tests/fuzz/targets.h"

#include "runtime/device/internal.h"
#include "tests/shim/shim.h"
#include "tools/expression.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In the working folder. */
static const char *as_file(const char *name, const uint8_t *data, size_t size)
{
    FILE *file = fopen(name, "wbe");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        abort();
    return name;
}

static void fuzz_npy(const uint8_t *data, size_t size)
{
    tn_tensor t = tn_load_npy(tn_device_default(), as_file("input.npy", data, size));
    if (tn_check(t) == TN_OK && (size_t)tn_size(t) > size)
        abort();
}

static void fuzz_safetensors(const uint8_t *data, size_t size)
{
    tn_safetensors *file = tn_safetensors_open(as_file("input.safetensors", data, size));
    int64_t elements = 0;
    for (int i = 0; tn_safetensors_name(file, i); i++)
        elements += max64(
            tn_size(tn_safetensors_load(file, tn_device_default(), tn_safetensors_name(file, i))),
            0);
    tn_safetensors_close(file);
    if ((size_t)elements > size)
        abort();
}

static void fuzz_expression(const uint8_t *data, size_t size)
{
    static workspace inputs;
    if (!inputs.device) {
        inputs.device = tn_device_default();
        workspace_add(&inputs, "m=f32:20x20");
        workspace_add(&inputs, "v=i32:20");
    }
    char *source = calloc(1, size + 1);
    results r;
    if (source && expression_build(&inputs, memcpy(source, data, size), &r))
        tn_eval(r.at, r.count);
    if (source)
        results_release(&r);
    free(source);
}

/* A damaged entry is a miss or the same bytes. The input says where and how it is damaged. */
static void fuzz_cache_entry(const uint8_t *data, size_t size)
{
    static const char body[] = "what a driver would run";
    static const char name[] = "00000000000000000000000000000007.bin";
    setenv("TENSORCL_CACHE_DIR", ".", 1);
    uint8_t entry[256] = {0};
    FILE *file = tni_disk_cache_store(7, body, sizeof body) ? fopen(name, "rbe") : NULL;
    if (!file)
        abort();
    size_t length = fread(entry, 1, sizeof entry, file);
    fclose(file);
    for (size_t i = 0; i + 1 < size; i += 2)
        entry[data[i]] ^= data[i + 1];
    as_file(name, entry, size % 2 ? data[size - 1] : length);
    char *loaded = tni_disk_cache_load(7, &length);
    if (loaded && (length != sizeof body || memcmp(loaded, body, length) != 0))
        abort();
    free(loaded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct {
        const char *name;
        void (*run)(const uint8_t *data, size_t size);
    } targets[] = {{"npy", fuzz_npy},
                   {"safetensors", fuzz_safetensors},
                   {"expression", fuzz_expression},
                   {"cache_entry", fuzz_cache_entry},
                   {"calls", fuzz_calls}};
    const char *name = getenv("TENSORCL_FUZZ");
    int i = 0;
    while (name && i < COUNT_OF(targets) - 1 && strcmp(name, targets[i].name) != 0)
        i++;
    shim_pose = (pose){.skips_kernels = true, .buffer_bytes = 16 * MIB};
    tn_scope_begin();
    targets[i].run(data, size);
    tn_scope_end(TN_NONE);
    return 0;
}
