/* A hash table from byte strings, compared whole, to pointers. The caller locks. */
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include <stdbool.h>
#include <stddef.h>

enum { TABLE_BUCKETS = 4096 };

typedef struct table {
    struct table_entry *buckets[TABLE_BUCKETS];
} table;

void *tni_table_find(const table *map, const void *key, size_t key_bytes);

/* Copies the key. False when out of memory. */
bool tni_table_insert(table *map, const void *key, size_t key_bytes, void *value);

void tni_table_clear(table *map, void (*release)(void *value));

#endif
