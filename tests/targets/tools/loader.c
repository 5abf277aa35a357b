/* Loads the library in the current folder that the input names, and enters it. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char path[32];
    snprintf(path, sizeof path, "./%.*s", (int)size, (const char *)data);
    void *library = dlopen(path, RTLD_NOW);
    if (library)
        ((void (*)(void))dlsym(library, "enter"))();
    return 0;
}
