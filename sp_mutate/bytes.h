/* bytes.h: a borrowed view of some bytes. */
#ifndef SP_MUTATE_BYTES_H
#define SP_MUTATE_BYTES_H

#include <stddef.h>
#include <stdint.h>

struct bytes {
    const uint8_t *data;
    size_t size;
};

#endif
