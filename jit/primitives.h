/* The one table of elementwise primitives. The enum, the type checks, the OpenCL C, the folding of
 * weak scalars, the public functions and their names all come from it. */
#ifndef JIT_PRIMITIVES_H
#define JIT_PRIMITIVES_H

#include "base/dtype.h"

typedef enum type_rule {
    RULE_SAME,    /* operands and result have the promoted dtype */
    RULE_DIVIDE,  /* the same, and for integers $2 is the quotient of the magnitudes */
    RULE_FLOAT,   /* integers and bool become f32 first */
    RULE_COMPARE, /* the result is bool */
    RULE_LOGIC,   /* operands become bool first */
    RULE_SELECT   /* the first operand becomes bool and takes no part in promotion */
} type_rule;

/* X(NAME, name, arity, rule, cost, OpenCL C, host float, host integer)
 *
 * Cost is in additions, roughly. The OpenCL C is a template (jit/template.h) for each of float,
 * signed, unsigned and bool, or NULL for a class that is refused. The host expressions, over a, b
 * and c, fold weak scalars in runtime/ops/scalar.c. */
// clang-format off
#define CL_ALL(code) (code, code, code, code)
#define CL_FLOAT(code) (code, NULL, NULL, NULL)
#define CL_BOOL(code) (NULL, NULL, NULL, code)
#define CL_BITS(code) (NULL, code, code, code)
#define CL_ROUND(code) (code, "$0", "$0", "$0")
#define CL_MATH(name) CL_FLOAT("tn_" #name "_$S($0)")
#define CL_TEST(for_float, for_others) \
    ("convert_int$N(" for_float ")", "convert_int$N(" for_others ")", \
     "convert_int$N(" for_others ")", "convert_int$N(" for_others ")")
#define CL_WRAP(op, for_bool) \
    ("$0 " op " $1", "as_$T(as_$U($0) " op " as_$U($1))", "$0 " op " $1", for_bool)
#define CL_COMPARE(op) \
    ("convert_int$N($0 " op " $1)", "convert_int$N($0 " op " $1)", "convert_int$N($0 " op " $1)", \
     "-$0 " op " -$1")
#define CL_DIVIDE(name, for_float, for_unsigned) \
    (for_float, "tn_signed_" #name "_$S($0, $1, $2)", "$1 == ($T)(0) ? $1 : " for_unsigned, NULL)
#define MATH_PRIMITIVE(X, NAME, name, cost) X(NAME, name, 1, FLOAT, cost, CL_MATH(name), name(a), 0)

#define PRIMITIVES(X) \
    X(COPY, copy, 1, SAME, 0, CL_ALL("$0"), a, a) \
    X(WHERE, where, 3, SELECT, 1, CL_ALL("convert_$M($0) ? $1 : $2"), a != 0 ? b : c, a ? b : c) \
    X(ADD, add, 2, SAME, 1, CL_WRAP("+", "$0 | $1"), a + b, a + b) \
    X(SUB, sub, 2, SAME, 1, CL_WRAP("-", NULL), a - b, a - b) \
    X(MUL, mul, 2, SAME, 1, CL_WRAP("*", "$0 & $1"), (a) * (b), wrapping_mul(a, b)) \
    X(DIV, div, 2, FLOAT, 4, CL_FLOAT("$0 / $1"), a / b, 0) \
    X(TRUNC_DIV, trunc_div, 2, DIVIDE, 10, CL_DIVIDE(trunc_div, "trunc($0 / $1)", "$2"), \
      trunc(a / b), b ? a / b : 0) \
    X(FMOD, fmod, 2, DIVIDE, 12, CL_DIVIDE(fmod, "tn_fmod_$S($0, $1)", "$0 - $2 * $1"), \
      fmod(a, b), b ? a % b : 0) \
    X(FLOOR_DIV, floor_div, 2, DIVIDE, 16, CL_DIVIDE(floor_div, "tn_floor_div_$S($0, $1)", "$2"), \
      float_floor_div(a, b), b ? (a - integer_remainder(a, b)) / b : 0) \
    X(REMAINDER, remainder, 2, DIVIDE, 16, \
      CL_DIVIDE(remainder, "tn_remainder_$S($0, $1)", "$0 - $2 * $1"), \
      float_remainder(a, b), integer_remainder(a, b)) \
    X(POW, pow, 2, SAME, 40, \
      ("tn_pow_$S($0, $1)", "tn_signed_pow_$S($0, $1)", "tn_unsigned_pow_$S($0, $1)", NULL), \
      pow(a, b), integer_pow(a, b)) \
    X(MAXIMUM, maximum, 2, SAME, 1, \
      ("$0 != $0 ? $0 : $0 > $1 ? $0 : $1", "max($0, $1)", "max($0, $1)", "$0 | $1"), \
      a > b || isnan(a) ? a : b, a > b ? a : b) \
    X(MINIMUM, minimum, 2, SAME, 1, \
      ("$0 != $0 ? $0 : $0 < $1 ? $0 : $1", "min($0, $1)", "min($0, $1)", "$0 & $1"), \
      a < b || isnan(a) ? a : b, a < b ? a : b) \
    X(EQUAL, equal, 2, COMPARE, 1, CL_COMPARE("=="), a == b, a == b) \
    X(NOT_EQUAL, not_equal, 2, COMPARE, 1, CL_COMPARE("!="), a != b, a != b) \
    X(GREATER, greater, 2, COMPARE, 1, CL_COMPARE(">"), a > b, a > b) \
    X(GREATER_EQUAL, greater_equal, 2, COMPARE, 1, CL_COMPARE(">="), a >= b, a >= b) \
    X(LESS, less, 2, COMPARE, 1, CL_COMPARE("<"), a < b, a < b) \
    X(LESS_EQUAL, less_equal, 2, COMPARE, 1, CL_COMPARE("<="), a <= b, a <= b) \
    X(LOGICAL_AND, logical_and, 2, LOGIC, 1, CL_BOOL("$0 & $1"), a != 0 && b != 0, a && b) \
    X(LOGICAL_OR, logical_or, 2, LOGIC, 1, CL_BOOL("$0 | $1"), a != 0 || b != 0, a || b) \
    X(LOGICAL_XOR, logical_xor, 2, LOGIC, 1, CL_BOOL("$0 ^ $1"), (a != 0) != (b != 0), !a != !b) \
    X(LOGICAL_NOT, logical_not, 1, LOGIC, 1, CL_BOOL("~$0"), a == 0, !a) \
    X(BITWISE_AND, bitwise_and, 2, SAME, 1, CL_BITS("$0 & $1"), 0, (a) & (b)) \
    X(BITWISE_OR, bitwise_or, 2, SAME, 1, CL_BITS("$0 | $1"), 0, a | b) \
    X(BITWISE_XOR, bitwise_xor, 2, SAME, 1, CL_BITS("$0 ^ $1"), 0, a ^ b) \
    X(BITWISE_NOT, bitwise_not, 1, SAME, 1, CL_BITS("~$0"), 0, ~a) \
    X(SHIFT_LEFT, shift_left, 2, SAME, 2, \
      (NULL, "tn_shift_left_$S($0, $1)", "tn_shift_left_$S($0, $1)", NULL), \
      0, b < 0 || b > 63 ? 0 : wrapping_mul(a, (int128)1 << b)) \
    X(SHIFT_RIGHT, shift_right, 2, SAME, 2, \
      (NULL, "$0 >> as_$T(min(as_$U($1), ($U)($B - 1)))", "$1 < ($T)($B) ? $0 >> $1 : ($T)(0)", NULL), \
      0, a >> (b < 0 || b > 64 ? 64 : b)) \
    X(NEG, neg, 1, SAME, 1, ("-$0", "as_$T(-as_$U($0))", "-$0", NULL), -a, -a) \
    X(ABS, abs, 1, SAME, 1, ("fabs($0)", "as_$T(tn_magnitude_$S($0))", "$0", "$0"), \
      fabs(a), a < 0 ? -a : a) \
    X(RELU, relu, 1, SAME, 1, \
      ("$0 <= ($T)(0) ? ($T)(0) : $0", "max($0, ($T)(0))", "$0", "$0"), a <= 0 ? 0 : a, a < 0 ? 0 : a) \
    X(SIGN, sign, 1, SAME, 2, \
      ("$0 > ($T)(0) ? ($T)(1) : $0 < ($T)(0) ? ($T)(-1) : $0", "clamp($0, ($T)(-1), ($T)(1))", \
       "min($0, ($T)(1))", NULL), \
      a > 0 ? 1 : a < 0 ? -1 : a, (a > 0) - (a < 0)) \
    X(SQUARE, square, 1, SAME, 1, ("$0 * $0", "as_$T(as_$U($0) * as_$U($0))", "$0 * $0", "$0"), \
      (a) * (a), wrapping_mul(a, a)) \
    X(FLOOR, floor, 1, SAME, 1, CL_ROUND("floor($0)"), floor(a), a) \
    X(CEIL, ceil, 1, SAME, 1, CL_ROUND("ceil($0)"), ceil(a), a) \
    X(ROUND, round, 1, SAME, 1, CL_ROUND("rint($0)"), rint(a), a) \
    X(ROUND_AWAY, round_away, 1, SAME, 3, CL_ROUND("round($0)"), round(a), a) \
    X(SQRT, sqrt, 1, FLOAT, 4, CL_FLOAT("sqrt($0)"), sqrt(a), 0) \
    X(RSQRT, rsqrt, 1, FLOAT, 8, CL_FLOAT("($T)(1) / sqrt($0)"), 1 / sqrt(a), 0) \
    X(RECIPROCAL, reciprocal, 1, FLOAT, 4, CL_FLOAT("($T)(1) / $0"), 1 / a, 0) \
    X(SIGMOID, sigmoid, 1, FLOAT, 20, CL_MATH(sigmoid), 1 / (1 + exp(-a)), 0) \
    MATH_PRIMITIVE(X, EXP, exp, 15) \
    MATH_PRIMITIVE(X, EXPM1, expm1, 15) \
    MATH_PRIMITIVE(X, LOG, log, 20) \
    MATH_PRIMITIVE(X, LOG1P, log1p, 25) \
    MATH_PRIMITIVE(X, LOG2, log2, 20) \
    MATH_PRIMITIVE(X, LOG10, log10, 20) \
    MATH_PRIMITIVE(X, SIN, sin, 25) \
    MATH_PRIMITIVE(X, COS, cos, 25) \
    MATH_PRIMITIVE(X, TAN, tan, 30) \
    MATH_PRIMITIVE(X, ASIN, asin, 30) \
    MATH_PRIMITIVE(X, ACOS, acos, 30) \
    MATH_PRIMITIVE(X, ATAN, atan, 30) \
    MATH_PRIMITIVE(X, TANH, tanh, 20) \
    MATH_PRIMITIVE(X, SINH, sinh, 30) \
    MATH_PRIMITIVE(X, COSH, cosh, 30) \
    MATH_PRIMITIVE(X, ASINH, asinh, 40) \
    MATH_PRIMITIVE(X, ACOSH, acosh, 40) \
    MATH_PRIMITIVE(X, ATANH, atanh, 40) \
    MATH_PRIMITIVE(X, ERF, erf, 20) \
    X(ATAN2, atan2, 2, FLOAT, 40, CL_FLOAT("tn_atan2_$S($0, $1)"), atan2(a, b), 0) \
    X(HYPOT, hypot, 2, FLOAT, 20, CL_FLOAT("tn_hypot_$S($0, $1)"), hypot(a, b), 0) \
    X(LOGADDEXP, logaddexp, 2, FLOAT, 45, CL_FLOAT("tn_logaddexp_$S($0, $1)"), \
      a == b ? a + M_LN2 : fmax(a, b) + log1p(exp(-fabs(a - b))), 0) \
    X(COPYSIGN, copysign, 2, FLOAT, 1, CL_FLOAT("copysign($0, $1)"), copysign(a, b), 0) \
    X(TRUNC, trunc, 1, SAME, 1, CL_ROUND("trunc($0)"), trunc(a), a) \
    X(ISNAN, isnan, 1, COMPARE, 1, CL_ALL("convert_int$N($0 != $0)"), isnan(a), 0) \
    X(ISINF, isinf, 1, COMPARE, 1, CL_TEST("fabs($0) == ($T)(INFINITY)", "$0 != $0"), isinf(a), 0) \
    X(ISFINITE, isfinite, 1, COMPARE, 1, CL_TEST("fabs($0) < ($T)(INFINITY)", "$0 == $0"), \
      isfinite(a), 1) \
    X(SIGNBIT, signbit, 1, COMPARE, 1, \
      ("convert_int$N(as_$M($0) < 0)", "convert_int$N($0 < ($T)(0))", "(int$N)(0)", "(int$N)(0)"), \
      signbit(a), a < 0)

/* These serve other operations, and never meet only weak scalars. */
#define INNER_PRIMITIVES(X) \
    X(SORTS_BEFORE, sorts_before, 2, COMPARE, 2, \
      ("convert_int$N($0 < $1 || ($1 != $1 && $0 == $0))", "convert_int$N($0 < $1)", \
       "convert_int$N($0 < $1)", "~$0 & $1"), , ) \
    X(RANDOM, random, 3, SAME, 80, (NULL, NULL, "tn_random_below($0, $1, $2)", NULL), , )
// clang-format on

typedef enum primitive {
#define X(NAME, ...) PRIM_##NAME,
    PRIMITIVES(X) INNER_PRIMITIVES(X)
#undef X
        PRIM_COUNT
} primitive;

typedef struct primitive_info {
    const char *name;
    int arity;
    type_rule rule;
    int cost;
    const char *opencl[CLASS_COUNT];
} primitive_info;

extern const primitive_info tni_primitives[PRIM_COUNT];

/* What reducing with a primitive is called, and the template of its starting value. */
typedef struct reduction_info {
    const char *name;
    const char *identity[CLASS_COUNT];
} reduction_info;

extern const reduction_info tni_reductions[PRIM_COUNT];

#endif
