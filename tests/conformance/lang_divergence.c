/* Random control flow around shuffles, with each warp going its own way; and around barriers, with each block.
 *
 * Every program is a template: one instance shuffles or waits, and the other only computes. They must
 * agree. $PROGRAMS says how many to try. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fixture.h"

enum { THREADS = 128, DEFAULT_PROGRAMS = 4 };

typedef struct writer {
    char text[1 << 16];
    size_t length;
    uint64_t random;
    int loops, breakables, calls_helper, keeps_blocks_whole;
} writer;

static unsigned pick(writer *w, unsigned count) {
    w->random = w->random * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(w->random >> 33) % count;
}

/* A `#` becomes a small random number. */
static void put(writer *w, const char *text) {
    assert_true(w->length + strlen(text) < sizeof w->text);
    for (; *text; text++) w->text[w->length++] = (char)(*text == '#' ? '1' + (int)pick(w, 9) : *text);
}

/* `u` is the same throughout a warp, and so is every value made of it. */
static void put_value(writer *w) {
    static const char *const values[] = {"(u >> #)",
                                         "(u >> #)",
                                         "exchange<REAL>(u, #)",
                                         "(u & # ? exchange<REAL>(u, #) : u / #)",
                                         "(u & # && exchange<REAL>(u, #) & #)",
                                         "(exchange<REAL>(u, #) & # || u & #)",
                                         "helper<REAL>(u + #, own)"};
    put(w, values[pick(w, 6 + w->calls_helper)]);
}

static void put_block(writer *w, int depth);

static void put_loop(writer *w, int depth) {
    int is_do = pick(w, 3) == 0;
    w->loops++, w->breakables++;
    put(w, is_do ? "{ unsigned left = u % 3; do " : "for (unsigned left = u % 4; left; left--) ");
    put_block(w, depth);
    if (is_do) put(w, "while (left--); }\n");
    w->loops--, w->breakables--;
}

static void put_switch(writer *w, int depth) {
    w->breakables++;
    put(w, "switch (u % 3) { case 0: ");
    put_block(w, depth);
    put(w, pick(w, 2) ? "break; default: " : "default: ");
    put_block(w, depth);
    put(w, "case 2: u += #; }\n");
    w->breakables--;
}

/* Threads part and meet again with no barrier between. */
static void put_own_work(writer *w) {
    static const char *const statements[] = {"if (threadIdx.x == 0) *own = *own * 31 + u;\n",
                                             "if (threadIdx.x == #) *own += u;\n",
                                             "for (int i = threadIdx.x; i < #; i++) atomicAdd(own, u);\n"};
    put(w, statements[pick(w, 3)]);
}

static void put_statement(writer *w, int depth) {
    unsigned kind = pick(w, depth ? 8 : 4);
    if (kind < 3) {
        put(w, "u = u * 31 + ");
        put_value(w);
        put(w, ";\n");
    } else if (kind == 3) {
        put(w, "if ((u >> #) % 3 == 0) ");
        put(w, w->loops && pick(w, 2) ? "continue;\n" : w->breakables && pick(w, 3) ? "break;\n" : "return u + #;\n");
    } else if (kind < 6) {
        put(w, "if (");
        put_value(w);
        put(w, " & 1) ");
        put_block(w, depth - 1);
        if (kind == 4) return;
        put(w, "else ");
        put_block(w, depth - 1);
    } else if (kind == 6 || pick(w, 2)) {
        put_loop(w, depth - 1);
    } else {
        put_switch(w, depth - 1);
    }
}

static void put_block(writer *w, int depth) {
    put(w, "{\n");
    for (unsigned count = 2 + pick(w, 2); count; count--) {
        put_statement(w, depth);
        if (w->keeps_blocks_whole && pick(w, 3)) put_own_work(w);
    }
    put(w, "}\n");
}

static void put_program(writer *w) {
    put(w, "template <bool REAL> __device__ unsigned exchange(unsigned u, int lane) {\n");
    put(w, w->keeps_blocks_whole ? "    if (REAL) __syncthreads();\n    return u + lane;\n}\n"
                                 : "    return REAL ? __shfl_sync(~0u, u + threadIdx.x % 32, lane) : u + lane;\n}\n");
    put(w, "template <bool REAL> __device__ unsigned helper(unsigned u, unsigned *own) {");
    put_block(w, 1);
    w->calls_helper = 1;
    put(w, "return u; }\ntemplate <bool REAL> __device__ unsigned work(unsigned u, unsigned *own) {");
    put_block(w, 2);
    put(w, "return u; }\n__global__ void k(unsigned *results) {\n    unsigned seed = (blockIdx.x * 4 + ");
    put(w, w->keeps_blocks_whole ? "#) * 2654435761u;\n" : "threadIdx.x / 32 + #) * 2654435761u;\n");
    put(w, "    unsigned *own = results + 2 * (blockIdx.x * blockDim.x + threadIdx.x);\n"
           "    own[0] = own[1] = 0;\n"
           "    own[0] += work<true>(seed, own);\n"
           "    own[1] += work<false>(seed, own + 1);\n}\n");
}

static void run_program(unsigned seed, int keeps_blocks_whole) {
    static writer w;
    static uint32_t results[4 * THREADS][2];
    memset(&w, 0, sizeof w);
    w.random = seed;
    w.keeps_blocks_whole = keeps_blocks_whole;
    put_program(&w);
    for (size_t i = 0; i < sizeof results / sizeof *results; i++) results[i][0] = 0, results[i][1] = 1;

    gpucore_kernel *kernel;
    gpucore_buffer *buffer = upload(results, sizeof results);
    gpucore_arg argument = gpucore_arg_buffer(buffer, 0);
    gpucore_grid grid = {.blocks = {4}, .threads = {THREADS}};
    assert_ok(gpucore_kernel_create(device, w.text, "k", NULL, &kernel));
    assert_ok(gpucore_launch(queue, kernel, &grid, &argument, 1));
    assert_ok(gpucore_read(queue, buffer, 0, results, sizeof results));
    gpucore_kernel_destroy(kernel);
    gpucore_buffer_destroy(buffer);

    for (size_t i = 0; i < sizeof results / sizeof *results; i++) {
        if (results[i][0] == results[i][1]) continue;
        fputs(w.text, stderr);
        fail_msg("program %u, thread %zu: %u together, and %u alone", seed, i, results[i][0], results[i][1]);
    }
}

static void run_programs(int keeps_blocks_whole) {
    const char *asked = getenv("PROGRAMS");
    unsigned count = asked ? (unsigned)strtoul(asked, NULL, 10) : DEFAULT_PROGRAMS;
    assert_true(count > 0);
    for (unsigned seed = 1; seed <= count; seed++) run_program(seed, keeps_blocks_whole);
}

static void warps_may_go_their_own_ways(void **state) {
    (void)state;
    run_programs(0);
}

static void blocks_may_go_their_own_ways(void **state) {
    (void)state;
    run_programs(1);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(warps_may_go_their_own_ways),
                                       cmocka_unit_test(blocks_may_go_their_own_ways)};
    return RUN_ON_DEVICE("divergence", tests);
}
