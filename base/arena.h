/* Memory that is freed all at once, with growable lists and text inside it. Running out jumps to
 * the owner's setjmp, so the code between has no failure paths of its own. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <setjmp.h>
#include <stddef.h>

typedef struct arena {
    struct arena_block *blocks;
    size_t bytes;
    jmp_buf *out_of_memory;
} arena;

/* Zeroed memory. */
void *tni_arena_alloc(arena *memory, size_t bytes) __attribute__((returns_nonnull));
void tni_arena_free(arena *memory);
void *tni_arena_make_room(arena *memory, void *items, int count, size_t item_bytes)
    __attribute__((returns_nonnull));

#define NEW(memory, type, count) ((type *)tni_arena_alloc(memory, sizeof(type) * (size_t)(count)))

#define LIST(type) \
    struct { \
        type *at; \
        int count; \
    }

/* Appends an item and gives its index. The item's expression must not grow the same list. */
#define PUSH(memory, list, ...) \
    ((list).at = \
         tni_arena_make_room(memory, (list).at, (list).count, sizeof(__typeof__(*(list).at))), \
     (list).at[(list).count] = (__VA_ARGS__), (list).count++)

typedef LIST(int) int_list;

typedef struct text {
    arena *memory;
    char *chars; /* NULL until something is added */
    size_t length, capacity;
} text;

void tni_text_append(text *out, const char *chars, size_t length);
void tni_text_printf(text *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Runs `write` with an arena of its own. Returns its text from malloc, or NULL out of memory. */
char *tni_text_collect(void (*write)(text *out, const void *subject), const void *subject);

#endif
