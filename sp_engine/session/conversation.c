#include "sp_engine/session/conversation.h"

#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_engine/session/sessions.h"
#include "sp_engine/session/tokens.h"

#include <stdio.h>

#define LABEL_WIDTH 12
#define TEXT_WIDTH 76
#define ROW_BYTES 16

struct writer {
    const struct conversation *conversation;
    FILE *out;
    char sign;     /* '>' for what the target is sent, and '<' for what it says. */
    bool is_first; /* The label stands on the line, and nothing after it. */
    size_t column; /* Of text; 0 if no line of it is open. */
};

static void put_bytes(FILE *out, struct bytes bytes) {
    for (size_t i = 0; i < bytes.size; i++)
        fputs(escape_for_c(bytes.data[i]).text, out);
}

/* Outside quotes, a quote needs no backslash. */
static size_t put_bare_byte(FILE *out, uint8_t byte) {
    return (size_t)fprintf(out, "%s", byte == '"' ? "\"" : escape_for_c(byte).text);
}

static void put_echo(FILE *out, const struct sp_echo *echo) {
    fprintf(out, echo->size ? "%u bytes" : "the word", echo->size);
    if (echo->anchor_size) {
        fputs(" after \"", out);
        put_bytes(out, (struct bytes){echo->anchor, echo->anchor_size});
        fprintf(out, echo->skip ? "\" and %u more" : "\"", echo->skip);
    } else {
        fprintf(out, " at %u in the last reply", echo->skip);
    }
    if (echo->connection == SP_SIDE)
        fputs(" on the side", out);
    else if (echo->connection != SP_ANY_CONNECTION)
        fprintf(out, " on %u", echo->connection);
}

static void put_label(struct writer *writer, uint32_t connection, bool by_target) {
    const char *who = by_target == writer->conversation->is_client ? "client" : "server";
    int width = fprintf(writer->out, connection == SP_SIDE ? "%s side" : "%s %u", who, connection);
    fprintf(writer->out, "%*s", LABEL_WIDTH - width, "");
    writer->sign = by_target ? '<' : '>';
    writer->is_first = true;
}

static void end_text(struct writer *writer) {
    if (writer->column)
        fputc('\n', writer->out);
    writer->column = 0;
}

static void begin_line(struct writer *writer, char sign) {
    end_text(writer);
    fprintf(writer->out, "%*s%c ", writer->is_first ? 0 : LABEL_WIDTH, "", sign);
    writer->is_first = false;
}

static void make_room(struct writer *writer) {
    if (!writer->column || writer->column >= TEXT_WIDTH)
        begin_line(writer, writer->sign);
}

static void put_text(struct writer *writer, struct bytes text) {
    for (size_t i = 0; i < text.size; i++) {
        make_room(writer);
        writer->column += put_bare_byte(writer->out, text.data[i]);
        if (text.data[i] == '\n')
            end_text(writer);
    }
}

static void put_hex(struct writer *writer, struct bytes data) {
    for (size_t row = 0; row < data.size; row += ROW_BYTES) {
        size_t size = MIN(ROW_BYTES, data.size - row);
        begin_line(writer, writer->sign);
        for (size_t i = 0; i < size; i++)
            fprintf(writer->out, "%02x ", data.data[row + i]);
        fprintf(writer->out, "%*s|", (int)(3 * (ROW_BYTES - size) + 1), "");
        for (const uint8_t *at = data.data + row; at < data.data + row + size; at++)
            fputc(*at >= ' ' && *at <= '~' ? *at : '.', writer->out);
        fputs("|\n", writer->out);
    }
}

/* Text may well have other characters, but seldom a NUL. */
static size_t count_binary(struct bytes bytes) {
    size_t count = 0;
    for (size_t i = 0; i < bytes.size; i++)
        count += is_text_byte(bytes.data[i]) ? 0 : bytes.data[i] ? 1 : 3;
    return count;
}

static bool reads_as_text(size_t binary, size_t size) {
    return 5 * binary <= size;
}

static void end_message(struct writer *writer, size_t left_out) {
    if (left_out || writer->is_first) {
        begin_line(writer, ' ');
        fprintf(writer->out, left_out ? "(and %zu more bytes)\n" : "(nothing)\n", left_out);
    }
    end_text(writer);
}

static void put_message(struct writer *writer, const struct sp_event *event) {
    const uint8_t *session = writer->conversation->session.data;
    size_t binary = 0, size = 0, room = writer->conversation->message_limit, left_out = 0;
    struct piece piece;
    for (size_t at = event->body; at < event->end; at += piece.bytes.size)
        if ((piece = session_piece(session, at, event->end)).kind == PIECE_LITERAL) {
            binary += count_binary(piece.bytes);
            size += piece.bytes.size;
        }
    for (size_t at = event->body; at < event->end; at += piece.bytes.size) {
        piece = session_piece(session, at, event->end);
        struct bytes shown = {piece.bytes.data, MIN(piece.bytes.size, room)};
        if (piece.kind == PIECE_BREAK)
            continue;
        room -= shown.size;
        if (piece.kind == PIECE_ECHO && shown.size) {
            make_room(writer);
            fputs("\\{", writer->out);
            put_echo(writer->out, &piece.echo);
            fputc('}', writer->out);
            writer->column += piece.bytes.size;
        } else {
            (reads_as_text(binary, size) ? put_text : put_hex)(writer, shown);
            left_out += piece.bytes.size - shown.size;
        }
    }
    end_message(writer, left_out);
}

static void put_pause(struct writer *writer, uint32_t seconds) {
    fprintf(writer->out, "%*s(%u s pass)\n", LABEL_WIDTH, "", seconds);
}

static void put_deed(struct writer *writer, uint32_t connection, bool by_target, const char *deed) {
    put_label(writer, connection, by_target);
    fprintf(writer->out, "%s\n", deed);
}

static void put_event(struct writer *writer, const struct sp_event *event) {
    if (event->kind == SP_PAUSE) {
        put_pause(writer, event->seconds);
    } else if (event->kind == SP_CLOSE || event->body == event->end) {
        put_deed(writer, event->connection, false,
                 event->kind == SP_CLOSE ? "closes" : "connects, if need be");
    } else {
        put_label(writer, event->connection, false);
        put_message(writer, event);
    }
}

/* Whether item `index` of `count` is shown. Says so, once, if it is not. */
static bool is_shown(struct writer *writer, size_t index, size_t count) {
    size_t limit = writer->conversation->event_limit, head = limit / 2;
    if (!limit || count <= limit || index < head || index >= count - (limit - head))
        return true;
    if (index == head)
        fprintf(writer->out, "%*s(%zu more steps)\n", LABEL_WIDTH, "", count - limit);
    return false;
}

static bool read_event(struct bytes session, struct sp_event *event) {
    return sp_session_read(session.data, (uint32_t)session.size, event->end, event);
}

/* Shows the events that begin at `from` or later. */
static void put_events(struct writer *writer, uint32_t from, const char *heading) {
    struct bytes session = writer->conversation->session;
    size_t count = 0, index = 0, number = 0;
    bool has_message = false;
    for (struct sp_event event = {0};
         number++ < SP_SESSION_EVENT_LIMIT && read_event(session, &event);) {
        count += event.start >= from;
        has_message |= event.start >= from && event.kind == SP_SEND && event.body < event.end;
    }
    if (heading && !has_message)
        return;
    if (heading)
        fprintf(writer->out, "%*s%s\n", LABEL_WIDTH, "", heading);
    for (struct sp_event event = {0}; index < count && read_event(session, &event);)
        if (event.start >= from && is_shown(writer, index++, count))
            put_event(writer, &event);
}

/* A transcript has the bytes that were sent, and only the session tells which were echoes. `event`
 * moves on to the message that ends at or after `place`. */
static void put_echoes(struct writer *writer, struct sp_event *event, uint32_t place) {
    struct bytes session = writer->conversation->session;
    bool has_moved = false;
    while (event->end < place && read_event(session, event))
        has_moved = true;
    struct piece piece;
    size_t end = MIN(event->end, event->body + writer->conversation->message_limit);
    for (size_t at = event->body; has_moved && at < end; at += piece.bytes.size)
        if ((piece = session_piece(session.data, at, event->end)).kind == PIECE_ECHO) {
            begin_line(writer, ' ');
            fputs("(echoes ", writer->out);
            put_echo(writer->out, &piece.echo);
            fputs(")\n", writer->out);
        }
}

static void put_line(struct writer *writer, const struct sp_line *line, struct sp_event *event) {
    const struct conversation *conversation = writer->conversation;
    struct bytes data = {conversation->transcript->text + line->text,
                         MIN(line->size, conversation->message_limit)};
    if (line->kind == SP_LINE_PAUSED) {
        put_pause(writer, line->whole_size);
    } else if (line->kind == SP_LINE_OPENED) {
        put_deed(writer, line->connection, conversation->is_client, "connects");
    } else if (line->kind == SP_LINE_CLOSED || line->kind == SP_LINE_HUNG_UP) {
        put_deed(writer, line->connection, line->kind == SP_LINE_HUNG_UP, "closes");
    } else {
        put_label(writer, line->connection, line->kind == SP_LINE_REPLY);
        (reads_as_text(count_binary(data), data.size) ? put_text : put_hex)(writer, data);
        end_message(writer, line->whole_size - MIN(data.size, line->whole_size));
        if (line->kind == SP_LINE_SENT)
            put_echoes(writer, event, line->place);
    }
}

static void put_transcript(struct writer *writer) {
    const struct sp_transcript *transcript = writer->conversation->transcript;
    struct sp_event event = {0};
    uint32_t reached = 0;
    for (size_t i = 0; i < transcript->line_count; i++) {
        reached = MAX(reached, transcript->lines[i].place);
        if (is_shown(writer, i, transcript->line_count))
            put_line(writer, &transcript->lines[i], &event);
    }
    put_events(writer, reached,
               transcript->line_count == SP_LINE_LIMIT ? "(no replies are kept from here on)"
                                                       : "(the rest was not sent)");
}

char *conversation_text(const struct conversation *conversation) {
    char *text = NULL;
    size_t size;
    struct writer writer = {conversation, .out = must(open_memstream(&text, &size))};
    if (conversation->transcript)
        put_transcript(&writer);
    else
        put_events(&writer, 0, NULL);
    fclose(writer.out);
    return must(text);
}

char *conversation_brief(struct bytes session) {
    char *text = NULL;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));
    for (struct sp_event event = {0}; read_event(session, &event);) {
        char name = "0123s"[event.connection];
        fputs(event.start ? " " : "", out);
        if (event.kind == SP_PAUSE)
            fprintf(out, "pause:%us", event.seconds);
        else
            fprintf(out, event.kind == SP_CLOSE ? "close:%c" : "%c:\"", name);
        struct piece piece;
        for (size_t at = event.body; event.kind == SP_SEND && at < event.end;
             at += piece.bytes.size)
            if ((piece = session_piece(session.data, at, event.end)).kind == PIECE_ECHO)
                fputs("\\{echo}", out);
            else if (piece.kind != PIECE_BREAK)
                put_bytes(out, piece.bytes);
        fputs(event.kind == SP_SEND ? "\"" : "", out);
    }
    fclose(out);
    return must(text);
}
