/* chip.h: a TPM 2.0 that can be put back, in microseconds, to the moment after its start-up. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A command starts with a tag (2 bytes), its whole size (4) and its code (4); a response has the
 * result in place of the code. All are big-endian. */
enum { SIZE_AT = 2, CODE_AT = 6, HEADER_SIZE = 10, MAX_COMMAND_SIZE = 4096, MAX_COMMANDS = 8 };

static inline uint32_t big_endian(const uint8_t *at) {
    return (uint32_t)at[0] << 24 | at[1] << 16 | at[2] << 8 | at[3];
}

/* Every call leaves the TPM in the same state: started, self-tested, with nothing loaded. */
void chip_reset(void);

/* Returns whether the command succeeded. `size` is at most MAX_COMMAND_SIZE. */
bool chip_execute(const uint8_t *command, uint32_t size);
