#include "runtime/io/npy_header.h"

#include "base/dtype.h"
#include "base/error.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORD_BYTES = 32, ALIGNMENT = 64 };

static const char class_letters[CLASS_COUNT + 1] = "fiub";

static bool accept(const char **at, const char *word)
{
    *at += strspn(*at, " \t\r\n");
    bool found = strncmp(*at, word, strlen(word)) == 0;
    *at += found ? strlen(word) : 0;
    return found;
}

static bool parse_string(const char **at, char word[WORD_BYTES])
{
    const char *quote = accept(at, "'") ? "'" : accept(at, "\"") ? "\"" : NULL;
    size_t length = quote ? strcspn(*at, quote) : WORD_BYTES;
    if (length >= WORD_BYTES)
        return false;
    memcpy(word, *at, length);
    word[length] = '\0';
    *at += length;
    return accept(at, quote);
}

static tn_status malformed(void)
{
    return tni_fail(TN_ERROR_FILE, "its header is not a dict of descr, fortran_order and shape");
}

static tn_status parse_dtype(const char **at, npy_header *out)
{
    static const char *const refused[][2] = {
        {"c", "complex numbers"}, {"O", "Python objects"}, {"SU", "strings"},
        {"Mm", "dates or times"}, {"V", "raw bytes"},      {"f", "extended-precision floats"}};
    char descr[WORD_BYTES];
    if (accept(at, "["))
        return tni_fail(TN_ERROR_FILE, "it holds a structured array; save each field by itself");
    if (!parse_string(at, descr))
        return malformed();
    const char *type = descr + strspn(descr, "<>|=");
    const char *letter = *type ? strchr(class_letters, *type) : NULL;
    out->big_endian = *descr == '>';
    out->dtype = letter && strlen(type) == 2
                     ? tni_dtype_with((dtype_class)(letter - class_letters), type[1] - '0')
                     : TN_DTYPE_COUNT;
    if (is_dtype(out->dtype))
        return TN_OK;
    const char *what = "values of an unknown type";
    for (size_t i = 0; *type && i < sizeof refused / sizeof *refused; i++)
        what = strchr(refused[i][0], *type) ? refused[i][1] : what;
    return tni_fail(TN_ERROR_FILE,
                    "it holds %s ('%s'), and only bool, integers and real floats "
                    "of up to 64 bits can be loaded",
                    what, descr);
}

static tn_status parse_order(const char **at, npy_header *out)
{
    out->fortran_order = accept(at, "True");
    return out->fortran_order || accept(at, "False") ? TN_OK : malformed();
}

static tn_status parse_shape(const char **at, npy_header *out)
{
    tn_dims *shape = &out->shape;
    shape->count = 0;
    if (!accept(at, "("))
        return malformed();
    for (bool more = true; !accept(at, ")"); more = accept(at, ",")) {
        char *end = NULL;
        errno = 0;
        int64_t size = strtoll(*at, &end, 10);
        if (!more || end == *at)
            return malformed();
        if (size < 0 || errno != 0)
            return tni_fail(TN_ERROR_FILE, "its shape has a negative or impossibly large size");
        if (shape->count == TN_MAX_RANK)
            return tni_fail(TN_ERROR_FILE, "its rank is past the limit of %d", TN_MAX_RANK);
        shape->at[shape->count++] = size;
        *at = end + (*end == 'L'); /* as Python 2 wrote it */
    }
    return TN_OK;
}

tn_status tni_npy_header_parse(const char *dict, npy_header *out)
{
    static const struct {
        const char *key;
        tn_status (*parse)(const char **at, npy_header *out);
    } fields[] = {{"descr", parse_dtype}, {"fortran_order", parse_order}, {"shape", parse_shape}};
    enum { FIELDS = sizeof fields / sizeof *fields };
    unsigned seen = 0;
    if (!accept(&dict, "{"))
        return malformed();
    for (bool more = true; !accept(&dict, "}"); more = accept(&dict, ",")) {
        char key[WORD_BYTES];
        if (!more || !parse_string(&dict, key) || !accept(&dict, ":"))
            return malformed();
        int i = 0;
        while (i < FIELDS && strcmp(key, fields[i].key) != 0)
            i++;
        tn_status status = i < FIELDS ? fields[i].parse(&dict, out) : malformed();
        if (status != TN_OK)
            return status;
        seen |= 1U << i;
    }
    return seen == (1U << FIELDS) - 1 ? TN_OK : malformed();
}

size_t tni_npy_header_write(tn_dtype dtype, tn_dims shape, char out[NPY_HEADER_BYTES])
{
    const dtype_info *type = &tni_dtypes[dtype];
    size_t prefix = strlen(NPY_MAGIC) + 4;
    char *end = out + prefix;
    end += sprintf(end, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
                   type->size == 1 ? '|' : '<', class_letters[type->class], type->size);
    for (int i = 0; i < shape.count; i++)
        end += sprintf(end, "%s%" PRId64, i ? ", " : "", shape.at[i]);
    end += sprintf(end, "%s), }", shape.count == 1 ? "," : "");
    while ((end + 1 - out) % ALIGNMENT != 0)
        *end++ = ' ';
    *end++ = '\n';
    size_t length = (size_t)(end - out) - prefix;
    memcpy(out, NPY_MAGIC "\1", prefix - 2);
    out[prefix - 2] = (char)(length & 0xff);
    out[prefix - 1] = (char)(length >> 8);
    return (size_t)(end - out);
}
