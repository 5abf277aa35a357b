#include "sp_report/explain/excerpt.h"

#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_engine/session/conversation.h"
#include "sp_engine/session/sessions.h"

#include <stdio.h>

#define TEXT_BYTES 40
#define BINARY_BYTES 16
#define SESSION_BYTES 48

static struct bytes kept_part(const struct sighting *sighting) {
    return (struct bytes){sighting->input, MIN(sighting->input_size, KEPT_BYTES)};
}

/* Where it parts from the nearest input above it in the table, or below. That is 0 if there is
 * none, or if that one holds all of it and so leaves nothing to show. */
static size_t parting(const struct sighting *const *rows, size_t count, size_t index, bool below) {
    struct bytes own = kept_part(rows[index]);
    for (size_t i = index; (i = below ? i + 1 : i - 1) < count;) {
        if (!rows[i]->input)
            continue;
        struct bytes other = kept_part(rows[i]);
        size_t at = 0;
        while (at < MIN(own.size, other.size) && own.data[at] == other.data[at])
            at++;
        return at < own.size ? at : 0;
    }
    return 0;
}

static size_t start_of_event(struct bytes session, size_t at) {
    while (at && (session.size - at < SP_MARK_SIZE ||
                  memcmp(session.data + at, SP_EVENT_MARK, SP_MARK_SIZE) != 0))
        at--;
    return at;
}

static bool is_printable(uint8_t byte) {
    return byte >= ' ' && byte <= '~';
}

static bool is_text(struct bytes input) {
    size_t odd = 0;
    for (size_t i = 0; i < input.size; i++)
        odd += !is_printable(input.data[i]) && input.data[i] != '\n' && input.data[i] != '\r';
    return odd <= input.size / 4;
}

static char *in_hexadecimal(struct bytes part) {
    char text[3 * BINARY_BYTES + 1] = "", *end = text;
    for (size_t i = 0; i < part.size; i++)
        end += sprintf(end, i ? " %02x" : "%02x", part.data[i]);
    return xstrdup(text);
}

static char *as_c_string(struct bytes part) {
    char text[sizeof(struct c_spelling) * TEXT_BYTES] = "", *end = text;
    for (size_t i = 0; i < part.size; i++)
        end = stpcpy(end, escape_for_c(part.data[i]).text);
    return xformat("\"%s\"", text);
}

struct excerpt excerpt_of(const struct sighting *const *rows, size_t count, size_t index) {
    struct bytes input = kept_part(rows[index]);
    bool is_session = session_has_marks(input);
    bool is_binary = !is_session && !is_text(input);
    size_t room = is_session ? SESSION_BYTES : is_binary ? BINARY_BYTES : TEXT_BYTES;
    size_t above = parting(rows, count, index, false), below = parting(rows, count, index, true);
    size_t first = MIN(above, below), last = MAX(above, below);
    size_t at = first && last - first < room ? first : last; /* Both, if they fit. */
    struct excerpt excerpt = {.offset = is_session ? start_of_event(input, at) : at};
    struct bytes part = {input.data + excerpt.offset, MIN(room, input.size - excerpt.offset)};
    excerpt.text = (is_session  ? conversation_brief
                    : is_binary ? in_hexadecimal
                                : as_c_string)(part);
    if (excerpt.offset + part.size < rows[index]->input_size)
        append_text(&excerpt.text, " ", "...");
    return excerpt;
}
