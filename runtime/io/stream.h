/* A tensor's elements in an open file. A function that fails records why, without the file's name.
 */
#ifndef RUNTIME_IO_STREAM_H
#define RUNTIME_IO_STREAM_H

#include <stdio.h>
#include <tensorcl/types.h>

/* From errno. */
tn_status tni_system_failure(void);

/* `part` names what is being read. */
tn_status tni_read_exactly(FILE *file, void *into, size_t bytes, const char *part);

/* False if it overflows, or would if a size of 0 were 1. */
bool tni_bytes_in(tn_dtype dtype, tn_dims shape, size_t *bytes);

/* The size is checked against the device's limit before anything is allocated. */
tn_status tni_read_tensor(FILE *file, tn_device *device, tn_dtype dtype, tn_dims shape,
                          bool big_endian, tn_tensor *out);

/* Writes a header and then each tensor's elements, and only then gives the file its name. A failure
 * does name the file. */
tn_status tni_save(const char *path, const void *header, size_t header_bytes,
                   const tn_tensor *tensors, int count);

#endif
