/* usage: chaos START-UP [FILE]. Runs two programs of calls that change the state of its process:
 * the first argument, and then the input. Each call is a letter and one byte. All that the calls
 * observe goes into a digest, which decides the coverage and the exit code, and is appended to the
 * file "output" if OUTPUT is set. It needs a file "data" of a few pages. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <fenv.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SLOTS = 4, PAGE = 4096, FIRST_FD = 3, FDS = 8 };

static uint64_t digest;
static _Thread_local unsigned per_thread = 7;
static uint8_t initialised[4 * PAGE] = {1}, blank[256 * PAGE];
static FILE *input, *streams[SLOTS];
static struct block {
    uint8_t *data;
    size_t size;
    int locked;
} blocks[SLOTS], maps[SLOTS];

static void see(uint64_t value) {
    digest = (digest ^ value) * 0x9e3779b97f4a7c15U;
    digest ^= digest >> 29;
}

static void stir(const struct block *block, unsigned byte) {
    for (size_t at = 0; at < block->size; at += 1000 + byte * 20) {
        see(block->data[at]);
        if (!block->locked)
            block->data[at] += byte + 1;
    }
}

static void on_heap(int letter, unsigned byte) {
    struct block *block = &blocks[byte % SLOTS];
    size_t size = (size_t)1 << byte / SLOTS % 20;
    if (letter == 'b') {
        free(block->data);
        *block = (struct block){calloc(1, size), size, 0};
    } else if (letter == 'r') {
        uint8_t *moved = realloc(block->data, size);
        if (!moved)
            abort();
        if (size > block->size)
            memset(moved + block->size, 5, size - block->size);
        *block = (struct block){moved, size, 0};
    } else if (letter == 'f') {
        free(block->data);
        *block = (struct block){0};
        malloc_trim(0);
    }
    see((uintptr_t)block->data);
    stir(block, byte);
}

static void on_map(int letter, unsigned byte) {
    struct block *map = &maps[byte % SLOTS];
    size_t size = (size_t)(1 + byte / SLOTS % 9) * PAGE;
    if (strchr("mMu", letter) && map->data) {
        see(munmap(map->data, map->size));
        *map = (struct block){0};
    }
    if (letter == 'm' || letter == 'M') {
        int sharing = letter == 'm' ? MAP_PRIVATE : MAP_SHARED;
        *map = (struct block){
            mmap(NULL, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0), size, 0};
    } else if (letter == 'p' && map->data) {
        map->locked = !map->locked;
        see(mprotect(map->data, map->size, map->locked ? PROT_READ : PROT_READ | PROT_WRITE));
    } else if (letter == 'z' && map->data) {
        see(madvise(map->data, PAGE, MADV_DONTNEED));
    } else if (letter == 'g' && map->data && size < map->size) {
        map->data = mremap(map->data, map->size, size, MREMAP_MAYMOVE);
        map->size = size;
    }
    stir(map, byte);
}

static void on_descriptor(int letter, unsigned byte) {
    int fd = FIRST_FD + (int)(byte % FDS), other = FIRST_FD + (int)(byte / FDS % FDS);
    uint64_t word = 0;
    int is_spoken_for = input && (fd == fileno(input) || other == fileno(input));
    if (letter == 'o')
        see(open("data", O_RDONLY));
    else if (is_spoken_for)
        return;
    else if (letter == 'c')
        see(close(fd));
    else if (letter == 'd')
        see(dup(fd));
    else if (letter == 'D')
        see(dup2(fd, other));
    else if (letter == 's')
        see(lseek(fd, byte, SEEK_CUR));
    else if (letter == 'x' || letter == 'X')
        see(fcntl(fd, F_SETFD, ~fcntl(fd, F_GETFD) & FD_CLOEXEC));
    if (is_spoken_for || letter == 'X')
        return;
    see(fcntl(fd, F_GETFD));
    see(read(fd, &word, sizeof word));
    see(word);
}

static void map_file(unsigned byte) {
    static uint8_t *mapped;
    if (mapped) {
        see(mapped[byte]);
        see(munmap(mapped, PAGE));
        mapped = NULL;
        return;
    }
    int fd = open("data", O_RDONLY);
    mapped = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
    close(fd);
    see(mapped[byte]++);
}

static void use_stream(unsigned byte) {
    FILE **stream = &streams[byte % SLOTS];
    if (!*stream && (*stream = fmemopen(initialised, sizeof initialised, "r+")) == NULL)
        abort();
    see(getc(*stream));
    see(ftell(*stream));
}

static void on_signal(int signal) {
    see(signal);
}

static void change_signals(int letter, unsigned byte) {
    static const int signals[SLOTS] = {SIGUSR1, SIGSYS, SIGCONT, SIGPIPE};
    int signal = signals[byte % SLOTS];
    struct sigaction old, wanted = {.sa_handler = byte & 4 ? on_signal : SIG_IGN};
    sigset_t set, before;
    sigemptyset(&set);
    sigaddset(&set, signal);
    if (letter == 'h') {
        sigaction(signal, &wanted, &old);
        see((uintptr_t)old.sa_handler);
    } else {
        sigprocmask(byte & 4 ? SIG_BLOCK : SIG_UNBLOCK, &set, &before);
        see(sigismember(&before, signal));
    }
}

static void at_exit(void) {
    see(99);
}

static unsigned descend(unsigned depth) {
    volatile uint8_t frame[1000];
    frame[0] = depth;
    return depth ? descend(depth - 1) + frame[0] : 0;
}

static void round_off(unsigned byte) {
    volatile double one = 1, three = 3;
    see((uint64_t)(one / three * 0x1p62));
    fesetround(byte & 1 ? FE_UPWARD : FE_DOWNWARD);
}

static void load_library(unsigned byte) {
    void *library = dlopen("./library.so", RTLD_NOW);
    unsigned (*count)(unsigned) = library ? (unsigned (*)(unsigned))dlsym(library, "count") : NULL;
    see(count ? count(byte) : 0);
}

static void *in_thread(void *unused) {
    see(per_thread);
    return unused;
}

/* No rewind can follow these. */
static void obstruct(unsigned byte) {
    pthread_t thread;
    int status = 0;
    switch (byte % 5) {
    case 0:
        pthread_create(&thread, NULL, in_thread, NULL);
        pthread_join(thread, NULL);
        break;
    case 1:
        if (!fork())
            _exit(3);
        see(wait(&status) > 0);
        see(status);
        break;
    case 2:
        signal(SIGUSR2, on_signal);
        raise(SIGUSR2);
        break;
    case 3:
        see(wait(NULL));
        break;
    default:
        see(chdir("."));
    }
}

static void act(int letter, unsigned byte) {
    struct stat file;
    see(letter);
    if (strchr("brfB", letter))
        on_heap(letter, byte);
    else if (strchr("mMupzg", letter))
        on_map(letter, byte);
    else if (strchr("ocdDsxXR", letter))
        on_descriptor(letter, byte);
    else if (letter == 'h' || letter == 'k')
        change_signals(letter, byte);
    else if (letter == 'v')
        see(initialised[byte * 64]++ + blank[byte * PAGE]++ + per_thread++ + rand());
    else if (letter == 'F')
        map_file(byte);
    else if (letter == 'S')
        use_stream(byte);
    else if (letter == 'P')
        see(printf("%*d", (int)byte * 40, 1));
    else if (letter == 'a')
        atexit(at_exit);
    else if (letter == 'e')
        see(getenv("CHAOS") ? unsetenv("CHAOS") + 1 : setenv("CHAOS", "1", 1));
    else if (letter == 'U')
        see(umask(byte & 077));
    else if (letter == 'n')
        see(descend(byte * 4));
    else if (letter == 'N')
        round_off(byte);
    else if (letter == 'L')
        load_library(byte);
    else if (letter == 'i' && input)
        see(fstat(fileno(input), &file) + file.st_size);
    else if (letter == 'A' && !(blocks[0].data = malloc(512 << 10)))
        exit(50);
    else if (letter == 'w')
        for (volatile unsigned i = 0; i < 100000; i++)
            continue;
    else if (letter == '!')
        obstruct(byte);
    else if (letter == 'q')
        byte & 1 ? exit((int)(digest % 16)) : _exit((int)(digest % 64));
    else if (letter == '#')
        abort();
}

/* The last to run, and the stream is left for exit() to flush. */
static void tell(void) {
    static volatile unsigned sink;
    for (unsigned i = digest % 251; i; i--)
        sink++;
    for (unsigned i = (digest >> 16) % 251; i; i--)
        sink--;
    FILE *output = getenv("OUTPUT") ? fopen("output", "a") : NULL;
    if (output)
        fprintf(output, "%016llx\n", (unsigned long long)digest);
}

int main(int argc, char **argv) {
    atexit(tell);
    for (const char *call = argv[1]; call[0] && call[1]; call += 2)
        act(call[0], (uint8_t)call[1]);
    input = argc > 2 ? fopen(argv[2], "r") : stdin;
    for (int letter, byte; (letter = getc(input)) > 0 && (byte = getc(input)) != EOF;)
        act(letter, byte);
    return (int)(digest % 16);
}
