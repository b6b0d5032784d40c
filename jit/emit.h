/* Turning a lowered, scheduled group into a kernel's code and its launch's arguments. */
#ifndef JIT_EMIT_H
#define JIT_EMIT_H

#include "jit/plan.h"
#include "jit/schedule.h"

void tni_emit(const compiler *c, const group *g, const lowered *k, const schedule *s, launch *out);

/* Decides which of the row's loops computes each instruction, and what is kept between them. */
void tni_assign_stages(kernel_code *code, int64_t steps_per_member, arena *scratch);

#endif
