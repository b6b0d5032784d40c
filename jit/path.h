/* A path says which elements of a value a kernel reads, as the views and lookups that lie between
 * the kernel's output and that value. Equal paths read equal elements. */
#ifndef JIT_PATH_H
#define JIT_PATH_H

#include "jit/group.h"

enum {
    PATH_OUTPUT, /* the element that the kernel writes */
    PATH_ROW,    /* each element of the row whose reduction the kernel writes */
    PATH_MATRIX  /* all of an operand of its product */
};

typedef struct path {
    int parent, via;
    int first_child, next_sibling;
    bool repeats;         /* several of the kernel's elements read the same one */
    row_layout broadcast; /* set if `via` only broadcasts */
} path;

typedef LIST(path) path_list;

path_list tni_paths_new(const compiler *c);

/* The path to input 0 of the view or take `via`, which group `g` reaches by path `from`. */
int tni_path_through(const compiler *c, path_list *paths, const group *g, int from, int via);

#endif
