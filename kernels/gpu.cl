/* The GPU schedule uses the driver's maths a lane at a time, which is how a GPU runs it anyway. A
 * result then cannot depend on the width of the vector or on its other lanes. */

static inline $T tn_$F_$S($T x)
{
    return ($T)($EACH($F(x.s$L)));
}
