/* A server that does to the folder "files" what it is told, and can describe all that is there.
 * A command is a letter and two names, as in "r a b". Usage: filer [shared] */
#define _GNU_SOURCE
#include "talk.h"

#include <ftw.h>
#include <sys/mman.h>
#include <sys/stat.h>

static unsigned long digest;
static int kept = -1; /* Open from one command to the next. */

static unsigned long mixed(unsigned long sum, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        sum = sum * 1099511628211UL + ((const unsigned char *)bytes)[i] + 1;
    return sum;
}

/* The order of a folder's names does not count. */
static int describe(const char *path, const struct stat *file, int kind, struct FTW *place) {
    (void)place;
    char text[TEXT_SIZE] = "";
    int fd = kind == FTW_F ? open(path, O_RDONLY) : -1;
    ssize_t size = fd >= 0 ? read(fd, text, sizeof text) : readlink(path, text, sizeof text);
    close(fd);
    unsigned long sum = mixed(mixed(file->st_mode, path, strlen(path)), text, size > 0 ? size : 0);
    digest += mixed(sum, &file->st_mtim.tv_sec, sizeof file->st_mtim.tv_sec);
    return 0;
}

static long put(const char *path, int flags, const char *text) {
    int fd = open(path, flags, 0644);
    long result = write(fd, text, strlen(text));
    close(fd);
    return result;
}

static int nameless, log_file;
static char *mapped;

static char *map_first_byte(const char *path) {
    return mmap(NULL, 1 << 16, PROT_READ | PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0);
}

static long change(char letter, const char *one, const char *two) {
    switch (letter) {
    case 'w':
        return put(one, O_WRONLY | O_CREAT | O_TRUNC, two);
    case 'a':
        return put(one, O_WRONLY | O_CREAT | O_APPEND, two);
    case 'o':
        return put(one, O_RDWR, two);
    case 't':
        return truncate(one, 1);
    case 'd':
        return remove(one);
    case 'r':
        return rename(one, two);
    case 'm':
        return mkdir(one, 0755);
    case 's':
        return symlink(two, one);
    case 'l':
        return link(one, two);
    case 'p':
        return chmod(one, 0700);
    case 'u':
        return utimes(one, (struct timeval[2]){{1, 0}, {1, 0}});
    case 'j':
        return chroot(".");
    case 'N':
        return pwrite(nameless, one, 1, lseek(nameless, 0, SEEK_END)) +
               lseek(nameless, 0, SEEK_END);
    case 'M':
        return ++*map_first_byte(one);
    case 'K':
        return mapped ? ++*mapped : -1;
    case 'L':
        return write(log_file, one, strlen(one));
    case 'O':
        close(kept);
        return kept = open(one, O_RDONLY);
    case 'R':
        return read(kept, &letter, 1) == 1 ? letter : -1;
    case 'D':
        return kept = dup(kept);
    case 'c':
        return chdir(one);
    case 'U':
        return umask(*one & 077);
    case 'W':
        for (volatile int i = 0; i < 300000; i++)
            continue;
        return 0;
    case 'x':
        abort();
    default:
        digest = 0;
        return nftw(".", describe, 8, FTW_PHYS) ? -1 : (long)(digest >> 1);
    }
}

static unsigned long answers;

static void answer_with(int fd, long result) {
    answers = mixed(answers, &result, sizeof result);
    dprintf(fd, "= %ld\n", result);
}

int main(int argc, char **argv) {
    int is_shared = argc > 1 && strcmp(argv[1], "shared") == 0;
    int door = open_door("tcp4");
    long *visits = mmap(NULL, 1, PROT_READ | PROT_WRITE,
                        (is_shared ? MAP_SHARED : MAP_PRIVATE) | MAP_ANONYMOUS, -1, 0);
    const char *temporary = getenv("TMPDIR");
    if (!temporary || chdir("files"))
        return 1;
    kept = open("b", O_RDWR);
    nameless = open(temporary, O_TMPFILE | O_RDWR, 0600);
    log_file = open("../log", O_WRONLY | O_CREAT, 0600);
    mapped = is_shared ? map_first_byte("b") : NULL;
    for (int fd; (fd = accept(door, NULL, NULL)) >= 0; close(fd)) {
        for (char text[TEXT_SIZE] = ""; read(fd, text, sizeof text - 1) > 0;
             memset(text, 0, sizeof text)) {
            char *rest = text, *letter = strsep(&rest, " "), *one = strsep(&rest, " ");
            if (*letter == 'T')
                dprintf(fd, "= %s\n", temporary);
            else if (*letter == 'V')
                dprintf(fd, "= %ld\n", ++*visits);
            else if (*letter == 'E') /* Tells in the exit code what the answers have been. */
                _exit((int)(answers % 251));
            else
                answer_with(fd, change(*letter, one ? one : "", rest ? rest : ""));
        }
    }
}
