#include "base/arena.h"

#include "base/numbers.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_BLOCK_BYTES = 4096, FIRST_LIST_ITEMS = 4 };

typedef struct arena_block {
    struct arena_block *next;
    size_t used, capacity;
    _Alignas(max_align_t) char bytes[];
} arena_block;

void *tni_arena_alloc(arena *memory, size_t bytes)
{
    bytes = (size_t)round_up((int64_t)bytes, _Alignof(max_align_t));
    arena_block *block = memory->blocks;
    if (!block || block->capacity - block->used < bytes) {
        size_t capacity = bytes + memory->bytes / 2 + FIRST_BLOCK_BYTES;
        block = calloc(1, sizeof *block + capacity);
        if (!block)
            longjmp(*memory->out_of_memory, 1);
        block->next = memory->blocks;
        block->capacity = capacity;
        memory->blocks = block;
        memory->bytes += capacity;
    }
    block->used += bytes;
    return block->bytes + block->used - bytes;
}

void tni_arena_free(arena *memory)
{
    while (memory->blocks) {
        arena_block *block = memory->blocks;
        memory->blocks = block->next;
        free(block);
    }
    memory->bytes = 0;
}

/* A list's capacity is not stored: it is full exactly when its count is a power of two. */
void *tni_arena_make_room(arena *memory, void *items, int count, size_t item_bytes)
{
    if (count == 0)
        return tni_arena_alloc(memory, FIRST_LIST_ITEMS * item_bytes);
    if (count < FIRST_LIST_ITEMS || (count & (count - 1)) != 0)
        return items;
    size_t bytes = (size_t)count * item_bytes;
    return memcpy(tni_arena_alloc(memory, 2 * bytes), items, bytes);
}

static char *extend(text *out, size_t length)
{
    if (out->length + length >= out->capacity) {
        out->capacity = 2 * (out->length + length) + 1;
        char *larger = tni_arena_alloc(out->memory, out->capacity);
        out->chars = out->chars ? memcpy(larger, out->chars, out->length) : larger;
    }
    out->length += length;
    return out->chars + out->length - length;
}

void tni_text_append(text *out, const char *chars, size_t length)
{
    char *end = extend(out, length);
    if (length > 0)
        memcpy(end, chars, length);
}

void tni_text_printf(text *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *end = extend(out, length);
    va_start(arguments, format);
    vsnprintf(end, length + 1, format, arguments);
    va_end(arguments);
}

static char *write_guarded(text *out, void (*write)(text *, const void *), const void *subject)
{
    if (setjmp(*out->memory->out_of_memory))
        return NULL;
    write(out, subject);
    return strdup(out->chars ? out->chars : "");
}

char *tni_text_collect(void (*write)(text *out, const void *subject), const void *subject)
{
    jmp_buf out_of_memory;
    arena memory = {.out_of_memory = &out_of_memory};
    char *result = write_guarded(&(text){.memory = &memory}, write, subject);
    tni_arena_free(&memory);
    return result;
}
