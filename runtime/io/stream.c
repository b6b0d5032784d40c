#include "runtime/io/stream.h"

#include "base/error.h"
#include "base/file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <tensorcl/tensorcl.h>

tn_status tni_system_failure(void)
{
    return tni_fail(errno == ENOMEM ? TN_ERROR_MEMORY : TN_ERROR_FILE, "%s", strerror(errno));
}

tn_status tni_read_exactly(FILE *file, void *into, size_t bytes, const char *part)
{
    if (fread(into, 1, bytes, file) == bytes)
        return TN_OK;
    return ferror(file) ? tni_system_failure()
                        : tni_fail(TN_ERROR_FILE, "it ends inside its %s", part);
}

bool tni_bytes_in(tn_dtype dtype, tn_dims shape, size_t *bytes)
{
    bool empty = false;
    *bytes = tn_dtype_size(dtype);
    for (int i = 0; i < shape.count; i++) {
        empty |= shape.at[i] == 0;
        if (shape.at[i] != 0 && __builtin_mul_overflow(*bytes, (size_t)shape.at[i], bytes))
            return false;
    }
    *bytes = empty ? 0 : *bytes;
    return true;
}

static void reverse_each(unsigned char *data, size_t bytes, size_t size)
{
    for (unsigned char *element = data; element < data + bytes; element += size) {
        for (size_t i = 0; i < size / 2; i++) {
            unsigned char byte = element[i];
            element[i] = element[size - 1 - i];
            element[size - 1 - i] = byte;
        }
    }
}

tn_status tni_read_tensor(FILE *file, tn_device *device, tn_dtype dtype, tn_dims shape,
                          bool big_endian, tn_tensor *out)
{
    const tn_device_info *info = tn_device_describe(device);
    size_t bytes = 0;
    if (!info)
        return TN_ERROR_DEVICE;
    if (!tni_bytes_in(dtype, shape, &bytes) || bytes > info->max_buffer_bytes)
        return tni_fail(TN_ERROR_MEMORY,
                        "its %zu bytes are past the limit of %" PRIu64 " for one buffer on %s",
                        bytes, info->max_buffer_bytes, info->name);
    void *data = malloc(bytes + 1);
    if (!data)
        return tni_fail_out_of_memory();
    tn_status status = tni_read_exactly(file, data, bytes, "data");
    if (status == TN_OK && big_endian)
        reverse_each(data, bytes, tn_dtype_size(dtype));
    if (status == TN_OK)
        status = tn_check(*out = tn_from_data(device, dtype, shape, data, bytes));
    free(data);
    return status;
}

static tn_status write_tensor(FILE *file, tn_tensor t)
{
    size_t bytes = (size_t)tn_size(t) * tn_dtype_size(tn_dtype_of(t));
    void *data = malloc(bytes + 1);
    tn_status status = data ? tn_into_data(t, data, bytes) : tni_fail_out_of_memory();
    if (status == TN_OK && fwrite(data, 1, bytes, file) != bytes)
        status = tni_system_failure();
    free(data);
    return status;
}

static tn_status write_file(const char *path, const void *header, size_t header_bytes,
                            const tn_tensor *tensors, int count)
{
    replacement r;
    if (!tni_file_begin(&r, path, FILE_FOR_USER))
        return tni_system_failure();
    tn_status status =
        fwrite(header, 1, header_bytes, r.file) == header_bytes ? TN_OK : tni_system_failure();
    for (int i = 0; i < count && status == TN_OK; i++)
        status = write_tensor(r.file, tensors[i]);
    return !tni_file_end(&r, status == TN_OK) && status == TN_OK ? tni_system_failure() : status;
}

tn_status tni_save(const char *path, const void *header, size_t header_bytes,
                   const tn_tensor *tensors, int count)
{
    tn_status status = write_file(path, header, header_bytes, tensors, count);
    return status == TN_OK ? TN_OK : tni_fail(status, "cannot save %s: %s", path, tn_last_error());
}
