/* The derivatives of the elementwise primitives. */
#include "runtime/gradient/rules.h"

#include <math.h>

#define F(p, ...) MAP(c, p, __VA_ARGS__)
#define REAL(value) tni_real(c, value)
#define ONE INT(c, 1)
#define ZERO INT(c, 0)

/* X(primitive, the gradient for a[, for b]), where y is the result. Those left out are steps, whose
 * gradient is 0. */
// clang-format off
#define UNARY(X) \
    X(COPY, g) \
    X(NEG, F(NEG, g)) \
    X(ABS, F(MUL, g, F(SIGN, a))) \
    X(RELU, F(WHERE, F(LESS_EQUAL, y, ZERO), ZERO, g)) \
    X(SQUARE, F(MUL, g, F(ADD, a, a))) \
    X(SQRT, F(DIV, g, F(ADD, y, y))) \
    X(RSQRT, F(MUL, g, F(DIV, F(MUL, y, REAL(-0.5)), a))) \
    X(RECIPROCAL, F(MUL, F(NEG, g), F(SQUARE, y))) \
    X(SIGMOID, F(MUL, g, F(MUL, y, F(SUB, ONE, y)))) \
    X(EXP, F(MUL, g, y)) \
    X(EXPM1, F(MUL, g, F(EXP, a))) \
    X(LOG, F(DIV, g, a)) \
    X(LOG1P, F(DIV, g, F(ADD, a, ONE))) \
    X(LOG2, F(DIV, g, F(MUL, a, REAL(M_LN2)))) \
    X(LOG10, F(DIV, g, F(MUL, a, REAL(M_LN10)))) \
    X(SIN, F(MUL, g, F(COS, a))) \
    X(COS, F(MUL, F(NEG, g), F(SIN, a))) \
    X(TAN, F(MUL, g, F(ADD, F(SQUARE, y), ONE))) \
    X(ASIN, F(MUL, g, F(RSQRT, one_less_square(c, a)))) \
    X(ACOS, F(MUL, F(NEG, g), F(RSQRT, one_less_square(c, a)))) \
    X(ATAN, F(DIV, g, F(ADD, F(SQUARE, a), ONE))) \
    X(TANH, F(MUL, g, one_less_square(c, y))) \
    X(SINH, F(MUL, g, F(COSH, a))) \
    X(COSH, F(MUL, g, F(SINH, a))) \
    X(ASINH, F(DIV, g, F(HYPOT, a, ONE))) \
    X(ACOSH, F(MUL, g, F(MUL, F(RSQRT, F(SUB, a, ONE)), F(RSQRT, F(ADD, a, ONE))))) \
    X(ATANH, F(DIV, g, one_less_square(c, a))) \
    X(ERF, F(MUL, g, F(MUL, F(EXP, F(NEG, F(SQUARE, a))), REAL(M_2_SQRTPI))))

#define BINARY(X) \
    X(ADD, g, g) \
    X(SUB, g, F(NEG, g)) \
    X(MUL, F(MUL, g, b), F(MUL, g, a)) \
    X(DIV, F(DIV, g, b), F(MUL, F(NEG, g), F(DIV, y, b))) \
    X(FMOD, g, F(MUL, F(NEG, g), F(ROUND, F(DIV, F(SUB, a, y), b)))) \
    X(REMAINDER, g, F(MUL, F(NEG, g), F(FLOOR_DIV, a, b))) \
    X(POW, only_where(c, b, F(MUL, g, F(MUL, b, F(POW, a, F(SUB, b, ONE))))), \
      only_where(c, a, F(MUL, g, F(MUL, y, F(LOG, a))))) \
    X(MAXIMUM, unless_beaten(c, b, a, g), unless_beaten(c, a, b, g)) \
    X(MINIMUM, unless_beaten(c, a, b, g), unless_beaten(c, b, a, g)) \
    X(ATAN2, over_squared_length(c, F(MUL, g, b), a, b), over_squared_length(c, F(MUL, F(NEG, g), a), a, b)) \
    X(HYPOT, only_where(c, y, F(MUL, g, F(DIV, a, y))), only_where(c, y, F(MUL, g, F(DIV, b, y)))) \
    X(LOGADDEXP, F(MUL, g, F(SIGMOID, F(SUB, a, b))), F(MUL, g, F(SIGMOID, F(SUB, b, a)))) \
    X(COPYSIGN, F(MUL, g, F(MUL, F(SIGN, a), F(SIGN, y))), NULL)
// clang-format on

static node *one_less_square(call *c, node *x)
{
    return F(MUL, F(SUB, ONE, x), F(ADD, ONE, x));
}

/* 0 where `high` is the greater, and half where the two are equal. */
static node *unless_beaten(call *c, node *high, node *low, node *g)
{
    return F(WHERE, F(GREATER, high, low), ZERO,
             F(WHERE, F(EQUAL, high, low), F(MUL, g, REAL(0.5)), g));
}

static node *over_squared_length(call *c, node *x, node *a, node *b)
{
    node *length = F(HYPOT, a, b);
    return F(DIV, F(DIV, x, length), length);
}

node *tni_map_gradient(call *c, const step *s, int which, node *g)
{
    node *a = s->inputs[0];
    node *b = s->inputs[1];
    node *y = s->result;
    switch (s->op.primitive) {
#define X(p, for_a) \
    case PRIM_##p: \
        return for_a;
        UNARY(X) // NOLINT(bugprone-branch-clone)
#undef X
#define X(p, for_a, for_b) \
    case PRIM_##p: \
        return which == 0 ? (for_a) : (for_b);
        BINARY(X) // NOLINT(bugprone-branch-clone)
#undef X
    case PRIM_WHERE:
        return which == 1 ? F(WHERE, a, g, ZERO) : F(WHERE, a, ZERO, g);
    default:
        return NULL;
    }
}
