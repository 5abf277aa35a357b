#include "sp_engine/session/import.h"

#include "sp_base/alloc.h"
#include "sp_base/text_file.h"
#include "sp_engine/session/capture.h"
#include "sp_engine/session/tokens.h"

#define UTF8_MARK "\xef\xbb\xbf"
#define UNPACK(tool) "is compressed. Unpack it first, as with " tool "."
#define CONVERT "is a capture in neither pcap nor pcapng. Convert it with editcap -F pcap."
#define MANGLED "is a pcapng file whose line ends were converted. Copy it again, as a binary file."
#define FORM(magic, remark)                                                                        \
    { magic, sizeof(magic) - 1, remark }

static const struct {
    const char *magic;
    size_t size;
    const char *remark;
} refused[] = {
    FORM("\x1f\x8b\x08", UNPACK("gunzip")),
    FORM("\x28\xb5\x2f\xfd", UNPACK("unzstd")),
    FORM("\xfd\x37zXZ\0", UNPACK("unxz")),
    FORM("\x04\x22\x4d\x18", UNPACK("unlz4")),
    FORM("BZh91AY&SY", UNPACK("bunzip2")),
    FORM("PK\3\4", UNPACK("unzip")),
    FORM("7z\xbc\xaf\x27\x1c", UNPACK("7z x")),
    FORM("\xff\xfe\x1e\x24", "is a session that was saved as UTF-16. Save it as UTF-8."),
    FORM("\r\n\r\r\n", MANGLED),
    FORM("\r\n\r\r\r\n", MANGLED),
    FORM("snoop\0\0\0", CONVERT),
    FORM("GMBU\0", CONVERT),
};

struct importer {
    const struct import_request *request;
    struct sessions sessions;
    bool is_cut;
};

static bool begins_with(struct bytes file, const char *magic, size_t size) {
    return file.size >= size && memcmp(file.data, magic, size) == 0;
}

static void add(struct importer *importer, struct bytes session) {
    bool is_variant = importer->sessions.count > 0;
    importer->is_cut |= !is_variant && session.size > importer->request->max_size;
    session.size = MIN(session.size, importer->request->max_size);
    if (!is_variant || !importer->request->in_one)
        sessions_add(&importer->sessions, session, is_variant);
}

static void add_draft(struct importer *importer, struct session_draft *draft) {
    add(importer, (struct bytes){draft->data, draft->size});
    free(draft->data);
}

/* Returns false if the file does not go on with a whole message of AFLNet's. */
static bool next_record(struct bytes *rest, struct bytes *message) {
    uint32_t size;
    if (rest->size < sizeof size)
        return false;
    memcpy(&size, rest->data, sizeof size);
    if (size > rest->size - sizeof size)
        return false;
    *message = (struct bytes){rest->data + sizeof size, size};
    *rest = (struct bytes){message->data + size, rest->size - sizeof size - size};
    return true;
}

/* Nothing names this form. It is known by lengths that lead exactly to the end of the file, or by
 * a few that lead to a plausible last one. */
static void add_replayable(struct importer *importer, struct bytes file) {
    struct session_draft draft = {0};
    struct bytes rest = file, message;
    size_t messages = 0, empty = 0;
    while (empty <= messages + 1 && next_record(&rest, &message)) {
        ++*(message.size ? &messages : &empty);
        if (message.size && draft.size <= importer->request->max_size)
            session_append(&draft, SP_SEND, 0, message);
    }
    uint32_t missing = 0;
    memcpy(&missing, rest.data, MIN(rest.size, sizeof missing));
    if (messages <= empty || (rest.size && (messages < 2 || missing > UINT16_MAX))) {
        free(draft.data);
        return;
    }
    importer->sessions.form = "a replayable file of AFLNet's";
    add_draft(importer, &draft);
    if (rest.size)
        names_add(&importer->sessions.remarks,
                  xformat("seems to be a replayable file of AFLNet's that is cut short after %zu "
                          "messages. Copy it again.",
                          messages));
}

/* Cuts the text after each line, or only after each that is blank. */
static void add_lines(struct importer *importer, struct bytes text, bool at_blanks) {
    struct session_draft draft = {0};
    size_t begin = 0;
    for (size_t at = 0, line = 0; at + 1 < text.size && draft.events + 1 < SP_SESSION_EVENT_LIMIT;
         at++) {
        if (text.data[at] != '\n')
            continue;
        if (!at_blanks || at - line <= (text.data[line] == '\r')) {
            session_append(&draft, SP_SEND, 0, (struct bytes){text.data + begin, at + 1 - begin});
            begin = at + 1;
        }
        line = at + 1;
    }
    if (draft.events)
        session_append(&draft, SP_SEND, 0, (struct bytes){text.data + begin, text.size - begin});
    add_draft(importer, &draft);
}

static void add_text(struct importer *importer, struct bytes text) {
    add(importer, text);
    if (importer->request->endpoint.transport != SP_UDP) {
        add_lines(importer, text, true);
        add_lines(importer, text, false);
    }
}

/* UTF-8 and other encodings count, but control characters must be rare. */
static bool is_mostly_text(struct bytes bytes) {
    size_t others = 0;
    for (size_t i = 0; i < bytes.size; i++)
        others += is_text_byte(bytes.data[i]) ? 0 : bytes.data[i] >= 0x80 ? 1 : 4;
    return others <= bytes.size / 4;
}

/* An editor saves the line ends of its system, which need not be those of the protocol. */
static void add_typed(struct importer *importer, struct bytes file) {
    bool is_marked = begins_with(file, UTF8_MARK, strlen(UTF8_MARK)) ||
                     begins_with(file, "\xff\xfe", 2) || begins_with(file, "\xfe\xff", 2);
    char *error = NULL, *plain = text_decode(file.data, file.size, &error);
    struct bytes text = {(const uint8_t *)plain, plain ? strlen(plain) : 0};
    bool is_typed = plain && is_mostly_text(text) && !session_has_marks(text);
    if (is_typed && is_marked)
        importer->sessions.form = "text, less its byte-order mark";
    else
        (is_mostly_text(file) ? add_text : add)(importer, file);
    if (is_typed &&
        (is_marked || memchr(file.data, '\n', file.size) || memchr(file.data, '\r', file.size))) {
        uint8_t *wide = xrealloc(NULL, text.size + 1, 2), *end = wide;
        for (const char *at = plain; *at; at++)
            end = *at == '\n' ? mempcpy(end, "\r\n", 2) : mempcpy(end, at, 1);
        add_text(importer, (struct bytes){wide, (size_t)(end - wide)});
        free(wide);
    }
    if (is_typed && is_marked) {
        add_text(importer, text);
        add(importer, file);
    }
    free(plain);
    free(error);
}

static void remark_on_length(struct sessions *sessions) {
    struct bytes session = sessions->count ? sessions->items->session : (struct bytes){0};
    size_t events = 0;
    for (struct sp_event event = {0};
         sp_session_read(session.data, (uint32_t)session.size, event.end, &event);)
        events++;
    if (events > SP_SESSION_EVENT_LIMIT)
        names_add(&sessions->remarks,
                  xformat("has %zu events, of which only the first %d are played. Split it.",
                          events, SP_SESSION_EVENT_LIMIT));
}

struct sessions import_sessions(struct bytes file, const struct import_request *request) {
    struct importer importer = {.request = request};
    for (size_t i = 0; i < ARRAY_LEN(refused); i++)
        if (begins_with(file, refused[i].magic, refused[i].size))
            names_add(&importer.sessions.remarks, xstrdup(refused[i].remark));
    if (importer.sessions.remarks.count || !file.size)
        return importer.sessions;
    if (capture_recognise(file)) {
        importer.sessions.form = "a capture";
        capture_import(file, request, &importer.sessions);
        return importer.sessions;
    }
    if (begins_with(file, UTF8_MARK SP_EVENT_MARK, strlen(UTF8_MARK SP_EVENT_MARK)))
        file = (struct bytes){file.data + strlen(UTF8_MARK), file.size - strlen(UTF8_MARK)};
    struct bytes head = {file.data, MIN(file.size, request->max_size + 1)};
    if (session_has_marks(head)) {
        add(&importer, head);
    } else {
        /* A protocol may have such lengths of its own, so the bytes are also tried as they are. */
        add_replayable(&importer, file);
        (importer.sessions.count ? add : add_typed)(&importer, head);
    }
    remark_on_length(&importer.sessions);
    if (importer.is_cut)
        names_add(&importer.sessions.remarks,
                  xformat("is cut to the limit of %zu bytes. Raise -G, or shorten it.",
                          request->max_size));
    return importer.sessions;
}
