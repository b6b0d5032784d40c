/* Files and text. */
#ifndef TENSORCL_IO_H
#define TENSORCL_IO_H

#include <tensorcl/types.h>

/* Loads a NumPy .npy file: versions 1 to 3, either byte order, C or Fortran order. */
TN_API tn_tensor tn_load_npy(tn_device *device, const char *path);

/* Saves as .npy. A file already at `path` is replaced only once the new one is whole. The format
 * has no bf16, so cast that first. */
TN_API tn_status tn_save_npy(tn_tensor t, const char *path);

/* A .safetensors file that is open for reading. */
typedef struct tn_safetensors tn_safetensors;

/* Reads the header, and checks each tensor's size and place against the file. NULL on failure. */
TN_API tn_safetensors *tn_safetensors_open(const char *path);

/* The name of tensor `index`, from 0, or NULL past the last. It lasts until the file is closed. */
TN_API const char *tn_safetensors_name(const tn_safetensors *file, int index);

/* Reads one tensor, which outlives the file. */
TN_API tn_tensor tn_safetensors_load(tn_safetensors *file, tn_device *device, const char *name);

/* NULL is ignored. */
TN_API void tn_safetensors_close(tn_safetensors *file);

/* Saves tensors of any devices, under different names in UTF-8. A file already at `path` is
 * replaced only once the new one is whole. */
TN_API tn_status tn_save_safetensors(const tn_tensor *tensors, const char *const *names, int count,
                                     const char *path);

/* The values as nested lists, shortened to the edges of each axis past 1000 elements. Only what is
 * shown is read back. Free the text with tn_free. NULL on failure. */
TN_API char *tn_format(tn_tensor t);

#endif
