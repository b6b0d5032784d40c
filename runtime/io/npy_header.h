/* The header of a .npy file: a Python dict with the dtype, the order and the shape. */
#ifndef RUNTIME_IO_NPY_HEADER_H
#define RUNTIME_IO_NPY_HEADER_H

#include <tensorcl/types.h>

enum { NPY_HEADER_BYTES = 320 }; /* the most that tni_npy_header_write needs */

#define NPY_MAGIC "\x93NUMPY"

typedef struct npy_header {
    tn_dtype dtype;
    tn_dims shape;
    bool big_endian, fortran_order;
} npy_header;

tn_status tni_npy_header_parse(const char *dict, npy_header *out);

/* All that comes before the data in a file of version 1. Returns its length. */
size_t tni_npy_header_write(tn_dtype dtype, tn_dims shape, char out[NPY_HEADER_BYTES]);

#endif
