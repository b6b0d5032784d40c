#ifndef TESTS_FUZZ_TARGETS_H
#define TESTS_FUZZ_TARGETS_H

#include <tensorcl/tensorcl.h>

/* Takes the bytes as a sequence of calls. */
void fuzz_calls(const uint8_t *data, size_t size);

#endif
