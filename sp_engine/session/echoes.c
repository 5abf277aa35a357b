#include "sp_engine/session/echoes.h"

#include "sp_base/alloc.h"
#include "sp_engine/session/hearing.h"
#include "sp_engine/session/sessions.h"

#include <ctype.h>

/* In a longer binary reply there are too many places to guess among. */
#define SHORT_REPLY 64

struct rewriter {
    struct hearing *hearing;
    struct bytes session;
    uint8_t *out;
    size_t size, room; /* The size goes on rising beyond the room. */
    size_t copied;     /* Of the session. */
};

static void put(struct rewriter *rewriter, const uint8_t *data, size_t size) {
    if (size && rewriter->size + size <= rewriter->room)
        memcpy(rewriter->out + rewriter->size, data, size);
    rewriter->size += size;
}

static void copy_up_to(struct rewriter *rewriter, size_t end) {
    put(rewriter, rewriter->session.data + rewriter->copied, end - rewriter->copied);
    rewriter->copied = end;
}

static struct token token_of(const struct mention *mention, struct bytes rest) {
    struct bytes reply = mention->reply;
    struct token token = token_in_text(reply, mention->at, mention->size);
    bool is_whole = token.size >= rest.size || !sp_is_word_byte(rest.data[token.size]);
    /* What else is the same, beyond a terminator, belongs to a binary token. */
    bool is_plain = is_text((struct bytes){rest.data, mention->size});
    if (token.merit && is_whole && (is_plain || mention->size <= token.size + 1))
        return token;
    /* Four random bytes are all printable one time in fifty. */
    bool is_name = true;
    for (size_t i = 0; i < mention->size; i++)
        is_name &= isalpha(rest.data[i]) || rest.data[i] == '/';
    bool amid_binary = mention->size <= 2 * TOKEN_LEAST && !is_name &&
                       !is_text((struct bytes){reply.data, mention->at});
    return !is_plain || amid_binary ? token_in_binary(reply, mention->at, mention->size)
                                    : (struct token){0};
}

static int longest_first(const void *left, const void *right) {
    const struct mention *a = left, *b = right;
    return a->size != b->size ? ORDER(b->size, a->size)
                              : ORDER(b->reply.data + b->at, a->reply.data + a->at);
}

/* Returns how many of the literal bytes from `at` to `end` it has dealt with. */
static size_t replace_token(struct rewriter *rewriter, size_t at, size_t end, uint32_t connection) {
    struct bytes rest = {rewriter->session.data + at, MIN(end - at, TOKEN_LIMIT + 1)};
    struct mention mentions[MENTION_LIMIT];
    size_t count = hearing_find(rewriter->hearing, rest, mentions);
    if (count > 1)
        qsort(mentions, count, sizeof *mentions, longest_first);
    for (const struct mention *mention = mentions; mention < mentions + count; mention++) {
        struct token token = token_of(mention, rest);
        struct bytes bytes = {mention->reply.data + token.at, token.size};
        struct sp_echo echo;
        if (!token.merit || !hearing_is_servers(rewriter->hearing, bytes) ||
            !hearing_name(rewriter->hearing, mention->line, &token, connection, &echo))
            continue;
        uint8_t text[SP_ECHO_HEAD + SP_ANCHOR_LIMIT];
        copy_up_to(rewriter, at + token.at - mention->at);
        put(rewriter, text, sp_echo_write(&echo, text));
        rewriter->copied += token.size;
        return rewriter->copied - at;
    }
    return 1;
}

static void rewrite_message(struct rewriter *rewriter, const struct sp_event *message) {
    for (size_t at = message->body, end; at < message->end; at = end) {
        struct piece piece = session_piece(rewriter->session.data, at, message->end);
        /* With other bytes after it, it might begin an echo. */
        if (piece.kind == PIECE_STRAY_MARK)
            return;
        for (end = at + piece.bytes.size; piece.kind == PIECE_LITERAL && at < end;)
            at += replace_token(rewriter, at, end, message->connection);
    }
}

size_t echoes_rewrite(const struct sp_transcript *transcript, struct bytes session, uint8_t *out,
                      size_t room) {
    struct rewriter rewriter = {hearing_new(transcript, session.size), session, .room = room};
    rewriter.out = out;
    const struct sp_line *lines = transcript->lines;
    size_t line = 0;
    for (struct sp_event event = {0};
         sp_session_read(session.data, (uint32_t)session.size, event.end, &event);) {
        while (line < transcript->line_count &&
               (lines[line].kind != SP_LINE_SENT || lines[line].place <= event.start))
            line++;
        if (line == transcript->line_count)
            break;
        if (event.kind != SP_SEND || lines[line].place > event.end)
            continue;
        hearing_advance(rewriter.hearing, line);
        rewrite_message(&rewriter, &event);
    }
    hearing_free(rewriter.hearing);
    if (!rewriter.copied)
        return 0;
    copy_up_to(&rewriter, session.size);
    return rewriter.size <= room ? rewriter.size : 0;
}

/* The best so far, in order. */
struct ranking {
    struct hearing *hearing;
    struct sp_echo *echoes;
    unsigned *merits;
    size_t count, room;
};

static bool same_echo(const struct sp_echo *a, const struct sp_echo *b) {
    return a->skip == b->skip && a->size == b->size &&
           bytes_equal((struct bytes){a->anchor, a->anchor_size},
                       (struct bytes){b->anchor, b->anchor_size});
}

static void offer(struct ranking *ranking, const struct sp_line *line, struct bytes reply,
                  struct token token) {
    size_t place = ranking->count;
    while (token.merit && place && ranking->merits[place - 1] < token.merit)
        place--;
    struct sp_echo echo;
    if (!token.merit || place == ranking->room ||
        !hearing_is_servers(ranking->hearing, (struct bytes){reply.data + token.at, token.size}) ||
        !hearing_name(ranking->hearing, line, &token, line->connection, &echo))
        return;
    for (size_t i = 0; i < ranking->count; i++)
        if (same_echo(&ranking->echoes[i], &echo))
            return;
    ranking->count += ranking->count < ranking->room;
    for (size_t i = ranking->count - 1; i > place; i--) {
        ranking->echoes[i] = ranking->echoes[i - 1];
        ranking->merits[i] = ranking->merits[i - 1];
    }
    ranking->echoes[place] = echo;
    ranking->merits[place] = token.merit;
}

/* Nothing marks the bounds of a binary token. It is likeliest to end its reply, to follow its own
 * length, or to be aligned. */
static void offer_binary(struct ranking *ranking, const struct sp_line *line, struct bytes reply) {
    for (size_t size = TOKEN_LEAST; size <= MIN(reply.size, SHORT_REPLY / 2); size *= 2)
        for (size_t at = 0; at + size <= reply.size; at++) {
            struct bytes window = {reply.data + at, size};
            struct token token = token_in_binary(reply, at, size);
            bool is_bounded = at + size == reply.size || (at && reply.data[at - 1] == size);
            if (!token.merit || token.at != at || (is_text(window) && !is_bounded))
                continue;
            token.merit += is_bounded ? 2 * TOKEN_LEAST : at % TOKEN_LEAST == 0 ? 2 : 0;
            offer(ranking, line, reply, token);
        }
}

size_t echoes_list(const struct sp_transcript *transcript, struct sp_echo *echoes, size_t room) {
    struct ranking ranking = {hearing_new(transcript, 0), echoes,
                              xcalloc(room + 1, sizeof(unsigned)), .room = room};
    for (size_t i = 0; i < transcript->line_count; i++) {
        const struct sp_line *line = &transcript->lines[i];
        struct bytes reply = {transcript->text + line->text, line->size};
        if (line->kind != SP_LINE_REPLY)
            continue;
        hearing_advance(ranking.hearing, i + 1);
        for (size_t at = 0; at < reply.size;) {
            struct token token = token_in_text(reply, at, TOKEN_LIMIT);
            offer(&ranking, line, reply, token);
            at += MAX(token.size, 1);
        }
        if (line->whole_size <= SHORT_REPLY && !is_text(reply))
            offer_binary(&ranking, line, reply);
    }
    hearing_free(ranking.hearing);
    free(ranking.merits);
    return ranking.count;
}
