#include "runtime/graph/fault.h"

#include "base/error.h"
#include "base/numbers.h"

#include <inttypes.h>
#include <string.h>

enum { SIZE_BITS = 57 };

/* The first also stands for any other. */
static const char *const operations[] = {"index",           "index_assign", "take",
                                         "take_along_axis", "gather_nd",    "select_assign",
                                         "scatter",         "scatter_nd",   "cross_entropy"};

int64_t tni_fault_word(const char *operation, int64_t size)
{
    int64_t number = COUNT_OF(operations) - 1;
    while (number > 0 && strcmp(operations[number], operation) != 0)
        number--;
    return (number + 1) << SIZE_BITS | size;
}

tn_status tni_fault_status(int64_t word)
{
    if (word == 0)
        return TN_OK;
    return tni_fail(TN_ERROR_INDEX, "%s: an index is out of range for an axis of size %" PRId64,
                    operations[clamp64(word >> SIZE_BITS, 1, COUNT_OF(operations)) - 1],
                    word & (((int64_t)1 << SIZE_BITS) - 1));
}
