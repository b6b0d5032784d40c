/* The stores that do not depend on costs or budgets. */
#include "jit/group.h"
#include "jit/index.h"
#include "jit/matrix.h"

/* A chain of views is never cut while grouping, so it has to fit any kernel's budget. */
enum { MAX_CHAIN_OFFSETS = 16 };

static void require(compiler *c, int node, store_reason reason)
{
    node = below_reshapes(c, node);
    if (!is_stored(c, node))
        c->nodes.at[node].store = (int32_t)reason;
}

/* A product reads a view where it lies if strides can describe it, and needs a copy otherwise. The
 * strides are settled here, whatever else comes to be stored. */
static void require_matrices(compiler *c, int node)
{
    for (int i = 0; i < 3; i++) { /* the first again, since the second's copy may lie beneath it */
        int operand = input_of(c, node, i % 2);
        matrix m;
        bool in_place = tni_matrix_of(c, operand, &m) &&
                        (op_of(c, node)->kind == OP_MATMUL || tni_matrix_suits_blas(c, &m));
        require(c, in_place ? m.node : operand, STORE_MATMUL_OPERAND);
    }
    c->products[node] = tni_gemm_of(c, node);
}

/* Whether computing `value` would read the buffer of `target`. `visits` is scratch. */
static bool reads(const compiler *c, int value, int target, int *visits, int visit)
{
    int_list pending = {0};
    PUSH(c->scratch, pending, value);
    while (pending.count > 0) {
        int node = pending.at[--pending.count];
        if (node == target)
            return true;
        if (node < target || is_stored(c, node) || visits[node] == visit)
            continue;
        visits[node] = visit;
        for (int i = 0; i < op_of(c, node)->arity; i++)
            PUSH(c->scratch, pending, input_of(c, node, i));
    }
    return false;
}

/* An update writes into its target's buffer, so it must not read that buffer meanwhile. */
static void require_update_operands(compiler *c, int update, int *visits)
{
    int target = below_reshapes(c, input_of(c, update, 0));
    require(c, target, STORE_UPDATE_TARGET);
    for (int i = 1; i < op_of(c, update)->arity; i++)
        if (reads(c, input_of(c, update, i), target, visits, update * MAX_INPUTS + i))
            require(c, input_of(c, update, i), STORE_UPDATE_OVERLAP);
}

static void require_operands(compiler *c, int node, int *visits)
{
    const op *o = op_of(c, node);
    require(c, node, STORE_OWN_KERNEL);
    if (op_has_target(o))
        require_update_operands(c, node, visits);
    for (int i = 0; op_is_routine(o) && i < o->arity; i++)
        require(c, input_of(c, node, i), STORE_SORT_OPERAND);
}

void tni_mark_required_stores(compiler *c)
{
    int *visits = NEW(c->scratch, int, c->nodes.count);
    c->products = NEW(c->scratch, const gemm *, c->nodes.count);
    int *chain_offsets = NEW(c->scratch, int, c->nodes.count);
    for (int i = 0; i < c->order.count; i++) {
        int node = c->order.at[i];
        const op *o = op_of(c, node);
        if (op_is_view(o)) {
            int source = input_of(c, node, 0);
            int offsets = tni_view_offset_count(c, node);
            if (chain_offsets[source] + offsets > MAX_CHAIN_OFFSETS)
                require(c, source, STORE_ARGUMENT_LIMIT);
            bool continues = !is_stored(c, below_reshapes(c, source));
            chain_offsets[node] = offsets + (continues ? chain_offsets[source] : 0);
        } else if (op_has_own_launch(o)) {
            require_operands(c, node, visits);
        }
        if (o->kind == OP_MATMUL || o->kind == OP_GEMM)
            require_matrices(c, node);
    }
}
