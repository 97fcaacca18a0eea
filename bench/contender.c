#include "bench/contender.h"

const char *outcome_name(outcome outcome) {
    static const char *const names[OUTCOMES] = {"ok", "skipped", "refused", "failed", "wrong"};
    return names[outcome];
}

void append_contender(contender_list *list, contender item) {
    list->items = resize(list->items, list->count + 1, sizeof item);
    list->items[list->count++] = item;
}

static bool is_bound_by_memory(const problem *problem) { return problem_flops(problem) == 0; }

static outcome run_copy(const contender *self, const call *call) {
    size_t size = operand_bytes(call->problem, FIRST_INPUT);
    bool ok = self->machine->copy(OUTPUT, call->offsets[OUTPUT], FIRST_INPUT, call->offsets[FIRST_INPUT], size);
    return ok ? OUTCOME_OK : OUTCOME_FAILED;
}

contender copy_contender(const char *name, machine *machine) {
    return (contender){.name = name,
                       .machine = machine,
                       .is_peer = true,
                       .only_copies = true,
                       .accepts = is_bound_by_memory,
                       .run = run_copy};
}
