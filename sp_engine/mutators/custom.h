/* custom.h: the libraries of AFL_CUSTOM_MUTATOR_LIBRARY, loaded and started. */
#ifndef SP_ENGINE_MUTATORS_CUSTOM_H
#define SP_ENGINE_MUTATORS_CUSTOM_H

#include "sp_engine/options/options.h"

/* One library's afl_custom_* functions; all but the first two may be NULL. */
struct custom_library {
    void *(*init)(void *afl, unsigned seed);
    void (*deinit)(void *data);
    size_t (*fuzz)(void *data, uint8_t *input, size_t size, uint8_t **out, uint8_t *partner,
                   size_t partner_size, size_t max_size);
    uint32_t (*fuzz_count)(void *data, const uint8_t *input, size_t size);
    void (*splice_optout)(void *data);
    size_t (*post_process)(void *data, uint8_t *input, size_t size, uint8_t **out);
    int32_t (*init_trim)(void *data, uint8_t *input, size_t size);
    size_t (*trim)(void *data, uint8_t **out);
    int32_t (*post_trim)(void *data, uint8_t success);
    size_t (*havoc_mutation)(void *data, uint8_t *input, size_t size, uint8_t **out,
                             size_t max_size);
    uint8_t (*havoc_mutation_probability)(void *data);
    uint8_t (*queue_get)(void *data, const char *path);
    uint8_t (*queue_new_entry)(void *data, const char *path, const char *parent_path);
    const char *(*describe)(void *data, size_t max_size);
    void (*fuzz_send)(void *data, const uint8_t *input, size_t size);
    void (*post_run)(void *data);

    void *data; /* From init(). */
    char *path;
    void *handle, *blank_state;
};

struct custom {
    struct custom_library *libraries;
    size_t count;
    /* Whether any library has such a function. */
    bool fuzzes, post_processes, watches_runs;
    bool keeps_originals; /* The queue holds inputs as they were before post_process(). */
    /* Room for any input. Libraries get copies, since they may write to them. */
    uint8_t *copy;
};

/* Heads a loop over the libraries that have the function. */
#define CUSTOM_EACH_WITH(function, library, custom)                                                \
    for (const struct custom_library *(library) = (custom)->libraries;                             \
         (library) && (library) < (custom)->libraries + (custom)->count; (library)++)              \
        if ((library)->function)

/* There may be none. A library that cannot be used ends the program through die().
 * If there are any, this sets the AFL_CUSTOM_INFO_ variables and turns stdin into /dev/null. */
struct custom *custom_open(const struct options *options, const char *output_dir, unsigned seed);
void custom_close(struct custom *custom); /* Accepts NULL. */

/* Passes an input through every post_process(). The result
 * is borrowed until the next call into a library; empty means "do not run it". */
struct bytes custom_post_process(struct custom *custom, struct bytes input);
void custom_send(const struct custom *custom, struct bytes input);
void custom_post_run(const struct custom *custom);

/* False if a library wants the entry skipped. */
bool custom_wants_entry(const struct custom *custom, const char *path);

/* Announces a saved entry. Returns true if a library rewrote its file. */
bool custom_announce_entry(const struct custom *custom, const char *path, const char *parent_path);

#endif
