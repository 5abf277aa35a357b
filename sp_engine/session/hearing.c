#include "sp_engine/session/hearing.h"

#include "sp_base/alloc.h"
#include "sp_engine/session/anchors.h"

/* Work is counted in bytes compared. */
#define WORK_PER_BYTE 64
#define SPARE_WORK (4U << 20)

/* TOKEN_LEAST bytes that somebody said. Places in the transcript's text count from 1. */
struct gram {
    uint32_t value;
    uint32_t latest; /* In a reply, or 0. */
    enum { NOBODY, CLIENT, SERVER } first;
};

struct place {
    uint32_t earlier; /* Of the same gram in a reply, or 0. */
    uint32_t line;
};

struct hearing {
    const struct sp_transcript *whole;
    struct sp_transcript *heard; /* A copy, whose count of lines rises. */
    struct gram *grams;
    size_t gram_mask, heard_bytes;
    struct place *places;
    size_t work_left;
};

struct hearing *hearing_new(const struct sp_transcript *transcript, size_t size) {
    size_t slots = 2;
    while (slots <= 2 * (size_t)transcript->text_size)
        slots *= 2;
    struct hearing *hearing = xcalloc(1, sizeof *hearing);
    *hearing =
        (struct hearing){.whole = transcript,
                         .heard = xrealloc(NULL, 1, sizeof *transcript),
                         .grams = xcalloc(slots, sizeof(struct gram)),
                         .gram_mask = slots - 1,
                         .places = xcalloc(transcript->text_size + 1, sizeof(struct place)),
                         .work_left = SPARE_WORK + WORK_PER_BYTE * (size + transcript->text_size)};
    hearing->heard->line_count = 0;
    memcpy(hearing->heard->lines, transcript->lines,
           transcript->line_count * sizeof(struct sp_line));
    memcpy(hearing->heard->text, transcript->text, transcript->text_size);
    return hearing;
}

void hearing_free(struct hearing *hearing) {
    free(hearing->heard);
    free(hearing->grams);
    free(hearing->places);
    free(hearing);
}

static struct gram *gram_at(const struct hearing *hearing, const uint8_t *text) {
    uint32_t value;
    memcpy(&value, text, sizeof value);
    size_t slot = (value * UINT64_C(0x9e3779b97f4a7c15)) >> 40;
    struct gram *gram;
    while ((gram = &hearing->grams[slot++ & hearing->gram_mask])->first && gram->value != value)
        continue;
    gram->value = value;
    return gram;
}

void hearing_advance(struct hearing *hearing, size_t line_count) {
    const struct sp_transcript *whole = hearing->whole;
    for (uint32_t *next = &hearing->heard->line_count; *next < line_count; ++*next) {
        const struct sp_line *line = &whole->lines[*next];
        bool is_reply = line->kind == SP_LINE_REPLY;
        hearing->heard_bytes += is_reply ? line->size : 0;
        for (uint32_t at = line->text; at + TOKEN_LEAST <= line->text + line->size; at++) {
            struct gram *gram = gram_at(hearing, whole->text + at);
            if (!gram->first)
                gram->first = is_reply ? SERVER : CLIENT;
            if (is_reply) {
                hearing->places[at + 1] = (struct place){gram->latest, *next};
                gram->latest = at + 1;
            }
        }
    }
}

static bool afford(struct hearing *hearing, size_t work) {
    hearing->work_left -= MIN(hearing->work_left, work);
    return hearing->work_left;
}

static struct bytes text_of_line(const struct hearing *hearing, const struct sp_line *line) {
    return (struct bytes){hearing->whole->text + line->text, line->size};
}

size_t hearing_find(struct hearing *hearing, struct bytes text,
                    struct mention mentions[MENTION_LIMIT]) {
    size_t count = 0;
    text.size = MIN(text.size, TOKEN_LIMIT);
    uint32_t place = text.size >= TOKEN_LEAST ? gram_at(hearing, text.data)->latest : 0;
    for (; place && count < MENTION_LIMIT && hearing->work_left;
         place = hearing->places[place].earlier) {
        const struct sp_line *line = &hearing->whole->lines[hearing->places[place].line];
        struct bytes reply = text_of_line(hearing, line);
        size_t at = place - 1 - line->text;
        size_t size = bytes_common_prefix(text, (struct bytes){reply.data + at, reply.size - at});
        mentions[count++] = (struct mention){line, reply, at, size};
        afford(hearing, size);
    }
    return count;
}

bool hearing_is_servers(const struct hearing *hearing, struct bytes token) {
    for (size_t at = 0; at + TOKEN_LEAST <= token.size; at++)
        if (gram_at(hearing, token.data + at)->first == SERVER)
            return true;
    return false;
}

bool hearing_name(struct hearing *hearing, const struct sp_line *line, const struct token *token,
                  uint32_t connection, struct sp_echo *echo) {
    struct bytes reply = text_of_line(hearing, line), found;
    struct sp_echo choices[ANCHOR_CHOICES];
    size_t count = afford(hearing, TOKEN_LIMIT) ? anchors_propose(reply, token, choices) : 0;
    for (size_t i = 0; i < count && hearing->work_left; i++) {
        *echo = choices[i];
        echo->connection = connection == line->connection ? SP_ANY_CONNECTION : line->connection;
        found.data = sp_transcript_find(hearing->heard, echo, connection, &found.size);
        /* The search went back from the latest reply. */
        size_t passed = found.data ? (size_t)(found.data - hearing->heard->text) : 0;
        const struct sp_line *last = &hearing->heard->lines[hearing->heard->line_count - 1];
        size_t end = last->text + last->size;
        afford(hearing,
               hearing->heard->line_count + MIN(end - MIN(end, passed), hearing->heard_bytes));
        if (found.data && bytes_equal(found, (struct bytes){reply.data + token->at, token->size}))
            return true;
    }
    return false;
}
