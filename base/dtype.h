/* The one table of dtypes. */
#ifndef BASE_DTYPE_H
#define BASE_DTYPE_H

#include <tensorcl/types.h>

typedef enum dtype_class {
    CLASS_FLOAT,
    CLASS_SIGNED,
    CLASS_UNSIGNED,
    CLASS_BOOL,
    CLASS_COUNT
} dtype_class;

typedef struct dtype_info {
    const char *name;
    dtype_class class;
    int size;
    tn_dtype stored_as;          /* its bits in device memory */
    tn_dtype computed_as;        /* its value in a kernel's registers; a bool is a mask, 0 or -1 */
    const char *opencl;          /* for the dtypes that OpenCL C has */
    int precision, max_exponent; /* for floats, as in <float.h> */
} dtype_info;

extern const dtype_info tni_dtypes[TN_DTYPE_COUNT];

static inline bool is_dtype(tn_dtype dtype)
{
    return (unsigned)dtype < TN_DTYPE_COUNT;
}

static inline bool is_float(tn_dtype dtype)
{
    return tni_dtypes[dtype].class == CLASS_FLOAT;
}

static inline bool is_integer(tn_dtype dtype)
{
    return tni_dtypes[dtype].class == CLASS_SIGNED || tni_dtypes[dtype].class == CLASS_UNSIGNED;
}

static inline bool is_half(tn_dtype dtype)
{
    return dtype == TN_F16 || dtype == TN_BF16;
}

/* The first dtype of that class and size, or TN_DTYPE_COUNT. */
tn_dtype tni_dtype_with(dtype_class class, int size);

#endif
