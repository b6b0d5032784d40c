/* The benchmark suite: each row fused and unfused, beside the device's copy rate.
 * Usage: suite [ROW...]. docs/performance.md has the method. */
#include "tools/measure.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAX_INPUTS = 5 };

#define GELU(x) "0.5*" x "*(1 + tanh(0.7978845608*(" x " + 0.044715*" x "*" x "*" x ")))"
#define COMPARE_CHAIN "where((a > b) & (c <= 0.5), a*b + c, abs(a - c))"

/* An input as it is on a CPU device, and scaled up for a GPU. */
#define SIZED(name, on_cpu, on_gpu) \
    { \
        name on_cpu, name on_gpu \
    }
#define LONG(name) SIZED(name, "16777216", "268435456")
#define QUARTER(name, range) SIZED(name, "4194304" range, "67108864" range)
#define SQUARE(name) SIZED(name, "4096x4096", "16384x16384")
#define SMALL(name) SIZED(name, "1000", "1000")

static const struct row {
    const char *name, *expression;
    const char *inputs[MAX_INPUTS][2];
} rows[] = {
    {"gelu", GELU("x"), {SIZED("x=f32:", "16777216:-4:4", "268435456:-4:4")}},
    {"compare_chain", COMPARE_CHAIN, {LONG("a=f32:"), LONG("b=f32:"), LONG("c=f32:")}},
    {"int_chain",
     "where((a*3 + b) % 7 < 3, clip(a - b, -100, 100), a ^ b)",
     {LONG("a=i32:"), LONG("b=i32:")}},
    {"adam",
     "m = 0.9*m + 0.1*g; v = 0.999*v + 0.001*g*g; m, v, p - 0.001*m/(sqrt(v) + 1e-8)",
     {QUARTER("p=f32:", ""), QUARTER("g=f32:", ""), QUARTER("m=f32:", ""),
      QUARTER("v=f32:", ":0:1")}},
    {"transpose_add", "a.T + b", {SQUARE("a=f32:"), SQUARE("b=f32:")}},
    {"mse", "mean((a - b)*(a - b))", {LONG("a=f32:"), LONG("b=f32:")}},
    {"column_sum", "sum(a, 0)", {SQUARE("a=f32:")}},
    {"argmax_rows", "argmax(a, 1)", {SQUARE("a=f32:")}},
    {"cumsum_rows", "cumsum(a, 1)", {SQUARE("a=f32:")}},
    {"softmax", "p = exp(a - max(a, -1, True)); p / sum(p, -1, True)", {SQUARE("a=f32:")}},
    {"layernorm",
     "d = x - mean(x, -1, True); d / sqrt(mean(d*d, -1, True) + 1e-5) * scale + shift",
     {SIZED("x=f32:", "16384x768", "262144x768"), SIZED("scale=f32:", "768", "768"),
      SIZED("shift=f32:", "768", "768")}},
    {"sort_rows", "sort(a, 1)", {SIZED("a=f32:", "1024x1024", "16384x1024")}},
    {"matmul",
     "a @ b",
     {SIZED("a=f32:", "1024x1024", "4096x4096"), SIZED("b=f32:", "1024x1024", "4096x4096")}},
    {"mlp",
     "h = x @ w1 + b1; " GELU("h") " @ w2 + b2",
     {SIZED("x=f32:", "512x768", "2048x3072"), SIZED("w1=f32:", "768x3072", "3072x12288"),
      SIZED("b1=f32:", "3072", "12288"), SIZED("w2=f32:", "3072x768", "12288x3072"),
      SIZED("b2=f32:", "768", "3072")}},
    {"attention",
     "softmax(q @ k.mT * 0.125) @ v",
     {SIZED("q=f32:", "12x512x64", "12x2048x256"), SIZED("k=f32:", "12x512x64", "12x2048x256"),
      SIZED("v=f32:", "12x512x64", "12x2048x256")}},
    {"small_chain", COMPARE_CHAIN, {SMALL("a=f32:"), SMALL("b=f32:"), SMALL("c=f32:")}},
};

static bool run_row(const struct row *row, tn_device *device)
{
    bool scaled = tn_device_describe(device)->type == TN_DEVICE_GPU;
    workspace inputs = {.device = device};
    measurement m;
    bool done = true;
    for (int i = 0; i < MAX_INPUTS && row->inputs[i][0] && done; i++)
        done = workspace_add(&inputs, row->inputs[i][scaled]);
    done = done && measure(&inputs, row->expression, &m);
    workspace_release(&inputs);
    if (done)
        printf("| %-13s | %8.3f | %7" PRIu64 " | %10.3f | %7" PRIu64
               " | %7.1fx | %7.0f%% | %9.0f |\n",
               row->name, m.fused.ms, m.fused.kernels, m.unfused.ms, m.unfused.kernels,
               m.unfused.ms / m.fused.ms, 100 * share_of_copy_rate(&m, &m.fused), m.copy_gb_s);
    fflush(stdout);
    return done;
}

static const struct row *row_named(const char *name)
{
    for (int i = 0; i < COUNT_OF(rows); i++)
        if (strcmp(rows[i].name, name) == 0)
            return &rows[i];
    complain("the suite has no row %s", name);
    return NULL;
}

int main(int argc, char **argv)
{
    tn_device *device = tn_device_default();
    if (!device)
        return !succeeded(TN_ERROR_DEVICE);
    const tn_device_info *info = tn_device_describe(device);
    printf("%s (%s), %s %s\n\n", info->name, info->type_name, info->platform, info->driver);
    printf("| Row           | Fused ms | Kernels | Unfused ms | Kernels | Speed-up | Roofline | "
           "Copy GB/s |\n"
           "|---------------|---------:|--------:|-----------:|--------:|---------:|---------:|----"
           "------:|\n");
    bool done = true;
    for (int i = 0; i < (argc > 1 ? argc - 1 : COUNT_OF(rows)); i++) {
        const struct row *row = argc > 1 ? row_named(argv[i + 1]) : &rows[i];
        done &= row && run_row(row, device);
    }
    return !done;
}
