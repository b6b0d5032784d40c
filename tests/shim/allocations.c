#include "tests/shim/shim.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

injector shim_memory;

static void *counted(void *memory)
{
    shim_memory.alive += memory != NULL;
    return memory;
}

#define ALLOCATED(call) (is_due(&shim_memory) ? errno = ENOMEM, NULL : counted(call))

WRAP(malloc, void *, size_t bytes)
{
    return ALLOCATED(__real_malloc(bytes));
}

WRAP(calloc, void *, size_t count, size_t bytes)
{
    return ALLOCATED(__real_calloc(count, bytes));
}

WRAP(aligned_alloc, void *, size_t alignment, size_t bytes)
{
    return ALLOCATED(__real_aligned_alloc(alignment, bytes));
}

WRAP(strdup, char *, const char *text)
{
    return ALLOCATED(__real_strdup(text));
}

WRAP(posix_memalign, int, void **memory, size_t alignment, size_t bytes)
{
    int code = is_due(&shim_memory) ? ENOMEM : __real_posix_memalign(memory, alignment, bytes);
    shim_memory.alive += code == 0;
    return code;
}

WRAP(realloc, void *, void *old, size_t bytes)
{
    void *memory = ALLOCATED(__real_realloc(old, bytes));
    shim_memory.alive -= memory && old;
    return memory;
}

WRAP(free, void, void *memory)
{
    shim_memory.alive -= memory != NULL;
    __real_free(memory);
}

WRAP(fwrite, size_t, const void *items, size_t bytes, size_t count, FILE *file)
{
    bool full =
        shim_pose.disk_is_full && fcntl(fileno(file), F_GETFD) & FD_CLOEXEC; /* not Check's file */
    errno = full ? ENOSPC : errno;
    return __real_fwrite(items, bytes, full ? count / 2 : count, file);
}
