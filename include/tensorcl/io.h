/* Files and text. */
#ifndef TENSORCL_IO_H
#define TENSORCL_IO_H

#include <tensorcl/types.h>

/* Loads a NumPy .npy file: versions 1 to 3, either byte order, C or Fortran order. */
TN_API tn_tensor tn_load_npy(tn_device *device, const char *path);

/* Saves as .npy. A file already at `path` is replaced only once the new one is whole. The format
 * has no bf16, so cast that first. */
TN_API tn_status tn_save_npy(tn_tensor t, const char *path);

/* The values as nested lists, shortened to the edges of each axis past 1000 elements. Only what is
 * shown is read back. Free the text with tn_free. NULL on failure. */
TN_API char *tn_format(tn_tensor t);

#endif
