/* The safetensors format: the length of a JSON header, the header, and the data that it indexes. */
#include "base/error.h"
#include "base/numbers.h"
#include "runtime/io/stream.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tensorcl/tensorcl.h>

enum { HEADER_LIMIT = 100000000 }; /* the format's own */

static const char metadata_key[] = "__metadata__";
static const char *const dtype_names[TN_DTYPE_COUNT] = {
    "BOOL", "I8", "I16", "I32", "I64", "U8", "U16", "U32", "U64", "F16", "BF16", "F32", "F64"};

typedef struct entry {
    const char *name, *dtype_name;
    tn_dtype dtype; /* TN_DTYPE_COUNT for one that we lack, which fails only its own tensor */
    tn_dims shape;
    json_int_t start, end;
} entry;

struct tn_safetensors {
    FILE *file;
    char *path;
    json_t *header;
    int64_t data_start;
    entry *entries; /* in the order of their data */
    int count;
};

static tn_status parse_entry(const char *name, json_t *description, entry *e)
{
    json_t *shape = NULL;
    *e = (entry){.name = name};
    bool parsed = json_unpack(description, "{s:s s:o s:[II!]}", "dtype", &e->dtype_name, "shape",
                              &shape, "data_offsets", &e->start, &e->end) == 0 &&
                  json_is_array(shape);
    if (parsed && json_array_size(shape) > TN_MAX_RANK)
        return tni_fail(TN_ERROR_FILE, "the rank of \"%s\" is past the limit of %d", name,
                        TN_MAX_RANK);
    for (size_t i = 0; parsed && i < json_array_size(shape); i++) {
        e->shape.at[e->shape.count++] = json_integer_value(json_array_get(shape, i));
        parsed = json_is_integer(json_array_get(shape, i)) && e->shape.at[i] >= 0;
    }
    if (!parsed || e->start < 0 || e->end < e->start)
        return tni_fail(TN_ERROR_FILE, "\"%s\" has no valid dtype, shape and data_offsets", name);
    while (e->dtype < TN_DTYPE_COUNT && strcmp(e->dtype_name, dtype_names[e->dtype]) != 0)
        e->dtype++;
    size_t bytes = 0;
    if (e->dtype < TN_DTYPE_COUNT &&
        (!tni_bytes_in(e->dtype, e->shape, &bytes) || bytes != (uint64_t)(e->end - e->start)))
        return tni_fail(TN_ERROR_FILE, "\"%s\" is %s%s, which does not match its %lld bytes", name,
                        e->dtype_name, tni_dims_text(e->shape.at, e->shape.count).chars,
                        e->end - e->start);
    return TN_OK;
}

static int by_place(const void *left, const void *right)
{
    const entry *a = left;
    const entry *b = right;
    return a->start != b->start ? (a->start > b->start ? 1 : -1)
                                : (a->end > b->end) - (a->end < b->end);
}

/* Tensors that overlapped could take far more memory than the file has. */
static tn_status check_places(tn_safetensors *f, int64_t data_bytes)
{
    qsort(f->entries, (size_t)f->count, sizeof *f->entries, by_place);
    json_int_t end = 0;
    for (const entry *e = f->entries; e < f->entries + f->count; end = e++->end) {
        if (e->end > data_bytes)
            return tni_fail(
                TN_ERROR_FILE,
                "it is cut short: \"%s\" ends at byte %lld of its data, and it has %" PRId64,
                e->name, e->end, data_bytes);
        if (e->start != end)
            return tni_fail(TN_ERROR_FILE, "\"%s\" %s", e->name,
                            e->start < end ? "overlaps another tensor" : "comes after a gap");
    }
    return end == data_bytes ? TN_OK
                             : tni_fail(TN_ERROR_FILE, "it has %lld bytes after its last tensor",
                                        data_bytes - end);
}

static tn_status index_entries(tn_safetensors *f, int64_t data_bytes)
{
    json_object_del(f->header, metadata_key);
    f->entries = calloc(json_object_size(f->header) + 1, sizeof *f->entries);
    if (!f->entries)
        return tni_fail_out_of_memory();
    const char *name = NULL;
    json_t *description = NULL;
    json_object_foreach(f->header, name, description)
    {
        if (parse_entry(name, description, &f->entries[f->count++]) != TN_OK)
            return TN_ERROR_FILE;
    }
    return check_places(f, data_bytes);
}

static tn_status check_header_length(uint64_t length, int64_t file_bytes)
{
    if (memcmp(&length, "version ", sizeof length) == 0)
        return tni_fail(TN_ERROR_FILE,
                        "it is a Git LFS pointer; fetch the file with `git lfs pull`");
    if (memcmp(&length, "PK\3\4", 4) == 0)
        return tni_fail(TN_ERROR_FILE,
                        "it is a zip archive, such as a PyTorch checkpoint, and not safetensors");
    if (length > HEADER_LIMIT)
        return tni_fail(TN_ERROR_FILE,
                        "it is not safetensors, or its header is past the limit of 100 MB");
    return (int64_t)(length + sizeof length) > file_bytes
               ? tni_fail(TN_ERROR_FILE, "it ends inside its header")
               : TN_OK;
}

static tn_status read_header(tn_safetensors *f)
{
    struct stat file_status;
    uint64_t length = 0;
    if (fstat(fileno(f->file), &file_status) != 0)
        return tni_system_failure();
    if (!S_ISREG(file_status.st_mode))
        return tni_fail(TN_ERROR_FILE, "it is not a regular file");
    if (tni_read_exactly(f->file, &length, sizeof length, "header") != TN_OK ||
        check_header_length(length, file_status.st_size) != TN_OK)
        return tn_last_status();
    char *json = malloc(length + 1);
    json_error_t problem;
    tn_status status =
        json ? tni_read_exactly(f->file, json, length, "header") : tni_fail_out_of_memory();
    f->header = status == TN_OK ? json_loadb(json, length, JSON_REJECT_DUPLICATES, &problem) : NULL;
    if (status == TN_OK && !json_is_object(f->header))
        status = tni_fail(TN_ERROR_FILE, "its header is not a JSON object: %s",
                          f->header ? "it is a list" : problem.text);
    free(json);
    f->data_start = (int64_t)(sizeof length + length);
    return status == TN_OK ? index_entries(f, file_status.st_size - f->data_start) : status;
}

tn_safetensors *tn_safetensors_open(const char *path)
{
    if (!path) {
        tni_fail(TN_ERROR_ARGUMENT, "safetensors_open: the path is NULL");
        return NULL;
    }
    tn_safetensors *f = calloc(1, sizeof *f);
    tn_status status = f && (f->path = strdup(path)) && (f->file = fopen(path, "rbe"))
                           ? read_header(f)
                           : tni_system_failure();
    if (status == TN_OK)
        return f;
    tn_safetensors_close(f);
    tni_fail(status, "cannot load %s: %s", path, tn_last_error());
    return NULL;
}

void tn_safetensors_close(tn_safetensors *file)
{
    if (!file)
        return;
    if (file->file)
        fclose(file->file);
    json_decref(file->header);
    free(file->entries);
    free(file->path);
    free(file);
}

const char *tn_safetensors_name(const tn_safetensors *file, int index)
{
    return file && index >= 0 && index < file->count ? file->entries[index].name : NULL;
}

static tn_status load(tn_safetensors *f, tn_device *device, const char *name, tn_tensor *out)
{
    entry e;
    json_t *description = json_object_get(f->header, name);
    if (!description || parse_entry(name, description, &e) != TN_OK)
        return tni_fail(TN_ERROR_ARGUMENT,
                        "it has no such tensor among its %d, the first of which is \"%s\"",
                        f->count, f->count ? f->entries->name : "");
    if (e.dtype == TN_DTYPE_COUNT)
        return tni_fail(TN_ERROR_DTYPE, "there is no dtype for %s", e.dtype_name);
    flockfile(f->file);
    tn_status status = fseeko(f->file, f->data_start + e.start, SEEK_SET) == 0
                           ? tni_read_tensor(f->file, device, e.dtype, e.shape, false, out)
                           : tni_system_failure();
    funlockfile(f->file);
    return status;
}

tn_tensor tn_safetensors_load(tn_safetensors *file, tn_device *device, const char *name)
{
    if (!file || !name)
        return tn_error(TN_ERROR_ARGUMENT, "safetensors_load: the file or the name is NULL");
    tn_tensor t = TN_NONE;
    tn_status status = load(file, device, name, &t);
    if (status == TN_OK)
        return t;
    tn_release(t);
    tni_fail(status, "cannot load \"%s\" from %s: %s", name, file->path, tn_last_error());
    return tn_error(status, tn_last_error());
}

static tn_status describe(json_t *header, const char *name, tn_tensor t, json_int_t *offset)
{
    if (!name || strcmp(name, metadata_key) == 0 || json_object_get(header, name))
        return tni_fail(TN_ERROR_ARGUMENT,
                        "save_safetensors: the name \"%s\" is NULL, reserved or given twice",
                        name ? name : "");
    tn_dims shape = tn_shape(t);
    json_t *sizes = json_array();
    bool whole = true;
    for (int i = 0; i < shape.count; i++)
        whole &= json_array_append_new(sizes, json_integer(shape.at[i])) == 0;
    json_int_t start = *offset;
    *offset += tn_size(t) * (json_int_t)tn_dtype_size(tn_dtype_of(t));
    json_t *description = json_pack("{s:s s:o s:[II]}", "dtype", dtype_names[tn_dtype_of(t)],
                                    "shape", sizes, "data_offsets", start, *offset);
    if (!whole || !description) {
        json_decref(description);
        return tni_fail_out_of_memory();
    }
    return json_object_set_new(header, name, description) == 0
               ? TN_OK
               : tni_fail(TN_ERROR_ARGUMENT, "save_safetensors: a name is not UTF-8");
}

static tn_status write_file(const char *path, const json_t *header, const tn_tensor *tensors,
                            int count)
{
    size_t written = json_dumpb(header, NULL, 0, JSON_COMPACT);
    uint64_t length = (uint64_t)round_up((int64_t)written, 8);
    if (length > HEADER_LIMIT)
        return tni_fail(TN_ERROR_ARGUMENT,
                        "save_safetensors: the header would be past the limit of 100 MB");
    char *start = written > 0 ? malloc(sizeof length + length) : NULL;
    if (!start)
        return tni_fail_out_of_memory();
    memcpy(start, &length, sizeof length);
    memset(start + sizeof length, ' ', length);
    tn_status status = json_dumpb(header, start + sizeof length, written, JSON_COMPACT) == written
                           ? tni_save(path, start, sizeof length + length, tensors, count)
                           : tni_fail_out_of_memory();
    free(start);
    return status;
}

tn_status tn_save_safetensors(const tn_tensor *tensors, const char *const *names, int count,
                              const char *path)
{
    if (!path || (count > 0 && !names))
        return tni_fail(TN_ERROR_ARGUMENT, "save_safetensors: the path or the names are NULL");
    if (tn_eval(tensors, count) != TN_OK)
        return tn_last_status();
    json_t *header = json_object();
    tn_tensor *ordered = calloc((size_t)count + 1, sizeof *ordered);
    tn_status status = header && ordered ? TN_OK : tni_fail_out_of_memory();
    json_int_t offset = 0;
    int placed = 0;
    /* The widest elements go first, so that a reader which maps the file finds all of them aligned.
     */
    for (size_t size = 8; size > 0 && ordered; size /= 2)
        for (int i = 0; i < count && status == TN_OK; i++)
            if (tn_dtype_size(tn_dtype_of(tensors[i])) == size)
                status = describe(header, names[i], ordered[placed++] = tensors[i], &offset);
    if (status == TN_OK)
        status = write_file(path, header, ordered, count);
    json_decref(header);
    free(ordered);
    return status;
}
