/* Writing a file so that no reader ever sees half of it. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

/* A cache's file is for its owner alone, and need not outlast a power cut. */
typedef enum file_use { FILE_FOR_USER, FILE_FOR_CACHE } file_use;

typedef struct replacement {
    FILE *file;
    file_use use;
    char target[PATH_MAX], temporary[PATH_MAX];
} replacement;

/* Opens a file beside `path`. A link is followed, and a pipe or device is written directly. These
 * two give false with errno set on failure. */
bool tni_file_begin(replacement *r, const char *path, file_use use);

/* Renames it into place if it is `whole` and nothing has failed, and removes it otherwise. */
bool tni_file_end(replacement *r, bool whole);

#endif
