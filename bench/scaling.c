/* How time grows with ten times the elements of an ordered operation, or the nodes of a graph. */
#include "tools/measure.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct row {
    const char *name, *expression;
    int64_t size;
} rows[] = {
    {"sort", "sort(x)", 10000000},
    {"cumsum", "cumsum(x, 0)", 100000000},
    {"topk of 10", "topk(x, 10)", 10000000},
    {"scatter-add to 256", "scatter(zeros(256), bins, x, 0, 'add')", 10000000},
    {"a chain of terms", NULL, 100000},
    {"a tree of terms", NULL, 100000},
};

static bool time_at(const struct row *row, int64_t size, double *ms)
{
    char values[64];
    char bins[64];
    snprintf(values, sizeof values, "x=f32:%" PRId64, size);
    snprintf(bins, sizeof bins, "bins=i32:%" PRId64 ":0:256", size);
    workspace inputs = {.device = tn_device_default()};
    measurement m = {0};
    bool done = workspace_add(&inputs, values) && workspace_add(&inputs, bins) &&
                measure(&inputs, row->expression, &m);
    workspace_release(&inputs);
    *ms = m.fused.ms;
    return done;
}

/* A sum of that many different small terms, as a chain or a tree: built, planned and run. */
static bool time_graph(bool as_tree, int64_t count, double *ms)
{
    tn_tensor *terms = calloc((size_t)count, sizeof *terms);
    tn_tensor x = tn_ones(tn_device_default(), TN_F32, TN_DIMS(8));
    double runs[5];
    bool done = terms && succeeded(tn_eval(&x, 1));
    for (int run = 0; run < COUNT_OF(runs) && done; run++) {
        double start = now_ms();
        tn_scope_begin();
        for (int64_t i = 0; i < count; i++)
            terms[i] = tn_mul(x, tn_int(i));
        for (int64_t width = 1; width < count; width = as_tree ? 2 * width : width + 1)
            for (int64_t i = 0; i + width < count; i += as_tree ? 2 * width : count)
                terms[i] = tn_add(terms[i], terms[i + width]);
        done = succeeded(tn_eval(terms, 1)) && succeeded(tn_synchronize(tn_device_of(x)));
        tn_scope_end(TN_NONE);
        runs[run] = now_ms() - start;
    }
    free(terms);
    tn_release(x);
    *ms = done ? median_of(runs, COUNT_OF(runs)) : 0;
    return done;
}

static bool time_row(const struct row *row, int64_t size, double *ms)
{
    return row->expression ? time_at(row, size, ms)
                           : time_graph(strstr(row->name, "tree"), size, ms);
}

int main(void)
{
    printf("| Operation          |  Elements | A tenth, ms |  All, ms | Ratio |\n"
           "|--------------------|----------:|------------:|---------:|------:|\n");
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        double tenth = 0;
        double all = 0;
        if (!time_row(row, row->size / 10, &tenth) || !time_row(row, row->size, &all))
            return 1;
        printf("| %-18s | %9" PRId64 " | %11.3f | %8.3f | %5.1f |\n", row->name, row->size, tenth,
               all, all / tenth);
        fflush(stdout);
    }
    return 0;
}
