#define _POSIX_C_SOURCE 200809L
#include "sources.h"

#include <stdio.h>
#include <stdlib.h>

#define KERNEL "__global__ void kernel(float *out, const float *in, int n) { int t = threadIdx.x; float sum = 0; "
#define END "; out[t] = sum; }"

const source_recipe ordinary_sources[] = {
    {"one long function",
     0,
     {KERNEL,
      "int index@ = t * @ + blockIdx.x;\n"
      "float value@ = index@ < n ? in[index@] : 0.0f;\n"
      "for (int i = 0; i < 4; i++) {\n"
      "    sum += value@ * in[i];\n"
      "}\n",
      END}},
    {"many functions",
     0,
     {"#define SQUARE(x) ((x) * (x))\n",
      "// A comment on the next function.\n"
      "template <typename T>\n"
      "__device__ T step@(const T *values, int count) {\n"
      "    T total = 0;\n"
      "    for (int i = threadIdx.x; i < count; i += blockDim.x) {\n"
      "        total += SQUARE(values[i] - @);\n"
      "    }\n"
      "    return fmaxf(total, 1.0f);\n"
      "}\n",
      KERNEL, "sum += step@(in, n);\n", END}},
    {"barriers and returns",
     0,
     {KERNEL "__shared__ float tile[256];",
      "if (t >= n + @) return;\n"
      "tile[t] = sum;\n"
      "__syncthreads();\n"
      "sum += tile[t ^ 1];\n"
      "sum += __shfl_xor_sync(~0u, sum, 2);\n",
      END}},
    {NULL, 0, {NULL}},
};

const source_recipe excessive_sources[] = {
    {"source size", 1 << 20, {KERNEL, "/* sixteen bytes */", END}},
    {"tokens", 1 << 20, {KERNEL, "t=1;", END}},
    {"names", 600000, {KERNEL, "int a@;", END}},
    {"parentheses", 100000, {KERNEL "sum = ", "(", "t", ")", END}},
    {"blocks", 100000, {KERNEL, "{", "", "}", END}},
    {"else if", 50000, {KERNEL, "if (t == @) sum = 1; else ", END}},
    {"a long sum", 200000, {KERNEL "sum = t", " + t", END}},
    {"unary operators", 200000, {KERNEL "sum = ", "~", "t" END}},
    {"array ranks", 10000, {KERNEL "int a", "[1]", END}},
    {"nested structs", 10000, {"struct S0 { int x; };", "struct S@ { S$ x; };", KERNEL "S10000 s" END}},
    {"doubling structs", 60, {"struct S0 { int x; };", "struct S@ { S$ x, y; };", KERNEL "S60 s = {}" END}},
    {"namespaces", 100000, {"", "namespace n {", KERNEL END, "}"}},
    {"a header in itself", 1, {"#include \"self.h\"\n"}},
    {"missing headers", 100000, {"", "#include \"@.h\"\n", KERNEL END}},
    {"doubtful tests", 200000, {"#include \"absent.h\"\n", "#ifdef A@\nint a@;\n#endif\n", KERNEL END}},
    {"doubling macros", 60, {"#define M0 t++;\n", "#define M@ M$ M$\n", KERNEL "M60" END}},
    {"doubling empty macros", 60, {"#define M0\n", "#define M@ M$ M$\n", KERNEL "M60" END}},
    {"doubling arguments", 60, {"#define D(x) x x\n" KERNEL, "D(", "t++;", ")", END}},
    {"doubling pastes", 60, {"#define P(x) x##x\n#define D(x) P(x)\n" KERNEL, "D(", "t", ")", END}},
    {"nested macro calls", 50000, {"#define I(x) x\n" KERNEL, "I(", "t", ")", END}},
    {"endless instances", 1, {"template <int N> __device__ int f() { return f<N + 1>(); }" KERNEL "f<0>()" END}},
    {"doubling instances",
     1,
     {"template <int D, int N> __device__ int f() {"
      "    if constexpr (D == 0) return N; else return f<D - 1, 2 * N>() + f<D - 1, 2 * N + 1>();"
      "}" KERNEL "f<30, 0>()" END}},
    {"doubling constants",
     60,
     {"constexpr int f0(int x) { return x; }", "constexpr int f@(int x) { return f$(x) | f$(x + 1); }",
      KERNEL "static_assert(f60(1))" END}},
    {"an endless constant", 1, {"constexpr int f(int x) { while (x) {} return x; }" KERNEL "static_assert(f(1))" END}},
    {"a chain of calls",
     20000,
     {"__device__ int f0() { return 1; }", "__device__ int f@() { return f$(); }", KERNEL "f20000()" END}},
    {NULL, 0, {NULL}},
};

enum { PARTS = sizeof ordinary_sources[0].parts / sizeof(const char *) };

static int repeats_for(const source_recipe *recipe, int lines) {
    int repeated_lines = 0;
    for (int part = 1; part < PARTS && recipe->parts[part]; part += 2)
        for (const char *at = recipe->parts[part]; *at; at++) repeated_lines += *at == '\n';
    return lines && repeated_lines ? lines / repeated_lines : recipe->repeats;
}

static void write_part(FILE *out, const char *part, int number) {
    for (; *part; part++) {
        if (*part == '@' || *part == '$')
            fprintf(out, "%d", number - (*part == '$'));
        else
            fputc(*part, out);
    }
}

char *make_source(const source_recipe *recipe, int lines) {
    char *source;
    size_t size;
    FILE *out = open_memstream(&source, &size);
    int repeats = repeats_for(recipe, lines);
    for (int part = 0; out && part < PARTS && recipe->parts[part]; part++)
        for (int number = 1; number <= (part % 2 ? repeats : 1); number++) write_part(out, recipe->parts[part], number);
    if (!out || fclose(out) != 0) {
        perror("cannot make a source");
        exit(EXIT_FAILURE);
    }
    return source;
}
