/* The source of a product's kernel: a skeleton from kernels/, around the generated epilogue. */
#ifndef JIT_PRODUCT_SOURCE_H
#define JIT_PRODUCT_SOURCE_H

#include "jit/statement.h"

/* The constants, types and macros that the skeletons are written in. */
void tni_write_product_definitions(writer *w);

/* All that the kernel does for one item. */
void tni_write_product(writer *w);

#endif
