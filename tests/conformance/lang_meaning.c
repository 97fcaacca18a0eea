/* The kernel language means what C and C++ mean, on every device. */
#include "self_checking.h"

int main(void) {
    const gpucore_grid one = {.blocks = {1}, .threads = {1}, .shared_bytes = 64};
    const self_check c[] = {
        {"integers", one, 0},          {"conversions", one, 0},
        {"order_and_control", one, 0}, {"structs", one, 0},
        {"pointers", one, 0},          {"reinterpreting", one, 0},
        {"intrinsics", one, 0},        {"doubles", one, GPUCORE_CAPABILITY_F64},
        {"aligned_structs", one, 0},
    };
    const self_check cpp[] = {{"names_and_overloads", one, 0},
                              {"references", one, 0},
                              {"casts_make_copies", one, 0},
                              {"choices_name_objects", one, 0},
                              {"enumerators_share_a_type", one, 0},
                              {"operators_with_a_default_meaning", one, 0},
                              {"constructors", one, 0},
                              {"default_members", one, 0},
                              {"strings_fill_arrays", one, 0},
                              {"large_structs_are_values", one, 0},
                              {"templates<3, float>", one, 0}};
    const self_check classes[] = {{"specialisations", one, 0},
                                  {"inheritance", one, 0},
                                  {"pointers_in_structs", one, 0},
                                  {"member_templates", one, 0}};
    const self_check overloads[] = {{"distinct_types", one, 0},
                                    {"overloads", one, 0},
                                    {"references_are_no_copies", one, 0},
                                    {"narrow_conversions", one, 0}};
    int status = run_self_checks("c.cu", c, sizeof c / sizeof *c);
    status |= run_self_checks("cpp.cu", cpp, sizeof cpp / sizeof *cpp);
    status |= run_self_checks("classes.cu", classes, sizeof classes / sizeof *classes);
    return status | run_self_checks("overloads.cu", overloads, sizeof overloads / sizeof *overloads);
}
