/* Runs up to 8 TPM 2.0 commands from one fixed state. The input is the commands as they would
 * come over a wire, each delimited only by the size in its own header.
 * With -DHINTED it carries the annotation that an expert would write. */
#include <stddef.h>

#include "chip.h"

#ifdef HINTED
/* The low bytes of the codes of the last four commands, back to the last failure. */
static uint32_t hint(uint32_t history, const uint8_t *command, bool succeeded) {
    history = succeeded ? history << 8 | command[HEADER_SIZE - 1] : 0;
    IJON_SET(ijon_hashint(0, history));
    return history;
}
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    chip_reset();
#ifdef HINTED
    uint32_t history = 0;
#endif
    for (int i = 0; i < MAX_COMMANDS && size >= HEADER_SIZE; i++) {
        uint32_t length = big_endian(data + SIZE_AT);
        if (length < HEADER_SIZE || length > size || length > MAX_COMMAND_SIZE)
            break;
#ifdef HINTED
        history = hint(history, data, chip_execute(data, length));
#else
        chip_execute(data, length);
#endif
        data += length;
        size -= length;
    }
    return 0;
}
