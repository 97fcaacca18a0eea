/* Takes the place of shapes.c and table.c where libcsv is missing. The built-in suites work without it. */
#include "bench/shapes.h"

bool read_shapes(const char *path, problem_list *list) {
    (void)list;
    return failure("%s: this program was built without libcsv, which reads shape files (Debian: libcsv-dev)", path);
}
