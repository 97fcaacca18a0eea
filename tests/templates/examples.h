/* The instances that templates give of themselves, in lines such as "// Example: entry, NAME=VALUE, ...". */
#ifndef TESTS_TEMPLATES_EXAMPLES_H
#define TESTS_TEMPLATES_EXAMPLES_H

#include <stdio.h>
#include <string.h>

#include "gpucore.h"

#define EXAMPLE_MARK "// Example: "

typedef struct example_step {
    gpucore_step step;
    char words[512]; /* that its macros point into */
} example_step;

/* What the templates that take a user's statements are given. */
static const gpucore_fusion *example_statements(int is_reduction) {
    static const gpucore_operand names[] = {{.name = "y"}, {.name = "a"}, {.name = "x"}, {.name = "b"}};
    static gpucore_fusion fusion = {.texts = {"y = a * x + tanhf(b)", "y += other.y", "y = 0"},
                                    .parameters = "",
                                    .given = names,
                                    .operands = {{GPUCORE_FUSED_OUTPUT, GPUCORE_F16, GPUCORE_F32, 0, 0},
                                                 {GPUCORE_FUSED_SCALAR, GPUCORE_F32, GPUCORE_F32, 0, 0},
                                                 {GPUCORE_FUSED_INPUT, GPUCORE_F16, GPUCORE_F32, 1, 0},
                                                 {GPUCORE_FUSED_INPUT, GPUCORE_F16, GPUCORE_F32, 2, 0}},
                                    .count = 4};
    fusion.is_reduction = is_reduction;
    return &fusion;
}

/* The file's example of this number, for blocks of 256 threads. Gives 0 if it has fewer. */
static int example_of(const gpucore_embedded_file *file, int number, example_step *example) {
    const char *const *line = file->lines;
    while (*line && (strncmp(*line, EXAMPLE_MARK, strlen(EXAMPLE_MARK)) != 0 || number-- > 0)) line++;
    if (!*line) return 0;
    gpucore_template source = {"", ""};
    snprintf(example->words, sizeof example->words, "%s", *line + strlen(EXAMPLE_MARK));
    snprintf(source.path, sizeof source.path, "%s", file->path);
    snprintf(source.entry, sizeof source.entry, "%s", strtok(example->words, ","));
    gpucore_step_begin(&example->step, &source, 256, 0);
    if (strstr(*line, "MAP_SLOTS"))
        example->step.instance.fusion = example_statements(strstr(*line, "MAP_KEEPS") != NULL);
    for (char *name = strtok(NULL, " ="); name; name = strtok(NULL, " ="))
        gpucore_define_text(&example->step.instance, name, strtok(NULL, ","));
    return 1;
}

#endif
