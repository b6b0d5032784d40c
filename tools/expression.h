/* NumPy's expression syntax, turned into lazy tensors. docs/tool.md has the language. */
#ifndef TOOLS_EXPRESSION_H
#define TOOLS_EXPRESSION_H

#include "tools/workspace.h"

typedef struct results {
    tn_tensor at[MAX_RESULTS];
    int count;
    uint64_t input_bytes; /* of the workspace's tensors that the expression names */
} results;

/* No handle but the results' is left. On failure it complains, pointing at the column. */
bool expression_build(const workspace *inputs, const char *source, results *out);

void results_release(results *r);

#endif
