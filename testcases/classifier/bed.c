#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

volatile long sink;

void exercise_classes(const uint8_t *data, size_t size);

static void scan_text(const uint8_t *text, size_t size) {
    const int tab_width = 8; /* is: constant */
    int lines = 0;           /* is: dynamic counter */
    int column = 0;          /* is: dynamic counter */
    int in_word = 0;         /* is: boolean */
    int words = 0;           /* is: dynamic counter */
    size_t at;               /* is: dynamic counter */
    for (at = 0; at < size; at++) {
        int byte = text[at];      /* is: data */
        int is_space = byte < 48; /* is: boolean */
        if (!is_space && !in_word)
            words++;
        in_word = !is_space;
        if (byte < 16) {
            lines++;
            column = 0;
        } else {
            column += byte < 24 ? tab_width : 1;
        }
    }
    sink = lines + column + words;
}

static void digest(const uint8_t *data, size_t size) {
    uint32_t polynomial = 0xedb88320;   /* is: constant */
    uint32_t crc = ~0U;                 /* is: data */
    uint64_t fnv = 0xcbf29ce484222325U; /* is: data */
    uint8_t parity = 0;                 /* is: data */
    uint16_t rolling = 0;               /* is: data */
    const uint8_t *end = data + size;
    for (const uint8_t *next = data; next < end; next++) {
        crc ^= *next;
        int bit; /* is: static counter */
        for (bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? polynomial : 0);
        fnv = (fnv ^ *next) * 0x100000001b3U;
        parity ^= *next;
        rolling = (uint16_t)(rolling << 5 | rolling >> 11) + *next;
    }
    sink = (long)(crc + fnv + parity + rolling);
}

enum record_type { RECORD_TEXT, RECORD_NUMBER, RECORD_LIST, RECORD_MAP, RECORD_BLOB, RECORD_END };

struct reader {
    int version;            /* is: constant */
    size_t capacity;        /* is: size-correlated */
    size_t offset;          /* is: dynamic counter */
    size_t remaining;       /* is: dynamic counter */
    enum record_type type;  /* is: enum */
    uint32_t word;          /* is: data */
    unsigned types_seen;    /* is: flags */
    int depth;              /* is: walker */
    unsigned truncated : 1; /* is: boolean */
    int error;              /* is: enum */
};

static void read_record(struct reader *reader, const uint8_t *record) {
    reader->type = record[0] % 6;
    reader->word = record[1] | record[2] << 8 | record[3] << 16;
    reader->types_seen |= 1U << reader->type;
    if (reader->type == RECORD_LIST || reader->type == RECORD_MAP)
        reader->depth++;
    else if (reader->type >= RECORD_BLOB && reader->depth > 0)
        reader->depth--;
    else if (reader->type == RECORD_END)
        reader->error = -22;
    else if (reader->word > 0xc00000)
        reader->error = -34;
    else if (reader->word < 0x400000)
        reader->error = -61;
    else
        reader->error = 0;
}

static void read_records(const uint8_t *data, size_t size) {
    struct reader reader = {.version = 2, .capacity = size, .remaining = size};
    while (reader.remaining >= 4) {
        read_record(&reader, data + reader.offset);
        reader.offset += 4;
        reader.remaining -= 4;
    }
    reader.truncated = reader.remaining != 0;
    sink = reader.depth + reader.error + reader.truncated;
}

#define IDLE 0
#define GREETED 1
#define LOGGED_IN 2
#define SENDING 3
#define CLOSING 4

static int connection;         /* is: enum */
static unsigned options;       /* is: flags */
static int credit;             /* is: walker */
static unsigned requests_ever; /* is: unstable */

static void serve(const uint8_t *data, size_t size) {
    connection = IDLE;
    options = 0;
    credit = 100;
    for (size_t i = 0; i < size; i++) {
        int verb = data[i] & 7; /* is: enum */
        switch (verb) {
        case 0:
            if (connection == IDLE)
                connection = GREETED;
            break;
        case 1:
            if (connection == GREETED)
                connection = LOGGED_IN;
            break;
        case 2:
            if (connection == LOGGED_IN)
                connection = SENDING;
            credit -= 2;
            break;
        case 3:
            if (connection == SENDING)
                connection = CLOSING;
            credit += 2;
            break;
        case 4:
            options |= 0x01;
            if (connection == CLOSING)
                connection = IDLE;
            break;
        case 5:
            options |= 0x10;
            break;
        case 6:
            options ^= 0x200;
            break;
        default:
            options &= ~0x11U;
            break;
        }
    }
    requests_ever++;
}

static void lex(const uint8_t *data, size_t size) {
    static const uint8_t next[5][4] = {
        {0, 3, 1, 0}, {4, 1, 0, 2}, {2, 0, 4, 3}, {1, 4, 3, 0}, {0, 2, 1, 4}};
    int lexer_state = 0; /* is: enum */
    int tokens = 0;      /* is: dynamic counter */
    int quoted = 0;      /* is: boolean */
    for (size_t i = 0; i < size; i++) {
        int character_class = data[i] >> 6; /* is: enum */
        lexer_state = next[lexer_state][character_class];
        if (lexer_state == 0)
            ++tokens;
        if (lexer_state == 2)
            quoted = !quoted;
    }
    sink = tokens + quoted;
}

static void draw(const uint8_t *data, size_t size) {
    int pen_x = 0;      /* is: walker */
    int pen_y = 0;      /* is: walker */
    unsigned style = 0; /* is: flags */
    long signal = 0;    /* is: walker */
    for (size_t i = 0; i < size; i++) {
        switch (data[i] % 5) {
        case 0:
            pen_x++;
            break;
        case 1:
            pen_x--;
            break;
        case 2:
            pen_y += 1;
            break;
        case 3:
            pen_y -= 1;
            break;
        default:
            style ^= 1U << (data[i] >> 6);
            break;
        }
        signal += (data[i] >> 4) - 8;
    }
    sink = pen_x + pen_y + style + signal;
}

static void mix_block(const uint8_t *data, size_t size) {
    uint8_t block[16] = {0};
    memcpy(block, data, size < 16 ? size : 16);
    int rounds_left = 10; /* is: static counter */
    while (rounds_left-- > 0) {
        int row; /* is: static counter */
        for (row = 0; row < 16; row += 4) {
            int lane; /* is: static counter */
            for (lane = 3; lane >= 0; --lane)
                block[row + lane] += block[(row + 5 * lane + 1) % 16];
        }
    }
    uint32_t tag = block[0] << 16 | block[7] << 8 | block[15]; /* is: data */
    sink = tag;
}

static void plan_buffers(size_t size) {
    size_t encoded_size = (size + 2) / 3 * 4; /* is: size-correlated */
    size_t blocks = size / 16;                /* is: size-correlated */
    uint64_t bit_length = (uint64_t)size * 8; /* is: size-correlated */
    int header_size = 12;                     /* is: constant */
    int is_large = size > 100;                /* is: boolean */
    sink = (long)(encoded_size + blocks + bit_length + header_size + is_large);
}

static void stamp(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long nanoseconds = now.tv_nsec; /* is: unstable */
    pid_t process = getpid();       /* is: unstable */
    sink = nanoseconds + process;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size > 256)
        return 0;
    scan_text(data, size);
    digest(data, size);
    read_records(data, size);
    serve(data, size);
    lex(data, size);
    draw(data, size);
    mix_block(data, size);
    plan_buffers(size);
    stamp();
    exercise_classes(data, size);
    return 0;
}
