#include "runtime/graph/handle.h"

#include "base/error.h"

#include <pthread.h>
#include <stdlib.h>
#include <tensorcl/tensor.h>

#define OUT_OF_MEMORY_ID UINT64_MAX
#define FIXED_ERROR(status, message) \
    { \
        .kind = NODE_ERROR, .error = {status, message}, .references = 1 \
    }

typedef struct slot {
    node *node; /* NULL while free */
    uint32_t generation;
    uint32_t next_free; /* plus one */
    bool scoped;
} slot;

typedef struct collected {
    tn_tensor handle;
    int depth;
} collected;

typedef struct scope_stack {
    collected *handles;
    size_t count, capacity;
    int depth;
} scope_stack;

static slot *slots;
static size_t slot_count, slot_capacity;
static uint32_t first_free;  /* plus one */
static uint32_t generations; /* shared by all slots, so that it outlives tn_shutdown */
static _Thread_local scope_stack scopes;
static pthread_key_t thread_exit;
static pthread_once_t thread_exit_once = PTHREAD_ONCE_INIT;

static node out_of_memory = FIXED_ERROR(TN_ERROR_MEMORY, "out of host memory");
static node no_tensor = FIXED_ERROR(TN_ERROR_HANDLE, "a tensor is needed, not TN_NONE");
static node stale =
    FIXED_ERROR(TN_ERROR_HANDLE, "the handle has been released, perhaps by its scope, or never was "
                                 "one; tn_keep takes a tensor out of a scope");

static slot *slot_of(tn_tensor t)
{
    uint32_t index = (uint32_t)t.id;
    bool live = index < slot_count && slots[index].node && slots[index].generation == t.id >> 32;
    return live ? &slots[index] : NULL;
}

node *tni_handle_node(tn_tensor t)
{
    slot *s = slot_of(t);
    if (s)
        return s->node;
    return t.id == 0 ? &no_tensor : t.id == OUT_OF_MEMORY_ID ? &out_of_memory : &stale;
}

static void release_slot(slot *s)
{
    if (!s)
        return;
    s->node->handles--;
    s->node->unscoped -= !s->scoped;
    tni_node_release(s->node);
    *s = (slot){.next_free = first_free};
    first_free = (uint32_t)(s - slots) + 1;
}

/* Doubles an array. NULL, with the array as it was, when out of memory. */
static void *grown(void *items, size_t *capacity, size_t item_bytes)
{
    size_t doubled = *capacity ? 2 * *capacity : 64;
    void *larger = doubled < UINT32_MAX ? realloc(items, doubled * item_bytes) : NULL;
    if (larger)
        *capacity = doubled;
    return larger;
}

static slot *free_slot(void)
{
    if (first_free) {
        slot *s = &slots[first_free - 1];
        first_free = s->next_free;
        return s;
    }
    if (slot_count == slot_capacity) {
        slot *larger = grown(slots, &slot_capacity, sizeof *slots);
        if (!larger)
            return NULL;
        slots = larger;
    }
    return &slots[slot_count++];
}

static void forget_scopes(void *unused)
{
    (void)unused;
    free(scopes.handles);
    scopes = (scope_stack){0};
}

static void create_thread_exit_key(void)
{
    pthread_key_create(&thread_exit, forget_scopes);
}

/* Handles that were released by hand go first, so that a long scope takes no more than it holds. */
static bool make_room_in_scope(void)
{
    if (scopes.count < scopes.capacity)
        return true;
    size_t live = 0;
    for (size_t i = 0; i < scopes.count; i++)
        if (slot_of(scopes.handles[i].handle))
            scopes.handles[live++] = scopes.handles[i];
    scopes.count = live;
    if (live < scopes.capacity / 2)
        return true;
    collected *larger = grown(scopes.handles, &scopes.capacity, sizeof *larger);
    if (!larger)
        return false;
    scopes.handles = larger;
    pthread_once(&thread_exit_once, create_thread_exit_key);
    pthread_setspecific(thread_exit, &scopes);
    return true;
}

static tn_tensor new_handle(node *n, bool scoped)
{
    slot *s = n && (!scoped || make_room_in_scope()) ? free_slot() : NULL;
    if (!s) {
        tni_fail_out_of_memory();
        return (tn_tensor){OUT_OF_MEMORY_ID};
    }
    generations += generations == UINT32_MAX ? 2 : 1;
    *s = (slot){tni_node_retain(n), generations, 0, scoped};
    n->handles++;
    n->unscoped += !scoped;
    tn_tensor t = {(uint64_t)generations << 32 | (uint64_t)(s - slots)};
    if (scoped)
        scopes.handles[scopes.count++] = (collected){t, scopes.depth};
    return t;
}

tn_tensor tni_handle_new(node *n)
{
    return new_handle(n, scopes.depth > 0);
}

tn_tensor tn_error(tn_status status, const char *message)
{
    tni_fail(status == TN_OK ? TN_ERROR_ARGUMENT : status, "%s", message ? message : "");
    tni_graph_lock();
    node *error = tni_node_new_error(tn_last_status(), tn_last_error());
    tn_tensor t = tni_handle_new(error);
    tni_node_release(error);
    tni_graph_unlock();
    return t;
}

tn_status tni_node_status(const node *n)
{
    return n->kind == NODE_ERROR ? tni_fail(n->error.status, "%s", n->error.message) : TN_OK;
}

void tni_handles_release_all(void)
{
    for (size_t i = 0; i < slot_count; i++)
        release_slot(slots[i].node ? &slots[i] : NULL);
    free(slots);
    slots = NULL;
    slot_count = slot_capacity = first_free = 0;
    forget_scopes(NULL);
}

void tn_release(tn_tensor t)
{
    tni_graph_lock();
    release_slot(slot_of(t));
    tni_graph_unlock();
}

tn_tensor tn_keep(tn_tensor t)
{
    if (t.id == 0)
        return TN_NONE;
    tni_graph_lock();
    tn_tensor kept = new_handle(tni_handle_node(t), false);
    tni_graph_unlock();
    return kept;
}

void tn_assign(tn_tensor *variable, tn_tensor t)
{
    if (!variable)
        return;
    tn_tensor old = *variable;
    *variable = tn_keep(t);
    tn_release(old);
}

void tn_scope_begin(void)
{
    scopes.depth++;
}

static void release_innermost_scope(void)
{
    scopes.depth -= scopes.depth > 0;
    while (scopes.count > 0 && scopes.handles[scopes.count - 1].depth > scopes.depth)
        release_slot(slot_of(scopes.handles[--scopes.count].handle));
}

tn_tensor tn_scope_end(tn_tensor result)
{
    tni_graph_lock();
    node *kept = tni_node_retain(tni_handle_node(result));
    release_innermost_scope();
    tn_tensor t = result.id == 0 ? TN_NONE : tni_handle_new(kept);
    tni_node_release(kept);
    tni_graph_unlock();
    return t;
}

void tni_scope_end_keeping(const tn_tensor *results, int count)
{
    for (int i = 0; i < count; i++)
        scopes.count -= slot_of(results[i]) != NULL;
    release_innermost_scope();
    for (int i = 0; i < count; i++) {
        slot *s = slot_of(results[i]);
        if (s && scopes.depth > 0) {
            scopes.handles[scopes.count++] = (collected){results[i], scopes.depth};
        } else if (s) {
            s->scoped = false;
            s->node->unscoped++;
        }
    }
}
