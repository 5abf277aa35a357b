/* Decodes one image of any format that stb_image knows. */
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* Without bounds, a header that claims a huge image costs seconds and shows nothing new. */
#define MAX_INPUT (1 << 20)
#define MAX_ALLOCATION (8 << 20)
#define STBI_MAX_DIMENSIONS 256

static void *bounded_realloc(void *block, size_t size) {
    return size > MAX_ALLOCATION ? NULL : realloc(block, size);
}

#define STBI_MALLOC(size) bounded_realloc(NULL, size)
#define STBI_REALLOC bounded_realloc
#define STBI_FREE free
#define STBI_ASSERT(condition) ((void)0) /* As in a release build. */
#define STBI_NO_STDIO
#define STB_IMAGE_IMPLEMENTATION
#include <stb/stb_image.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int width, height, channels;
    if (size > MAX_INPUT || !stbi_info_from_memory(data, (int)size, &width, &height, &channels))
        return 0;
    stbi_image_free(stbi_load_from_memory(data, (int)size, &width, &height, &channels, 4));
    return 0;
}
