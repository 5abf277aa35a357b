/* Loads the library that $PLUGIN names, after the fork server has started, and
 * gives it standard input. */
#include "count.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    uint8_t text[256];
    size_t size = fread(text, 1, sizeof text, stdin);
    void *plugin = dlopen(getenv("PLUGIN"), RTLD_NOW);
    if (!plugin)
        return puts(dlerror());
    __typeof__(count_depth) *function = dlsym(plugin, "count_depth");
    printf("depth %d\n", function(text, size));
    return dlclose(plugin);
}
