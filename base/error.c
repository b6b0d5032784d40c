#include "base/error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MESSAGE_BYTES = 2048 }; /* room for the start of a build log */

static _Thread_local char last_message[MESSAGE_BYTES];
static _Thread_local tn_status last_status;

tn_status tni_fail(tn_status status, const char *format, ...)
{
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_message, message, strlen(message) + 1);
    last_status = status;
    return status;
}

tn_status tni_fail_out_of_memory(void)
{
    return tni_fail(TN_ERROR_MEMORY, "out of host memory");
}

tn_status tn_last_status(void)
{
    return last_status;
}

const char *tn_last_error(void)
{
    return last_message;
}

dims_text tni_dims_text(const int64_t *dims, int count)
{
    dims_text out = {"["};
    size_t length = 1;
    for (int i = 0; i < count; i++)
        length += (size_t)snprintf(out.chars + length, sizeof out.chars - length, "%s%" PRId64,
                                   i ? ", " : "", dims[i]);
    out.chars[length] = ']';
    return out;
}
