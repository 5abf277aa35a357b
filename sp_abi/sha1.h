/* sha1.h: the digest by which libFuzzer names files. The driver needs it, and may use no library
 * but libc. It allocates nothing, so a signal handler may call it. */
#ifndef SP_ABI_SHA1_H
#define SP_ABI_SHA1_H

#include <stddef.h>
#include <stdint.h>

struct sp_sha1 {
    char hex[41];
};

struct sp_sha1 sp_sha1(const uint8_t *data, size_t size);

#endif
