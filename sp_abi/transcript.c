#include "sp_abi/transcript.h"

typedef uint64_t eight __attribute__((aligned(1), may_alias));

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static void copy(uint8_t *to, const uint8_t *from, size_t size) {
    size_t at = 0;
    for (; at + sizeof(eight) <= size; at += sizeof(eight))
        *(eight *)(to + at) = *(const eight *)(from + at);
    for (; at < size; at++)
        to[at] = from[at];
}

void sp_transcript_add(struct sp_transcript *transcript, struct sp_line line, const uint8_t *data) {
    struct sp_line *last = transcript->lines + transcript->line_count - !!transcript->line_count;
    if (!transcript->line_count || line.kind != SP_LINE_REPLY || last->kind != SP_LINE_REPLY ||
        last->connection != line.connection) {
        if (transcript->line_count == SP_LINE_LIMIT)
            return;
        last = &transcript->lines[transcript->line_count];
        *last =
            (struct sp_line){line.kind, line.connection, 0, transcript->text_size, 0, line.place};
        transcript->line_count++;
    }
    size_t room = least(SP_LINE_BYTES - last->size, SP_TRANSCRIPT_BYTES - transcript->text_size);
    size_t kept = data && last->size == last->whole_size ? least(line.whole_size, room) : 0;
    copy(transcript->text + transcript->text_size, data, kept);
    transcript->text_size += kept;
    last->size += kept;
    last->whole_size += line.whole_size;
}

bool sp_transcript_is_sound(const struct sp_transcript *transcript) {
    if (transcript->line_count > SP_LINE_LIMIT || transcript->text_size > SP_TRANSCRIPT_BYTES)
        return false;
    for (size_t i = 0; i < transcript->line_count; i++) {
        const struct sp_line *line = &transcript->lines[i];
        if (line->kind >= SP_LINE_KINDS || line->connection >= SP_CONNECTIONS ||
            line->size > SP_LINE_BYTES || (uint64_t)line->text + line->size > transcript->text_size)
            return false;
    }
    return true;
}

static const uint8_t *find_in(const uint8_t *text, const uint8_t *end, const struct sp_echo *echo,
                              size_t *size) {
    size_t same = 0;
    while (same < echo->anchor_size && text + same < end) {
        bool matches = text[same] == echo->anchor[same];
        same = matches ? same + 1 : 0;
        text += !matches;
    }
    if (same < echo->anchor_size || (size_t)(end - text) < same + echo->skip + echo->size)
        return NULL;
    text += same + echo->skip;
    for (*size = echo->size; !echo->size && text + *size < end && sp_is_word_byte(text[*size]);)
        ++*size;
    return *size ? text : NULL;
}

static const uint8_t *find_on(const struct sp_transcript *transcript, const struct sp_echo *echo,
                              uint32_t connection, size_t *size) {
    const uint8_t *token = NULL;
    for (size_t i = transcript->line_count; !token && i--;) {
        const struct sp_line *line = &transcript->lines[i];
        const uint8_t *text = transcript->text + line->text;
        if (line->kind == SP_LINE_REPLY &&
            (connection == SP_ANY_CONNECTION || connection == line->connection))
            token = find_in(text, text + line->size, echo, size);
    }
    return token;
}

const uint8_t *sp_transcript_find(const struct sp_transcript *transcript,
                                  const struct sp_echo *echo, uint32_t connection, size_t *size) {
    bool is_any = echo->connection == SP_ANY_CONNECTION;
    const uint8_t *token = is_any ? find_on(transcript, echo, connection, size) : NULL;
    return token ? token : find_on(transcript, echo, echo->connection, size);
}

size_t sp_transcript_expand(const struct sp_transcript *transcript, const uint8_t *session,
                            const struct sp_event *message, uint8_t *out, size_t room) {
    size_t size = 0;
    for (size_t at = message->body, used; at < message->end && size < room; at += used) {
        struct sp_echo echo;
        const uint8_t *piece = session + at;
        size_t left = message->end - at, length = 0;
        if ((used = sp_echo_read(piece, left, &echo))) {
            piece = sp_transcript_find(transcript, &echo, message->connection, &length);
            length = piece ? length : 0;
        } else if (!(used = sp_session_skip_break(piece, left))) {
            for (length = 1; length < left && piece[length] != (uint8_t)SP_ECHO_MARK[0];)
                length++;
            used = length;
        }
        length = least(length, room - size);
        copy(out + size, piece, length);
        size += length;
    }
    return size;
}
