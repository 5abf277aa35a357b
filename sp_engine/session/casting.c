#include "sp_engine/session/casting.h"

#include "sp_base/alloc.h"
#include "sp_engine/session/echoes.h"

/* Connections that follow one another share a session until it is this long, since a later one may
 * need the login of an earlier. */
#define PACKED_EVENTS 32
/* Here even an open connection is cut. With its replies, that fits in a transcript. */
#define SEED_EVENTS 256
/* Connections that find every client busy wait for the next pass. */
#define PASS_LIMIT 16

struct flow {
    size_t first, last; /* Utterances. The last is its last data, or the close that follows. */
    bool is_closed, is_cast;
};

/* One of a session's clients. */
struct part {
    const struct flow *flow; /* NULL if there has been none. */
    bool is_open;            /* In the session so far. */
    bool is_due;             /* It has connected, and the session does not show that yet. */
};

struct casting {
    const struct utterances *utterances;
    const struct import_request *request;
    struct sessions *sessions;
    size_t packed_events, most_events;
    bool are_variants, is_whole, is_full;
    struct flow *flows;
    size_t now;
    struct part parts[SP_CLIENTS];
    struct session_draft draft;
    bool has_message;
    struct sp_transcript *transcript;
};

static void find_flows(struct casting *casting) {
    const struct utterances *all = casting->utterances;
    for (size_t i = 0; i < all->flow_count; i++)
        casting->flows[i] = (struct flow){.first = SIZE_MAX};
    for (size_t i = 0; i < all->count; i++) {
        const struct utterance *utterance = &all->items[i];
        struct flow *flow = &casting->flows[utterance->flow];
        flow->first = MIN(flow->first, i);
        if (utterance->kind != UTTERED_CLOSE || !flow->is_closed)
            flow->last = i;
        flow->is_closed |= utterance->kind == UTTERED_CLOSE;
    }
}

/* The connections that are open go on in the next session. */
static void end_session(struct casting *casting) {
    struct bytes literal = {casting->draft.data, casting->draft.size};
    if (casting->has_message) {
        size_t room = MIN(casting->request->max_size, 8 * literal.size);
        uint8_t *text = xrealloc(NULL, room, 1);
        struct bytes echoed = {text, echoes_rewrite(casting->transcript, literal, text, room)};
        casting->is_full |= !sessions_add(casting->sessions, echoed, casting->are_variants);
        if (!echoed.size || !casting->request->in_one)
            casting->is_full |=
                !sessions_add(casting->sessions, literal, casting->are_variants || echoed.size);
        free(text);
    }
    casting->draft.size = casting->draft.events = 0;
    casting->transcript->line_count = casting->transcript->text_size = 0;
    casting->has_message = false;
    for (struct part *part = casting->parts; part < casting->parts + SP_CLIENTS; part++)
        *part = (struct part){part->flow && part->flow->last >= casting->now ? part->flow : NULL,
                              false, false};
}

static void transcribe(struct casting *casting, const struct part *part, enum sp_line_kind kind,
                       struct bytes data) {
    sp_transcript_add(casting->transcript,
                      (struct sp_line){kind, (uint8_t)(part - casting->parts),
                                       .whole_size = (uint32_t)data.size,
                                       .place = (uint32_t)casting->draft.size},
                      data.data);
}

static void put_event(struct casting *casting, struct part *part, enum sp_event_kind kind,
                      struct bytes data) {
    size_t before = casting->draft.size, limit = casting->request->max_size;
    session_append(&casting->draft, kind, (uint32_t)(part - casting->parts), data);
    casting->is_whole &= casting->draft.size <= limit || !data.size;
    if (casting->draft.size > limit)
        casting->draft.size = data.size ? limit : before;
    casting->has_message |= data.size > 0;
    part->is_open = kind == SP_SEND;
    part->is_due = false;
    transcribe(casting, part, kind == SP_SEND ? SP_LINE_SENT : SP_LINE_CLOSED, data);
}

/* A message opens its own connection, so only another's opening needs an event. */
static void open_others(struct casting *casting, const struct part *own) {
    for (struct part *part = casting->parts; part < casting->parts + SP_CLIENTS; part++)
        if (part != own && part->is_due)
            put_event(casting, part, SP_SEND, (struct bytes){0});
}

static void close_part(struct casting *casting, struct part *part) {
    if (part->is_open || part->is_due)
        open_others(casting, part->is_due ? NULL : part);
    if (part->is_open)
        put_event(casting, part, SP_CLOSE, (struct bytes){0});
}

/* One that was never closed stays open for as long as another client is free: it may be waiting for
 * what the others publish. A target that is a client gives each connection the lowest
 * number that is free. */
static struct part *free_part(struct casting *casting) {
    struct part *oldest = NULL;
    for (struct part *part = casting->parts; part < casting->parts + SP_CLIENTS; part++) {
        bool is_over = part->flow && part->flow->last < casting->now;
        if (!part->flow || (is_over && part->flow->is_closed))
            return part;
        if (is_over && !casting->request->is_client &&
            (!oldest || part->flow->last < oldest->flow->last))
            oldest = part;
    }
    return oldest;
}

static void begin_flow(struct casting *casting, struct flow *flow) {
    bool is_quiet = true;
    for (size_t i = 0; i < SP_CLIENTS; i++)
        is_quiet &= !casting->parts[i].flow || casting->parts[i].flow->last < casting->now;
    if (is_quiet && (casting->draft.events >= casting->packed_events || !free_part(casting)))
        end_session(casting);
    struct part *part = free_part(casting);
    if (!part)
        return;
    close_part(casting, part);
    open_others(casting, part);
    bool is_stream = casting->request->endpoint.transport == SP_TCP;
    *part = (struct part){flow, .is_due = is_stream && !casting->request->is_client};
    flow->is_cast = true;
}

static void take(struct casting *casting, struct part *part, const struct utterance *utterance) {
    bool is_ours = utterance->by_server == casting->request->is_client;
    if (utterance->kind == UTTERED_DATA && is_ours) {
        if (casting->draft.events + SP_CLIENTS >= casting->most_events ||
            casting->draft.size + (size_t)SP_CLIENTS * SP_EVENT_HEAD + utterance->data.size >
                casting->request->max_size)
            end_session(casting);
        open_others(casting, part);
        put_event(casting, part, SP_SEND, utterance->data);
    } else if (utterance->kind == UTTERED_DATA) {
        transcribe(casting, part, SP_LINE_REPLY, utterance->data);
    }
    if (part->flow->is_closed && part->flow->last == casting->now)
        close_part(casting, part);
}

/* Returns whether some connection is still without a part. */
static bool make_pass(struct casting *casting) {
    bool some_wait = false;
    memset(casting->parts, 0, sizeof casting->parts);
    for (casting->now = 0; casting->now < casting->utterances->count && !casting->is_full;
         casting->now++) {
        const struct utterance *utterance = &casting->utterances->items[casting->now];
        struct flow *flow = &casting->flows[utterance->flow];
        if (flow->first == casting->now && !flow->is_cast) {
            begin_flow(casting, flow);
            some_wait |= !flow->is_cast;
        }
        for (struct part *part = casting->parts; part < casting->parts + SP_CLIENTS; part++)
            if (part->flow == flow && casting->now <= flow->last)
                take(casting, part, utterance);
    }
    end_session(casting);
    return some_wait;
}

static bool cast_all(struct casting *casting) {
    find_flows(casting);
    size_t passes = 0;
    while (make_pass(casting) && ++passes < PASS_LIMIT)
        continue;
    return casting->is_whole && !casting->is_full && passes < PASS_LIMIT;
}

bool casting_make(const struct utterances *utterances, const struct import_request *request,
                  struct sessions *sessions) {
    struct casting casting = {utterances,
                              request,
                              sessions,
                              request->in_one ? SP_SESSION_EVENT_LIMIT / 2 : PACKED_EVENTS,
                              request->in_one ? SP_SESSION_EVENT_LIMIT - SP_CLIENTS : SEED_EVENTS,
                              .is_whole = true,
                              .flows = xcalloc(utterances->flow_count + 1, sizeof(struct flow)),
                              .transcript = xcalloc(1, sizeof(struct sp_transcript))};
    bool is_whole = cast_all(&casting);
    /* Again, with only those connections together that were open together. */
    casting.packed_events = 0;
    casting.are_variants = true;
    if (!request->in_one)
        cast_all(&casting);
    free(casting.draft.data);
    free(casting.flows);
    free(casting.transcript);
    return is_whole;
}
