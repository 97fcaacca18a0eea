/* Joins the printed parts into one text. */
#include "src/lang/print/print.h"

GPUCORE_INTERNAL const char *gpucore_print_program(gpucore_lang_module *module, gpucore_lang_program *program) {
    gpucore_compiler *c = module->compiler;
    gpucore_printer *p = GPUCORE_LANG_NEW(c, gpucore_printer);
    p->compiler = c;
    p->module = module;
    p->program = program;
    p->target = gpucore_facts_of_target(c);
    p->dialect = gpucore_dialect_of(c->request->device.target);
    const char *heading = gpucore_print_c_module(p);

    gpucore_lang_list sections = {NULL, 0, 0};
    const gpucore_lang_list *parts[] = {&p->types, &p->globals, &p->functions};
    if (*heading) gpucore_list_add(c, &sections, heading);
    for (size_t i = 0; i < GPUCORE_COUNT(parts); i++)
        if (parts[i]->count) gpucore_list_add(c, &sections, gpucore_spell_list(c, parts[i], "\n"));
    return gpucore_spell_list(c, &sections, "\n\n");
}
