/* The main of a harness's llvm-cov build: runs the named files, and goes on after one that crashes
 * or hangs. The counters are mapped from the profile, so what a dead child reached is kept. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_INPUT = 1 << 20, SECONDS_PER_INPUT = 5 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

static void run_file(const char *path) {
    static uint8_t data[MAX_INPUT];
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        return;
    }
    size_t size = fread(data, 1, sizeof data, file);
    fclose(file);
    alarm(SECONDS_PER_INPUT);
    LLVMFuzzerTestOneInput(data, size);
}

int main(int argc, char **argv) {
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&argc, &argv);
    volatile int *started =
        mmap(NULL, sizeof *started, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (started == MAP_FAILED)
        return 1;
    while (*started + 1 < argc) {
        pid_t child = fork();
        if (child == 0) {
            while (*started + 1 < argc)
                run_file(argv[++*started]);
            _exit(0);
        }
        if (child < 0 || waitpid(child, NULL, 0) < 0)
            return 1;
    }
    return 0;
}
