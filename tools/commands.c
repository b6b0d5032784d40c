#include "tools/commands.h"

#include "tools/measure.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <unistd.h>

bool command_devices(void)
{
    int count = tn_device_count();
    if (count == 0)
        return succeeded(TN_ERROR_DEVICE);
    const tn_device *chosen = tn_device_default();
    for (int i = 0; i < count; i++) {
        const tn_device_info *d = tn_device_describe(tn_device_get(i));
        printf("%d: %s (%s%s)\n", i, d->name, d->type_name,
               tn_device_get(i) == chosen ? ", default" : "");
        printf("   %s, driver %s\n", d->platform, d->driver);
        printf("   %d compute units, %.1f GiB, %s, %s schedule\n", d->compute_units,
               (double)d->memory_bytes / 0x1p30, d->has_f64 ? "f64" : "no f64", d->schedule);
    }
    return true;
}

/* A terminal gets one line that is rewritten, and a file only each search's last. */
static void print_progress(const tn_tuning *t, void *seconds)
{
    bool terminal = isatty(STDOUT_FILENO);
    if (terminal || t->finished)
        printf("%s%4.0f of %.0f s  %-9s %s  %3d tried, %d refused  %8.1f -> %8.1f GFLOP/s%s",
               terminal ? "\r" : "", t->seconds, *(double *)seconds, t->engine,
               tn_dtype_name(t->dtype), t->tried, t->refused, t->first_gflops, t->best_gflops,
               t->finished ? "\n" : "");
    fflush(stdout);
}

bool command_tune(double seconds)
{
    tn_device *device = tn_device_default();
    if (!device)
        return succeeded(TN_ERROR_DEVICE);
    printf("Tuning matrix products on %s\n", tn_device_describe(device)->name);
    return succeeded(tn_tune(device, seconds, print_progress, &seconds)) &&
           puts("The winners are stored for later runs.") >= 0;
}

/* Prints and frees text from the library. */
static bool print_owned(char *text, const char *ending)
{
    if (!text)
        return complain("%s", tn_last_error());
    printf("%s%s", text, ending);
    tn_free(text);
    return true;
}

static bool print_result(tn_tensor t)
{
    tn_dims shape = tn_shape(t);
    if (!print_owned(tn_format(t), "\n"))
        return false;
    printf("%s[", tn_dtype_name(tn_dtype_of(t)));
    for (int i = 0; i < shape.count; i++)
        printf("%s%" PRId64, i ? ", " : "", shape.at[i]);
    printf("]\n");
    return true;
}

bool command_eval(const options *o, const workspace *inputs)
{
    results r;
    bool done = expression_build(inputs, o->expression, &r);
    if (done && o->output_count > 0 && o->output_count != r.count)
        done = complain("give -o once for each result: there are %d, and it is given %d time%s",
                        r.count, o->output_count, o->output_count == 1 ? "" : "s");
    done = done && succeeded(tn_eval(r.at, r.count));
    for (int i = 0; i < r.count && done; i++)
        done = o->output_count > 0 ? succeeded(tn_save_npy(r.at[i], o->outputs[i]))
                                   : print_result(r.at[i]);
    results_release(&r);
    return done;
}

bool command_explain(const options *o, const workspace *inputs)
{
    results r;
    bool done =
        expression_build(inputs, o->expression, &r) &&
        print_owned(o->graphviz ? tn_graphviz(r.at, r.count) : tn_explain(r.at, r.count, o->source),
                    "");
    results_release(&r);
    return done;
}

static void print_timing(const char *mode, const measurement *m, const timing *t)
{
    printf("%-8s %10.3f %8" PRIu64 " %9.1f %12.0f%%\n", mode, t->ms, t->kernels,
           gb_per_second(m->bytes, t->ms), 100 * share_of_copy_rate(m, t));
}

static bool print_table(const tn_device_info *device, const measurement *m)
{
    printf("device: %s (%s), copy rate %.1f GB/s\n", device->name, device->type_name, m->copy_gb_s);
    printf("fused and unfused agree %s; medians of %d runs\n\n",
           m->identical ? "bit for bit" : "to rounding", m->runs);
    printf("%-8s %10s %8s %9s %13s\n", "", "ms", "kernels", "GB/s", "of copy rate");
    print_timing("fused", m, &m->fused);
    print_timing("unfused", m, &m->unfused);
    printf("\nspeed-up: %.2fx\n", m->unfused.ms / m->fused.ms);
    return true;
}

static bool print_json(const tn_device_info *device, const char *expression, const measurement *m)
{
    // clang-format off
    json_t *object = json_pack("{ss ss ss sf sf sI sI sf sI sf sf sf sf sb si}",
        "expression", expression,
        "device", device->name,
        "device_type", device->type_name,
        "fused_ms", m->fused.ms,
        "unfused_ms", m->unfused.ms,
        "fused_kernels", (json_int_t)m->fused.kernels,
        "unfused_kernels", (json_int_t)m->unfused.kernels,
        "speedup", m->unfused.ms / m->fused.ms,
        "bytes", (json_int_t)m->bytes,
        "fused_gb_s", gb_per_second(m->bytes, m->fused.ms),
        "unfused_gb_s", gb_per_second(m->bytes, m->unfused.ms),
        "copy_gb_s", m->copy_gb_s,
        "share_of_copy_rate", share_of_copy_rate(m, &m->fused),
        "identical", m->identical,
        "runs", m->runs);
    // clang-format on
    bool printed = json_dumpf(object, stdout, JSON_REAL_PRECISION(6)) == 0 && puts("") >= 0;
    json_decref(object);
    return printed || complain("cannot write the JSON");
}

bool command_bench(const options *o, const workspace *inputs)
{
    measurement m;
    if (!measure(inputs, o->expression, &m))
        return false;
    const tn_device_info *device = tn_device_describe(inputs->device);
    return o->json ? print_json(device, o->expression, &m) : print_table(device, &m);
}
