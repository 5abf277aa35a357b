/* input.h: reading an input from a file. */
#ifndef SP_RUNTIME_DRIVER_INPUT_H
#define SP_RUNTIME_DRIVER_INPUT_H

#include <stddef.h>
#include <stdint.h>

/* "-" is stdin. Returns the bytes, followed by a NUL as under the fuzzer, for the caller to free;
 * or NULL, with errno set. */
uint8_t *sp_input_read(const char *path, size_t *size);

#endif
