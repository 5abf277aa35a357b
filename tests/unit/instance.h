/* instance.h: output folders under out/, for the tests of output and sync. */
#ifndef TESTS_UNIT_INSTANCE_H
#define TESTS_UNIT_INSTANCE_H

#include "sp_engine/output/disk.h"
#include "sp_engine/output/output.h"
#include "tests/unit/scratch.h"

/* Without `resume`, an earlier run of that name is set aside. */
static inline struct options instance_options(const char *id, bool resume) {
    static char *words[] = {"/bin/sh", NULL};
    static const char *seeds[] = {"seeds"};
    assert_true(dir_make("seeds"));
    return (struct options){
        .target = {.argv = words, .max_input_size = 64, .uninstrumented = true},
        .seeds = {.dirs = {seeds, 1}, .auto_resume = resume},
        .output = {.dir = "out", .id = id, .banner = "program", .command_line = words},
        .jobs = 1};
}

static inline uint32_t save(struct output *output, enum shelf shelf, const char *text) {
    return output_save(output, shelf, text_bytes(text), &(struct origin){.operation = text}, 11);
}

#endif
