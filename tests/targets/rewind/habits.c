/* usage: habits HABIT. Aborts on "bug", and has one habit that bears on rewinding. The file
 * "counts" holds its start-ups and its runs, in memory that all its processes share. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static struct { int start_ups, runs, last_pid, bugs; } * counts;
static const char *habit;
static volatile int sink;

__attribute__((constructor)) static void share(void) {
    int fd = open("counts", O_RDWR | O_CREAT, 0600);
    if (ftruncate(fd, sizeof *counts) != 0)
        abort();
    counts = mmap(NULL, sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
}

static int has(const char *name) {
    return strcmp(habit, name) == 0;
}

static void *do_nothing(void *nothing) {
    return nothing;
}

static void note_signal(int signal) {
    sink = signal;
}

/* The form that a call has in newer versions of glibc. It must keep the other registers. */
long call_and_return(long number);
__asm__("call_and_return: push %rbx; mov %rdi, %rax; syscall; pop %rbx; ret; nopl 0x100(%rax)");

static void check_registers(void) {
    long result = SYS_getppid, kept = 77;
    double vector = 1.5;
    __asm__ volatile("syscall; cmp $-4096, %%rax"
                     : "+a"(result), "+d"(kept), "+x"(vector)::"rcx", "r11");
    if (kept != 77 || vector != 1.5 || result != getppid() ||
        call_and_return(SYS_getppid) != result)
        abort();
}

static void obstruct(void) {
    pthread_t thread;
    if (has("thread") && pthread_create(&thread, NULL, do_nothing, NULL) == 0)
        pthread_join(thread, NULL);
    if (has("child") && !fork())
        _exit(0);
    if (has("child"))
        wait(NULL);
    if (has("signal") && signal(SIGUSR1, note_signal) != SIG_ERR)
        raise(SIGUSR1);
    if (has("call"))
        syscall(SYS_sched_get_priority_max, 0);
}

/* No rewind can hide that it is the same process. Without a habit, no branch depends on that. */
static void remember(void) {
    int is_same = counts->last_pid == getpid();
    counts->last_pid = getpid();
    if (is_same & has("crashes-again"))
        abort();
    int is_odd = is_same & (counts->runs == 100);
    if ((is_same & has("remembers")) | (is_odd & has("remembers-once")))
        puts("again");
    int is_short = (is_same & has("counts-again")) | (is_odd & has("stalls"));
#pragma nounroll
    for (int turns = 200 - 180 * is_short; turns; turns--)
        sink = 0;
}

int main(int argc, char **argv) {
    char text[8] = "";
    habit = argv[argc - 1];
    srand(++counts->start_ups); /* Each process gets another salt, and each test the same ones. */
    unsigned char salt = rand();
    if (has("slow-start"))
        usleep(100000);
    if (has("lock") && mkdir("lock", 0700) != 0)
        abort();
    if (fread(text, 1, sizeof text - 1, stdin) == 0)
        sink = 1;
    counts->runs++;
    obstruct();
    remember();
    if (has("registers"))
        check_registers();
    if (has("lock"))
        rmdir("lock");
    if (has("clock") && clock() > CLOCKS_PER_SEC / 5)
        abort();
    while (has("clock") && clock() < CLOCKS_PER_SEC / 50)
        continue;
    if (has("bad-pointer") && read(STDIN_FILENO, NULL, lseek(STDIN_FILENO, 0, SEEK_SET) + 1) < 0)
        return 9;
    while (text[0] == 'h' && has("hangs"))
        sink++;
    for (const char *at = text; *at && has("salted"); at++)
        if ((*at ^ salt) % 4 == 0)
            putchar(*at);
    if (text[0] == 'b' && text[1] == 'u' && text[2] == 'g' &&
        (!has("flaky") || ++counts->bugs % 20 == 1))
        abort();
    return 0;
}
