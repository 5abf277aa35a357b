/* The shortest prefix at which the variable has taken one more step is where a
 * message ends. No grammar is involved. */
#include "sp_base/alloc.h"
#include "sp_engine/stage/round.h"
#include "sp_mutate/messages.h"

#define STORE_LIMIT 8
/* Runs that finding one input's messages may take; what is left counts as one. */
#define SPLITTING_RUNS 32

struct message_stores {
    uint64_t uses;
    struct stock {
        uint64_t variables[2]; /* The step's, and the outcome's if it has one. */
        uint64_t last_use;
        uint32_t queue_seen;
        struct message_store *store;
    } stocks[STORE_LIMIT];
};

struct message_stores *message_stores_new(void) {
    return xcalloc(1, sizeof(struct message_stores));
}

void message_stores_free(struct message_stores *stores) {
    for (int i = 0; stores && i < STORE_LIMIT; i++)
        message_store_free(stores->stocks[i].store);
    free(stores);
}

static bool has_outcome(const struct feedback *feedback) {
    return feedback->identity.plan.kind == SP_PLAN_ACCEPTED;
}

/* Stores that are used once, by a feedback on trial, are the first to go. */
static struct stock *stock_for(struct message_stores *stores, const struct feedback *feedback) {
    const uint64_t *ids = feedback->identity.variables;
    struct stock wanted = {{ids[0], has_outcome(feedback) ? ids[1] : 0}, .last_use = stores->uses};
    struct stock *oldest = stores->stocks;
    stores->uses++;
    for (struct stock *stock = stores->stocks; stock < stores->stocks + STORE_LIMIT; stock++) {
        if (stock->store && stock->variables[0] == wanted.variables[0] &&
            stock->variables[1] == wanted.variables[1]) {
            stock->last_use = stores->uses + message_store_count(stock->store) * 16;
            return stock;
        }
        if (!stock->store || (oldest->store && stock->last_use < oldest->last_use))
            oldest = stock;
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
    struct sp_steps steps; /* Of the last prefix that was run. */
    uint32_t runs;
    struct harvest harvest;
};

static void hear(void *context, const struct exec_result *run, uint64_t tag,
                 const struct news *news) {
    (void)tag;
    struct splitting *splitting = context;
    splitting->steps = run->steps;
    round_reap(splitting->round, run, news, &splitting->harvest);
}

static struct sp_steps steps_of_prefix(struct splitting *splitting, size_t size) {
    struct evaluator *evaluator = splitting->round->engine->evaluator;
    splitting->steps = (struct sp_steps){0};
    splitting->runs++;
    evaluator_add(evaluator, (struct bytes){splitting->input.data, size}, 0);
    evaluator_flush(evaluator);
    return splitting->steps;
}

static bool was_accepted(struct sp_steps steps, uint64_t step) {
    return step < 64 && steps.accepted >> step & 1;
}

/* Finds the end of the message that begins at `start`, and stores the message. An
 * accepted step is over only when the prefix is long enough to be accepted too. */
static size_t find_end(struct splitting *splitting, struct sp_steps whole, size_t start) {
    /* Whatever the variable is set to before any message is no step. */
    uint64_t step = steps_of_prefix(splitting, start).count;
    if (step >= whole.count)
        return splitting->input.size;
    struct sp_steps reached = whole;
    size_t short_of = start, end = splitting->input.size;
    while (end - short_of > 1) {
        size_t size = short_of + MIN((end - short_of) / 2, MAX(short_of - start, 16));
        struct sp_steps steps = steps_of_prefix(splitting, size);
        if (steps.count > step && (was_accepted(steps, step) || !was_accepted(whole, step))) {
            end = size;
            reached = steps;
        } else {
            short_of = size;
        }
    }
    message_store_add(splitting->store, splitting->round->engine->rng,
                      (struct bytes){splitting->input.data + start, end - start}, reached.last,
                      !has_outcome(splitting->round->feedback) || was_accepted(whole, step));
    return end;
}

static struct script split(struct splitting *splitting, struct bytes input) {
    struct script script = {0};
    struct sp_steps whole = {0};
    splitting->input = input;
    splitting->runs = 0;
    for (size_t start = 0, end; start < input.size; start = end) {
        struct bytes rest = {input.data + start, input.size - start};
        end = start + message_store_match(splitting->store, rest);
        if (script.count == SCRIPT_LIMIT / 2 || splitting->runs > SPLITTING_RUNS) {
            end = input.size;
        } else if (end == start) {
            whole = splitting->runs ? whole : steps_of_prefix(splitting, input.size);
            end = find_end(splitting, whole, start);
        }
        script.messages[script.count++] = (struct bytes){rest.data, end - start};
    }
    return script;
}

/* Edge fuzzing is what finds most messages that are valid by themselves. */
static void learn_from_queue(struct splitting *splitting, struct stock *stock) {
    const struct queue *queue = splitting->round->engine->queue;
    for (int tried = 0;
         tried < ROUND_MUTANTS / 2 && stock->queue_seen < queue_counts(queue)->entries; tried++) {
        const struct entry *entry = queue_get(queue, stock->queue_seen++);
        splitting->input = entry->input;
        if (!entry->new_edge || !queue_can_afford(queue, entry, splitting->round->engine->rng))
            continue;
        if (entry->depth == 1 || steps_of_prefix(splitting, entry->input.size).accepted) {
            split(splitting, entry->input);
            tried += (int)splitting->runs / 2;
        }
    }
}

struct harvest round_of_messages(const struct round *round, struct message_stores *stores) {
    const struct engine *engine = round->engine;
    struct stock *stock = stock_for(stores, round->feedback);
    struct splitting splitting = {.round = round, .store = stock->store};
    struct attempt attempt = round_attempt(round, "split", hear, &splitting);
    attempt.flags = EXEC_REPORT_ALL;
    evaluator_begin(engine->evaluator, &attempt);
    struct script parent = split(&splitting, round->parent);
    if (has_outcome(round->feedback))
        learn_from_queue(&splitting, stock);
    evaluator_end(engine->evaluator);

    struct havoc_sources sources = engine_sources(engine);
    struct message_request request = {&parent, stock->store, round->havoc, &sources};
    size_t capacity =
        MIN(round->parent.size + 4 * MESSAGE_SIZE_LIMIT, evaluator_max_size(engine->evaluator));
    attempt = round_attempt(round, "messages", hear, &splitting);
    evaluator_begin(engine->evaluator, &attempt);
    for (int i = 0; i < ROUND_MUTANTS; i++) {
        uint8_t *buffer = evaluator_reserve(engine->evaluator, capacity);
        evaluator_commit(engine->evaluator,
                         messages_mutate(engine->rng, &request, buffer, capacity), 0);
    }
    evaluator_end(engine->evaluator);
    return splitting.harvest;
}
