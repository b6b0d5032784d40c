#include "tools/workspace.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("tensorcl: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return false;
}

bool succeeded(tn_status status)
{
    return status == TN_OK || complain("%s", tn_last_error());
}

size_t tensor_bytes(tn_tensor t)
{
    return (size_t)tn_size(t) * tn_dtype_size(tn_dtype_of(t));
}

static bool same_word(word a, word b)
{
    return a.length == b.length && memcmp(a.start, b.start, (size_t)a.length) == 0;
}

bool word_is(word w, const char *text)
{
    return same_word(w, (word){text, (int)strlen(text)});
}

word name_at(const char *text)
{
    word name = {text, 0};
    while (!isdigit((unsigned char)*text) &&
           (isalnum((unsigned char)text[name.length]) || text[name.length] == '_'))
        name.length++;
    return name;
}

const variable *workspace_find(const workspace *w, word name)
{
    for (int i = w->count - 1; i >= 0; i--)
        if (same_word(w->variables[i].name, name))
            return &w->variables[i];
    return NULL;
}

tn_dtype dtype_named(word name)
{
    static const char *const in_numpy[TN_DTYPE_COUNT] = {
        "bool_",  "int8",   "int16",   "int32",    "int64",   "uint8",  "uint16",
        "uint32", "uint64", "float16", "bfloat16", "float32", "float64"};
    tn_dtype dtype = 0;
    while (dtype < TN_DTYPE_COUNT && !word_is(name, tn_dtype_name(dtype)) &&
           !word_is(name, in_numpy[dtype]))
        dtype++;
    return dtype;
}

typedef struct random_input {
    tn_dtype dtype;
    tn_dims shape;
    double low, high;
} random_input;

static bool parse_shape(const char **at, tn_dims *shape)
{
    for (bool more = isdigit((unsigned char)**at); more; *at += more) {
        char *end = NULL;
        if (shape->count == TN_MAX_RANK || !isdigit((unsigned char)**at))
            return false;
        shape->at[shape->count++] = strtoll(*at, &end, 10);
        *at = end;
        more = *end == 'x';
    }
    return true;
}

static bool parse_bound(const char **at, double *bound)
{
    char *end = NULL;
    if (**at != ':')
        return false;
    *bound = strtod(*at + 1, &end);
    bool parsed = end != *at + 1 && isfinite(*bound);
    *at = end;
    return parsed;
}

static bool parse_random_input(const char *at, random_input *r)
{
    bool is_float = r->dtype >= TN_F16;
    r->high = is_float ? 1 : r->dtype == TN_BOOL ? 2 : 100;
    r->low = is_float || tn_dtype_name(r->dtype)[0] == 'i' ? -r->high : 0;
    return parse_shape(&at, &r->shape) &&
           (!*at || (parse_bound(&at, &r->low) && parse_bound(&at, &r->high) && !*at));
}

/* The same on each run and each device. */
static tn_tensor draw(tn_device *device, const random_input *r, int seed)
{
    tn_generator generator = {.seed = (uint64_t)seed + 1};
    tn_tensor bounds[] = {tn_float(r->low), tn_float(r->high)};
    if (r->dtype < TN_F16) {
        bounds[0] = tn_int((int64_t)fmin(fmax(ceil(r->low), -0x1p63), 0x1p62));
        bounds[1] = tn_int((int64_t)fmin(fmax(ceil(r->high), -0x1p63), 0x1p62));
    }
    return tn_random_uniform(&generator, device, r->dtype, r->shape, bounds[0], bounds[1]);
}

/* FILE.safetensors:NAME, where the name can be left out if there is only one. */
static tn_tensor from_safetensors(tn_device *device, const char *source, const char *end_of_path)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s", (int)(end_of_path - source), source);
    tn_safetensors *file = tn_safetensors_open(path);
    const char *name = *end_of_path                   ? end_of_path + 1
                       : tn_safetensors_name(file, 1) ? NULL
                                                      : tn_safetensors_name(file, 0);
    tn_tensor t = !file ? tn_error(tn_last_status(), tn_last_error())
                  : name
                      ? tn_safetensors_load(file, device, name)
                      : tn_error(TN_ERROR_ARGUMENT,
                                 "say which of the file's tensors, as in w=model.safetensors:name");
    tn_safetensors_close(file);
    return t;
}

static tn_tensor input_from(const workspace *w, const char *source)
{
    static const char suffix[] = ".safetensors";
    for (const char *end = source; (end = strstr(end, suffix));) {
        end += strlen(suffix);
        if (*end == ':' || !*end)
            return from_safetensors(w->device, source, end);
    }
    word prefix = name_at(source);
    random_input r = {.dtype = dtype_named(prefix)};
    if (r.dtype == TN_DTYPE_COUNT || source[prefix.length] != ':')
        return tn_load_npy(w->device, source);
    if (parse_random_input(source + prefix.length + 1, &r))
        return draw(w->device, &r, w->count);
    return tn_error(TN_ERROR_ARGUMENT, "a random input is DTYPE:SHAPE or DTYPE:SHAPE:LOW:HIGH with "
                                       "at most 8 axes, such as f32:1024x768 or i32:100:0:10");
}

bool workspace_add(workspace *w, const char *assignment)
{
    word name = name_at(assignment);
    if (name.length == 0 || assignment[name.length] != '=')
        return complain(
            "%s: an input is NAME=FILE.npy, NAME=FILE.safetensors:TENSOR or NAME=DTYPE:SHAPE",
            assignment);
    if (workspace_find(w, name))
        return complain("%.*s is given twice", name.length, name.start);
    if (w->count == MAX_VARIABLES)
        return complain("there are more than %d inputs", MAX_VARIABLES);
    tn_scope_begin();
    tn_tensor value = tn_keep(input_from(w, assignment + name.length + 1));
    tn_scope_end(TN_NONE);
    w->variables[w->count++] = (variable){name, value};
    return tn_eval(&value, 1) == TN_OK ||
           complain("%.*s: %s", name.length, name.start, tn_last_error());
}

void workspace_release(workspace *w)
{
    while (w->count > 0)
        tn_release(w->variables[--w->count].value);
}
