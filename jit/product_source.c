#include "jit/product_source.h"

#include "base/numbers.h"

#include <string.h>

static const char *const fact_names[] = {
#define X(NAME, name) #name,
    PRODUCT_FACTS(X)
#undef X
};

static void define_operand(writer *w, const char *side, tn_dtype dtype)
{
    const dtype_info *type = &tni_dtypes[dtype];
    LINE(w, type->stored_as, "#define %s $S", side);
    LINE(w, type->stored_as, "#define READ_%s(a, b, c) %s%s(tn_read_$S(a, b, c))", side,
         is_half(dtype) ? "tn_unpack_" : "", is_half(dtype) ? type->name : "");
}

void tni_write_product_definitions(writer *w)
{
    const product_code *p = &w->code->product;
    const struct {
        const char *name;
        int value;
    } constants[] = {{"ROWS", p->tile.rows},
                     {"VECTORS", p->tile.vectors},
                     {"DEPTH", p->tile.depth},
                     {"GROUP_ROWS", p->group_rows},
                     {"GROUP_COLUMNS", p->group_columns},
                     {"LEFT_ALONG_K", p->left_along_k},
                     {"RIGHT_ALONG_K", p->right_along_k},
                     {"PACKS_LEFT", p->packs_left},
                     {"PACKS_RIGHT", p->packs_right},
                     {"LEFT_VECTORS", LEFT_VECTORS},
                     {"PADDING", PRODUCT_PADDING},
                     {"MEMORY_BYTES", PRODUCT_MEMORY_BYTES}};
    for (int i = 0; i < COUNT_OF(constants); i++)
        LINE(w, TN_U32, "#define %s %d", constants[i].name, constants[i].value);
    define_operand(w, "LEFT", p->left);
    define_operand(w, "RIGHT", p->right);
    LINE(w, TN_U32, "typedef %s number;", w->code->wide_indices ? "long" : "int");
    tni_line(w, "typedef struct {");
    for (int i = 0; i < FACT_COUNT; i++)
        LINE(w, TN_U32, "%s%s;",
             i == FACT_A   ? "global const LEFT *"
             : i == FACT_B ? "global const RIGHT *"
                           : "number ",
             fact_names[i]);
    tni_line(w, "} block;");
}

static void write_statements(writer *w, int first, int end)
{
    for (int id = first; id < end; id++)
        tni_write_statement(w, id);
}

void tni_write_product(writer *w)
{
    static const char *const skeletons[] = {[PRODUCT_TILES] = "tn_product_tiles",
                                            [PRODUCT_DOTS] = "tn_product_dots",
                                            [PRODUCT_GROUPS] = "tn_product_groups"};
    const product_code *p = &w->code->product;
    write_statements(w, 0, p->epilogue);
    tni_line(w, "const block p = {");
    for (int i = 0; i < FACT_COUNT; i++)
        LINE(w, TN_U32, ".%s = %s,", fact_names[i], tni_name_of(w, p->facts[i]));
    tni_line(w, "};");
    char *rest = tni_skeleton(w->out.memory, skeletons[p->form], w->code, p->sum);
    for (char *line = NULL; (line = strtok_r(rest, "\n", &rest));) {
        line += strspn(line, " ");
        if (strcmp(line, "EPILOGUE;") == 0)
            write_statements(w, p->epilogue, w->code->count);
        else
            tni_line(w, line);
    }
}
