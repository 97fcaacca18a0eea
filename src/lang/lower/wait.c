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
    return !(statement->traits & GPUCORE_TRAITS_OF_MEETINGS) &&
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
    gpucore_find_actions(module);
    if (!(gpucore_actions(module->compiler, module->kernel->body) & GPUCORE_ACTION_POLLS)) return;
    /* Callers first, since they copy their callees' loops as those were written. */
    for (int i = module->functions.count - 1; i >= 0; i--) {
        gpucore_lowering pass = gpucore_pass_over(module, i);
        if (!pass.function->token->file->is_builtin)
            pass.function->body = gpucore_rewrite_waits(&pass, pass.function->body);
    }
    gpucore_relink(module);
}
