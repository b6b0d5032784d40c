/* This thread's latest failure. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <tensorcl/types.h>

/* Records a failure and returns `status`. tn_last_error() may be among the arguments. */
tn_status tni_fail(tn_status status, const char *format, ...) __attribute__((format(printf, 2, 3)));
tn_status tni_fail_out_of_memory(void);

/* A shape or list for a message, such as "[2, 3]". */
typedef struct dims_text {
    char chars[TN_MAX_RANK * 22 + 3];
} dims_text;

dims_text tni_dims_text(const int64_t *dims, int count);

#endif
