/* The input is the file in which triage saves a sequence. */
#include "sp_report/triage/sequence.h"

#include <assert.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct sequence first = {0}, second = {0};
    if (sequence_unpack(&first, (struct bytes){data, size})) {
        struct bytes packed = sequence_pack(first.inputs, first.count);
        bool whole = sequence_unpack(&second, packed);
        assert(whole && second.count == first.count);
        free((void *)packed.data);
    }
    sequence_free(&first);
    sequence_free(&second);
    return 0;
}
