/* A custom mutator that prints what it is told, and reads a descriptor from AFL++'s state. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void show(const char *name) {
    char variable[64];
    snprintf(variable, sizeof variable, "AFL_CUSTOM_INFO_%s", name);
    const char *value = getenv(variable);
    printf("%s=%s\n", name, value ? value : "(unset)");
}

void *afl_custom_init(void *afl, unsigned seed) {
    show("PROGRAM");
    show("PROGRAM_ARGV");
    show("PROGRAM_INPUT");
    show("OUT");
    printf("read %zd bytes\n", read(((int *)afl)[100], &seed, sizeof seed));
    return afl;
}

void afl_custom_deinit(void *data) {
    (void)data;
}
