/* Times expressions through C for sweep.py: timer INPUT... reads one on each line, and answers with
 * its median in milliseconds, or with nan. */
#include "tools/measure.h"

#include <math.h>
#include <stdio.h>

enum { MIN_RUNS = 3, MAX_RUNS = 101, BUDGET_MS = 10 };

static double time_expression(const workspace *inputs, const char *source)
{
    double ms[MAX_RUNS];
    int runs = 0;
    if (!time_evaluation(inputs, source, ms))
        return NAN;
    for (double spent = 0; runs < MIN_RUNS || (runs < MAX_RUNS && spent < BUDGET_MS);
         spent += ms[runs++])
        if (!time_evaluation(inputs, source, &ms[runs]))
            return NAN;
    return median_of(ms, runs);
}

int main(int argc, char **argv)
{
    workspace inputs = {.device = tn_device_default()};
    bool ready = true;
    for (int i = 1; i < argc && ready; i++)
        ready = workspace_add(&inputs, argv[i]);
    for (char line[1024]; ready && fgets(line, sizeof line, stdin); fflush(stdout))
        printf("%g\n", time_expression(&inputs, line));
    workspace_release(&inputs);
    return !ready;
}
