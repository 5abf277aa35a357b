/* A custom mutator library. Each -D switch adds a group of functions, and each call is
 * written to the file named by CALL_LOG. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct state {
    FILE *log;
    unsigned serial;
    uint8_t buffer[4096], trimmed[1000];
    size_t size;
};

static size_t give(struct state *state, uint8_t **out, const char *before, const uint8_t *data,
                   size_t size) {
    size_t used = strlen(before);
    size = size < 1000 ? size : 1000;
    memmove(state->buffer + used, data, size);
    memcpy(state->buffer, before, used); /* NOLINT(bugprone-not-null-terminated-result) */
    *out = state->buffer;
    return used + size;
}

void *afl_custom_init(void *afl, unsigned seed) {
    struct state *state = calloc(1, sizeof *state);
    const char *path = getenv("CALL_LOG");
    if (!state || !path || !(state->log = fopen(path, "a")))
        abort();
    setvbuf(state->log, NULL, _IOLBF, 0);
    fprintf(state->log, "init %d %u\n", ((uint8_t *)afl)[100000], seed);
    return state;
}

#ifndef NO_DEINIT
void afl_custom_deinit(struct state *state) {
    fputs("deinit\n", state->log);
    fclose(state->log);
    free(state);
}
#endif

#ifdef FUZZ
size_t afl_custom_fuzz(struct state *state, uint8_t *data, size_t size, uint8_t **out,
                       uint8_t *partner, size_t partner_size, size_t max_size) {
    fprintf(state->log, "fuzz %d %zu\n", partner && partner_size, max_size);
    size = give(state, out, "<", data, size);
    data[0] = '!'; /* Allowed, and must not reach the queue. */
    return ++state->serial % 2 ? size : 0;
}

uint32_t afl_custom_fuzz_count(struct state *state, const uint8_t *data, size_t size) {
    fprintf(state->log, "count %.*s\n", (int)size, data);
    return 3;
}

const char *afl_custom_describe(struct state *state, size_t max_size) {
    (void)state, (void)max_size;
    return "opened";
}
#endif

#ifdef NO_SPLICE
void afl_custom_splice_optout(struct state *state) {
    (void)state;
}
#endif

#ifdef HAVOC
size_t afl_custom_havoc_mutation(struct state *state, uint8_t *data, size_t size, uint8_t **out,
                                 size_t max_size) {
    (void)max_size;
    return give(state, out, "sealed:", data, size);
}

uint8_t afl_custom_havoc_mutation_probability(struct state *state) {
    (void)state;
    return HAVOC;
}
#endif

#ifdef POST
size_t afl_custom_post_process(struct state *state, uint8_t *data, size_t size, uint8_t **out) {
    return data[0] == 'x' ? 0 : give(state, out, POST, data, size);
}
#endif

#ifdef TRIM
int32_t afl_custom_init_trim(struct state *state, uint8_t *data, size_t size) {
    memcpy(state->trimmed, data, state->size = size < 1000 ? size : 1000);
    state->serial = 0;
    return 100;
}

size_t afl_custom_trim(struct state *state, uint8_t **out) {
    return give(state, out, "", state->trimmed, state->size - 1);
}

int32_t afl_custom_post_trim(struct state *state, uint8_t success) {
    state->size -= success;
    return success ? (int32_t)++state->serial : 100;
}
#endif

#ifdef QUEUE
uint8_t afl_custom_queue_get(struct state *state, const char *path) {
    fprintf(state->log, "get %s\n", path);
    return strstr(path, QUEUE) == NULL;
}

uint8_t afl_custom_queue_new_entry(struct state *state, const char *path, const char *parent) {
    fprintf(state->log, "new %s %s\n", path, parent ? parent : "-");
    FILE *file = parent ? NULL : fopen(path, "a");
    return file && fputs("+", file) >= 0 && fclose(file) == 0;
}
#endif

#ifdef SEND
void afl_custom_fuzz_send(struct state *state, const uint8_t *data, size_t size) {
    FILE *file = fopen(SEND, "w");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        abort();
    fputs("send\n", state->log);
}

void afl_custom_post_run(struct state *state) {
    fputs("ran\n", state->log);
}
#endif
