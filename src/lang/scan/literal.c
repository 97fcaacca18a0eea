/* The values of numbers, characters and strings.
 * The C library reads and writes a decimal point as the locale has it, so it is only ever given digits and an exponent.
 */
#include <stdio.h>
#include <stdlib.h>

#include "src/lang/scan/scan.h"
#include "src/lang/tree.h"

/* 16 for what is no digit. */
static unsigned gpucore_digit_value(char letter) {
    if (letter >= '0' && letter <= '9') return (unsigned)(letter - '0');
    return (letter | 32) >= 'a' && (letter | 32) <= 'f' ? (unsigned)((letter | 32) - 'a' + 10) : 16;
}

static gpucore_node *gpucore_literal_real(gpucore_compiler *c, const gpucore_token *token, const char *text,
                                          unsigned base) {
    char *digits = (char *)gpucore_lang_allocate(c, strlen(text) + 1), *out = digits;
    long long exponent = 0;
    int has_point = 0;
    for (; gpucore_digit_value(*text) < base || *text == '\'' || (*text == '.' && !has_point); text++) {
        if (*text == '.') has_point = 1;
        if (*text == '.' || *text == '\'') continue;
        *out++ = *text;
        if (has_point) exponent -= base == 16 ? 4 : 1;
    }
    if ((*text | 32) == (base == 16 ? 'p' : 'e')) {
        char *end;
        long written = strtol(text + 1, &end, 10);
        if (end == text + 1) gpucore_reject(c, token, "exponent has no digits");
        exponent += written > 1 << 28 ? 1 << 28 : written < -(1 << 28) ? -(1 << 28) : written;
        text = end;
    }
    int is_float = (*text | 32) == 'f';
    if (*text && (text[1] || (!is_float && (*text | 32) != 'l')))
        gpucore_reject(c, token, "invalid suffix '%s' on a floating constant", text);

    const char *plain =
        base == 16 ? gpucore_spell(c, "0x%sp%lld", digits, exponent) : gpucore_spell(c, "%se%lld", digits, exponent);
    return gpucore_node_real(c, token, gpucore_type_basic(is_float ? GPUCORE_TYPE_FLOAT : GPUCORE_TYPE_DOUBLE),
                             is_float ? (double)strtof(plain, NULL) : strtod(plain, NULL));
}

static gpucore_type_kind gpucore_integer_literal_kind(gpucore_compiler *c, const gpucore_token *token, uint64_t value,
                                                      const char *suffix, int is_decimal) {
    int is_unsigned = 0, longs = 0;
    for (const char *letter = suffix; *letter; letter++) {
        is_unsigned += (*letter | 32) == 'u';
        longs += (*letter | 32) == 'l';
    }
    if (is_unsigned > 1 || longs > 2 || suffix[is_unsigned + longs])
        gpucore_reject(c, token, "invalid suffix '%s' on an integer constant", suffix);
    if (!longs && !c->at.in_directive) {
        if (!is_unsigned && value <= INT32_MAX) return GPUCORE_TYPE_INT;
        if ((is_unsigned || !is_decimal) && value <= UINT32_MAX) return GPUCORE_TYPE_UINT;
    }
    return is_unsigned || value > INT64_MAX ? GPUCORE_TYPE_ULONG : GPUCORE_TYPE_LONG;
}

GPUCORE_INTERNAL gpucore_node *gpucore_literal_number(gpucore_compiler *c, const gpucore_token *token) {
    const char *text = token->name->text;
    unsigned base = text[0] != '0' ? 10 : (text[1] | 32) == 'x' ? 16 : (text[1] | 32) == 'b' ? 2 : 8;
    if (base == 16 || base == 2) text += 2;
    if (base != 2 && strpbrk(text, base == 16 ? ".pP" : ".eE"))
        return gpucore_literal_real(c, token, text, base == 16 ? 16 : 10);

    if (gpucore_digit_value(*text) >= base) gpucore_reject(c, token, "this number has no digits");
    uint64_t value = 0;
    for (; gpucore_digit_value(*text) < base || *text == '\''; text++) {
        if (*text == '\'') continue;
        if (value > (UINT64_MAX - gpucore_digit_value(*text)) / base)
            gpucore_reject(c, token, "integer literal is too large for any type");
        value = value * base + gpucore_digit_value(*text);
    }
    return gpucore_node_integer(
        c, token, gpucore_type_basic(gpucore_integer_literal_kind(c, token, value, text, base == 10)), value);
}

static char gpucore_literal_take_letter(gpucore_compiler *c, const gpucore_token *token, const char **text) {
    static const char escapes[] = "abfnrtv\\'\"?", meanings[] = "\a\b\f\n\r\t\v\\'\"?";
    if (*(*text)++ != '\\') return (*text)[-1];
    const char *escape = **text ? strchr(escapes, **text) : NULL;
    if (escape) {
        ++*text;
        return meanings[escape - escapes];
    }
    unsigned base = **text == 'x' ? 16 : 8, value = 0, count = 0;
    *text += base == 16;
    for (; gpucore_digit_value(**text) < base && count < 3; count++)
        value = value * base + gpucore_digit_value(*(*text)++);
    if (!count || value > 255) gpucore_reject(c, token, "invalid escape sequence");
    return (char)value;
}

GPUCORE_INTERNAL gpucore_node *gpucore_literal_character(gpucore_compiler *c, const gpucore_token *token) {
    const char *text = token->name->text + 1;
    char letter = gpucore_literal_take_letter(c, token, &text);
    if (strcmp(text, "'") != 0) gpucore_reject(c, token, "a character constant must hold one character");
    return gpucore_node_integer(c, token, gpucore_type_basic(GPUCORE_TYPE_CHAR), (unsigned char)letter);
}

GPUCORE_INTERNAL const char *gpucore_literal_contents(gpucore_compiler *c, const gpucore_token *token) {
    if (token->name->text[0] != '"') gpucore_reject(c, token, "raw strings are not supported");
    char *contents = (char *)gpucore_lang_allocate(c, token->name->length);
    return (const char *)memcpy(contents, token->name->text + 1, token->name->length - 2);
}

GPUCORE_INTERNAL const char *gpucore_literal_unescape(gpucore_compiler *c, const gpucore_token *token,
                                                      const char *contents) {
    char *text = (char *)gpucore_lang_allocate(c, strlen(contents) + 1), *out = text;
    while (*contents) *out++ = gpucore_literal_take_letter(c, token, &contents);
    return text;
}

GPUCORE_INTERNAL void gpucore_literal_add_letters(gpucore_compiler *c, const gpucore_token *token,
                                                  gpucore_lang_list *letters) {
    for (const char *text = gpucore_literal_contents(c, token); *text;)
        gpucore_list_add(c, letters,
                         gpucore_node_integer(c, token, gpucore_type_basic(GPUCORE_TYPE_CHAR),
                                              (unsigned char)gpucore_literal_take_letter(c, token, &text)));
}

/* Rounds a positive number to `count` digits, and returns the power of ten of the first. */
static int gpucore_decimal_digits(double value, int count, char *digits) {
    char printed[48];
    snprintf(printed, sizeof printed, "%.*e", count - 1, value);
    const char *exponent = strrchr(printed, 'e');
    for (const char *letter = printed; letter < exponent; letter++)
        if (gpucore_digit_value(*letter) < 10) *digits++ = *letter;
    *digits = '\0';
    return (int)strtol(exponent + 1, NULL, 10);
}

GPUCORE_INTERNAL const char *gpucore_literal_spell_real(gpucore_compiler *c, double value, int is_float) {
    static const char zeros[] = "00000000";
    char digits[24] = "";
    int power = 0, count = is_float ? 6 : 15;
    for (; count <= 17; count++) {
        power = gpucore_decimal_digits(value, count, digits);
        const char *plain = gpucore_spell(c, "%se%d", digits, power - count + 1);
        if (is_float ? strtof(plain, NULL) == (float)value : strtod(plain, NULL) == value) break;
    }
    gpucore_spend(c, 32);
    for (count = (int)strlen(digits); count > 1 && digits[count - 1] == '0';) digits[--count] = '\0';

    const char *zeros_end = zeros + sizeof zeros - 1;
    if (power < 0 && power >= -4) return gpucore_spell(c, "0.%s%s", zeros_end + power + 1, digits);
    if (power >= count - 1 && power <= 8) return gpucore_spell(c, "%s%s.0", digits, zeros_end - (power - count + 1));
    int is_plain = power >= 0 && power <= 8, whole = is_plain ? power + 1 : 1;
    const char *fraction = gpucore_spell(c, "%s", digits[whole] ? digits + whole : "0");
    digits[whole] = '\0';
    return is_plain ? gpucore_spell(c, "%s.%s", digits, fraction)
                    : gpucore_spell(c, "%s.%se%d", digits, fraction, power);
}
