/* Lowering: a group becomes a list of values over loop axes, with views folded into addresses. */
#ifndef JIT_LOWER_H
#define JIT_LOWER_H

#include "jit/code.h"
#include "jit/group.h"
#include "jit/index.h"

typedef enum axis_role { AXIS_KEPT, AXIS_REDUCED, AXIS_PART } axis_role;

typedef struct loop_axis {
    int64_t extent;
    axis_role role;
} loop_axis;

typedef enum scalar_form { SCALAR_PLAIN, SCALAR_MULTIPLIER, SCALAR_SHIFT } scalar_form;

typedef struct value {
    instruction_kind kind; /* IN_SKIP_FROM or a later one */
    primitive primitive;
    tn_dtype dtype;
    int operands[MAX_INPUTS], operand_count;
    int node; /* whose buffer or scalar it reads or writes */
    scalar_form form;
    affine index; /* of a load, a store or IN_FROM_INDEX */
    int limit; /* IN_SKIP_FROM ends the item, once its operand is known, if `index` has reached this
                */
} value;

typedef struct lowered {
    loop_axis axes[MAX_LOOP_AXES]; /* outermost first */
    int axis_count;
    int tiled_axis, tile; /* each step of that axis computes this many rows; or NONE and 1 */
    row_order order;
    int64_t part_length;
    index_space space;
    LIST(value) values; /* operands first, stores last */
    int_list nodes;     /* all that it reads, computes or looks through */
} lowered;

lowered tni_lower(compiler *c, const group *g, int group_id);

#endif
