/* The tool's subcommands. Each returns whether it succeeded, having complained if not. */
#ifndef TOOLS_COMMANDS_H
#define TOOLS_COMMANDS_H

#include "tools/expression.h"

typedef struct options {
    const char *expression;
    const char *outputs[MAX_RESULTS];
    int output_count;
    bool json, source, graphviz;
} options;

bool command_devices(void);
bool command_tune(double seconds);
bool command_eval(const options *o, const workspace *inputs);
bool command_bench(const options *o, const workspace *inputs);
bool command_explain(const options *o, const workspace *inputs);

#endif
