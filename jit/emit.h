/* Turning a lowered, scheduled group into a kernel's code and its launch's arguments. The
 * launch's `nodes` must have been filled in. */
#ifndef JIT_EMIT_H
#define JIT_EMIT_H

#include "jit/plan.h"
#include "jit/schedule.h"

void tni_emit(const compiler *c, const group *g, const lowered *k, const schedule *s, launch *out);

/* A call of the routine for `node`, with its buffers and then `sizes`. */
void tni_emit_routine(const compiler *c, int node, const int64_t *sizes, int count,
                      const schedule *s, launch *out);

/* Decides which of the row's loops computes each instruction, and what is kept between them. */
void tni_assign_stages(kernel_code *code, int64_t steps_per_member, arena *scratch);

#endif
