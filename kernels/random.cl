/* Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011). */

/* The first two words for the counter (low, high, attempt, 0). Each word is the low half of a ulong,
 * so that a product needs no widening. */
static $Y ulong$N tn_philox(ulong$N counter, ulong$N seed, uint attempt)
{
    ulong$N a = counter, b = counter >> 32, c = attempt, d = 0;
    ulong low_key = seed.s0, high_key = seed.s0 >> 32;
#pragma unroll
    for (int round = 0; round < 10; round++) {
        const ulong$N first = (a & UINT_MAX) * 0xd2511f53u, second = (c & UINT_MAX) * 0xcd9e8d57u;
        a = second >> 32 ^ b ^ low_key;
        c = first >> 32 ^ d ^ high_key;
        b = second;
        d = first;
        low_key += 0x9e3779b9u;
        high_key += 0xbb67ae85u;
    }
    return b << 32 | (a & UINT_MAX);
}

/* Uniform below `limit`, where 0 stands for 2^64. This is Lemire's method: the few draws that would
 * bias the result are drawn again. */
static inline ulong$N tn_random_below(ulong$N counter, ulong$N seed, ulong$N limit)
{
    ulong$N bits = tn_philox(counter, seed, 0);
    if (limit.s0 == 0)
        return bits;
    if (any(bits * limit < limit)) {
        const ulong least = -limit.s0 % limit.s0;
        for (uint attempt = 1; any(bits * limit < least); attempt++)
            bits = bits * limit < least ? tn_philox(counter, seed, attempt) : bits;
    }
    return tn_mul_hi_ulong(bits, limit);
}
