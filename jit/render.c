/* A kernel's source: its signature, the division of work, and the order of its stages. */
#include "jit/compiler.h"
#include "jit/product_source.h"
#include "jit/row_loop.h"

#include <stdio.h>
#include <string.h>

enum { SHORT_NAME = 40 };

static const kernel_name routine_names[] = {[OP_SEGMENTS] = {"scatter_segments"},
                                            [OP_SORT] = {"sort_network"},
                                            [OP_SELECT] = {"select_runs"},
                                            [OP_MERGE] = {"merge_runs"}};

/* Adds a word that the name does not have yet, while it is short. */
static void add_word(kernel_name *name, const char *prefix, const char *word)
{
    char added[32];
    size_t length = strlen(name->chars);
    size_t size = (size_t)snprintf(added, sizeof added, "_%s%s", prefix, word);
    for (const char *at = name->chars; (at = strstr(at, added)); at++)
        if (at[size] == '_' || at[size] == '\0')
            return;
    if (length < SHORT_NAME)
        snprintf(name->chars + length, sizeof name->chars - length, "%s", added);
}

static const char *word_for(const instruction *in)
{
    if (in->kind == IN_LOAD && in->access == ACCESS_TILED)
        return "transpose";
    return in->kind == IN_PRIMITIVE    ? tni_primitives[in->primitive].name
           : in->kind == IN_CAST       ? "cast"
           : in->kind == IN_FROM_INDEX ? "iota"
                                       : NULL;
}

/* The family, then what shapes the kernel, and then the elementwise work in order. */
kernel_name tni_kernel_name(const kernel_code *code)
{
    const instruction *end = code->at + code->count;
    if (end[-1].kind == IN_CALL)
        return routine_names[end[-1].literal];
    kernel_name name = code->product.form ? (kernel_name){"matmul"} : (kernel_name){"map"};
    bool loads = false;
    for (const instruction *in = code->at; in < end; in++) {
        name = accumulates(in->kind) ? (kernel_name){"rows"} : name;
        loads |= in->kind == IN_LOAD;
    }
    for (const instruction *in = code->at; in < end; in++) {
        if (accumulates(in->kind))
            add_word(&name, is_scan(in->kind) ? "cum" : "", tni_reductions[in->primitive].name);
        else if (in->kind == IN_TO_INDEX)
            add_word(&name, "", "indexed");
    }
    for (const instruction *in = code->at; in < end; in++)
        if (word_for(in))
            add_word(&name, "", word_for(in));
    if (strcmp(name.chars, "map") == 0)
        add_word(&name, "", loads ? "copy" : "fill");
    return name;
}

static void write_signature(writer *w)
{
    static const char *const types[] = {"global const $S *", "global $S *", "$S ", "$S "};
    tni_text_printf(&w->out, "kernel __attribute__((reqd_work_group_size(%d, 1, 1)))\nvoid %s(",
                    w->code->group_size, tni_kernel_name(w->code).chars);
    for (int id = 0, count = 0; id < w->code->count; id++) {
        const instruction *in = &w->code->at[id];
        if (in->kind > IN_SCALAR)
            continue;
        tn_dtype dtype = in->kind <= IN_OUTPUT ? tni_dtypes[in->dtype].stored_as : in->dtype;
        tni_text_printf(&w->out, "%s%s%s", count ? "," : "", count % 4 ? " " : "\n    ",
                        tni_phrase(w, dtype, "%s%s", types[in->kind], tni_name_of(w, id)));
        count++;
    }
    tni_text_printf(&w->out, ")\n");
}

static void write_team_item(writer *w, const char *items)
{
    const kernel_code *code = w->code;
    tn_dtype any = TN_U32;
    LINE(w, any, "local ulong4 scratch[%d];",
         code->lanes_along_row ? (code->group_size + 3) / 4 : code->group_size);
    LINE(w, any, "const uint thread = get_local_id(0);");
    LINE(w, any, "const uint member = thread / %d %% %d;", member_stride(code), code->team_size);
    LINE(w, any, "const $I wanted = get_group_id(0) * %d + thread / %d %% %d;",
         items_per_group(code), code->lanes_along_row ? code->team_size : 1, items_per_group(code));
    LINE(w, any, "const bool active = wanted < %s, leads = active && member == 0;", items);
    LINE(w, any, "const $I item = min(wanted, %s - 1);", items);
}

/* Each starts at a place that no index is near. */
static void write_tiles(writer *w)
{
    for (int id = 0; id < w->code->count; id++) {
        if (w->code->at[id].access == ACCESS_TILED) {
            LINE(w, tni_dtypes[w->code->at[id].dtype].stored_as, "$T tile%d[$N];", id);
            LINE(w, TN_U32, "$I tile_start%d = -2 * $N;", id);
        }
    }
}

static void write_item(writer *w)
{
    const char *items = tni_name_of(w, w->code->items);
    if (!w->code->gpu_schedule) {
        const char *span = tni_name_of(w, w->code->span);
        LINE(w, TN_U32, "const $I first = get_global_id(0) * %s, end = min(first + %s, %s);", span,
             span, items);
        LINE(w, TN_U32, "tn_touch_constants();");
        write_tiles(w);
        if (!w->code->sweeps)
            LINE(w, TN_U32, "for ($I item = first; item < end; item++) {");
    } else if (w->code->product.form) {
        LINE(w, TN_U32, "const $I item = get_group_id(0);");
    } else if (w->code->team_size > 1) {
        write_team_item(w, items);
    } else if (shares_cells(w->code)) {
        LINE(w, w->code->at[w->code->count - 1].dtype, "local $K cells[SORT_BYTES / sizeof($K)];");
    } else {
        LINE(w, TN_U32, "const $I item = get_global_id(0);");
        LINE(w, TN_U32, "if (item >= %s) return;", items);
    }
}

static void write_stages(writer *w)
{
    const kernel_code *code = w->code;
    for (int stage = 0; stage <= code->loop_count; stage++) {
        for (int id = 0; id < code->count; id++)
            if (!code->at[id].per_step && code->at[id].stage == stage)
                tni_write_statement(w, id);
        if (stage < code->loop_count)
            tni_write_row_loop(w, stage);
    }
}

static void write_kernel(writer *w)
{
    write_signature(w);
    tni_line(w, "{");
    write_item(w);
    if (w->code->product.form)
        tni_write_product(w);
    else if (w->code->sweeps)
        tni_write_sweeps(w);
    else
        write_stages(w);
    while (w->depth > 0)
        tni_line(w, "}");
}

void tni_kernel_write(text *out, const kernel_code *code)
{
    writer w = {.out = {.memory = out->memory}, .code = code};
    if (code->product.form)
        tni_write_product_definitions(&w);
    if (code->at[code->count - 1].kind == IN_CALL)
        tni_text_printf(&w.out, "#define SORT_BYTES %d\n#define MAX_SELECTED %d\n",
                        code->gpu_schedule ? GPU_SORT_BYTES : CPU_SORT_BYTES, MAX_SELECTED);
    size_t defined = w.out.length;
    write_kernel(&w);
    /* Contraction would make a fused result differ from the unfused one. */
    tni_text_printf(out, "#pragma OPENCL FP_CONTRACT OFF\n");
    if (strstr(w.out.chars, "double"))
        tni_text_printf(out, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
    tni_text_printf(out, "%.*s\n", (int)defined, w.out.chars);
    tni_write_helpers(out, w.out.chars, code);
    tni_text_printf(out, "%s", w.out.chars + defined);
}

static void write_source(text *out, const void *code)
{
    tni_kernel_write(out, code);
}

char *tni_kernel_source(const kernel_code *code)
{
    return tni_text_collect(write_source, code);
}
