#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Not mkstemp, whose files ignore the umask. */
static int create_beside(replacement *r, mode_t mode)
{
    static atomic_uint serial;
    int descriptor = -1;
    do {
        errno = ENAMETOOLONG;
        if (snprintf(r->temporary, PATH_MAX, "%s.%d-%u~", r->target, (int)getpid(), serial++) <
            PATH_MAX)
            descriptor = open(r->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    } while (descriptor < 0 && errno == EEXIST);
    return descriptor;
}

bool tni_file_begin(replacement *r, const char *path, file_use use)
{
    struct stat old;
    bool exists = use == FILE_FOR_USER && stat(path, &old) == 0;
    r->use = use;
    *r->temporary = '\0';
    if (exists && !S_ISREG(old.st_mode))
        return (r->file = fopen(path, "wbe")) != NULL;
    snprintf(r->target, PATH_MAX, "%s", path);
    if (exists && (access(path, W_OK) != 0 || !realpath(path, r->target)))
        return false;
    int descriptor =
        create_beside(r, exists || use == FILE_FOR_CACHE ? S_IRUSR | S_IWUSR : DEFFILEMODE);
    if (descriptor < 0)
        return false;
    if (exists)
        fchmod(descriptor, old.st_mode & ACCESSPERMS);
    r->file = fdopen(descriptor, "wb");
    if (r->file)
        return true;
    close(descriptor);
    unlink(r->temporary);
    errno = ENOMEM;
    return false;
}

bool tni_file_end(replacement *r, bool whole)
{
    bool syncs = *r->temporary && r->use == FILE_FOR_USER;
    whole = whole && !ferror(r->file) && fflush(r->file) == 0 &&
            (!syncs || fsync(fileno(r->file)) == 0);
    whole &= fclose(r->file) == 0;
    if (!*r->temporary || (whole && rename(r->temporary, r->target) == 0))
        return whole;
    int cause = errno;
    unlink(r->temporary);
    errno = cause;
    return false;
}
