/* The OpenCL C for single instructions. jit/render.c arranges them into a kernel. */
#ifndef JIT_STATEMENT_H
#define JIT_STATEMENT_H

#include "jit/template.h"

typedef struct writer {
    text out;
    const kernel_code *code;
    int depth;        /* of indentation */
    int loop;         /* over the row that is being written, */
    bool may_overrun; /* inside a loop that repeats its last step and sets `overruns` */
} writer;

/* What an instruction's result is called in the source. */
const char *tni_name_of(const writer *w, int id);

/* A printf whose result is then expanded as a template for the registers of `dtype`. */
const char *tni_phrase(const writer *w, tn_dtype dtype, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A primitive applied to two named values. */
const char *tni_combine(const writer *w, const instruction *reduction, const char *a,
                        const char *b);

/* Writes a line, indented by the braces that open and close lines. */
void tni_line(writer *w, const char *line);

#define LINE(w, dtype, ...) tni_line(w, tni_phrase(w, dtype, __VA_ARGS__))

/* Writes the line that defines or performs an instruction, if it needs one. */
void tni_write_statement(writer *w, int id);

#endif
