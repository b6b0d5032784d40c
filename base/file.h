/* Writing a file so that no reader ever sees half of it. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include <stdbool.h>
#include <stddef.h>

/* Writes a header and a body beside `path`, then renames them into place. A link is followed, and
 * a pipe or device is written directly. False with errno set on failure. */
bool tni_file_replace(const char *path, const void *header, size_t header_bytes, const void *body,
                      size_t body_bytes);

#endif
