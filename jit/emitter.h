/* What emit.c, emitter.c and access.c share. Each function returns the number of an instruction. */
#ifndef JIT_EMITTER_H
#define JIT_EMITTER_H

#include "jit/product.h"

typedef struct emitted_sum {
    affine terms;
    int instruction;
} emitted_sum;

typedef struct emitter {
    const compiler *c;
    const lowered *k;
    const schedule *s;
    launch *out;
    kernel_code *header;
    LIST(instruction) code;
    LIST(emitted_sum) sums;
    int first_output;
    int size_room; /* how many more sizes fit among the arguments */
    int counters[LOOP_COUNT];
    int lane_indices;                         /* LOOP_LANES' counter for each lane */
    int quotients[LOOP_COUNT][MAX_LOOP_AXES]; /* of a counter by the extents after an axis */
    int *atoms, *values;                      /* their instructions, or NONE until needed */
} emitter;

static inline instruction make(instruction_kind kind, int a, int b, int c)
{
    return (instruction){.kind = (uint8_t)kind, .operands = {a, b, c}};
}

/* emitter.c */

int tni_emit_instruction(emitter *e, instruction in);
int tni_emit_binary(emitter *e, instruction_kind kind, int a, int b);
int tni_emit_literal(emitter *e, uint64_t number);
int tni_emit_parameter(emitter *e, instruction_kind kind, tn_dtype dtype, argument source);

/* A node's buffer, which is passed once, and one of its parameters as an index. */
int tni_emit_buffer(emitter *e, instruction_kind kind, int node);
int tni_emit_offset(emitter *e, int node, int parameter);

/* An argument if there is room. Negative numbers wrap, and so does the arithmetic on them. */
int tni_emit_size(emitter *e, uint64_t number);

/* Returns the quotient, and leaves the remainder in `index`. */
int tni_emit_division(emitter *e, int *index, int64_t divisor);

/* sum + index * factor, where `sum` may be NONE. */
int tni_emit_term(emitter *e, int sum, int index, int64_t factor);

/* A loop's counter over the extents after its axis `i`. */
int tni_counter_quotient(emitter *e, loop_role role, int i);

/* An index takes three calls: its atoms, all that is not on LOOP_LANES (or NONE), and the rest. */
void tni_emit_atoms(emitter *e, affine index);
int tni_emit_base(emitter *e, affine index);
int tni_emit_lane_terms(emitter *e, int base, affine index);

/* access.c */

/* Chooses how a load or store reaches memory, and sets its operands after the buffer. */
void tni_emit_address(emitter *e, const value *v, instruction *in);

/* product_emit.c */

/* Fills in the header's `product`. */
void tni_emit_block(emitter *e, const blocking *b, int item);

#endif
