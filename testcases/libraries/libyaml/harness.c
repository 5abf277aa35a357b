/* Reformats the input: each event of the parser goes to the emitter, until either fails. */
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* The few declarations that we need, so that this file can be checked without the library.
 * Its parser, emitter and event take 480, 432 and 104 bytes. */
typedef union {
    max_align_t alignment;
    char bytes[1024];
} storage;
int yaml_parser_initialize(storage *parser);
void yaml_parser_set_input_string(storage *parser, const uint8_t *text, size_t size);
int yaml_parser_parse(storage *parser, storage *event);
void yaml_parser_delete(storage *parser);
int yaml_emitter_initialize(storage *emitter);
void yaml_emitter_set_output(storage *emitter, int (*write)(void *, uint8_t *, size_t), void *user);
int yaml_emitter_emit(storage *emitter, storage *event);
void yaml_emitter_delete(storage *emitter);

enum { MAX_SIZE = 1024 };

static int discard(void *user, uint8_t *text, size_t size) {
    (void)user, (void)text, (void)size;
    return 1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    storage parser, emitter, event;
    if (!yaml_parser_initialize(&parser) || !yaml_emitter_initialize(&emitter))
        abort();
    yaml_parser_set_input_string(&parser, size ? data : (const uint8_t *)"",
                                 size < MAX_SIZE ? size : MAX_SIZE);
    yaml_emitter_set_output(&emitter, discard, NULL);
    /* The emitter owns each event, and refuses any that follows the end of the stream. */
    while (yaml_parser_parse(&parser, &event) && yaml_emitter_emit(&emitter, &event))
        ;
    yaml_emitter_delete(&emitter);
    yaml_parser_delete(&parser);
    return 0;
}
