#include "sp_engine/session/editor.h"

#include "sp_base/alloc.h"
#include "sp_engine/session/echoes.h"
#include "sp_engine/session/outline.h"
#include "sp_engine/session/wording.h"
#include "sp_mutate/mix.h"

#define ROOM_BYTES (2 << 20)
#define ECHO_LIMIT 128
#define ECHOES_PER_TRANSCRIPT 8
#define MUTANTS_PER_UPDATE 2048
#define LONGEST_STACK 4
#define LONGEST_STRETCH 8
#define CROWD_EVERY 128

/* A recipe has havoc's own in its low bits, then a bit for each edit, then the mix. */
#define RECIPE_EDIT_SHIFT 44
#define RECIPE_MIX_SHIFT 63

struct editor {
    struct havoc *havoc;
    struct tokens *echoes;
    struct mix mixes[2]; /* Anywhere, and at the end. */
    uint32_t mutants;
    bool favours_one_client;

    /* The mutant in the making. */
    struct rng *rng;
    bool at_end;
    struct outline own, partner;
    struct wording wording;
    uint8_t room[ROOM_BYTES];
};

/* Returns false, having changed nothing, if the edit does not apply. */
typedef bool edit(struct editor *editor);

/* Below `count`, which is not 0. What an event does is mostly due to those before it, so later
 * places are chosen more often. */
static uint32_t draw_place(const struct editor *editor, uint32_t count) {
    if (editor->at_end)
        return count - rng_scaled(editor->rng, rng_percent(editor->rng, 75) ? 1 : count);
    return rng_percent(editor->rng, 50) ? count - rng_scaled(editor->rng, count)
                                        : rng_below(editor->rng, count);
}

static uint32_t draw_gap(const struct editor *editor) {
    return draw_place(editor, editor->own.count + 1);
}

/* The message at or before a place, or NULL. */
static struct beat *message_near(struct outline *outline, uint32_t place) {
    for (place = MIN(place + 1, outline->count); place--;)
        if (outline->beats[place].kind == SP_SEND)
            return &outline->beats[place];
    return NULL;
}

static struct beat *draw_own(struct editor *editor) {
    return message_near(&editor->own, draw_place(editor, MAX(editor->own.count, 1)));
}

static struct bytes draw_foreign(struct editor *editor) {
    struct outline *from = editor->partner.count ? &editor->partner : &editor->own;
    uint32_t count = MAX(from->count, 1);
    const struct beat *beat =
        message_near(from, rng_percent(editor->rng, 50) ? count - rng_scaled(editor->rng, count)
                                                        : rng_below(editor->rng, count));
    return beat ? beat->body : LITERAL_BYTES("");
}

/* Mostly the one that has just spoken, and else another that is in use. */
static uint32_t connection_at(struct editor *editor, uint32_t gap) {
    uint32_t place =
        rng_percent(editor->rng, 70) ? gap - !!gap : rng_below(editor->rng, editor->own.count);
    const struct beat *beat = message_near(&editor->own, place);
    return beat && beat->connection != SP_SIDE ? beat->connection : 0;
}

static uint32_t unused_connection(const struct editor *editor) {
    uint32_t used = 0;
    for (uint32_t i = 0; i < editor->own.count; i++)
        used |= 1U << editor->own.beats[i].connection;
    uint32_t first = __builtin_ctz(~used);
    return first < SP_CLIENTS ? first : rng_below(editor->rng, SP_CLIENTS);
}

static bool garble(struct editor *editor) {
    struct beat *beat = draw_own(editor);
    return beat && wording_havoc(&editor->wording, &beat->body, draw_foreign(editor));
}

static struct bytes draw_token(struct rng *rng, const struct tokens *tokens) {
    size_t count = tokens_count(tokens);
    return count ? tokens_get(tokens, rng_below(rng, count)) : LITERAL_BYTES("");
}

static bool reword_body(struct editor *editor, struct bytes *body) {
    const struct havoc_sources *sources = editor->wording.sources;
    struct rng *rng = editor->rng;
    bool is_users = tokens_count(sources->user) && rng_percent(rng, 50);
    struct bytes word = rng_percent(rng, 40)
                            ? wording_draw_word(rng, draw_foreign(editor))
                            : draw_token(rng, is_users ? sources->user : sources->learnt);
    return wording_replace(&editor->wording, body, word, 0);
}

static bool reword(struct editor *editor) {
    struct beat *beat = draw_own(editor);
    return beat && reword_body(editor, &beat->body);
}

static bool echo(struct editor *editor) {
    struct beat *beat = draw_own(editor);
    struct bytes text = draw_token(editor->rng, editor->echoes);
    struct sp_echo chosen;
    return beat && sp_echo_read(text.data, text.size, &chosen) &&
           wording_replace(&editor->wording, &beat->body, text, chosen.size);
}

static bool insert_message(struct editor *editor, uint32_t gap, uint32_t connection,
                           struct bytes body) {
    return outline_insert(&editor->own, gap, (struct beat){SP_SEND, connection, 0, body});
}

static bool borrow(struct editor *editor) {
    uint32_t gap = draw_gap(editor);
    return insert_message(editor, gap, connection_at(editor, gap), draw_foreign(editor));
}

static bool borrow_and_vary(struct editor *editor) {
    uint32_t gap = draw_gap(editor);
    struct bytes body = draw_foreign(editor);
    bool varied = rng_percent(editor->rng, 30)
                      ? reword_body(editor, &body)
                      : wording_havoc(&editor->wording, &body, draw_foreign(editor));
    return varied && insert_message(editor, gap, connection_at(editor, gap), body);
}

/* Several in a row, which may need each other. */
static bool borrow_stretch(struct editor *editor) {
    const struct outline *partner = &editor->partner;
    if (partner->count < 2)
        return false;
    uint32_t count = 1 + rng_scaled(editor->rng, MIN(partner->count, LONGEST_STRETCH) - 1);
    uint32_t first =
        partner->count + 1 - count - rng_scaled(editor->rng, partner->count - count + 1);
    uint32_t gap = draw_gap(editor);
    if (rng_percent(editor->rng, 30))
        editor->own.count = gap;
    for (uint32_t i = 0; i < count; i++)
        outline_insert(&editor->own, gap + i, partner->beats[first + i]);
    return true;
}

/* Another client says the start of what some first client did, all at once or between ours. */
static bool bring_client(struct editor *editor) {
    const struct outline *partner = &editor->partner;
    uint32_t connection = unused_connection(editor), gap = draw_gap(editor), brought = 0;
    uint32_t most = 1 + rng_below(editor->rng, MIN(partner->count, LONGEST_STRETCH));
    bool interleaves = rng_percent(editor->rng, 50);
    for (uint32_t i = 0; i < partner->count && brought < most; i++) {
        struct beat beat = partner->beats[i];
        if (beat.connection != partner->beats[0].connection)
            continue;
        beat.connection = connection;
        if (!outline_insert(&editor->own, gap++, beat))
            break;
        gap += interleaves ? rng_below(editor->rng, editor->own.count - gap + 1) : 0;
        brought++;
    }
    return brought;
}

static bool exchange(struct editor *editor) {
    struct beat *beat = draw_own(editor);
    if (beat)
        beat->body = draw_foreign(editor);
    return beat;
}

static bool drop(struct editor *editor) {
    if (editor->own.count < 2)
        return false;
    outline_remove(&editor->own, draw_place(editor, editor->own.count));
    return true;
}

static bool repeat(struct editor *editor) {
    struct outline *own = &editor->own;
    return own->count &&
           outline_insert(own, draw_gap(editor), own->beats[rng_below(editor->rng, own->count)]);
}

static bool move(struct editor *editor) {
    struct outline *own = &editor->own;
    if (own->count < 2)
        return false;
    struct beat beat = outline_remove(own, rng_below(editor->rng, own->count));
    return outline_insert(own, draw_gap(editor), beat);
}

static bool reassign(struct editor *editor) {
    struct beat *beat = draw_own(editor);
    if (beat)
        beat->connection = rng_percent(editor->rng, 30) ? unused_connection(editor)
                                                        : connection_at(editor, editor->own.count);
    return beat;
}

static bool hang_up(struct editor *editor) {
    uint32_t gap = draw_gap(editor);
    uint32_t connection = rng_percent(editor->rng, 20) ? SP_SIDE : connection_at(editor, gap);
    return gap &&
           outline_insert(&editor->own, gap, (struct beat){SP_CLOSE, .connection = connection});
}

static bool pause_a_while(struct editor *editor) {
    uint32_t gap = draw_gap(editor), seconds = 1;
    for (uint32_t tens = rng_below(editor->rng, 4); tens; tens--)
        seconds *= 10;
    return gap && outline_insert(&editor->own, gap, (struct beat){SP_PAUSE, .seconds = seconds});
}

/* What a server expects on a connection of its own is often like what it was just sent. */
static bool speak_aside(struct editor *editor) {
    uint32_t gap = draw_gap(editor);
    const struct beat *last = gap ? message_near(&editor->own, gap - 1) : NULL;
    if (!last)
        return false;
    struct bytes body = rng_percent(editor->rng, 50) ? last->body : draw_foreign(editor);
    if (rng_percent(editor->rng, 25))
        body.size = 0;
    else if (rng_percent(editor->rng, 50))
        wording_havoc(&editor->wording, &body, draw_foreign(editor));
    return insert_message(editor, gap, SP_SIDE, body);
}

/* Half of the time after a line, as raw seeds hold many messages in one. */
static bool split(struct editor *editor) {
    struct beat *beat = draw_own(editor);
    if (!beat || beat->body.size < 2)
        return false;
    struct bytes body = beat->body;
    size_t at = 1 + rng_below(editor->rng, body.size - 1);
    const uint8_t *line_end = memrchr(body.data, '\n', at);
    if (line_end && rng_percent(editor->rng, 50))
        at = line_end + 1 - body.data;
    if (!insert_message(editor, beat + 1 - editor->own.beats, beat->connection,
                        (struct bytes){body.data + at, body.size - at}))
        return false;
    beat->body.size = at;
    return true;
}

static bool join(struct editor *editor) {
    struct beat *beat = draw_own(editor);
    if (!beat || beat == editor->own.beats || beat[-1].kind != SP_SEND ||
        !wording_join(&editor->wording, &beat[-1].body, beat->body))
        return false;
    outline_remove(&editor->own, beat - editor->own.beats);
    return true;
}

static const struct {
    edit *apply;
    uint8_t weights[2]; /* Its share in each mix before any result is known. */
} edits[] = {
    {garble, {100, 24}},
    {reword, {12, 6}},
    {echo, {2, 2}},
    {borrow, {12, 36}},
    {borrow_and_vary, {16, 36}},
    {borrow_stretch, {8, 10}},
    {bring_client, {5, 6}},
    {exchange, {5, 4}},
    {drop, {6, 2}},
    {repeat, {4, 12}},
    {move, {4, 4}},
    {reassign, {2, 2}},
    {hang_up, {2, 3}},
    {pause_a_while, {2, 3}},
    {speak_aside, {4, 4}},
    {split, {2, 1}},
    {join, {2, 1}},
};
_Static_assert(RECIPE_EDIT_SHIFT + ARRAY_LEN(edits) <= RECIPE_MIX_SHIFT, "room");

struct editor *editor_new(void) {
    struct editor *editor = xcalloc(1, sizeof *editor);
    editor->havoc = must(havoc_new());
    editor->echoes = must(tokens_new_evicting(1, ECHO_LIMIT));
    for (size_t mix = 0; mix < ARRAY_LEN(editor->mixes); mix++) {
        uint8_t weights[ARRAY_LEN(edits)];
        for (size_t i = 0; i < ARRAY_LEN(edits); i++)
            weights[i] = edits[i].weights[mix];
        mix_init(&editor->mixes[mix], weights, ARRAY_LEN(edits));
    }
    return editor;
}

void editor_free(struct editor *editor) {
    if (!editor)
        return;
    havoc_free(editor->havoc);
    tokens_free(editor->echoes);
    free(editor);
}

void editor_favour_one_client(struct editor *editor) {
    editor->favours_one_client = true;
}

static size_t finish(const struct editor *editor, struct rng *rng, struct outline *outline,
                     uint8_t *buffer, size_t capacity) {
    if (editor->favours_one_client && rng_below(rng, CROWD_EVERY))
        outline_fold(outline);
    return outline_write(outline, buffer, capacity);
}

struct havoc_mutant editor_mutate(struct editor *editor, struct rng *rng,
                                  const struct editor_request *request, uint8_t *buffer,
                                  size_t capacity) {
    struct mix *mix = &editor->mixes[request->at_end];
    if (++editor->mutants % MUTANTS_PER_UPDATE == 0)
        for (size_t i = 0; i < ARRAY_LEN(editor->mixes); i++)
            mix_update(&editor->mixes[i]);
    editor->rng = rng;
    editor->at_end = request->at_end;
    editor->wording = (struct wording){editor->havoc,   rng,          request->sources,
                                       request->parent, editor->room, .room_size = ROOM_BYTES};
    outline_read(&editor->own, request->parent);
    outline_read(&editor->partner, request->sources->partner);
    uint64_t made = 0;
    for (uint32_t left = rng_scaled(rng, LONGEST_STACK); left;) {
        uint32_t number = mix_pick(mix, rng);
        if (!edits[number].apply(editor))
            continue;
        mix_use(mix, number, !(made >> number & 1));
        made |= UINT64_C(1) << number;
        left--;
    }
    size_t size = finish(editor, rng, &editor->own, buffer, capacity);
    if (!size) /* There is no room for a mark. */
        buffer[size++] = (uint8_t)rng_next(rng);
    return (struct havoc_mutant){size, editor->wording.recipe | made << RECIPE_EDIT_SHIFT |
                                           (uint64_t)request->at_end << RECIPE_MIX_SHIFT};
}

void editor_reward(struct editor *editor, uint64_t recipe) {
    havoc_reward(editor->havoc, recipe & ((UINT64_C(1) << RECIPE_EDIT_SHIFT) - 1));
    for (size_t i = 0; i < ARRAY_LEN(edits); i++)
        if (recipe >> (RECIPE_EDIT_SHIFT + i) & 1)
            mix_pay(&editor->mixes[recipe >> RECIPE_MIX_SHIFT], i, 1);
}

void editor_learn(struct editor *editor, const struct sp_transcript *transcript) {
    struct sp_echo echoes[ECHOES_PER_TRANSCRIPT];
    for (size_t i = echoes_list(transcript, echoes, ARRAY_LEN(echoes)); i--;) {
        uint8_t text[SP_ECHO_HEAD + SP_ANCHOR_LIMIT];
        echoes[i].connection = SP_ANY_CONNECTION;
        tokens_learn(editor->echoes, (struct bytes){text, sp_echo_write(&echoes[i], text)});
    }
}

size_t editor_graft(const struct editor *editor, struct rng *rng, struct graft_part scion,
                    struct graft_part stock, uint8_t *buffer, size_t capacity) {
    struct outline joined, rest;
    outline_read(&joined, (struct bytes){scion.input.data, scion.needed});
    outline_read(&rest, (struct bytes){stock.input.data, stock.needed});
    uint32_t first = rest.count - (rest.count ? rng_scaled(rng, rest.count) : 0);
    if (rng_percent(rng, 50))
        outline_read(&rest, stock.input);
    /* The state may be the server's, and the stock another client's. */
    uint32_t shift = rng_percent(rng, 70) ? 0 : rng_below(rng, SP_CLIENTS);
    for (struct beat *beat = rest.beats + first; beat < rest.beats + rest.count; beat++) {
        if (beat->connection != SP_SIDE)
            beat->connection = (beat->connection + shift) % SP_CLIENTS;
        outline_insert(&joined, joined.count, *beat);
    }
    size_t size = finish(editor, rng, &joined, buffer, capacity);
    return size ? size : graft(rng, scion, stock, buffer, capacity);
}
