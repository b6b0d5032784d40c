/* The types that the rest of the API is written in. */
#ifndef TENSORCL_TYPES_H
#define TENSORCL_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define TN_API extern "C" __attribute__((visibility("default")))
#else
#define TN_API __attribute__((visibility("default")))
#endif

#define TN_MAX_RANK 8

/* A handle to an immutable value. A released or invented one gives an error, never a crash. */
typedef struct tn_tensor {
    uint64_t id;
} tn_tensor;

/* Two results, which the caller owns both. After a failure, both are the error. */
typedef struct tn_pair {
    tn_tensor values, indices;
} tn_pair;

/* An operation with a list of results takes an array `out` of `capacity` handles. It returns how
 * many results there are, writes as many as fit, and sets the other slots to TN_NONE. After a
 * failure it returns -1, and every slot is the error. Either way the caller owns all the slots. */

/* An OpenCL device. The library owns it, and it lasts until tn_shutdown. */
typedef struct tn_device tn_device;

typedef enum tn_status {
    TN_OK,
    TN_ERROR_ARGUMENT, /* a bad value, pointer or buffer size */
    TN_ERROR_HANDLE,   /* a released or invented handle */
    TN_ERROR_SHAPE,    /* shapes that do not fit */
    TN_ERROR_AXIS,     /* an axis that the tensor does not have */
    TN_ERROR_DTYPE,    /* a dtype that the operation or the device does not take */
    TN_ERROR_OVERFLOW, /* an integer scalar that does not fit the dtype it meets */
    TN_ERROR_INDEX,    /* an index out of range */
    TN_ERROR_MEMORY,   /* out of host or device memory */
    TN_ERROR_DEVICE,   /* no device, mixed devices, or a failure in the driver */
    TN_ERROR_FILE      /* a file that cannot be read, written or understood */
} tn_status;

/* On the host, a bool is one byte (0 or 1), and f16 and bf16 are their 16-bit patterns. */
typedef enum tn_dtype {
    TN_BOOL,
    TN_I8,
    TN_I16,
    TN_I32,
    TN_I64,
    TN_U8,
    TN_U16,
    TN_U32,
    TN_U64,
    TN_F16,
    TN_BF16,
    TN_F32,
    TN_F64,
    TN_DTYPE_COUNT
} tn_dtype;

/* A shape or a list of axes, passed by value. Negative axes count from the end. */
typedef struct tn_dims {
    int count;
    int64_t at[TN_MAX_RANK];
} tn_dims;

/* Python's start:stop:step, clamped as Python does. TN_OPEN stands for a bound left out. */
typedef struct tn_range {
    int64_t start, stop, step;
} tn_range;

#define TN_OPEN INT64_MIN

/* TN_NONE      the all-zero handle
 * TN_DIMS(...) one to TN_MAX_RANK sizes or axes
 * TN_NO_DIMS   the shape of rank 0, or no axes: a count of 0
 * TN_ALL_AXES  every axis, whatever the rank: a count of -1 */
#ifdef __cplusplus
extern "C++" {
template <typename... Sizes> inline tn_dims tn_make_dims(Sizes... sizes)
{
    return tn_dims{static_cast<int>(sizeof...(sizes)), {static_cast<int64_t>(sizes)...}};
}
}
#define TN_NONE (tn_tensor{0})
#define TN_DIMS(...) tn_make_dims(__VA_ARGS__)
#define TN_NO_DIMS (tn_dims{0, {0}})
#define TN_ALL_AXES (tn_dims{-1, {0}})
#else
#define TN_NONE ((tn_tensor){0})
#define TN_DIMS(...) \
    ((tn_dims){(int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), {__VA_ARGS__}})
#define TN_NO_DIMS ((tn_dims){0, {0}})
#define TN_ALL_AXES ((tn_dims){-1, {0}})
#endif

/* "bool", "i8" ... "f64", or NULL for a value that is no dtype. */
TN_API const char *tn_dtype_name(tn_dtype dtype);

/* Bytes in one element, or 0 for a value that is no dtype. */
TN_API size_t tn_dtype_size(tn_dtype dtype);

typedef struct tn_limits {
    int64_t lowest; /* these two for integers and bool */
    uint64_t highest;
    double largest, smallest_normal, epsilon; /* and these for floats */
} tn_limits;

/* All 0 for a value that is no dtype. */
TN_API tn_limits tn_dtype_limits(tn_dtype dtype);

/* The dtype in which two tensors meet, or a tensor and a weak scalar that alone would be `weak`.
 * TN_DTYPE_COUNT is a failure, and is passed on. */
TN_API tn_dtype tn_promote(tn_dtype a, tn_dtype b);
TN_API tn_dtype tn_promote_weak(tn_dtype dtype, tn_dtype weak);

/* The message of this thread's latest failure, or "". Its next failure overwrites it. */
TN_API const char *tn_last_error(void);

/* The status of that failure, for calls that report one by NULL or -1. */
TN_API tn_status tn_last_status(void);

/* Frees a string that the library returned for the caller to own. */
TN_API void tn_free(char *text);

/* The library's version, such as "0.1.0". */
TN_API const char *tn_version(void);

#endif
