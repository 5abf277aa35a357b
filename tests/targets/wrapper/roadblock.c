/* New code lies behind a password, of which only a hash is compared. */
#include <stdint.h>
#include <string.h>

static volatile int opened;

static uint64_t digest(const char *text) {
    uint64_t hash = 0;
    for (int i = 0; i < 11; i++)
        hash = (hash ^ (uint8_t)text[i]) * 0x9e3779b97f4a7c15U;
    return hash;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char password[12] = "";
    memcpy(password, data, size < 11 ? size : 11);
#ifdef HINTED
    IJON_STRDIST(password, "open sesame");
#endif
    if (digest(password) == digest("open sesame"))
        opened = 1;
    return 0;
}
