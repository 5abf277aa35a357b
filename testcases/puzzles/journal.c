/* A server that stores each request's opcode before it validates the request.
 * Rejected requests change nothing. Only one order of the last four accepted
 * ones corrupts the journal, and no integer holds that order. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "../challenges/hint.h"

enum { OPCODES = 5, KEPT = 4, REQUEST_SIZE = 4 };
enum { BAD_OPCODE = -2, BAD_TAG = -5, BAD_CHECK = -9 };

struct request {
    int opcode;
    const uint8_t *body;
};

static char journal[KEPT + 1];

static int execute(const struct request *request) {
    if (request->opcode >= OPCODES)
        return BAD_OPCODE;
    if ((request->body[0] * 29 + request->opcode * 7) % 31 != 0)
        return BAD_TAG;
    /* The check covers the previous request, so requests cannot be shuffled. */
    if ((request->body[1] * 13 + request->body[2] + journal[KEPT - 1]) % 8 != 0)
        return BAD_CHECK;
    memmove(journal, journal + 1, KEPT - 1);
    memset(journal + KEPT - 1, 'a' + request->opcode, 1);
    return 0;
}

static double weigh(const char *text) {
    double weight = 0;
    while (*text)
        weight = weight * 7 + *text++;
    return weight;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    memset(journal, '-', KEPT);
    for (size_t at = 0; at + REQUEST_SIZE <= size && at < 40; at += REQUEST_SIZE) {
        struct request request;
        request.opcode = data[at] % 16;
        request.body = data + at + 1;
        int error = execute(&request);
        if (error)
            continue;
        HINT(IJON_SET(ijon_hashint(0, (uint32_t)weigh(journal))));
        if (weigh(journal) == weigh("dbea"))
            abort();
    }
    return 0;
}
