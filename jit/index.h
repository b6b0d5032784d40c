/* Index arithmetic. An index is a sum of atoms with known ranges, so that the divisions which views
 * and reshapes ask for can mostly be worked out while planning. */
#ifndef JIT_INDEX_H
#define JIT_INDEX_H

#include "jit/compiler.h"

enum { MAX_LOOP_AXES = 20 };

typedef struct term {
    int atom;
    int64_t factor;
} term;

/* constant + the sum of factor * atom, sorted by atom. */
typedef struct affine {
    int64_t constant;
    int count;
    const term *terms;
} affine;

typedef enum atom_kind {
    ATOM_AXIS,    /* loop axis `id`, which is also its number as an atom */
    ATOM_OFFSET,  /* parameter `part` of node `id` */
    ATOM_VALUE,   /* the kernel's value `id` */
    ATOM_CLAMPED, /* the dividend, or `max` if that is less */
    ATOM_QUOTIENT,
    ATOM_REMAINDER
} atom_kind;

typedef struct atom {
    atom_kind kind;
    int id, part;
    affine dividend;
    int64_t divisor;
    int64_t max; /* it runs from 0 to this */
} atom;

typedef struct index_space {
    arena *memory;
    LIST(atom) atoms;
    /* A loop axis that, split at this inner size, would have saved a division; or NONE. */
    int axis_to_split;
    int64_t split_size;
} index_space;

typedef struct digit {
    affine value;
    int64_t extent;
} digit;

/* An element of a tensor, as digits in row-major order. Their extents need not be the tensor's
 * shape, which is what makes a reshape free. */
typedef struct position {
    int count;
    const digit *digits;
} position;

affine tni_index_atom(index_space *space, atom wanted);
/* a * factor + b */
affine tni_index_sum(index_space *space, affine a, int64_t factor, affine b);

bool tni_index_equal(affine a, affine b);
int64_t tni_index_factor(affine index, int atom);

affine tni_position_flat(index_space *space, position at);

/* The same element, with a digit for each of `shape`. */
position tni_position_in_shape(index_space *space, position at, const int64_t *shape, int rank);

/* Where an element of an OP_VIEW, or of the value of an OP_UPDATE, lies in the node's input 0. */
position tni_position_in_source(index_space *space, const compiler *c, int node, position at);

/* How many parameters the kernel needs for that. */
int tni_view_offset_count(const compiler *c, int node);

#endif
