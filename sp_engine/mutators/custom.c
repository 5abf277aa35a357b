#include "sp_engine/mutators/custom.h"

#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_base/fail.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>

/* AFL++ passes init() its afl_state_t. We pass a zeroed block larger than that struct, so a
 * library that reads its fields stays in bounds. Untouched pages cost nothing. */
#define BLANK_STATE_SIZE (4 << 20)

#define BIND(library, name)                                                                        \
    (*(void **)&(library)->name = dlsym((library)->handle, "afl_custom_" #name))

static void bind_functions(struct custom_library *library) {
    if (!BIND(library, init) || !BIND(library, deinit))
        die("The custom mutator '%s' lacks afl_custom_%s().\n"
            "  Define it, and in C++ declare it extern \"C\".",
            library->path, library->init ? "deinit" : "init");
    if (!BIND(library, fuzz))
        *(void **)&library->fuzz = dlsym(library->handle, "afl_custom_mutator");
    BIND(library, fuzz_count);
    BIND(library, splice_optout);
    BIND(library, post_process);
    BIND(library, havoc_mutation);
    BIND(library, havoc_mutation_probability);
    BIND(library, queue_get);
    BIND(library, queue_new_entry);
    BIND(library, describe);
    BIND(library, fuzz_send);
    BIND(library, post_run);
    int trimmers = !!BIND(library, init_trim) + !!BIND(library, trim) + !!BIND(library, post_trim);
    if (trimmers == 1 || trimmers == 2) {
        note("The custom mutator '%s' will not trim: that takes all of afl_custom_init_trim(), "
             "afl_custom_trim() and afl_custom_post_trim().",
             library->path);
        library->init_trim = NULL;
    }
}

static void load(struct custom_library *library, const char *path, unsigned seed) {
    *library = (struct custom_library){.path = xstrdup(path), .handle = dlopen(path, RTLD_NOW)};
    if (!library->handle)
        die("Cannot load the custom mutator '%s': %s.\n"
            "  Give AFL_CUSTOM_MUTATOR_LIBRARY the path, with a '/', of a library built with "
            "-shared -fPIC by an ordinary compiler.",
            path, dlerror());
    bind_functions(library);
    library->blank_state = xcalloc(1, BLANK_STATE_SIZE);
    library->data = library->init(library->blank_state, seed);
}

/* As in AFL++, a value that the user has set stays. */
static void describe_campaign(const struct exec_config *target, const char *output_dir) {
    char *arguments = NULL;
    for (char *const *word = target->argv + 1; *word; word++) {
        char *quoted = escape_for_shell(*word);
        append_text(&arguments, " ", quoted);
        free(quoted);
    }
    setenv("AFL_CUSTOM_INFO_PROGRAM", target->argv[0], false);
    setenv("AFL_CUSTOM_INFO_PROGRAM_ARGV", arguments ? arguments : "", false);
    if (target->input_path)
        setenv("AFL_CUSTOM_INFO_PROGRAM_INPUT", target->input_path, false);
    setenv("AFL_CUSTOM_INFO_OUT", output_dir, false);
    free(arguments);
}

/* Every descriptor in the blank state is 0, so a library that reads one would wait on our stdin,
 * deaf to -V and to signals. */
static void give_up_stdin(void) {
    if (!freopen("/dev/null", "r", stdin))
        die("Cannot open /dev/null: %s.\n  Make it readable.", strerror(errno));
}

struct custom *custom_open(const struct options *options, const char *output_dir, unsigned seed) {
    const char *list = options->mutation.custom_libraries;
    if (list) {
        describe_campaign(&options->target, output_dir);
        give_up_stdin();
    }
    struct custom *custom = xcalloc(1, sizeof *custom);
    char *paths = xstrdup(list ? list : ""), *rest = paths;
    for (const char *path; (path = strsep(&rest, ";:,"));) {
        if (!*path)
            continue;
        custom->libraries =
            xrealloc(custom->libraries, custom->count + 1, sizeof *custom->libraries);
        struct custom_library *library = &custom->libraries[custom->count++];
        load(library, path, seed);
        custom->fuzzes |= library->fuzz != NULL;
        custom->post_processes |= library->post_process != NULL;
        custom->watches_runs |= library->fuzz_send || library->post_run;
    }
    free(paths);
    custom->keeps_originals = custom->post_processes && options->mutation.keep_original;
    custom->copy = xcalloc(options->mutation.max_size, 1);
    return custom;
}

void custom_close(struct custom *custom) {
    if (!custom)
        return;
    /* No dlclose(): a library may have left threads or exit handlers behind. */
    for (size_t i = 0; i < custom->count; i++) {
        struct custom_library *library = &custom->libraries[i];
        library->deinit(library->data);
        free(library->blank_state);
        free(library->path);
    }
    free(custom->libraries);
    free(custom->copy);
    free(custom);
}

struct bytes custom_post_process(struct custom *custom, struct bytes original) {
    uint8_t *input = memcpy(custom->copy, original.data, original.size);
    size_t size = original.size;
    CUSTOM_EACH_WITH(post_process, library, custom) {
        uint8_t *out = NULL;
        size = library->post_process(library->data, input, size, &out);
        if (!size || !out)
            return (struct bytes){0};
        input = out;
    }
    return (struct bytes){input, size};
}

void custom_send(const struct custom *custom, struct bytes input) {
    CUSTOM_EACH_WITH(fuzz_send, library, custom) {
        library->fuzz_send(library->data, input.data, input.size);
    }
}

void custom_post_run(const struct custom *custom) {
    CUSTOM_EACH_WITH(post_run, library, custom) {
        library->post_run(library->data);
    }
}

bool custom_wants_entry(const struct custom *custom, const char *path) {
    bool wanted = true;
    CUSTOM_EACH_WITH(queue_get, library, custom) {
        wanted = wanted && library->queue_get(library->data, path);
    }
    return wanted;
}

bool custom_announce_entry(const struct custom *custom, const char *path, const char *parent_path) {
    bool rewritten = false;
    CUSTOM_EACH_WITH(queue_new_entry, library, custom) {
        rewritten |= library->queue_new_entry(library->data, path, parent_path) != 0;
    }
    return rewritten;
}
