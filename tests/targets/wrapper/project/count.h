#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The deepest nesting of brackets. */
int count_depth(const uint8_t *text, size_t size);

#ifdef __cplusplus
}
#endif
