#include "sp_engine/output/earlier.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/exec/program.h"
#include "sp_engine/output/claim.h"
#include "sp_engine/output/disk.h"
#include "sp_engine/output/shelves.h"
#include "sp_engine/output/stats.h"

#include <dirent.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>

/* While it exists, a run is only partly moved. */
#define MOVING_DIR ".moving"
#define AFL_RESUME_DIR "_resume"

/* AFL refuses to start over on a run this long, and scripts count on that. */
#define VALUABLE_MINUTES 25

static bool holds_inputs(const char *dir, const char *name) {
    char *path = xformat("%s/%s", dir, name);
    DIR *listing = opendir(path);
    free(path);
    if (!listing)
        return false;
    const struct dirent *entry;
    while ((entry = readdir(listing)) && entry->d_name[0] == '.')
        ;
    closedir(listing);
    return entry != NULL;
}

static bool holds_run(const char *dir) {
    for (enum shelf shelf = 0; shelf < SHELF_KINDS; shelf++)
        if (holds_inputs(dir, shelf_name(shelf)))
            return true;
    return false;
}

/* Whether `path`, which may be NULL, is dir/name or lies below it. */
static bool lies_in(const char *path, const char *dir, const char *name) {
    char *outer = xformat("%s/%s/", dir, name);
    char *real = path ? realpath(path, NULL) : NULL;
    char *inner = xformat("%s/", real ? real : "");
    bool inside = strncmp(inner, outer, strlen(outer)) == 0;
    free(inner);
    free(real);
    free(outer);
    return inside;
}

/* A path below earlier/ that is not taken, relative to `dir`. */
static char *new_place(const char *dir) {
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y-%m-%d-%H%M%S", gmtime(&(time_t){time(NULL)}));
    disk_make_dir(dir, EARLIER_DIR);
    char *place = xformat(EARLIER_DIR "/%s", stamp);
    for (unsigned number = 2; disk_has(dir, place); number++) {
        free(place);
        place = xformat(EARLIER_DIR "/%s-%u", stamp, number);
    }
    return place;
}

void earlier_put_away(const char *dir, const char *from_dir, const char *name) {
    char *place = new_place(dir), *to_dir = xformat("%s/%s", dir, place);
    disk_make_dir(dir, place);
    disk_move(from_dir, name, to_dir, name);
    note("Moved '%s/%s' out of the way, to '%s'.", from_dir, name, to_dir);
    free(to_dir);
    free(place);
}

static bool holds_seeds(const char *dir, const char *name, const struct options *options) {
    for (size_t i = 0; i < options->seeds.dirs.count; i++)
        if (lies_in(options->seeds.dirs.items[i], dir, name))
            return true;
    return false;
}

static bool belongs_to_run(const char *name, const char *dir, const struct options *options) {
    /* Under -n the folder is the user's own -o, which may hold anything. */
    static const char *const written[] = {"queue",        "crashes", "hangs",    "fuzzer_stats",
                                          "fuzzer_setup", "cmdline", "plot_data"};
    for (size_t i = 0; i < ARRAY_LEN(written); i++)
        if (strcmp(name, written[i]) == 0)
            return true;
    return options->output.id && strcmp(name, EARLIER_DIR) != 0 && strcmp(name, CLAIM_FILE) != 0 &&
           !holds_seeds(dir, name, options) && !lies_in(options->target.argv[0], dir, name);
}

static void set_aside(const char *dir, const struct options *options) {
    char *moving = xformat("%s/" MOVING_DIR, dir);
    disk_make_dir(dir, MOVING_DIR);
    struct names names;
    if (!dir_list(dir, &names))
        disk_fail("list", dir, "");
    for (size_t i = 0; i < names.count; i++)
        if (belongs_to_run(names.items[i], dir, options))
            disk_move(dir, names.items[i], moving, names.items[i]);
    if (disk_has(dir, SYNCED_DIR))
        disk_move(dir, SYNCED_DIR, moving, SYNCED_DIR);
    char *place = new_place(dir);
    disk_move(dir, MOVING_DIR, dir, place);
    note("The earlier run is kept in '%s/%s'. To go on with a run instead, use -i -.", dir, place);
    free(place);
    names_free(&names);
    free(moving);
}

/* AFL leaves this folder if it is killed while resuming; the whole queue is then in it. */
static void recover_afl_resume(const char *dir) {
    char *from = xformat("%s/" AFL_RESUME_DIR, dir), *queue = xformat("%s/queue", dir);
    struct names names;
    if (dir_list(from, &names)) {
        disk_make_dir(dir, "queue");
        for (size_t i = 0; i < names.count; i++)
            disk_move(from, names.items[i], queue, names.items[i]);
        earlier_put_away(dir, dir, AFL_RESUME_DIR);
        names_free(&names);
    }
    free(queue);
    free(from);
}

static void refuse_if_valuable(const char *dir) {
    struct totals totals;
    stats_load(dir, &totals);
    if (totals.run_ms > VALUABLE_MINUTES * 60000)
        die("'%s' holds a run of %" PRIu64 " minutes, which is too long to set aside unasked.\n"
            "    Go on with it by -i - or AFL_AUTORESUME=1, or move it away, or give another -o.",
            dir, totals.run_ms / 60000);
}

bool earlier_is_queue(const char *dir, const char *seeds) {
    char *real = realpath(seeds, NULL);
    bool same = (real && strcmp(real, dir) == 0) || lies_in(seeds, dir, "queue");
    free(real);
    return same;
}

static bool seeds_are_own_queue(const char *dir, const struct options *options) {
    for (size_t i = 0; i < options->seeds.dirs.count; i++)
        if (earlier_is_queue(dir, options->seeds.dirs.items[i]))
            return true;
    if (holds_seeds(dir, "crashes", options) || holds_seeds(dir, "hangs", options))
        die("The seeds are inside '%s', which this run would start anew.\n"
            "    Give another -o, or another name with -S.",
            dir);
    return false;
}

bool earlier_settle(const char *dir, const struct options *options) {
    if (disk_has(dir, MOVING_DIR))
        set_aside(dir, options);
    recover_afl_resume(dir);
    if (options->seeds.must_resume && !holds_inputs(dir, "queue") &&
        !disk_has(dir, UNREAD_SEEDS_FILE))
        die("There is no run to resume: '%s/queue' holds no input.\n"
            "    Check -o and -S, or start a run with -i and a folder of seeds.",
            dir);
    if (!holds_run(dir))
        return false;
    if (options->seeds.must_resume || options->seeds.auto_resume ||
        seeds_are_own_queue(dir, options))
        return true;
    refuse_if_valuable(dir);
    /* Dies for a mistyped target, which must not cost the run its place. */
    free(program_examine(&options->target).path);
    set_aside(dir, options);
    return false;
}
