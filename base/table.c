#include "base/table.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

typedef struct table_entry {
    struct table_entry *next;
    void *value;
    size_t key_bytes;
    char key[];
} table_entry;

static size_t bucket_of(const void *key, size_t key_bytes)
{
    return XXH3_64bits(key, key_bytes) % TABLE_BUCKETS;
}

void *tni_table_find(const table *map, const void *key, size_t key_bytes)
{
    for (table_entry *entry = map->buckets[bucket_of(key, key_bytes)]; entry; entry = entry->next)
        if (entry->key_bytes == key_bytes && memcmp(entry->key, key, key_bytes) == 0)
            return entry->value;
    return NULL;
}

bool tni_table_insert(table *map, const void *key, size_t key_bytes, void *value)
{
    table_entry *entry = malloc(sizeof *entry + key_bytes);
    if (!entry)
        return false;
    table_entry **bucket = &map->buckets[bucket_of(key, key_bytes)];
    *entry = (table_entry){*bucket, value, key_bytes};
    memcpy(entry->key, key, key_bytes);
    *bucket = entry;
    return true;
}

void tni_table_clear(table *map, void (*release)(void *value))
{
    for (int i = 0; i < TABLE_BUCKETS; i++) {
        while (map->buckets[i]) {
            table_entry *entry = map->buckets[i];
            map->buckets[i] = entry->next;
            release(entry->value);
            free(entry);
        }
    }
}
