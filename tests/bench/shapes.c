/* The reader of shape lists: each way of saving a list gives the same problems, and each mistake names its line. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "bench/inputs.h"
#include "bench/shapes.h"

static void assert_label(const problem_list *list, size_t index, const char *expected) {
    label actual = problem_label(&list->items[index]);
    assert_string_equal(actual.text, expected);
}

static void assert_two_gemms(const void *bytes, size_t size) {
    problem_list list = {0};
    if (!parse_shapes(bytes, size, &list)) fail_msg("%s\nin:\n%.*s", last_failure(), (int)size, (const char *)bytes);
    assert_int_equal(list.count, 2);
    assert_label(&list, 0, "16x4096x500000 NT");
    assert_label(&list, 1, "35x7x1 TN");
    free(list.items);
}

static void every_spelling_gives_the_same_shapes(void **state) {
    static const char *const spellings[] = {
        "m,n,k,trans_a,trans_b\n16,4096,500000,0,1\n35,7,1,1,0\n",
        "\xEF\xBB\xBFm,n,k,trans_a,trans_b\r\n16,4096,500000,0,1\r\n35,7,1,1,0",
        "m,n,k,trans_a,trans_b\r16,4096,500000,0,1\r35,7,1,1,0\r",
        "sep=;\nm;n;k;trans_a;trans_b\n16,0;4.096;500.000,00;0;1\n35;7;1;1;0\n",
        "m\tn\tk\ttrans_a\ttrans_b\n16\t4,096\t500\xC2\xA0"
        "000\tFALSE\tTRUE\n35\t7\t1\tyes\tno\n",
        "\"M\",\"N\",\"K\",\"Trans A\",\"transB\"\n\"16\",\"4,096\",\"500,000\",N,T\n 35 , 7.0 ,1.00,t,n\n",
        "Bob's \"sizes, 2\n,,,\n\nnote,trans_b,k,n,m,trans_a,\n\"a, "
        "\"\"b\"\"\nc\",1,500000,4096,16,0,\n,,,\n,0,1,7,35,1\n",
        "m,n,k,trans_a,trans_b\n16,4096,500000,0,1\n# more\nm,n,k,trans_a,trans_b\n35,7,1,1,0\n\n\n",
        "m,n,k,trans_a,trans_b\n1.6E+01,4.096000000000000000e+03,5.00000e5,0.0e+00,1e0\n35,7,1,1,0\n",
        "Gr\xC3\xB6\xC3\x9F \xF0\x9F\x93\x90\nnote,m,n,k,trans_a,trans_b\nthe \"big\" one,16,4096,500000,0,1\n"
        "# a 5\" disk\n\"small\", \" 35\" ,7,1,1,0\n",
        "layer,m,n,k,trans_a,trans_b\nup,16,4096,500000,0,1\ndown,35,7,1,1,0\nTotal,51,4103,500001,1,1\n",
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(spellings); i++) assert_two_gemms(spellings[i], strlen(spellings[i]));
}

static void utf16_is_read_by_its_byte_order_mark(void **state) {
    static const char text[] = "m\tn\tk\ttrans_a\ttrans_b\r\n16\t4096\t500000\t0\t1\r\n35\t7\t1\t1\t0\r\n";
    (void)state;
    for (size_t low = 0; low < 2; low++) {
        unsigned char bytes[2 * sizeof text] = {0};
        bytes[low] = 0xFF;
        bytes[1 - low] = 0xFE;
        for (size_t i = 0; text[i]; i++) bytes[2 + 2 * i + low] = (unsigned char)text[i];
        assert_two_gemms(bytes, sizeof bytes);

        problem_list list = {0};
        assert_false(parse_shapes(bytes + 2, sizeof bytes - 2, &list));
        assert_non_null(strstr(last_failure(), "line 1: this is not UTF-8 text"));
        assert_false(parse_shapes(bytes, sizeof bytes - 1, &list));
        assert_non_null(strstr(last_failure(), "line 4: this is not UTF-16 text"));
    }
}

static void convolutions_and_defaults(void **state) {
    static const char *const texts[] = {"n,c,h,w,k,r,s,pad_h,pad_w,stride_h,stride_w\n4,1,161,700,32,5,20,0,3,2,1\n",
                                        "n,c,h,w,k,r,s\n1,2,3,4,5,3,1\n", "k,n,m\n1,2,3"};
    problem_list list = {0};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(texts); i++) assert_true(parse_shapes(texts[i], strlen(texts[i]), &list));
    assert_int_equal(list.count, 3);
    assert_label(&list, 0, "4x1x161x700 k32 5x20 p0,3 s2,1");
    assert_label(&list, 1, "1x2x3x4 k5 3x1 p0 s1");
    assert_label(&list, 2, "3x2x1 NN");
    free(list.items);
}

static void mistakes_name_their_line_and_cause(void **state) {
    static const char *const mistakes[][2] = {
        {"", "no line is a header"},
        {"1,2,3\n", "no line is a header"},
        {"m,n,k\n", "no shapes follow"},
        {"PK\3\4....", "save the sheet as CSV"},
        {"title\nm,n,k,M\n1,2,3,4\n", "line 2: two columns are named m"},
        {"m,n,k\n1,2,3\n\n1,x,3\n", "line 4: column n: 'x' is not a whole number"},
        {"m,n,k\r\n1,2,3.5\r\n", "line 2: column k: '3.5' is not a whole number"},
        {"m,n,k\n1,2,4.096\n", "line 2: column k: '4.096' is not a whole number"},
        {"m,n,k\n-1,2,3\n", "line 2: column m: '-1' is not a whole number"},
        {"m,n,k\n#N/A,2,3\n", "line 2: column m: '#N/A' is not a whole number"},
        {"m,n,k\n1,0,3\n", "line 2: column n: it must be at least 1"},
        {"m,n,k\n1,2\n", "line 2: column k: the cell is empty"},
        {"m,n,k\n1,4,096,3\n", "line 2: the row has 4 cells and the header 3"},
        {"m,n,k,note\n1,4,096,3\n", "line 2: '4,096' reads as two cells"},
        {"m,n,k\n1,4.10E+03,3\n", "line 2: column n: '4.10E+03' may have been rounded"},
        {"m,n,k\n1,4.0965e3,3\n", "line 2: column n: '4.0965e3' is not a whole number"},
        {"m,n,k\n1,4.0000000000e10,3\n", "is more than 2147483647"},
        {"m;n;k\n1;7,000;3\n", "line 2: column n: '7,000' could be 7 or 7000"},
        {"m,n,k\n1,2,99999999999999999999999\n", "is more than 2147483647"},
        {"m,n,k\n2000000000,2000000000,1\n", "line 2: a tensor would have more than"},
        {"m,n,k,trans_a\n1,2,3,2\n", "line 2: column trans_a: '2' is neither 0 nor 1"},
        {"m,n,k\n1,2,3\n\"1,2,3\n4,5,6\n", "line 3: a quote is never closed"},
        {"note,m,n,k\n\"big\" one,1,2,3\n\"small\",4,5,6\n", "line 2: a quote is never closed, or text follows"},
        {"m,n,k,note\r\n1,2,3,caf\xE9\r\n", "line 2: this is not UTF-8 text"},
        {"m,n,k\n1,2,3\nk,n,m\n", "line 3: a second header"},
        {"n,c,h,w,k,r,s\n1,1,2,2,1,3,3\n", "line 2: the filter is larger than the padded input"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        problem_list list = {0};
        assert_false(parse_shapes(mistakes[i][0], strlen(mistakes[i][0]), &list));
        if (!strstr(last_failure(), mistakes[i][1]))
            fail_msg("expected \"%s\", got: %s", mistakes[i][1], last_failure());
        free(list.items);
    }
}

static void damaged_files_give_sound_shapes_or_a_message(void **state) {
    static const char original[] = "n,c,h,w,k,r,s,pad_h,stride_w\n4,1,\"1,610\",70,32,5,20,0,2\n1,2,3,4,5,1,1,0,1\n";
    static const char damage[] = "\",;\t\n\r.09 \xFF\xFE\xC2";
    uint64_t random = 1;
    (void)state;
    for (int round = 0; round < 5000; round++) {
        char text[sizeof original];
        memcpy(text, original, sizeof text);
        for (int i = 0; i <= round % 4; i++) {
            size_t position = next_random(&random) % sizeof text;
            text[position] = damage[next_random(&random) % sizeof damage];
        }
        problem_list list = {0};
        failure("%s", "");
        if (!parse_shapes(text, sizeof text - 1 - (size_t)round % 7, &list)) assert_true(strlen(last_failure()) > 0);
        for (size_t i = 0; i < list.count; i++) assert_true(problem_flops(&list.items[i]) >= 2);
        free(list.items);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_gives_the_same_shapes),
        cmocka_unit_test(utf16_is_read_by_its_byte_order_mark),
        cmocka_unit_test(convolutions_and_defaults),
        cmocka_unit_test(mistakes_name_their_line_and_cause),
        cmocka_unit_test(damaged_files_give_sound_shapes_or_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
