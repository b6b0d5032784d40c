/* Finding and calling operations by name. */
#include "runtime/ops/call.h"
#include "runtime/ops/operations.h"

#include <string.h>
#include <tensorcl/tensorcl.h>

/* EACH(F, parameters...) is F(0, the first), F(1, the second) and so on. */
// clang-format off
#define EACH(F, ...) EIGHTH(__VA_ARGS__, EACH7, EACH6, EACH5, EACH4, EACH3, EACH2, EACH1, )(F, __VA_ARGS__)
#define EIGHTH(a, b, c, d, e, f, g, h, ...) h
#define EACH1(F, a) WITH(F, 0, UNWRAP a)
#define EACH2(F, a, b) EACH1(F, a), WITH(F, 1, UNWRAP b)
#define EACH3(F, a, b, c) EACH2(F, a, b), WITH(F, 2, UNWRAP c)
#define EACH4(F, a, b, c, d) EACH3(F, a, b, c), WITH(F, 3, UNWRAP d)
#define EACH5(F, a, b, c, d, e) EACH4(F, a, b, c, d), WITH(F, 4, UNWRAP e)
#define EACH6(F, a, b, c, d, e, f) EACH5(F, a, b, c, d, e), WITH(F, 5, UNWRAP f)
#define EACH7(F, a, b, c, d, e, f, g) EACH6(F, a, b, c, d, e, f), WITH(F, 6, UNWRAP g)
#define WITH(F, ...) F(__VA_ARGS__)
#define UNWRAP(...) __VA_ARGS__

#define DESCRIBE(i, kind, name, optional, otherwise) {#name, TN_ARGUMENT_##kind, optional, otherwise}
#define PASS(i, kind, ...) PASS_##kind(a[i])
#define PASS_TENSOR(a) (a).tensor
#define PASS_TENSORS(a) (a).tensors, (a).count
#define PASS_INTEGER(a) (a).integer
#define PASS_INTEGERS(a) (a).integers, (a).count
#define PASS_REAL(a) (a).real
#define PASS_DIMS(a) (a).dims
#define PASS_RANGES(a) (a).ranges, (a).count
#define PASS_DTYPE(a) (a).dtype
#define PASS_MODE(a) (a).mode
#define PASS_DEVICE(a) (a).device
#define PASS_GENERATOR(a) (a).generator

#define CALL_ONE(function, ...) as_list((tn_tensor[]){function(__VA_ARGS__)}, 1, out, capacity)
#define CALL_PAIR(function, ...) pair_as_list(function(__VA_ARGS__), out, capacity)
#define CALL_LIST(function, ...) function(__VA_ARGS__, out, capacity)
// clang-format on

enum { GIVES_ONE, GIVES_PAIR, GIVES_LIST };

/* Takes over the handles. */
static int64_t as_list(const tn_tensor *results, int count, tn_tensor *out, int capacity)
{
    if (tn_check(results[0]) != TN_OK) {
        call c = tni_call_begin("apply");
        tni_argument(&c, results[0]);
        result_list errors = tni_list_begin(&c, 0, out, capacity);
        tni_call_end_list(&c, &errors);
        for (int i = 0; i < count; i++)
            tn_release(results[i]);
        return -1;
    }
    for (int i = 0; i < capacity; i++)
        out[i] = i < count ? results[i] : TN_NONE;
    for (int i = capacity; i < count; i++)
        tn_release(results[i]);
    return count;
}

static int64_t pair_as_list(tn_pair pair, tn_tensor *out, int capacity)
{
    return as_list((tn_tensor[]){pair.values, pair.indices}, 2, out, capacity);
}

#define PRIMITIVE(NAME, name, arity, ...) X(name, ONE, OPERANDS_##arity)

#define X(name, result, ...) \
    static const tn_parameter parameters_of_##name[] = {EACH(DESCRIBE, __VA_ARGS__)}; \
    static int64_t apply_##name(const tn_argument *a, tn_tensor *out, int capacity) \
    { \
        return CALL_##result(tn_##name, EACH(PASS, __VA_ARGS__)); \
    }
PRIMITIVES(PRIMITIVE)
OPERATIONS(X)
#undef X

static const struct entry {
    tn_operation operation;
    int64_t (*apply)(const tn_argument *a, tn_tensor *out, int capacity);
} entries[] = {
#define X(name, result, ...) \
    {{#name, COUNT_OF(parameters_of_##name), parameters_of_##name, GIVES_##result != GIVES_ONE}, \
     apply_##name},
    PRIMITIVES(PRIMITIVE) OPERATIONS(X)
#undef X
};

const tn_operation *tn_operation_get(int index)
{
    return index >= 0 && index < COUNT_OF(entries) ? &entries[index].operation : NULL;
}

const tn_operation *tn_operation_find(const char *name)
{
    for (int i = 0; name && i < COUNT_OF(entries); i++)
        if (strcmp(entries[i].operation.name, name) == 0)
            return &entries[i].operation;
    return NULL;
}

static const struct entry *entry_of(const tn_operation *operation)
{
    uintptr_t offset = (uintptr_t)operation - (uintptr_t)entries;
    return offset < sizeof entries && offset % sizeof *entries == 0
               ? &entries[offset / sizeof *entries]
               : NULL;
}

static int64_t refuse(const char *name, const char *problem, const char *subject, tn_tensor *out,
                      int capacity)
{
    call c = tni_call_begin(name);
    tni_reject(&c, TN_ERROR_ARGUMENT, "%s%s", problem, subject);
    result_list errors = tni_list_begin(&c, 0, out, capacity);
    return tni_call_end_list(&c, &errors);
}

static tn_argument default_for(const tn_parameter *p)
{
    int value = (int)p->default_value;
    return (tn_argument){.integer = value,
                         .real = p->default_value,
                         .dims = {.count = value},
                         .dtype = (tn_dtype)value,
                         .mode = (tn_mode)value};
}

int64_t tn_apply_list(const tn_operation *operation, const tn_argument *arguments, int count,
                      tn_tensor *out, int capacity)
{
    if (!entry_of(operation))
        return refuse("apply", "that is not an operation", "", out, capacity);
    if (capacity < 0 || (capacity > 0 && !out))
        return refuse(operation->name, "`out` is NULL, or its capacity is negative", "", out,
                      capacity);
    if (count < 0 || count > operation->parameter_count || (count > 0 && !arguments))
        return refuse(operation->name, "there are too many arguments, or they are NULL", "", out,
                      capacity);
    tn_argument complete[TN_MAX_PARAMETERS];
    for (int i = 0; i < operation->parameter_count; i++) {
        const tn_parameter *p = &operation->parameters[i];
        bool absent = i >= count || arguments[i].kind == TN_ARGUMENT_ABSENT;
        if (absent ? !p->optional : arguments[i].kind != p->kind)
            return refuse(operation->name,
                          absent ? "it needs the argument "
                                 : "the wrong kind of value is given for ",
                          p->name, out, capacity);
        complete[i] = absent ? default_for(p) : arguments[i];
    }
    return entry_of(operation)->apply(complete, out, capacity);
}

tn_tensor tn_apply(const tn_operation *operation, const tn_argument *arguments, int count)
{
    tn_tensor result = TN_NONE;
    if (entry_of(operation) && operation->gives_list)
        refuse(operation->name, "it has several results, so use tn_apply_list", "", &result, 1);
    else
        tn_apply_list(operation, arguments, count, &result, 1);
    return result;
}
