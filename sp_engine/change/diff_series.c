#include "sp_engine/change/diff_series.h"

#include "sp_base/alloc.h"

#include <search.h>
#include <string.h>

/* A section among those of its file. */
struct step {
    const struct section *section;
    struct step *toward[SIDES]; /* The one before it and the one after it, or NULL. */
};

/* The step that last had each name. */
struct latest {
    const char *name;
    struct step *step;
};

static int compare_names(const void *one, const void *other) {
    return strcmp(((const struct latest *)one)->name, ((const struct latest *)other)->name);
}

static struct step **latest_of(void **tree, const char *name) {
    struct latest *fresh = xmemdup(&(struct latest){name, NULL}, sizeof *fresh);
    struct latest *found = *(struct latest **)must(tsearch(fresh, tree, compare_names));
    if (found != fresh)
        free(fresh);
    return &found->step;
}

/* Whether `newer` may start from the very content that `older` left. */
static bool follows(const struct section *older, const struct section *newer) {
    const char *left = older->blob[SIDE_AFTER], *found = newer->blob[SIDE_BEFORE];
    return older->name[SIDE_AFTER] && newer->name[SIDE_BEFORE] &&
           strcmp(older->name[SIDE_AFTER], newer->name[SIDE_BEFORE]) == 0 &&
           strncmp(left, found, MIN(strlen(left), strlen(found))) == 0;
}

/* The names and git's hashes tell the order, whatever format the commits' headers have. */
static bool is_newest_first(struct step *steps, size_t count) {
    void *tree = NULL;
    long votes = 0;
    for (struct step *step = steps; step < steps + count; step++)
        for (int side = 0; side < SIDES; side++) {
            if (!step->section->name[side])
                continue;
            struct step **above = latest_of(&tree, step->section->name[side]);
            if (*above)
                votes += follows(step->section, (*above)->section) -
                         follows((*above)->section, step->section);
            *above = step;
        }
    tdestroy(tree, free);
    return votes > 0;
}

static void link_steps(struct step *steps, size_t count) {
    bool backwards = is_newest_first(steps, count);
    void *tree = NULL;
    for (size_t i = 0; i < count; i++) {
        struct step *step = &steps[backwards ? count - 1 - i : i];
        char *const *name = step->section->name;
        if (name[SIDE_BEFORE] && !step->section->is_copy) {
            struct step **older = latest_of(&tree, name[SIDE_BEFORE]);
            if ((step->toward[SIDE_BEFORE] = *older))
                (*older)->toward[SIDE_AFTER] = step;
            *older = NULL;
        }
        if (name[SIDE_AFTER])
            *latest_of(&tree, name[SIDE_AFTER]) = step;
    }
    tdestroy(tree, free);
}

/* A line that is changed, and also follows a gap, counts as changed. */
static int compare_lines(const void *one, const void *other) {
    const struct changed_line *a = one, *b = other;
    return a->number != b->number ? ORDER(a->number, b->number) : ORDER(a->is_gap, b->is_gap);
}

/* Gives the lines, which are numbered for the other side of the section, their numbers on `side`.
 * Those that the section changes again are left out. */
static void renumber(struct file_version *version, const struct section *section, enum side side) {
    if (!section->edit_count)
        return;
    const struct edit *edit = section->edits, *end = edit + section->edit_count;
    enum side from = side == SIDE_AFTER ? SIDE_BEFORE : SIDE_AFTER;
    size_t kept = 0;
    int64_t shift = 0;
    for (size_t i = 0; i < version->line_count; i++) {
        struct changed_line line = version->lines[i];
        for (; edit < end && edit->start[from] + edit->count[from] <= line.number; edit++)
            shift += (int64_t)edit->count[side] - edit->count[from];
        if (edit < end && edit->start[from] <= line.number)
            continue;
        line.number = (uint32_t)(line.number + shift);
        version->lines[kept++] = line;
    }
    version->line_count = kept;
}

static void add_edits(struct file_version *version, const struct section *section, enum side side) {
    size_t count = version->line_count, room = count;
    for (size_t i = 0; i < section->edit_count; i++)
        room += MAX(section->edits[i].count[side], 1);
    struct changed_line *lines = version->lines = xrealloc(version->lines, room + 1, sizeof *lines);
    for (size_t i = 0; i < section->edit_count; i++) {
        const struct edit *edit = &section->edits[i];
        for (uint32_t n = 0; n < MAX(edit->count[side], 1); n++)
            lines[count++] = (struct changed_line){edit->start[side] + n, !edit->count[side]};
    }
    qsort(lines, count, sizeof *lines, compare_lines);
    version->line_count = 0;
    for (size_t i = 0; i < count; i++)
        if (!i || lines[i].number != lines[version->line_count - 1].number)
            lines[version->line_count++] = lines[i];
}

/* Walks from one end of a file's steps to the other. Returns the step at which it ends. */
static const struct step *gather(const struct step *step, enum side side,
                                 struct file_version *version) {
    for (const char *blob = "";; step = step->toward[side]) {
        /* A section that is given twice must not move the lines twice. */
        if (!*blob || strcmp(blob, step->section->blob[side]) != 0)
            renumber(version, step->section, side);
        add_edits(version, step->section, side);
        blob = step->section->blob[side];
        if (!step->toward[side])
            break;
    }
    if (step->section->name[side])
        version->path = xstrdup(step->section->name[side]);
    else
        version->line_count = 0;
    return step;
}

void sections_join(const struct sections *sections, struct change *change) {
    struct step *steps = xcalloc(sections->count + 1, sizeof *steps);
    for (size_t i = 0; i < sections->count; i++)
        steps[i].section = &sections->items[i];
    link_steps(steps, sections->count);
    change->files = xcalloc(sections->count + 1, sizeof *change->files);
    for (size_t i = 0; i < sections->count; i++) {
        if (steps[i].toward[SIDE_BEFORE])
            continue;
        struct changed_file file = {0};
        gather(gather(&steps[i], SIDE_AFTER, &file.after), SIDE_BEFORE, &file.before);
        if (file.before.line_count || file.after.line_count)
            change->files[change->file_count++] = file;
        else
            changed_file_free(&file);
    }
    free(steps);
}

void changed_file_free(struct changed_file *file) {
    free(file->before.path);
    free(file->before.lines);
    free(file->after.path);
    free(file->after.lines);
}
