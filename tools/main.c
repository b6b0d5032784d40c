/* The command line. It is not read with getopt, since an expression may start with a minus. */
#include "tools/commands.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_DONE, EXIT_FAILED, EXIT_USAGE };
enum { TUNING_SECONDS = 120 };

static const char usage[] =
    "usage: tensorcl devices\n"
    "       tensorcl eval EXPR [INPUT...] [-o FILE.npy]...\n"
    "       tensorcl bench EXPR [INPUT...] [--json]\n"
    "       tensorcl explain EXPR [INPUT...] [--source | --graphviz]\n"
    "       tensorcl tune [--seconds N]\n"
    "\n"
    "EXPR has NumPy's syntax, with 't = ...;' for named steps and commas for several results.\n"
    "INPUT is NAME=FILE.npy, NAME=FILE.safetensors:TENSOR, or for random data\n"
    "NAME=DTYPE:SHAPE[:LOW:HIGH], as in a=f32:512x512.\n"
    "\n"
    "  -o FILE.npy   save a result instead of printing it; once for each result\n"
    "  --json        print the timings as one JSON object\n"
    "  --source      print each kernel's OpenCL C too\n"
    "  --graphviz    print a graph with a box for each kernel instead\n"
    "  --seconds N   how long to search for the best matrix products; 120 if not given\n"
    "\n"
    "TENSORCL_DEVICE picks a device by index, type or name. TENSORCL_FUSION=0 turns fusion off.\n";

static const struct command {
    const char *name, *options[2];
    bool (*run)(const options *o, const workspace *inputs);
} commands[] = {
    {"eval", {"-o", ""}, command_eval},
    {"bench", {"--json", ""}, command_bench},
    {"explain", {"--source", "--graphviz"}, command_explain},
};

static bool print_help(void)
{
    printf("%s\nFunctions:", usage);
    const tn_operation *operation = NULL;
    for (int i = 0, column = INT16_MAX; (operation = tn_operation_get(i)); i++) {
        if (column > 80)
            column = printf("\n ");
        column += printf(" %s", operation->name);
    }
    return puts("") >= 0;
}

static bool looks_like_option(const char *text)
{
    return strcmp(text, "-o") == 0 ||
           (strncmp(text, "--", 2) == 0 && isalpha((unsigned char)text[2]));
}

/* Leaves the inputs at the front of `words`, and their number in `count`. */
static bool parse_options(const struct command *command, char **words, int *count, options *o)
{
    int inputs = 0;
    for (int i = 0; i < *count; i++) {
        if (!looks_like_option(words[i]) && !o->expression)
            o->expression = words[i];
        else if (!looks_like_option(words[i]))
            words[inputs++] = words[i];
        else if (strcmp(words[i], command->options[0]) != 0 &&
                 strcmp(words[i], command->options[1]) != 0)
            return complain("%s has no option %s", command->name, words[i]);
        else if (strcmp(words[i], "--json") == 0)
            o->json = true;
        else if (strcmp(words[i], "--source") == 0)
            o->source = true;
        else if (strcmp(words[i], "--graphviz") == 0)
            o->graphviz = true;
        else if (++i < *count && o->output_count < MAX_RESULTS)
            o->outputs[o->output_count++] = words[i];
        else
            return complain("-o needs a file name, and can be given %d times", MAX_RESULTS);
    }
    *count = inputs;
    return o->expression || complain("%s needs an expression", command->name);
}

static int run(const struct command *command, char **words, int count)
{
    options o = {0};
    if (!parse_options(command, words, &count, &o))
        return EXIT_USAGE;
    workspace inputs = {.device = tn_device_default()};
    bool done = inputs.device || succeeded(TN_ERROR_DEVICE);
    for (int i = 0; i < count && done; i++)
        done = workspace_add(&inputs, words[i]);
    done = done && command->run(&o, &inputs);
    workspace_release(&inputs);
    return done ? EXIT_DONE : EXIT_FAILED;
}

static int tune(char **words, int count)
{
    char *end = "";
    double seconds = count == 2 ? strtod(words[1], &end) : TUNING_SECONDS;
    if ((count != 0 && (count != 2 || strcmp(words[0], "--seconds") != 0)) || *end ||
        !(seconds > 0)) {
        complain("tune takes only --seconds and a positive number");
        return EXIT_USAGE;
    }
    return command_tune(seconds) ? EXIT_DONE : EXIT_FAILED;
}

static int dispatch(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0)
            return print_help() ? EXIT_DONE : EXIT_FAILED;
    if (argc == 2 && strcmp(argv[1], "--version") == 0)
        return printf("tensorcl %s\n", tn_version()) > 0 ? EXIT_DONE : EXIT_FAILED;
    if (argc == 2 && strcmp(argv[1], "devices") == 0)
        return command_devices() ? EXIT_DONE : EXIT_FAILED;
    if (argc > 1 && strcmp(argv[1], "tune") == 0)
        return tune(argv + 2, argc - 2);
    for (int i = 0; argc > 1 && i < COUNT_OF(commands); i++)
        if (strcmp(argv[1], commands[i].name) == 0)
            return run(&commands[i], argv + 2, argc - 2);
    if (argc > 1)
        complain("'%s%s' is not a command", argv[1], argc > 2 ? " ..." : "");
    fputs(usage, stderr);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    int status = dispatch(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    complain("cannot write the output: %s", strerror(errno));
    return EXIT_FAILED;
}
