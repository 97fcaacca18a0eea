/* Comparing a native kernel with its signature. Only NVIDIA's newer drivers tell of parameters, and only their sizes,
 * so the compiler is asked instead. Where it takes a struct, any argument of that size will do. */
#include <stdlib.h>
#include <string.h>

#include "backends/module/module.h"

static const char *const gpucore_signature_mark = "gpucore_differs_at ";

/* With no variables, which HIP would place in the device's memory. */
static const char *const gpucore_signature_tools =
    "template <class gpucore_t> struct gpucore_kind {\n"
    "    enum { gpucore_is = __is_class(gpucore_t) || __is_union(gpucore_t) ? 0 : 'i' };\n"
    "};\n"
    "template <class gpucore_t> struct gpucore_kind<gpucore_t *> { enum { gpucore_is = 'p' }; };\n"
    "template <> struct gpucore_kind<float> { enum { gpucore_is = 'f' }; };\n"
    "template <> struct gpucore_kind<double> { enum { gpucore_is = 'f' }; };\n"
    "template <class... gpucore_t> struct gpucore_list {\n"
    "    enum { gpucore_count = sizeof...(gpucore_t) };\n"
    "    __device__ static constexpr bool gpucore_fits(int gpucore_at, int gpucore_size, int gpucore_given) {\n"
    "        const int gpucore_kinds[] = {gpucore_kind<gpucore_t>::gpucore_is..., 0};\n"
    "        const int gpucore_sizes[] = {sizeof(gpucore_t)..., 0};\n"
    "        return gpucore_at >= gpucore_count || (gpucore_sizes[gpucore_at] == gpucore_size &&\n"
    "            (!gpucore_kinds[gpucore_at] || gpucore_kinds[gpucore_at] == gpucore_given ||\n"
    "             (!gpucore_given && gpucore_kinds[gpucore_at] != 'p')));\n"
    "    }\n"
    "};\n"
    "template <class... gpucore_t> __device__ gpucore_list<gpucore_t...> gpucore_list_of(void (*)(gpucore_t...));\n";

static int gpucore_signature_kind(const gpucore_lang_parameter *parameter) {
    if (parameter->kind == GPUCORE_LANG_PARAMETER_POINTER) return 'p';
    if (gpucore_parameter_is_integer(parameter)) return 'i';
    return gpucore_parameter_is_wide_float(parameter) ? 'f' : 0;
}

GPUCORE_INTERNAL void gpucore_rtc_append_signature_check(const gpucore_lang_program *program, gpucore_text *text) {
    gpucore_text_format(text, "\n#line 1 \"signature\"\n%s", gpucore_signature_tools);
    gpucore_text_format(text, "using gpucore_parameters = decltype(gpucore_list_of(%s));\n", program->symbol);
    gpucore_text_format(text, "static_assert(gpucore_parameters::gpucore_count == %d, \"%s-1\");\n",
                        (int)program->parameter_count, gpucore_signature_mark);
    for (size_t i = 0; i < program->parameter_count; i++)
        gpucore_text_format(text, "static_assert(gpucore_parameters::gpucore_fits(%d, %d, %d), \"%s%d\");\n", (int)i,
                            (int)program->parameters[i].size, gpucore_signature_kind(&program->parameters[i]),
                            gpucore_signature_mark, (int)i);
}

/* Only the first error counts, since any other may have caused the later ones. */
GPUCORE_INTERNAL gpucore_status gpucore_rtc_read_signature_check(const gpucore_lang_program *program,
                                                                 const char *messages) {
    const char *first = strstr(messages, "error"), *mark = first ? strstr(first, gpucore_signature_mark) : NULL;
    if (!mark || mark > first + strcspn(first, "\n")) return GPUCORE_OK;
    size_t position = (size_t)strtol(mark + strlen(gpucore_signature_mark), NULL, 10);
    if (position < program->parameter_count) return gpucore_fail_signature_at(&program->parameters[position]);
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, GPUCORE_SIGNATURE_DIFFERS ", which has %d",
                        (int)program->parameter_count);
}
