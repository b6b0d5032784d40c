/* Program binaries and tunings on disk. The cache only ever saves time: any trouble with it is a
 * miss. */
#include "base/file.h"
#include "runtime/device/internal.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define CACHE_LIMIT (256 * MIB)

enum { STORES_PER_TRIM = 16, KEY_DIGITS = 32 };
enum { TOO_SMALL_TO_EVICT = 256 }; /* which spares tunings: they take minutes to find again */

typedef struct entry_header {
    uint128 key;
    uint64_t bytes, checksum;
} entry_header;

uint128 tni_disk_cache_key(const tn_device *device, const char *subject)
{
    const char *const setting[] = {device->name, device->platform, device->driver,
                                   device->build_options};
    uint64_t seed = 0;
    for (int i = 0; i < COUNT_OF(setting); i++)
        seed = XXH3_64bits_withSeed(setting[i], strlen(setting[i]), seed);
    XXH128_hash_t hash = XXH3_128bits_withSeed(subject, strlen(subject), seed);
    return (uint128)hash.high64 << 64 | hash.low64;
}

static bool folder_name(char path[PATH_MAX])
{
    static const char *const choices[][2] = {
        {"TENSORCL_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/tensorcl"}, {"HOME", "/.cache/tensorcl"}};
    for (int i = 0; i < COUNT_OF(choices); i++) {
        const char *base = getenv(choices[i][0]);
        if (base && *base)
            return snprintf(path, PATH_MAX, "%s%s", base, choices[i][1]) < PATH_MAX;
    }
    return false;
}

static void make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    mkdir(path, S_IRWXU);
}

/* A binary is code that this process will run, so nothing that others can write to is used. */
static bool is_private(const struct stat *status)
{
    return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

static bool entry_name(uint128 key, bool create, char path[PATH_MAX])
{
    char folder[PATH_MAX];
    struct stat status;
    if (!folder_name(folder))
        return false;
    if (create)
        make_folders(folder);
    return stat(folder, &status) == 0 && is_private(&status) &&
           snprintf(path, PATH_MAX, "%s/%016" PRIx64 "%016" PRIx64 ".bin", folder,
                    (uint64_t)(key >> 64), (uint64_t)key) < PATH_MAX;
}

static void *read_entry(int file, uint128 key, size_t *bytes)
{
    entry_header header;
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || !is_private(&status) ||
        status.st_size > CACHE_LIMIT || read(file, &header, sizeof header) != sizeof header ||
        header.key != key || header.bytes != (uint64_t)status.st_size - sizeof header)
        return NULL;
    *bytes = header.bytes;
    void *body = malloc(*bytes);
    if (body && read(file, body, *bytes) == (ssize_t)*bytes &&
        XXH3_64bits(body, *bytes) == header.checksum)
        return body;
    free(body);
    return NULL;
}

void *tni_disk_cache_load(uint128 key, size_t *bytes)
{
    char path[PATH_MAX];
    int file = entry_name(key, false, path) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (file < 0)
        return NULL;
    void *body = read_entry(file, key, bytes);
    if (body)
        futimens(file, NULL); /* its time is that of its last use */
    close(file);
    return body;
}

bool tni_disk_cache_is_writable(void)
{
    char path[PATH_MAX];
    return entry_name(0, true, path) && access(dirname(path), W_OK) == 0;
}

/* Also one that a killed process left half written. The folder may hold other files too. */
static bool is_entry(const char *name)
{
    return strspn(name, "0123456789abcdef") == KEY_DIGITS &&
           (strcmp(name + KEY_DIGITS, ".bin") == 0 ||
            fnmatch(".bin.*~", name + KEY_DIGITS, 0) == 0);
}

/* Removes the entries last used before `cutoff`. Returns the bytes of the rest, and their mean
 * time. */
static int64_t remove_older(DIR *folder, double cutoff, double *mean_time)
{
    int64_t bytes = 0;
    double weighted = 0;
    rewinddir(folder);
    for (struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (!is_entry(entry->d_name) ||
            fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            status.st_size < TOO_SMALL_TO_EVICT)
            continue;
        if ((double)status.st_mtime <= cutoff) {
            unlinkat(dirfd(folder), entry->d_name, 0);
        } else {
            bytes += status.st_size;
            weighted += (double)status.st_mtime * (double)status.st_size;
        }
    }
    *mean_time = weighted / (double)max64(bytes, 1) + 0.5;
    return bytes;
}

/* The older part goes, for as long as the cache is too large. */
static void trim(const char *path)
{
    DIR *folder = opendir(path);
    for (double cutoff = -INFINITY;
         folder && remove_older(folder, cutoff, &cutoff) > CACHE_LIMIT;) {
    }
    if (folder)
        closedir(folder);
}

bool tni_disk_cache_store(uint128 key, const void *body, size_t bytes)
{
    static atomic_uint stores;
    char path[PATH_MAX];
    entry_header header = {key, bytes, XXH3_64bits(body, bytes)};
    replacement r;
    bool stored = entry_name(key, false, path) && tni_file_begin(&r, path, FILE_FOR_CACHE) &&
                  tni_file_end(&r, fwrite(&header, sizeof header, 1, r.file) == 1 &&
                                       fwrite(body, 1, bytes, r.file) == bytes);
    if (stored && stores++ % STORES_PER_TRIM == 0)
        trim(dirname(path));
    return stored;
}
