/* The shortest prefix at which the variable has taken one more step is where a
 * message ends. No grammar is involved. */
#include "sp_base/alloc.h"
#include "sp_engine/stage/prefix.h"
#include "sp_engine/stage/round.h"
#include "sp_mutate/messages.h"

#define STORE_LIMIT 8
/* Runs that finding one input's messages may take; what is left counts as one. */
#define SPLITTING_RUNS 32

struct message_stores {
    uint64_t uses;
    struct store_slot {
        uint64_t variables[2]; /* The step's, and the outcome's if it has one. */
        uint64_t last_use;
        uint32_t queue_seen;
        struct message_store *store;
    } slots[STORE_LIMIT];
};

struct message_stores *message_stores_new(void) {
    return xcalloc(1, sizeof(struct message_stores));
}

void message_stores_free(struct message_stores *stores) {
    for (int i = 0; stores && i < STORE_LIMIT; i++)
        message_store_free(stores->slots[i].store);
    free(stores);
}

static bool has_outcome(const struct feedback *feedback) {
    return feedback->identity.plan.kind == SP_PLAN_ACCEPTED;
}

/* Stores that are used once, by a feedback on trial, are the first to go. */
static struct store_slot *slot_for(struct message_stores *stores, const struct feedback *feedback) {
    const uint64_t *ids = feedback->identity.variables;
    struct store_slot wanted = {{ids[0], has_outcome(feedback) ? ids[1] : 0},
                                .last_use = stores->uses};
    struct store_slot *oldest = stores->slots;
    stores->uses++;
    for (struct store_slot *slot = stores->slots; slot < stores->slots + STORE_LIMIT; slot++) {
        if (slot->store && slot->variables[0] == wanted.variables[0] &&
            slot->variables[1] == wanted.variables[1]) {
            slot->last_use = stores->uses + message_store_count(slot->store) * 16;
            return slot;
        }
        if (!slot->store || (oldest->store && slot->last_use < oldest->last_use))
            oldest = slot;
    }
    message_store_free(oldest->store);
    wanted.store = must(message_store_new());
    *oldest = wanted;
    return oldest;
}

struct splitting {
    const struct round *round;
    struct message_store *store;
    struct bytes input;
    struct sp_steps steps; /* Of the last prefix that was heard. */
    uint64_t step;         /* Whose end is sought. */
    bool needs_acceptance;
};

static struct attempt splitting_attempt(const struct splitting *splitting) {
    struct attempt attempt = round_attempt(splitting->round, "split", NULL, NULL);
    attempt.flags = EXEC_REPORT_ALL;
    return attempt;
}

static uint64_t runs_so_far(const struct splitting *splitting) {
    return evaluator_totals(splitting->round->engine->evaluator)->inputs;
}

static void hear_steps(void *context, const struct exec_result *run, uint64_t tag,
                       const struct news *news) {
    (void)tag, (void)news;
    ((struct splitting *)context)->steps = run->steps;
}

static struct sp_steps steps_of_prefix(struct splitting *splitting, size_t size) {
    struct evaluator *evaluator = splitting->round->engine->evaluator;
    struct attempt attempt = splitting_attempt(splitting);
    attempt.listen = hear_steps;
    attempt.context = splitting;
    splitting->steps = (struct sp_steps){0};
    evaluator_begin(evaluator, &attempt);
    evaluator_add(evaluator, (struct bytes){splitting->input.data, size}, 0);
    evaluator_end(evaluator);
    return splitting->steps;
}

static bool was_accepted(struct sp_steps steps, uint64_t step) {
    return step < 64 && steps.accepted >> step & 1;
}

/* An accepted step is over only when the prefix is long enough to be accepted too. */
static bool completes_step(void *context, const struct exec_result *run) {
    struct splitting *splitting = context;
    if (run->steps.count <= splitting->step ||
        (splitting->needs_acceptance && !was_accepted(run->steps, splitting->step)))
        return false;
    splitting->steps = run->steps;
    return true;
}

/* Finds the end of the message that begins at `start`, and stores the message. */
static size_t find_end(struct splitting *splitting, struct sp_steps whole, size_t start) {
    /* Whatever the variable is set to before any message is no step. */
    splitting->step = steps_of_prefix(splitting, start).count;
    if (splitting->step >= whole.count)
        return splitting->input.size;
    splitting->needs_acceptance = was_accepted(whole, splitting->step);
    splitting->steps = whole;
    size_t end =
        prefix_find_shortest(splitting->round->engine->evaluator, splitting_attempt(splitting),
                             (struct prefix_search){splitting->input, start, .does = completes_step,
                                                    .context = splitting});
    message_store_add(splitting->store, splitting->round->engine->rng,
                      (struct bytes){splitting->input.data + start, end - start},
                      splitting->steps.last,
                      !has_outcome(splitting->round->feedback) || splitting->needs_acceptance);
    return end;
}

static struct script split(struct splitting *splitting, struct bytes input) {
    struct script script = {0};
    struct sp_steps whole = {0};
    splitting->input = input;
    uint64_t runs_before = runs_so_far(splitting);
    for (size_t start = 0, end; start < input.size; start = end) {
        struct bytes rest = {input.data + start, input.size - start};
        end = start + message_store_match(splitting->store, rest);
        if (script.count == SCRIPT_LIMIT / 2 ||
            runs_so_far(splitting) - runs_before > SPLITTING_RUNS) {
            end = input.size;
        } else if (end == start) {
            whole = whole.count ? whole : steps_of_prefix(splitting, input.size);
            end = find_end(splitting, whole, start);
        }
        script.messages[script.count++] = (struct bytes){rest.data, end - start};
    }
    return script;
}

/* Edge fuzzing is what finds most messages that are valid by themselves. */
static void learn_from_queue(struct splitting *splitting, struct store_slot *slot) {
    const struct queue *queue = splitting->round->engine->queue;
    uint64_t last_run = runs_so_far(splitting) + ROUND_MUTANTS;
    for (int tried = 0; tried < ROUND_MUTANTS && runs_so_far(splitting) < last_run &&
                        slot->queue_seen < queue_counts(queue)->usable;
         tried++) {
        const struct entry *entry = queue_usable(queue, slot->queue_seen++);
        splitting->input = entry->input;
        if (!entry->new_edge || !queue_can_afford(queue, entry, splitting->round->engine->rng))
            continue;
        if (entry->depth == 1 || steps_of_prefix(splitting, entry->input.size).accepted)
            split(splitting, entry->input);
    }
}

void round_of_messages(const struct round *round, struct message_stores *stores) {
    const struct engine *engine = round->engine;
    struct store_slot *slot = slot_for(stores, round->feedback);
    struct splitting splitting = {.round = round, .store = slot->store};
    struct script parent = split(&splitting, round->parent);
    if (has_outcome(round->feedback))
        learn_from_queue(&splitting, slot);

    struct havoc_sources sources = engine_sources(engine);
    struct message_request request = {&parent, slot->store, round->havoc, &sources, NULL};
    size_t capacity =
        MIN(round->parent.size + 4 * MESSAGE_SIZE_LIMIT, evaluator_max_size(engine->evaluator));
    struct attempt attempt = round_attempt(round, "messages", NULL, NULL);
    evaluator_begin(engine->evaluator, &attempt);
    for (int i = 0; i < ROUND_MUTANTS; i++) {
        uint8_t *buffer = evaluator_reserve(engine->evaluator, capacity);
        evaluator_commit(engine->evaluator,
                         messages_mutate(engine->rng, &request, buffer, capacity), 0);
    }
    evaluator_end(engine->evaluator);
}
