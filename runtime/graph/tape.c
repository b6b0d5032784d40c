#include "runtime/graph/tape.h"

#include <stdlib.h>

static tape *tapes_in_use[MAX_TAPES];
static uint64_t running;

bool tni_tape_begin(tape *t)
{
    *t = (tape){0};
    for (int i = 0; i < MAX_TAPES && !t->bit; i++) {
        if (!tapes_in_use[i]) {
            tapes_in_use[i] = t;
            t->bit = (uint64_t)1 << i;
        }
    }
    running |= t->bit;
    return t->bit != 0;
}

void tni_tape_stop(tape *t)
{
    running &= ~t->bit;
}

void tni_tape_free(tape *t)
{
    tni_tape_stop(t);
    for (step *s = t->steps; t->count > 0; t->count--, s++) {
        s->result->tapes &= ~t->bit;
        tni_node_release(s->result);
        for (int i = 0; i < s->op.arity; i++)
            tni_node_release(s->inputs[i]);
    }
    free(t->steps);
    if (t->bit)
        tapes_in_use[__builtin_ctzll(t->bit)] = NULL;
}

static bool append(tape *t, const step *s)
{
    if (t->count == t->capacity) {
        step *larger = realloc(t->steps, (2 * t->capacity + 64) * sizeof *larger);
        if (!larger)
            return false;
        t->steps = larger;
        t->capacity = 2 * t->capacity + 64;
    }
    t->steps[t->count++] = *s;
    tni_node_retain(s->result)->tapes |= t->bit;
    for (int i = 0; i < s->op.arity; i++)
        tni_node_retain(s->inputs[i]);
    return true;
}

bool tni_tape_record(const step *s, uint64_t tapes)
{
    for (tapes &= running; tapes != 0; tapes &= tapes - 1)
        if (!append(tapes_in_use[__builtin_ctzll(tapes)], s))
            return false;
    return true;
}
