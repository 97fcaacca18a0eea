/* Loops that wait for another thread, as a lock does. NVIDIA's cards let the other thread run meanwhile. Elsewhere a
 * thread that has left the loop may be held until its neighbours have too, with the lock in its hand. So its work moves
 * into the loop:
 *
 *     while (atomicCAS(lock, 0, 1)) {}     do {
 *     work();                                  again = atomicCAS(lock, 0, 1);
 *     atomicExch(lock, 0);                     if (!again) { work(); atomicExch(lock, 0); }
 *                                          } while (again);
 *
 * On a CPU, which has no watchdog, a wait that still can't end is reported. And no thread waits on after a fault.
 */
#include "src/lang/check/check.h"
#include "src/lang/lower/lower.h"

/* ---- What code does to the memory that threads share ---- */

enum {
    GPUCORE_ACTION_READS = 1, /* what others may be changing */
    GPUCORE_ACTION_STORES_CONSTANT = 2,
    GPUCORE_ACTION_COUNTS = 4, /* by any other atomic */
    GPUCORE_ACTION_SWAPS = 8,
    GPUCORE_ACTION_POLLS = GPUCORE_ACTION_READS | GPUCORE_ACTION_COUNTS | GPUCORE_ACTION_SWAPS
};

static unsigned gpucore_own_actions(gpucore_compiler *c, const gpucore_node *node) {
    if (gpucore_is_volatile_memory(c, node)) return GPUCORE_ACTION_READS;
    if (node->kind == GPUCORE_NODE_ASSIGN)
        return node->operands[1]->kind == GPUCORE_NODE_CONSTANT && gpucore_is_common_memory(c, node->operands[0])
                   ? GPUCORE_ACTION_STORES_CONSTANT
                   : 0;
    if (node->kind != GPUCORE_NODE_CALL) return node->own_traits & GPUCORE_TRAIT_ATOMIC ? GPUCORE_ACTION_COUNTS : 0;
    const gpucore_lang_function *callee = node->as.function;
    if (!callee->token->file->is_builtin) return (unsigned)callee->tally;
    const char *name = callee->name->text;
    if (strcmp(name, "__ldcg") == 0 || strcmp(name, "__ldcv") == 0) return GPUCORE_ACTION_READS;
    if (strcmp(name, "atomicCAS") == 0 || strcmp(name, "atomicExch") == 0) return GPUCORE_ACTION_SWAPS;
    if (strncmp(name, "atomic", strlen("atomic")) != 0) return 0;
    const gpucore_node *amount = node->operands[node->count - 1];
    return amount->kind == GPUCORE_NODE_CONSTANT && !amount->as.bits ? GPUCORE_ACTION_READS : GPUCORE_ACTION_COUNTS;
}

static unsigned gpucore_actions(gpucore_compiler *c, const gpucore_node *node) {
    if (!node) return 0;
    gpucore_spend(c, 1);
    unsigned actions = gpucore_own_actions(c, node);
    for (int i = 0; i < node->count; i++) actions |= gpucore_actions(c, node->operands[i]);
    return actions;
}

/* ---- Which loops wait ---- */

typedef struct gpucore_wait_search {
    gpucore_compiler *compiler;
    gpucore_lang_list polled; /* the variables that depend on what the loop polls */
    gpucore_lang_list moving; /* those that may differ from round to round */
    int ends_by_poll, polls_elsewhere;
} gpucore_wait_search;

static int gpucore_mentions(gpucore_compiler *c, const gpucore_node *node, const gpucore_lang_list *variables) {
    if (!node) return 0;
    gpucore_spend(c, 1 + (size_t)variables->count);
    for (int i = 0; node->kind == GPUCORE_NODE_VARIABLE && i < variables->count; i++)
        if (variables->items[i] == node->as.variable) return 1;
    for (int i = 0; i < node->count; i++)
        if (gpucore_mentions(c, node->operands[i], variables)) return 1;
    return 0;
}

static int gpucore_is_polled(gpucore_wait_search *search, const gpucore_node *value) {
    return gpucore_actions(search->compiler, value) & GPUCORE_ACTION_POLLS ||
           gpucore_mentions(search->compiler, value, &search->polled);
}

/* `exits` are the jumps that leave the loop from here. */
static void gpucore_trace_polls(gpucore_wait_search *search, const gpucore_node *node, int is_chosen, unsigned exits) {
    gpucore_compiler *c = search->compiler;
    if (!node) return;
    const gpucore_variable *set =
        node->kind == GPUCORE_NODE_DECLARE ? node->as.variable : gpucore_assigned_variable(node);
    const gpucore_node *value = set ? node->operands[node->count - 1] : NULL;
    if (value && (is_chosen || gpucore_is_polled(search, value))) gpucore_list_add_new(c, &search->polled, set);
    if (value && value->kind != GPUCORE_NODE_CONSTANT) gpucore_list_add_new(c, &search->moving, set);
    if (gpucore_own_actions(c, node) & GPUCORE_ACTION_POLLS && gpucore_mentions(c, node, &search->moving))
        search->polls_elsewhere = 1;
    if (is_chosen && !gpucore_is_branching(node) && node->kind != GPUCORE_NODE_BLOCK &&
        gpucore_jumps_out_of(c, node) & exits)
        search->ends_by_poll = 1;

    is_chosen = is_chosen || (gpucore_is_branching(node) && gpucore_is_polled(search, node->operands[0]));
    for (int i = 0; i < node->count; i++)
        gpucore_trace_polls(search, node->operands[i], is_chosen, exits & ~gpucore_jumps_caught_by(node));
}

typedef enum gpucore_wait_kind {
    GPUCORE_WAIT_NONE,
    GPUCORE_WAIT_BUSY, /* may be making progress, as an update by compare-and-swap or a queue of work does */
    GPUCORE_WAIT_IDLE
} gpucore_wait_kind;

static gpucore_wait_kind gpucore_wait_of(gpucore_compiler *c, const gpucore_node *loop) {
    unsigned actions = gpucore_is_loop(loop) ? gpucore_actions(c, loop) : 0;
    if (!(actions & GPUCORE_ACTION_POLLS)) return GPUCORE_WAIT_NONE;
    gpucore_wait_search search = {c, {NULL, 0, 0}, {NULL, 0, 0}, 0, 0};
    for (int found = -1; found < search.polled.count + search.moving.count;) {
        found = search.polled.count + search.moving.count;
        for (int i = 0; i < loop->count; i++)
            gpucore_trace_polls(&search, loop->operands[i], 0, GPUCORE_JUMP_BREAK | GPUCORE_JUMP_RETURN);
    }
    if (!search.ends_by_poll && !gpucore_is_polled(&search, loop->operands[0])) return GPUCORE_WAIT_NONE;
    return search.polls_elsewhere || actions & GPUCORE_ACTION_COUNTS ? GPUCORE_WAIT_BUSY : GPUCORE_WAIT_IDLE;
}

/* ---- Bringing a lock's loop into the block that releases it ---- */

static int gpucore_holds_idle_wait(gpucore_compiler *c, const gpucore_node *statement) {
    if (!(gpucore_actions(c, statement) & GPUCORE_ACTION_POLLS)) return 0;
    if (statement->kind == GPUCORE_NODE_CALL) {
        const gpucore_node *body = statement->as.function->body;
        return !gpucore_jumps_out_of(c, body) && gpucore_holds_idle_wait(c, body);
    }
    for (int i = 0; statement->kind == GPUCORE_NODE_BLOCK && i < statement->count; i++)
        if (gpucore_holds_idle_wait(c, statement->operands[i])) return 1;
    return gpucore_wait_of(c, statement) == GPUCORE_WAIT_IDLE;
}

static void gpucore_unpack_waits(const gpucore_lowering *pass, gpucore_lang_list *statements, gpucore_node *statement) {
    gpucore_compiler *c = pass->compiler;
    if (gpucore_is_loop(statement) || !gpucore_holds_idle_wait(c, statement)) {
        gpucore_list_add(c, statements, statement);
        return;
    }
    const gpucore_node *block = statement->kind == GPUCORE_NODE_CALL ? gpucore_inline_call(pass, statement) : statement;
    for (int i = 0; i < block->count; i++) gpucore_unpack_waits(pass, statements, block->operands[i]);
}

/* Threads that would meet must not come in different rounds. */
static int gpucore_may_take_turns(gpucore_compiler *c, const gpucore_node *statement) {
    return !(statement->traits & (GPUCORE_TRAIT_BLOCK_MEETING | GPUCORE_TRAIT_WARP_MEETING)) &&
           !(gpucore_jumps_out_of(c, statement) & (GPUCORE_JUMP_BREAK | GPUCORE_JUMP_CONTINUE));
}

/* The position of the statement that ends what the wait at `first` guards, by the likeliest action; or `first`. */
static int gpucore_find_release(gpucore_compiler *c, const gpucore_lang_list *statements, int first) {
    /* A wait for a flag may be a whole warp's, whose volatile stores must then stay in step. */
    unsigned forbidden = gpucore_actions(c, gpucore_node_at(statements, first)) & GPUCORE_ACTION_SWAPS
                             ? 0
                             : (unsigned)GPUCORE_TRAIT_LOCKSTEP;
    for (unsigned action = GPUCORE_ACTION_SWAPS; action > GPUCORE_ACTION_READS; action /= 2) {
        for (int i = first, held = 0; i < statements->count; i++) {
            const gpucore_node *statement = gpucore_node_at(statements, i);
            if (!gpucore_may_take_turns(c, statement) || statement->traits & forbidden) break;
            if (gpucore_wait_of(c, statement) == GPUCORE_WAIT_IDLE)
                held++;
            else if (gpucore_actions(c, statement) & action && !--held)
                return i;
        }
    }
    return first;
}

/* ---- Rewriting ---- */

static gpucore_node *gpucore_count_against(gpucore_compiler *c, gpucore_operator op, gpucore_node *count,
                                           uint64_t number) {
    return gpucore_node_binary(c, count->token, op, count, gpucore_node_integer(c, count->token, count->type, number));
}

/* Makes the loop give up after any thread's fault, or after too many rounds. Its counter goes into `statements`. */
static gpucore_node *gpucore_bound_wait(const gpucore_lowering *pass, gpucore_lang_list *statements, gpucore_node *loop,
                                        unsigned traits) {
    enum { GPUCORE_ROUNDS_BETWEEN_LOOKS = 1024 }; /* the fault word may be in the host's memory */
    gpucore_compiler *c = pass->compiler;
    const gpucore_token *token = loop->token;
    unsigned most_rounds = c->request->device.most_wait_rounds;
    if (!most_rounds && !(pass->module->kernel->body->traits & GPUCORE_TRAIT_STOPS)) return loop;

    gpucore_node *word = gpucore_fault_word(pass, token, GPUCORE_VOLATILE);
    gpucore_node *rounds = gpucore_declare_as(c, statements, "rounds", gpucore_zero_like(c, word));
    gpucore_node *look = gpucore_break_unless(c, gpucore_count_against(c, GPUCORE_OPERATOR_EQUAL, word, 0));
    if (most_rounds) {
        gpucore_node *spent = rounds;
        if (traits & GPUCORE_TRAIT_BARRIER) /* then the whole block goes round together */
            spent = gpucore_node_binary(c, token, GPUCORE_OPERATOR_MULTIPLY, rounds,
                                        gpucore_call_builtin(pass, token, "__thread_count", NULL));
        gpucore_node *report =
            gpucore_report_fault(pass, token,
                                 "this loop waits for a thread that the device can't run meanwhile; use "
                                 "atomics, a barrier or another launch",
                                 GPUCORE_LANG_FAULT_UNSUPPORTED);
        look =
            gpucore_block_of(c, look,
                             gpucore_new_if(c, gpucore_count_against(c, GPUCORE_OPERATOR_GREATER, spent, most_rounds),
                                            gpucore_block_of(c, report, gpucore_new_break(c, token))));
    }
    gpucore_node *counted = gpucore_node_assign(c, rounds, gpucore_count_against(c, GPUCORE_OPERATOR_ADD, rounds, 1));
    gpucore_node *phase = gpucore_count_against(c, GPUCORE_OPERATOR_REMAINDER, counted, GPUCORE_ROUNDS_BETWEEN_LOOKS);
    loop = gpucore_node_copy(c, loop);
    loop->operands[2] = gpucore_block_after(
        c, gpucore_new_if(c, gpucore_count_against(c, GPUCORE_OPERATOR_EQUAL, phase, 0), look), loop->operands[2]);
    return gpucore_node_update(c, loop);
}

/* One round of the loop, which sets `again` if there would be another. */
static gpucore_node *gpucore_one_round(gpucore_compiler *c, const gpucore_node *loop, gpucore_node *again) {
    gpucore_node *round = gpucore_node_copy(c, loop), *condition = loop->operands[0], *step = loop->operands[1];
    if (loop->kind == GPUCORE_NODE_DO) {
        round->operands[0] =
            gpucore_check_comma(c, gpucore_node_assign(c, again, condition), gpucore_truth(c, loop->token, 0));
    } else {
        gpucore_node *is_first = gpucore_node_not(c, again);
        round->operands[0] =
            condition ? gpucore_node_binary(c, loop->token, GPUCORE_OPERATOR_AND, is_first, condition) : is_first;
        round->operands[1] =
            step ? gpucore_check_comma(c, step, gpucore_set_flag(c, again, 1)) : gpucore_set_flag(c, again, 1);
    }
    return gpucore_block_of(c, gpucore_set_flag(c, again, 0), gpucore_node_update(c, round));
}

static gpucore_node *gpucore_rewrite_waits(const gpucore_lowering *pass, gpucore_node *statement);

/* Adds the loop at `first`, with the statements up to `last` inside it. */
static void gpucore_add_turns(const gpucore_lowering *pass, gpucore_lang_list *out, const gpucore_lang_list *statements,
                              int first, int last) {
    gpucore_compiler *c = pass->compiler;
    gpucore_node *loop = gpucore_node_copy(c, gpucore_node_at(statements, first));
    loop->operands[2] = gpucore_rewrite_waits(pass, loop->operands[2]);
    gpucore_node_update(c, loop);
    gpucore_lang_list guarded = {NULL, 0, 0};
    for (int i = first + 1; i <= last; i++) {
        gpucore_node *statement = gpucore_node_at(statements, i);
        if (statement->kind == GPUCORE_NODE_DECLARE)
            gpucore_split_declaration(c, statement->as.variable, statement->operands[0], out, &guarded);
        else
            gpucore_list_add(c, &guarded, statement);
    }
    gpucore_node *work = gpucore_rewrite_waits(pass, gpucore_new_block(c, loop->token, &guarded));
    gpucore_node *again = gpucore_declare_as(c, out, "again", gpucore_truth(c, loop->token, 0));
    again->as.variable->is_mask = 1;
    loop = gpucore_bound_wait(pass, out, loop, loop->traits | work->traits);
    gpucore_node *turn =
        gpucore_block_of(c, gpucore_one_round(c, loop, again), gpucore_new_if(c, gpucore_node_not(c, again), work));
    gpucore_list_add(c, out, gpucore_node_new(c, GPUCORE_NODE_DO, loop->token, NULL, again, NULL, turn));
}

static gpucore_node *gpucore_rewrite_block_of_waits(const gpucore_lowering *pass, const gpucore_node *block) {
    gpucore_compiler *c = pass->compiler;
    gpucore_lang_list statements = {NULL, 0, 0}, out = {NULL, 0, 0};
    for (int i = 0; i < block->count; i++) gpucore_unpack_waits(pass, &statements, block->operands[i]);
    for (int i = 0; i < statements.count; i++) {
        gpucore_node *statement = gpucore_node_at(&statements, i);
        int last = gpucore_wait_of(c, statement) == GPUCORE_WAIT_IDLE ? gpucore_find_release(c, &statements, i) : i;
        if (last > i)
            gpucore_add_turns(pass, &out, &statements, i, last);
        else
            gpucore_list_add(c, &out, gpucore_rewrite_waits(pass, statement));
        i = last;
    }
    return gpucore_new_block(c, block->token, &out);
}

static int gpucore_has_labels(const gpucore_node *block) {
    return block->count && block->operands[0]->kind == GPUCORE_NODE_CASE;
}

static gpucore_node *gpucore_rewrite_waits(const gpucore_lowering *pass, gpucore_node *statement) {
    gpucore_compiler *c = pass->compiler;
    if (!statement || statement->kind < GPUCORE_NODE_BLOCK || !(gpucore_actions(c, statement) & GPUCORE_ACTION_POLLS))
        return statement;
    gpucore_wait_kind wait = gpucore_wait_of(c, statement);
    gpucore_nest(c, statement->token, 1);
    if (statement->kind == GPUCORE_NODE_BLOCK && !gpucore_has_labels(statement) && !gpucore_target_has_ptx(c)) {
        statement = gpucore_rewrite_block_of_waits(pass, statement);
    } else {
        statement = gpucore_node_copy(c, statement);
        for (int i = 0; i < statement->count; i++)
            statement->operands[i] = gpucore_rewrite_waits(pass, statement->operands[i]);
        gpucore_node_update(c, statement);
    }
    gpucore_nest(c, statement->token, -1);
    if (!wait) return statement;
    gpucore_lang_list bounded = {NULL, 0, 0};
    statement = gpucore_bound_wait(pass, &bounded, statement, statement->traits);
    gpucore_list_add(c, &bounded, statement);
    return gpucore_new_block(c, statement->token, &bounded);
}

GPUCORE_INTERNAL void gpucore_lower_waits(gpucore_lang_module *module) {
    for (int i = 0; i < module->functions.count; i++) {
        gpucore_lang_function *function = gpucore_function_at(module, i);
        function->tally = gpucore_actions(module->compiler, function->body);
    }
    if (!(module->kernel->tally & GPUCORE_ACTION_POLLS)) return;
    /* Callers first, since they copy their callees' loops as those were written. */
    for (int i = module->functions.count - 1; i >= 0; i--) {
        gpucore_lowering pass = gpucore_pass_over(module, i);
        if (!pass.function->token->file->is_builtin)
            pass.function->body = gpucore_rewrite_waits(&pass, pass.function->body);
    }
    gpucore_relink(module);
}
