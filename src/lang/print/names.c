/* The printed names. A local `x` becomes x_, and the next one x_2; at file scope, x_var, x_fn or x_type. */
#include "src/lang/print/print.h"

enum { GPUCORE_MAX_STEM = 64 };

/* C++ reserves double underscores; OpenCL has macros such as M_PI_2. */
static gpucore_identifier *gpucore_stem_of(gpucore_printer *p, const char *name) {
    char stem[GPUCORE_MAX_STEM + 2];
    size_t length = 0;
    while (*name == '_') name++;
    if (*name <= '9' || strcmp(name, "CL") == 0 || strncmp(name, "CL_", 3) == 0 || strncmp(name, "M_", 2) == 0)
        stem[length++] = 'u';
    for (; *name && length < GPUCORE_MAX_STEM; name++) {
        int is_plain = (*name >= '0' && *name <= '9') || ((*name | 32) >= 'a' && (*name | 32) <= 'z');
        if (is_plain)
            stem[length++] = *name;
        else if (length && stem[length - 1] != '_')
            stem[length++] = '_';
    }
    return gpucore_intern_bytes(p->compiler, stem, length && stem[length - 1] == '_' ? length - 1 : length);
}

GPUCORE_INTERNAL const char *gpucore_print_global_name(gpucore_printer *p, const char *name, const char *kind) {
    gpucore_identifier *first =
        gpucore_intern(p->compiler, gpucore_spell(p->compiler, "%s_%s", gpucore_stem_of(p, name)->text, kind));
    return first->global_uses++ ? gpucore_spell(p->compiler, "%s%d", first->text, first->global_uses) : first->text;
}

static const char *gpucore_print_local_name(gpucore_printer *p, const char *name, const void *owner) {
    gpucore_identifier *stem = gpucore_stem_of(p, name);
    if (stem->local_owner != owner) stem->local_uses = 0;
    stem->local_owner = owner;
    return stem->local_uses++ ? gpucore_spell(p->compiler, "%s_%d", stem->text, stem->local_uses)
                              : gpucore_spell(p->compiler, "%s_", stem->text);
}

GPUCORE_INTERNAL const char *gpucore_print_variable_name(gpucore_printer *p, gpucore_variable *variable) {
    if (variable->printed) return variable->printed;
    if (variable->storage == GPUCORE_STORAGE_LOCAL && !variable->is_hoisted && variable != p->module->constant_base &&
        variable != p->module->fault_word)
        return variable->printed = gpucore_print_local_name(p, variable->name->text, p->function);
    return variable->printed = gpucore_print_global_name(p, variable->name->text, "var");
}

GPUCORE_INTERNAL int gpucore_print_is_first_use(gpucore_printer *p, const char *name) {
    return !gpucore_intern(p->compiler, name)->global_uses++;
}
