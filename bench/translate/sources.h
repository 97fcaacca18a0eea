/* The sources that the front end is timed on. Each has an entry named `kernel`. */
#ifndef BENCH_TRANSLATE_SOURCES_H
#define BENCH_TRANSLATE_SOURCES_H

/* The even parts are written once. The odd ones are repeated, with `@` counting from 1, and `$` one behind it. */
typedef struct source_recipe {
    const char *name;
    int repeats;
    const char *parts[5];
} source_recipe;

/* Both end with a NULL name. */
extern const source_recipe ordinary_sources[], excessive_sources[];

/* With `lines` of 0 the recipe's own `repeats` hold. The caller frees the result. */
char *make_source(const source_recipe *recipe, int lines);

#endif
