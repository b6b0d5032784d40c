#include "jit/path.h"

#include "jit/index.h"

#include <string.h>

path_list tni_paths_new(const compiler *c)
{
    path_list paths = {0};
    for (int root = PATH_OUTPUT; root <= PATH_MATRIX; root++)
        PUSH(c->scratch, paths, (path){NONE, NONE, NONE, NONE, false, {0}});
    return paths;
}

static bool same_geometry(const op *a, const op *b)
{
    return a->kind == b->kind && a->rank == b->rank &&
           memcmp(a->shape, b->shape, sizeof a->shape) == 0 &&
           memcmp(a->step, b->step, sizeof a->step) == 0 &&
           memcmp(a->source_axis, b->source_axis, sizeof a->source_axis) == 0;
}

static bool same_step(const compiler *c, const path *a, const path *b)
{
    if (a->broadcast.count > 0)
        return tni_rows_equal(&a->broadcast, &b->broadcast);
    if (a->via == b->via)
        return true;
    /* Offsets and indices are unknown here, so two nodes that have any may differ. */
    return op_of(c, a->via)->kind == OP_VIEW && same_geometry(op_of(c, a->via), op_of(c, b->via)) &&
           tni_view_offset_count(c, a->via) == 0 && tni_view_offset_count(c, b->via) == 0;
}

int tni_path_through(const compiler *c, path_list *paths, const group *g, int from, int via)
{
    const op *o = op_of(c, via);
    if (o->kind == OP_RESHAPE)
        return from;
    bool grows = op_size(o) > op_size(op_of(c, input_of(c, via, 0)));
    path step = {from, via, NONE, paths->at[from].first_child, paths->at[from].repeats || grows,
                 {0}};
    if (o->kind == OP_VIEW)
        step.broadcast = tni_rows_of_broadcast(c, via);
    if (from == g->full_path && g->row_path != NONE && tni_rows_equal(&step.broadcast, &g->rows))
        return g->row_path;
    for (int known = step.next_sibling; known != NONE; known = paths->at[known].next_sibling)
        if (same_step(c, &paths->at[known], &step))
            return known;
    int added = PUSH(c->scratch, *paths, step);
    paths->at[from].first_child = added;
    return added;
}
