#include "runtime/device/profile.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

typedef struct total {
    activity sum;
    int64_t calls;
} total;

/* Takes over the event. */
static void write_event(report *r, json_t *entry)
{
    r->incomplete |= fputs(ftell(r->trace) > 0 ? ",\n" : "[\n", r->trace) < 0 ||
                     json_dumpf(entry, r->trace, JSON_COMPACT | JSON_REAL_PRECISION(13)) != 0;
    json_decref(entry);
}

static void trace(report *r, const activity *a)
{
    int track = a->device + 1;
    if (!r->named[track]) {
        const tn_device_info *info =
            track > 0 ? tn_device_describe(tn_device_get(a->device)) : NULL;
        json_t *name = info ? json_sprintf("device %d: %s", a->device, info->name) : NULL;
        write_event(r, json_pack("{ss ss si si s{so}}", "ph", "M", "name", "thread_name", "pid", 1,
                                 "tid", track + 1, "args", "name",
                                 name ? name : json_string(track > 0 ? "device" : "host")));
        r->named[track] = true;
    }
    write_event(r, json_pack("{ss ss ss si si sf sf s{sf sf}}", "ph", "X", "name", a->name.chars,
                             "cat", a->category, "pid", 1, "tid", track + 1, "ts",
                             1e6 * (a->start - r->start), "dur", 1e6 * a->seconds, "args", "bytes",
                             a->bytes, "flops", a->flops));
}

static total *total_for(report *r, const activity *a)
{
    for (total *t = r->totals; t < r->totals + r->count; t++)
        if (t->sum.variant == a->variant && t->sum.device == a->device &&
            t->sum.category == a->category && strcmp(t->sum.name.chars, a->name.chars) == 0)
            return t;
    total *larger = realloc(r->totals, ((size_t)r->count + 1) * sizeof *larger);
    if (!larger)
        return NULL;
    r->totals = larger;
    larger[r->count] = (total){{a->category, a->name, a->variant, .device = a->device}, 0};
    return &larger[r->count++];
}

void tni_report_add(report *r, const activity *a)
{
    if (r->trace)
        trace(r, a);
    total *t = total_for(
        r, a->device < 0
               ? &(activity){a->category, {"(compiling and loading kernels)"}, .device = -1}
               : a);
    r->incomplete |= !t;
    if (!t)
        return;
    t->calls++;
    t->sum.seconds += a->seconds;
    t->sum.bytes += a->bytes;
    t->sum.flops += a->flops;
}

/* Nothing runs at exit, so the list is closed each time, and the next event writes over that. */
bool tni_report_flush(report *r)
{
    long end = r->trace ? ftell(r->trace) : 0;
    if (r->trace)
        r->incomplete |= fputs(end > 0 ? "\n]\n" : "[]\n", r->trace) < 0 || fflush(r->trace) != 0 ||
                         fseek(r->trace, end, SEEK_SET) != 0;
    return !r->incomplete;
}

static int slowest_first(const void *left, const void *right)
{
    const activity *a = left;
    const activity *b = right;
    if ((a->device < 0) != (b->device < 0))
        return a->device < 0 ? 1 : -1;
    return (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

static void write_table(text *out, const void *subject)
{
    const report *r = subject;
    tni_text_printf(out, "%6s %8s %10s %9s %16s  %s\n", "device", "calls", "total ms", "mean us",
                    "rate", "kernel");
    for (const total *t = r->totals; t < r->totals + r->count; t++) {
        const activity *a = &t->sum;
        tni_text_printf(out, a->device < 0 ? "  host" : "%6d", a->device);
        tni_text_printf(out, " %8lld %10.3f %9.1f ", (long long)t->calls, 1e3 * a->seconds,
                        1e6 * a->seconds / (double)t->calls);
        /* A product that does little with each byte is bound by memory. */
        bool computes = a->flops > 8 * a->bytes;
        if (a->bytes + a->flops > 0 && a->seconds > 0)
            tni_text_printf(out, "%8.1f %-7s", 1e-9 * (computes ? a->flops : a->bytes) / a->seconds,
                            computes ? "GFLOP/s" : "GB/s");
        else
            tni_text_printf(out, "%16s", "");
        tni_text_printf(out, "  %s\n", a->name.chars);
    }
}

char *tni_report_table(report *r)
{
    if (r->count > 0)
        qsort(r->totals, (size_t)r->count, sizeof *r->totals, slowest_first);
    return tni_text_collect(write_table, r);
}
