#include "sp_engine/exec/program.h"

#include "sp_abi/signatures.h"
#include "sp_base/alloc.h"
#include "sp_base/fail.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_runnable(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

char *program_find_in_path(const char *name) {
    for (const char *rest = getenv("PATH"); rest && *rest;) {
        int length = (int)strcspn(rest, ":");
        char *path = xformat("%.*s%s/%s", length, rest, length ? "" : ".", name);
        if (is_runnable(path))
            return path;
        free(path);
        rest += length + (rest[length] == ':');
    }
    return NULL;
}

char *program_locate(const char *name) {
    if (strchr(name, '/')) {
        if (access(name, F_OK) != 0)
            die("Program '%s' not found: %s.\n  Check the path that follows '--'.", name,
                strerror(errno));
        if (!is_runnable(name))
            die("Program '%s' is not an executable file.\n"
                "  Name the program that the compiler wrote, and check its permissions.",
                name);
        return xstrdup(name);
    }
    char *path = program_find_in_path(name);
    if (path)
        return path;
    die("Program '%s' not found in PATH.\n  For one in this folder, write './%s'.", name, name);
}

/* Empty if the file cannot be read. */
static struct bytes map_file(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return (struct bytes){0};
    off_t size = lseek(fd, 0, SEEK_END);
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    return data == MAP_FAILED ? (struct bytes){0} : (struct bytes){data, size};
}

/* Debug information can dwarf the rest, and follows all that is loaded. */
static struct bytes loaded_part(struct bytes file) {
    Elf64_Ehdr header;
    if (file.size < sizeof header || file.data[EI_CLASS] != ELFCLASS64)
        return file;
    memcpy(&header, file.data, sizeof header);
    if (header.e_phoff > file.size ||
        header.e_phnum > (file.size - header.e_phoff) / sizeof(Elf64_Phdr))
        return file;
    uint64_t end = 0;
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        memcpy(&segment, file.data + header.e_phoff + i * sizeof segment, sizeof segment);
        end = MAX(end, segment.p_offset + segment.p_filesz);
    }
    return (struct bytes){file.data, MIN(end, file.size)};
}

static bool holds(struct bytes image, const char *text) {
    return memmem(image.data, image.size, text, strlen(text) + 1) != NULL;
}

bool program_read_file(struct program *program, struct bytes file) {
    if (file.size < SELFMAG || memcmp(file.data, ELFMAG, SELFMAG) != 0)
        return false;
    struct bytes image = loaded_part(file);
    program->instrumented = holds(image, SP_CLASSIC_MAP_VARIABLE);
    program->native = holds(image, SP_NATIVE_SIGNATURE);
    program->other_abi = !program->native && memmem(image.data, image.size, SP_ANY_ABI_SIGNATURE,
                                                    strlen(SP_ANY_ABI_SIGNATURE));
    program->persistent = holds(image, SP_PERSISTENT_SIGNATURE);
    program->deferred = holds(image, SP_DEFERRED_SIGNATURE);
    program->harness = holds(image, "AFL_DRIVER_STDERR_DUPLICATE_FILENAME");
    program->sets_locale = holds(image, "setlocale");
    program->shadow_memory =
        holds(image, "__asan_init") || holds(image, "__msan_init") || holds(image, "__tsan_init");
    program->leak_checker =
        holds(image, "__asan_init") || holds(image, "__lsan_init") || holds(image, "LSAN_OPTIONS");
    program->sanitized = program->shadow_memory || program->leak_checker;
    return true;
}

static void unmap_file(struct bytes file) {
    if (file.size)
        munmap((void *)file.data, file.size);
}

bool program_read_path(struct program *program, const char *path) {
    struct bytes file = map_file(path);
    bool is_elf = program_read_file(program, file);
    unmap_file(file);
    return is_elf;
}

bool program_mentions(const char *path, const char *text) {
    struct bytes file = map_file(path);
    bool found = file.size && holds(file, text);
    unmap_file(file);
    return found;
}

/* The loader only complains on the target's stderr, which nobody sees. */
static void check_preloads(const char *list) {
    for (size_t length; list && (length = strcspn(list += strspn(list, ": "), ": "));
         list += length) {
        char *path = must(strndup(list, length));
        if (strchr(path, '/') && !strchr(path, '$') && access(path, R_OK) != 0)
            die("AFL_PRELOAD names '%s', which cannot be read: %s.\n  Mend the path, or unset it.",
                path, strerror(errno));
        free(path);
    }
}

struct program program_examine(const struct exec_config *config) {
    struct program program = {.path = program_locate(config->argv[0])};
    bool is_elf = program_read_path(&program, program.path);
    check_preloads(config->preload);
    program.persistent |= config->force_persistent;
    program.deferred |= config->force_deferred;
    if (program.instrumented || config->uninstrumented || config->skip_binary_check)
        return program;
    if (!is_elf)
        die("No instrumentation detected: '%s' is a script, or not a readable ELF program.\n"
            "  Name the compiled program itself (libtool keeps it in .libs/). If a script must\n"
            "  start it, set AFL_SKIP_BIN_CHECK=1.",
            program.path);
    die("No instrumentation detected in '%s'.\n"
        "  Build it with afl-sp-cc or afl-sp-c++ (CC=afl-sp-cc ./configure), or pass -n to\n"
        "  fuzz it blindly.",
        program.path);
}
