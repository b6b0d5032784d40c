/* Times the rows of a file such as bench/rows.txt, fused and unfused, beside the device's copy
 * rate. Usage: suite FILE [ROW...]. docs/performance.md has the method. */
#include "tools/measure.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { LINE_BYTES = 1024 };

typedef struct row {
    char name[LINE_BYTES], expression[LINE_BYTES], inputs[LINE_BYTES];
} row;

/* Up to the next empty line. False at the end of the file. */
static bool read_row(FILE *file, bool gpu, row *r)
{
    char line[LINE_BYTES];
    *r = (row){.name = ""};
    while (fgets(line, sizeof line, file) && (*line != '\n' || !*r->name)) {
        if (strncmp(line, "cpu ", 4) == 0 || (gpu && strncmp(line, "gpu ", 4) == 0))
            snprintf(r->inputs, sizeof r->inputs, "%s", line + 4);
        else if (*line != '#' && !*r->name)
            sscanf(line, "%1023[^:\n]: %1023[^\n]", r->name, r->expression);
    }
    return *r->name;
}

static bool run_row(row *r, tn_device *device)
{
    workspace inputs = {.device = device};
    measurement m;
    bool done = true;
    char *rest = r->inputs;
    for (const char *input; done && (input = strtok_r(rest, " \n", &rest));)
        done = workspace_add(&inputs, input);
    done = done && measure(&inputs, r->expression, &m);
    workspace_release(&inputs);
    if (done)
        printf("| %-13s | %8.3f | %7" PRIu64 " | %10.3f | %7" PRIu64
               " | %7.1fx | %7.0f%% | %9.0f |\n",
               r->name, m.fused.ms, m.fused.kernels, m.unfused.ms, m.unfused.kernels,
               m.unfused.ms / m.fused.ms, 100 * share_of_copy_rate(&m, &m.fused), m.copy_gb_s);
    fflush(stdout);
    return done;
}

static bool is_among(const char *name, char **names, int count)
{
    while (count > 0 && strcmp(name, names[count - 1]) != 0)
        count--;
    return count > 0;
}

static bool run_rows(FILE *file, tn_device *device, char **names, int count)
{
    const tn_device_info *info = tn_device_describe(device);
    printf("%s (%s), %s %s\n\n", info->name, info->type_name, info->platform, info->driver);
    printf("| Row           | Fused ms | Kernels | Unfused ms | Kernels | Speed-up | Roofline | "
           "Copy GB/s |\n"
           "|---------------|---------:|--------:|-----------:|--------:|---------:|---------:|----"
           "------:|\n");
    bool done = true;
    int found = 0;
    for (row r; read_row(file, info->type == TN_DEVICE_GPU, &r);) {
        if (count == 0 || is_among(r.name, names, count)) {
            done &= run_row(&r, device);
            found++;
        }
    }
    return done && (found >= count || complain("not all of those rows are in the file"));
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return !complain("usage: suite FILE [ROW...]");
    tn_device *device = tn_device_default();
    if (!device)
        return !succeeded(TN_ERROR_DEVICE);
    FILE *file = fopen(argv[1], "re");
    if (!file)
        return !complain("%s: %s", argv[1], strerror(errno));
    bool done = run_rows(file, device, argv + 2, argc - 2);
    fclose(file);
    return !done;
}
