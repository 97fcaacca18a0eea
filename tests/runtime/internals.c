/* The parts of the runtime that need no device. */
#include <math.h>

#include "fixture.h"

/* ---- Arguments ---- */

static uint64_t narrowed(double value, int exponent_bits, int fraction_bits) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return gpucore_narrow_float(bits, exponent_bits, fraction_bits);
}

static double half_value(int bits) {
    int exponent = bits >> 10, fraction = bits & 1023;
    return exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
}

static void every_half_rounds_to_nearest_even(void **state) {
    (void)state;
    for (int bits = 0; bits < 0x7c00; bits++) {
        double middle = (half_value(bits) + half_value(bits + 1)) / 2;
        assert_int_equal(narrowed(-half_value(bits), 5, 10), bits | 0x8000);
        assert_int_equal(narrowed(nextafter(middle, 0), 5, 10), bits);
        assert_int_equal(narrowed(middle, 5, 10), bits + bits % 2);
        assert_int_equal(narrowed(nextafter(middle, INFINITY), 5, 10), bits + 1);
    }
    assert_int_equal(narrowed(1e300, 5, 10), 0x7c00);
    assert_int_equal(narrowed(NAN, 5, 10), 0x7e00);
}

static void floats_round_as_the_host_rounds_them(void **state) {
    (void)state;
    for (int i = 0; i < 100000; i++) {
        double value = ldexp((double)gpucore_hash(0, &i, sizeof i), i % 290 - 225);
        float expected = (float)value;
        uint32_t bits = 0;
        memcpy(&bits, &expected, sizeof bits);
        assert_int_equal(narrowed(value, 8, 23), bits);
    }
}

/* ---- NVIDIA's OpenCL ---- */

static void only_sm_90a_instructions_in_strings_are_hidden(void **state) {
    (void)state;
    const char *text = "#line 1 \"engines/wgmma.cuh\"\n"
                       "int wgmma; /* \" wgmma.x; */ char c = '\"'; f(wgmma.x);\n"
                       "asm(\"{ setp.ne.b32 p, %0, 0;\\nwgmma.mma_async {%1,\" \"%2}, p; }\");\n"
                       "asm(\"@!p setmaxnreg.dec 40;fence.proxy.tensormap::generic; prefetch.tensormap [a];\");\n";
    const char *expected =
        "#line 1 \"engines/wgmma.cuh\"\n"
        "int wgmma; /* \" wgmma.x; */ char c = '\"'; f(wgmma.x);\n"
        "asm(\"{ setp.ne.b32 p, %0, 0;\\n/*gpucore wgmma.mma_async {%1,\" \"%2}, p; gpucore*/ }\");\n"
        "asm(\"/*gpucore @!p setmaxnreg.dec 40; gpucore*//*gpucore fence.proxy.tensormap::generic; gpucore*/"
        " prefetch.tensormap [a];\");\n";
    gpucore_text hidden = {0};
    assert_int_equal(gpucore_ptx_hide(text, &hidden), 3);
    assert_string_equal(hidden.data, expected);
    gpucore_text_free(&hidden);
}

static void ptx_is_retargeted_and_uncovered(void **state) {
    (void)state;
    const char *ptx = ".version 7.8\n.target sm_90, texmode_independent\n.entry k2()\n{}\n"
                      ".entry k()\n.reqntid 384, 1, 1\n{/*gpucore wgmma.fence; gpucore*/}";
    const char *expected = ".version 8.0\n.target sm_90a, texmode_independent\n.entry k2()\n{}\n"
                           ".entry k()\n.reqntid 384, 1, 1\n.minnctapersm 2\n{          wgmma.fence;          }";
    gpucore_kernel_source source = {.program = {.symbol = "k", .max_threads = 384, .min_blocks = 2}};
    gpucore_text retargeted = {0};
    assert_int_equal(gpucore_ptx_retarget(ptx, &source, &retargeted), GPUCORE_OK);
    assert_string_equal(retargeted.data, expected);
    assert_int_equal(gpucore_ptx_retarget("\177ELF", &source, &retargeted), GPUCORE_ERROR_UNSUPPORTED);
    assert_int_equal(gpucore_cl_register_limit(&source), 80);
    gpucore_text_free(&retargeted);
}

static void nvidia_s_messages_follow_line_directives(void **state) {
    (void)state;
    const char *text = "int a;\n#line 10 \"mine.cu\"\nint b;\nint c;\n  #line 3\nint d;\n";
    gpucore_text relocated = {0};
    gpucore_cl_relocate_messages("<kernel>:1:5: a\n<kernel>:4:5: c\n<kernel>:6:5: d", text, &relocated);
    assert_string_equal(relocated.data, "<kernel>:1:5: a\nmine.cu:11:5: c\nmine.cu:3:5: d");
    gpucore_text_free(&relocated);
}

/* ---- Tables ---- */

static void a_table_keeps_its_entries_as_it_grows(void **state) {
    (void)state;
    static char values[1000];
    gpucore_table table = {0};
    for (int i = 0; i < 1000; i++) assert_true(gpucore_table_put(&table, &i, sizeof i, &values[0]));
    for (int i = 0; i < 1000; i++) assert_true(gpucore_table_put(&table, &i, sizeof i, &values[i]));
    for (int i = 0; i < 1000; i++) assert_ptr_equal(gpucore_table_find(&table, &i, sizeof i), &values[i]);
    assert_null(gpucore_table_find(&table, "\0\0", 3));
    assert_int_equal(table.entry_count, 1000);
    gpucore_table_free(&table);
}

/* ---- Handles ---- */

static void no_handle_comes_twice_and_a_million_share_a_slot(void **state) {
    (void)state;
    gpucore_handles handles;
    gpucore_handles_open(&handles);
    void *first = gpucore_handle_issue(&handles, &handles), *last = first;
    int slots = 1;
    for (int i = 0; i < 2200000; i++) {
        gpucore_handle_revoke(&handles, last);
        void *next = gpucore_handle_issue(&handles, &slots);
        if (!gpucore_handle_is_live(next) || gpucore_object_behind(next) != &slots || gpucore_handle_is_live(first) ||
            gpucore_handle_is_live(last))
            fail_msg("at handle %d", i);
        slots += gpucore_handle_slot_of(next) != gpucore_handle_slot_of(last);
        last = next;
    }
    assert_int_equal(slots, 3);
    gpucore_handles_close(&handles);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_half_rounds_to_nearest_even),
        cmocka_unit_test(floats_round_as_the_host_rounds_them),
        cmocka_unit_test(only_sm_90a_instructions_in_strings_are_hidden),
        cmocka_unit_test(ptx_is_retargeted_and_uncovered),
        cmocka_unit_test(nvidia_s_messages_follow_line_directives),
        cmocka_unit_test(a_table_keeps_its_entries_as_it_grows),
        cmocka_unit_test(no_handle_comes_twice_and_a_million_share_a_slot),
    };
    return cmocka_run_group_tests_name("runtime_internals", tests, NULL, NULL);
}
