#include "sp_engine/exec/overlays.h"

#include "sp_base/alloc.h"
#include "sp_base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

/* Older headers lack these. */
#define CALL_MOUNT_SETATTR 442
#define RECURSIVELY 0x8000
#define READ_ONLY 1

#define PLACE_LIMIT 256
#define MEMORY "size=512m,mode=1777"

/* Each is opened before any is covered, so that no overlay lies on another. */
struct places {
    size_t count;
    char *paths[PLACE_LIMIT];
    int fds[PLACE_LIMIT];
};

static struct names list_mounts(void) {
    struct names mounts = {0};
    FILE *table = setmntent("/proc/self/mounts", "re");
    for (const struct mntent *each; table && (each = getmntent(table));)
        names_add(&mounts, xstrdup(each->mnt_dir));
    if (table)
        endmntent(table);
    return mounts;
}

static bool lies_in(const char *path, const char *folder) {
    return strncmp(path, folder, strlen(folder)) == 0 && path[strlen(folder)] == '/';
}

static bool holds_mount(const struct names *mounts, const char *folder) {
    for (size_t i = 0; i < mounts->count; i++)
        if (lies_in(mounts->items[i], folder))
            return true;
    return false;
}

static bool is_kernels(const char *path) {
    static const char *const folders[] = {"/proc", "/sys", "/dev"};
    for (size_t i = 0; i < ARRAY_LEN(folders); i++)
        if (strcmp(path, folders[i]) == 0 || lies_in(path, folders[i]))
            return true;
    return false;
}

static void add_place(struct places *places, const char *path) {
    int fd = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0 && places->count < PLACE_LIMIT) {
        places->paths[places->count] = xstrdup(path);
        places->fds[places->count++] = fd;
    }
}

/* An overlay would hide the mounts within its folder, so such a folder's own stay read-only. */
static void find_places(struct places *places, const struct names *mounts) {
    struct names folders = {0};
    names_add(&folders, xstrdup(""));
    for (size_t next = 0; next < folders.count; next++) {
        struct names below = {0};
        dir_list(next ? folders.items[next] : "/", &below);
        for (size_t i = 0; i < below.count; i++) {
            char *path = xformat("%s/%s", folders.items[next], below.items[i]);
            if (!is_kernels(path) && holds_mount(mounts, path))
                names_add(&folders, xstrdup(path));
            else if (!is_kernels(path))
                add_place(places, path);
            free(path);
        }
        names_free(&below);
    }
    names_free(&folders);
}

/* A change copies each folder on the way to the file, and in a user namespace that fails for those
 * of other users. So the places where a user is likely to write get overlays of their own. */
static void add_users_places(struct places *places, const struct names *mounts, const char *here) {
    const char *wanted[] = {"/var/tmp", getenv("HOME"), here};
    for (size_t i = 0; i < ARRAY_LEN(wanted); i++)
        if (wanted[i] && wanted[i][0] == '/' && strrchr(wanted[i], '/') != wanted[i] &&
            !holds_mount(mounts, wanted[i]))
            add_place(places, wanted[i]);
}

static bool cover(const struct places *places, size_t number, int memory) {
    struct stat lower;
    char upper[16], work[16];
    snprintf(upper, sizeof upper, "u%zu", number);
    snprintf(work, sizeof work, "w%zu", number);
    if (fstat(places->fds[number], &lower) || mkdirat(memory, upper, 0) ||
        mkdirat(memory, work, S_IRWXU) || fchmodat(memory, upper, lower.st_mode & ALLPERMS, 0))
        return false;
    /* Only the machine's root may keep another owner, and rename the folders that lie below. */
    static const char *const manners[] = {"redirect_dir=on", "userxattr"};
    bool covered = false;
    size_t manner = fchownat(memory, upper, lower.st_uid, lower.st_gid, 0) != 0 || geteuid();
    for (; manner < ARRAY_LEN(manners) && !covered; manner++) {
        char *options = xformat("lowerdir=/proc/self/fd/%d,upperdir=/proc/self/fd/%d/%s,"
                                "workdir=/proc/self/fd/%d/%s,%s",
                                places->fds[number], memory, upper, memory, work, manners[manner]);
        covered = mount("overlay", places->paths[number], "overlay", 0, options) == 0;
        free(options);
    }
    return covered;
}

static bool bind_from(int folder, const char *name, const char *place) {
    char *source = xformat("/proc/self/fd/%d/%s", folder, name);
    bool bound = mount(source, place, NULL, MS_BIND, NULL) == 0;
    free(source);
    return bound;
}

/* A disk's node could be written to even on a read-only mount. */
static bool replace_devices(void) {
    static const char *const nodes[] = {"/dev/null", "/dev/zero", "/dev/full", "/dev/random",
                                        "/dev/urandom"};
    static const char *const links[][2] = {{"/proc/self/fd", "/dev/fd"},
                                           {"fd/0", "/dev/stdin"},
                                           {"fd/1", "/dev/stdout"},
                                           {"fd/2", "/dev/stderr"}};
    int real = open("/dev", O_PATH | O_CLOEXEC);
    bool made = mount("tmpfs", "/dev", "tmpfs", 0, MEMORY ",mode=755") == 0 &&
                mkdir("/dev/shm", 0) == 0 && chmod("/dev/shm", S_ISVTX | ACCESSPERMS) == 0;
    for (size_t i = 0; made && i < ARRAY_LEN(nodes); i++)
        made = faccessat(real, basename(nodes[i]), F_OK, 0) ||
               (mknod(nodes[i], S_IFREG, 0) == 0 && bind_from(real, basename(nodes[i]), nodes[i]));
    for (size_t i = 0; made && i < ARRAY_LEN(links); i++)
        made = symlink(links[i][0], links[i][1]) == 0;
    return made;
}

/* The process goes on to execute the target, which frees all that is opened or allocated here. */
const char *overlays_spread(const char *temp_dir) {
    char here[PATH_MAX];
    if (!temp_dir || !getcwd(here, sizeof here))
        return "make a temporary folder, or find the working one";
    struct names mounts = list_mounts();
    struct places places = {0};
    find_places(&places, &mounts);
    add_place(&places, "/dev/shm");
    add_users_places(&places, &mounts, here);
    names_free(&mounts);
    uint64_t attributes[] = {READ_ONLY, 0, MS_PRIVATE, 0};
    if (syscall(CALL_MOUNT_SETATTR, AT_FDCWD, "/", RECURSIVELY, attributes, sizeof attributes))
        return "make the mounts read-only (Linux 5.12)";
    if (mount("tmpfs", temp_dir, "tmpfs", 0, MEMORY))
        return "mount a tmpfs";
    int memory = open(temp_dir, O_PATH | O_CLOEXEC);
    if (!replace_devices())
        return "replace /dev";
    bool has_any = false;
    for (size_t i = 0; i < places.count; i++) {
        has_any |= cover(&places, i, memory);
        free(places.paths[i]);
    }
    if (!has_any)
        return "mount an overlay";
    /* It may have lain in a /dev/shm that could not be covered, and is now empty. */
    if (!dir_make(temp_dir) || mount("tmpfs", temp_dir, "tmpfs", 0, MEMORY))
        return "replace the temporary folder";
    return chdir(here) == 0 ? NULL : "enter the working folder again";
}
