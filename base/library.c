/* The calls that concern the library as a whole and need none of its state. */
#include <stdlib.h>
#include <tensorcl/types.h>

void tn_free(char *text)
{
    free(text);
}

const char *tn_version(void)
{
    return PACKAGE_VERSION;
}
