/* Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011). */

/* The first two words for the counter (low, high, attempt, 0). */
static inline ulong$N tn_philox(ulong$N counter, ulong$N seed, uint attempt)
{
    uint$N a = convert_uint$N(counter), b = convert_uint$N(counter >> 32), c = attempt, d = 0;
    uint$N low_key = convert_uint$N(seed), high_key = convert_uint$N(seed >> 32);
#pragma unroll
    for (int round = 0; round < 10; round++) {
        const uint$N next_a = tn_mul_hi_uint(c, (uint$N)(0xcd9e8d57u)) ^ b ^ low_key;
        const uint$N next_c = tn_mul_hi_uint(a, (uint$N)(0xd2511f53u)) ^ d ^ high_key;
        b = c * 0xcd9e8d57u;
        d = a * 0xd2511f53u;
        a = next_a;
        c = next_c;
        low_key += 0x9e3779b9u;
        high_key += 0xbb67ae85u;
    }
    return convert_ulong$N(b) << 32 | convert_ulong$N(a);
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
