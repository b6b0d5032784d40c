/* The named tensors that an expression can use, and how the tool reports failure. */
#ifndef TOOLS_WORKSPACE_H
#define TOOLS_WORKSPACE_H

#include <tensorcl/tensorcl.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

enum { MAX_VARIABLES = 256, MAX_RESULTS = 32 };

/* A piece of a longer string. */
typedef struct word {
    const char *start;
    int length;
} word;

typedef struct variable {
    word name;
    tn_tensor value;
} variable;

typedef struct workspace {
    tn_device *device;
    variable variables[MAX_VARIABLES];
    int count;
} workspace;

/* Prints "tensorcl: " and the message on standard error, and returns false. */
bool complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* True for TN_OK. Otherwise it complains of the library's latest error. */
bool succeeded(tn_status status);

size_t tensor_bytes(tn_tensor t);

bool word_is(word w, const char *text);

/* The name at the start of `text`, which may have length 0. */
word name_at(const char *text);

/* The latest of that name, or NULL. */
const variable *workspace_find(const workspace *w, word name);

/* One of ours, such as f32, or NumPy's, such as float32. TN_DTYPE_COUNT for neither. */
tn_dtype dtype_named(word name);

/* Stores NAME=FILE.npy or NAME=DTYPE:SHAPE[:LOW:HIGH] on the device. The text must last. */
bool workspace_add(workspace *w, const char *assignment);

void workspace_release(workspace *w);

#endif
