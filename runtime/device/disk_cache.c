/* Program binaries and tunings on disk. The cache only ever saves time: any trouble with it is a
 * miss. */
#include "base/file.h"
#include "runtime/device/internal.h"

#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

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

/* A binary is code that this process will run, so a folder that others can write to is not used. */
static bool entry_name(uint128 key, bool create, char path[PATH_MAX])
{
    char folder[PATH_MAX];
    struct stat status;
    if (!folder_name(folder))
        return false;
    if (create)
        make_folders(folder);
    return stat(folder, &status) == 0 && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH)) &&
           snprintf(path, PATH_MAX, "%s/%016" PRIx64 "%016" PRIx64 ".bin", folder,
                    (uint64_t)(key >> 64), (uint64_t)key) < PATH_MAX;
}

static void *read_entry(FILE *file, uint128 key, size_t *bytes)
{
    entry_header header;
    struct stat status;
    if (fstat(fileno(file), &status) != 0 || fread(&header, sizeof header, 1, file) != 1 ||
        header.key != key || header.bytes != (uint64_t)status.st_size - sizeof header)
        return NULL;
    *bytes = header.bytes;
    void *body = malloc(*bytes);
    if (body && fread(body, *bytes, 1, file) == 1 && XXH3_64bits(body, *bytes) == header.checksum)
        return body;
    free(body);
    return NULL;
}

void *tni_disk_cache_load(uint128 key, size_t *bytes)
{
    char path[PATH_MAX];
    FILE *file = entry_name(key, false, path) ? fopen(path, "rbe") : NULL;
    if (!file)
        return NULL;
    void *body = read_entry(file, key, bytes);
    fclose(file);
    return body;
}

bool tni_disk_cache_is_writable(void)
{
    char path[PATH_MAX];
    return entry_name(0, true, path) && access(dirname(path), W_OK) == 0;
}

bool tni_disk_cache_store(uint128 key, const void *body, size_t bytes)
{
    char path[PATH_MAX];
    entry_header header = {key, bytes, XXH3_64bits(body, bytes)};
    return entry_name(key, false, path) &&
           tni_file_replace(path, &header, sizeof header, body, bytes);
}
