#include "base/file.h"

#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool write_and_close(FILE *file, const void *header, size_t header_bytes, const void *body,
                            size_t body_bytes)
{
    bool written = fwrite(header, 1, header_bytes, file) == header_bytes &&
                   fwrite(body, 1, body_bytes, file) == body_bytes;
    return fclose(file) == 0 && written;
}

/* Not mkstemp, whose files ignore the umask. */
static FILE *create_beside(const char *path, char temporary[PATH_MAX])
{
    static atomic_uint serial;
    FILE *file = NULL;
    do {
        errno = ENAMETOOLONG;
        if (snprintf(temporary, PATH_MAX, "%s.%d-%u~", path, (int)getpid(), serial++) < PATH_MAX)
            file = fopen(temporary, "wbxe");
    } while (!file && errno == EEXIST);
    return file;
}

bool tni_file_replace(const char *path, const void *header, size_t header_bytes, const void *body,
                      size_t body_bytes)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        FILE *stream = fopen(path, "wbe");
        return stream && write_and_close(stream, header, header_bytes, body, body_bytes);
    }
    char resolved[PATH_MAX];
    char temporary[PATH_MAX];
    if (exists && (access(path, W_OK) != 0 || !realpath(path, resolved)))
        return false;
    const char *target = exists ? resolved : path;
    FILE *file = create_beside(target, temporary);
    if (!file)
        return false;
    if (exists)
        fchmod(fileno(file), old.st_mode & ACCESSPERMS);
    if (write_and_close(file, header, header_bytes, body, body_bytes) &&
        rename(temporary, target) == 0)
        return true;
    int cause = errno;
    unlink(temporary);
    errno = cause;
    return false;
}
