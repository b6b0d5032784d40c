/* OpenCL C has no generics, so the primitives' expressions and the helpers in kernels/ are
 * templates:
 *
 *   $0 $1 $2   the operands
 *   $S $T      the scalar type and its vector, of $N lanes of $B bits
 *   $V $U      the unsigned scalar and vector of that size
 *   $M         the signed vector of that size, which is what a comparison gives
 *   $I         the scalar type of an index
 *   $K         a sort's entry for a key of type $S
 *   $W $A      a sort's cell of entries, and the address space of cells
 *   $C         a routine's primitive over the vectors a and b
 *   $R         marks a rarely run helper, which a CPU compiles once and not into each caller
 *   $Y         marks one that has to be inlined
 *   $F         the function's name, in the helper tn_$F_$S
 *   $EACH(...) the text for each lane, with commas between and $L as the lane's hexadecimal digit
 *
 * A helper is a paragraph of a .cl file, named tn_something_$S or in full. A name in full wins, and
 * tn_$F_$S is the last resort. A kernel's source gets the helpers that it calls, and no others. */
#ifndef JIT_TEMPLATE_H
#define JIT_TEMPLATE_H

#include "jit/code.h"

typedef struct bindings {
    const kernel_code *code;
    tn_dtype dtype; /* one that OpenCL C has */
    const char *operands[3];
    const char *function;
} bindings;

void tni_expand(text *out, const char *template, const bindings *with);

/* Appends the helpers that `source` needs, each before its first caller. */
void tni_write_helpers(text *out, const char *source, const kernel_code *code);

/* The lines between a helper's braces, to be pasted into a kernel. */
char *tni_skeleton(arena *memory, const char *name, const kernel_code *code, tn_dtype dtype);

#endif
