/* The history that a gradient needs. A tape holds its own references to each step's operands, so an
 * evaluation erases nothing. It follows values and not threads. Everything here needs the graph
 * lock. */
#ifndef RUNTIME_GRAPH_TAPE_H
#define RUNTIME_GRAPH_TAPE_H

#include "runtime/graph/node.h"

enum { MAX_TAPES = 64 }; /* the bits of a node's `tapes` */

/* How a value was made: usually by its node's own op and parameters. */
typedef struct step {
    node *result, *inputs[MAX_INPUTS];
    op op;
    uint64_t parameters[TN_MAX_RANK];
} step;

typedef struct tape {
    uint64_t bit; /* in the nodes that it follows */
    step *steps;  /* in the order that they were taken */
    size_t count, capacity;
} tape;

/* False if MAX_TAPES are running. */
bool tni_tape_begin(tape *t);

/* Stops recording. The steps stay until the tape is freed. */
void tni_tape_stop(tape *t);
void tni_tape_free(tape *t);

/* Adds a step to the running tapes among `tapes`, which then follow its result. False when out of
 * memory. */
bool tni_tape_record(const step *s, uint64_t tapes);

/* The tapes that have to record an operation. */
static inline uint64_t tapes_of(const op *o, node *const *inputs)
{
    uint64_t tapes = 0;
    for (int i = 0; i < o->arity && is_float(o->dtype); i++)
        tapes |= inputs[i]->tapes;
    return tapes;
}

#endif
