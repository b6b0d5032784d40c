/* How the time of the ordered operations grows with ten times the elements. */
#include "tools/measure.h"

#include <inttypes.h>
#include <stdio.h>

static const struct row {
    const char *name, *expression;
    int64_t size;
} rows[] = {
    {"sort", "sort(x)", 10000000},
    {"cumsum", "cumsum(x, 0)", 100000000},
    {"topk of 10", "topk(x, 10)", 10000000},
    {"scatter-add to 256", "scatter(zeros(256), bins, x, 0, 'add')", 10000000},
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

int main(void)
{
    printf("| Operation          |  Elements | A tenth, ms |  All, ms | Ratio |\n"
           "|--------------------|----------:|------------:|---------:|------:|\n");
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        double tenth = 0;
        double all = 0;
        if (!time_at(row, row->size / 10, &tenth) || !time_at(row, row->size, &all))
            return 1;
        printf("| %-18s | %9" PRId64 " | %11.3f | %8.3f | %5.1f |\n", row->name, row->size, tenth,
               all, all / tenth);
        fflush(stdout);
    }
    return 0;
}
