/* Loading and saving NumPy's .npy files. */
#include "base/error.h"
#include "base/numbers.h"
#include "runtime/io/npy_header.h"
#include "runtime/io/stream.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tensorcl/tensorcl.h>

static tn_status read_header_length(FILE *file, uint32_t *length)
{
    unsigned char start[8] = {0};
    size_t got = fread(start, 1, sizeof start, file);
    if (ferror(file))
        return tni_system_failure();
    if (memcmp(start, "PK", 2) == 0)
        return tni_fail(TN_ERROR_FILE,
                        "it is a zip archive, such as .npz; unzip it for its arrays");
    if (got < sizeof start || memcmp(start, NPY_MAGIC, strlen(NPY_MAGIC)) != 0)
        return tni_fail(TN_ERROR_FILE, got ? "it is not a .npy file" : "it is empty");
    if (start[6] < 1 || start[6] > 3 || start[7] != 0)
        return tni_fail(TN_ERROR_FILE, "it has format version %d.%d, and 1.0 to 3.0 can be read",
                        start[6], start[7]);
    tn_status status = tni_read_exactly(file, length, start[6] == 1 ? 2 : 4, "header");
    if (status == TN_OK && *length > MIB)
        return tni_fail(TN_ERROR_FILE, "its header is past the limit of 1 MiB");
    return status;
}

static tn_status read_header(FILE *file, npy_header *header)
{
    uint32_t length = 0;
    tn_status status = read_header_length(file, &length);
    if (status != TN_OK)
        return status;
    char *dict = calloc(1, (size_t)length + 1);
    if (!dict)
        return tni_fail_out_of_memory();
    status = tni_read_exactly(file, dict, length, "header");
    if (status == TN_OK)
        status = tni_npy_header_parse(dict, header);
    free(dict);
    return status;
}

/* Before anything is allocated for the data. */
static tn_status check_size(FILE *file, const npy_header *header)
{
    size_t bytes = 0;
    if (!tni_bytes_in(header->dtype, header->shape, &bytes))
        return tni_fail(TN_ERROR_FILE, "its shape is impossibly large");
    struct stat status;
    if (fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) &&
        (uint64_t)(status.st_size - ftello(file)) < bytes)
        return tni_fail(TN_ERROR_FILE,
                        "it is cut short: its shape needs %zu bytes of data, and it has %" PRId64,
                        bytes, (int64_t)(status.st_size - ftello(file)));
    return TN_OK;
}

static tn_status read_array(FILE *file, tn_device *device, tn_tensor *out)
{
    npy_header header = {0};
    if (read_header(file, &header) != TN_OK || check_size(file, &header) != TN_OK)
        return tn_last_status();
    tn_dims stored = header.shape;
    for (int i = 0; header.fortran_order && i < stored.count; i++)
        stored.at[i] = header.shape.at[stored.count - 1 - i];
    tn_status status = tni_read_tensor(file, device, header.dtype, stored, header.big_endian, out);
    if (status == TN_OK && header.fortran_order)
        *out = tn_permute(*out, TN_ALL_AXES);
    return status;
}

tn_tensor tn_load_npy(tn_device *device, const char *path)
{
    if (!path)
        return tn_error(TN_ERROR_ARGUMENT, "load_npy: the path is NULL");
    tn_scope_begin();
    tn_tensor t = TN_NONE;
    FILE *file = fopen(path, "rbe");
    tn_status status = file ? read_array(file, device, &t) : tni_system_failure();
    if (file)
        fclose(file);
    if (status != TN_OK) {
        tni_fail(status, "cannot load %s: %s", path, tn_last_error());
        t = tn_error(status, tn_last_error());
    }
    return tn_scope_end(t);
}

tn_status tn_save_npy(tn_tensor t, const char *path)
{
    tn_dtype dtype = tn_dtype_of(t);
    if (!path)
        return tni_fail(TN_ERROR_ARGUMENT, "save_npy: the path is NULL");
    if (dtype == TN_BF16)
        return tni_fail(TN_ERROR_DTYPE, "cannot save %s: .npy has no bf16; cast to f32 first",
                        path);
    tn_status status = tn_eval(&t, 1);
    if (status != TN_OK)
        return status;
    char header[NPY_HEADER_BYTES];
    return tni_save(path, header, tni_npy_header_write(dtype, tn_shape(t), header), &t, 1);
}
