#include "sp_engine/reduce/shrink_session.h"

#include "sp_base/alloc.h"
#include "sp_engine/session/sessions.h"

struct shrinker {
    uint8_t *best, *candidate;
    size_t size, least_cut;
    uint64_t work_left;
    shrink_test *test;
    void *context;
    bool changed, stopped;
    size_t at, length; /* The literal bytes that shrink() is at. */
};

static enum shrink_verdict try_candidate(struct shrinker *s, size_t size) {
    enum shrink_verdict verdict = s->test(s->context, (struct bytes){s->candidate, size});
    s->work_left -= MIN(s->work_left, s->size);
    s->stopped = verdict == SHRINK_STOP || !s->work_left;
    if (verdict == SHRINK_SAME) {
        memcpy(s->best, s->candidate, size);
        s->size = size;
        s->changed = true;
    }
    return verdict;
}

/* Tries `with` in place of `length` bytes. */
static enum shrink_verdict try_replacing(struct shrinker *s, size_t at, size_t length,
                                         struct bytes with) {
    if (s->stopped)
        return SHRINK_STOP;
    uint8_t *end = mempcpy(mempcpy(s->candidate, s->best, at), with.data, with.size);
    memcpy(end, s->best + at + length, s->size - at - length);
    size_t size = s->size - length + with.size, reach = SP_MARK_SIZE - 1;
    /* Bytes that come together may spell a mark. */
    size_t begin = at - MIN(at, reach), stop = MIN(at + with.size + reach, size);
    if (!size || session_has_marks((struct bytes){s->candidate + begin, stop - begin}))
        return SHRINK_DIFFERENT;
    return try_candidate(s, size);
}

static bool try_without(struct shrinker *s, size_t at, size_t length) {
    return try_replacing(s, at, length, LITERAL_BYTES("")) == SHRINK_SAME;
}

static bool read_event(const struct shrinker *s, size_t at, struct sp_event *event) {
    return !s->stopped && sp_session_read(s->best, (uint32_t)s->size, (uint32_t)at, event);
}

/* Returns where the `*count` events from `at` end, and lowers that to as many as there are. */
static size_t skip_events(const struct shrinker *s, size_t at, size_t *count) {
    size_t found = 0;
    for (struct sp_event event; found < *count && read_event(s, at, &event); found++)
        at = event.end;
    *count = found;
    return at;
}

static void drop_events(struct shrinker *s) {
    size_t total = SIZE_MAX;
    skip_events(s, 0, &total);
    for (size_t length = total; length > 1;) {
        length = (length + 1) / 2;
        for (size_t at = 0, count = length, end; (end = skip_events(s, at, &count)) > at;
             count = length)
            if (!try_without(s, at, end - at))
                at = end;
    }
}

/* A login and what follows it may be needless only together, with others' events between them. */
static void drop_connection(struct shrinker *s, uint32_t connection) {
    size_t size = 0;
    for (struct sp_event event = {0}; read_event(s, event.end, &event);)
        if (event.kind == SP_PAUSE || event.connection != connection) {
            memcpy(s->candidate + size, s->best + event.start, event.end - event.start);
            size += event.end - event.start;
        }
    if (size && size < s->size)
        try_candidate(s, size);
}

static enum shrink_verdict try_literal(void *context, struct bytes literal) {
    struct shrinker *s = context;
    enum shrink_verdict verdict = try_replacing(s, s->at, s->length, literal);
    if (verdict == SHRINK_SAME)
        s->length = literal.size;
    return verdict;
}

/* Returns where the event now ends. */
static size_t shrink_event(struct shrinker *s, const struct sp_event *event) {
    size_t after = s->size - event->end, at = event->body;
    /* Nothing reads the body of a close or a pause. */
    if (event->kind != SP_SEND && at < event->end)
        try_without(s, at, event->end - at);
    while (event->kind == SP_SEND && at < s->size - after && !s->stopped) {
        struct piece piece = session_piece(s->best, at, s->size - after);
        s->at = at;
        s->length = piece.bytes.size;
        if (try_without(s, at, s->length))
            continue;
        if (piece.kind == PIECE_LITERAL) {
            uint8_t *literal = xmemdup(piece.bytes.data, s->length);
            shrink(literal, s->length, s->least_cut, try_literal, s);
            free(literal);
        }
        at += s->length;
    }
    return s->size - after;
}

size_t shrink_session(uint8_t *data, size_t size, size_t least_cut, shrink_test *test,
                      void *context) {
    struct shrinker s = {.candidate = xcalloc(size + 1, 1),
                         .size = size,
                         .least_cut = least_cut,
                         .work_left = shrink_work_limit(size),
                         .test = test,
                         .context = context,
                         .changed = true};
    s.best = data;
    while (s.changed && !s.stopped) {
        s.changed = false;
        for (uint32_t connection = 0; connection < SP_CONNECTIONS; connection++)
            drop_connection(&s, connection);
        drop_events(&s);
        /* Bytes are far dearer to try, so they wait until no event will go. */
        if (s.changed)
            continue;
        struct sp_event event;
        for (size_t at = 0; read_event(&s, at, &event);)
            at = shrink_event(&s, &event);
    }
    free(s.candidate);
    return s.size;
}
