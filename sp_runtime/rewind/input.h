/* input.h: stands in for the input's file. While a run only opens, measures, seeks and reads it,
 * the file is never written, and we know just how much of the input the run has seen. Anything else
 * makes the file *real* for the rest of that run. */
#ifndef SP_RUNTIME_REWIND_INPUT_H
#define SP_RUNTIME_REWIND_INPUT_H

#include "sp_abi/input_file.h"
#include "sp_runtime/rewind/call.h"
#include "sp_runtime/rewind/store.h"

#define SP_NO_STOP UINT32_MAX
#define SP_READER_LIMIT 4

/* All that a run has learnt of its input, and where it stands in it. */
struct sp_reading {
    uint32_t reach; /* No byte from here on was read. */
    uint32_t reads;
    bool knows_size;
    bool is_cut; /* A read gave less than was asked for, as it would not for a longer input. */
    bool is_real;
    uint32_t reader_count;
    struct sp_reader {
        int fd, flags;
        off_t offset;
    } readers[SP_READER_LIMIT];
};

/* `file` is the fork server's, and holds an input. It is NULL for sessions, which have none. */
void sp_input_open(const struct sp_input_file *file);

/* Begins a run of these bytes: from the start, or from an earlier run's reading. */
bool sp_input_begin(const uint8_t *data, uint32_t size, const struct sp_reading *reading);
const struct sp_reading *sp_input_reading(void);

/* A read that would pass this place gives SP_AT_STOP. With `may_cut`, one that fills a buffer is
 * first served as far as the place. */
void sp_input_stop_at(uint32_t place, bool may_cut);

/* For a session: all before `reach` has been given. Returns whether what comes next, up to `end`,
 * would pass the stop. */
bool sp_input_nears_stop(uint32_t reach, uint32_t end);

bool sp_input_is_file(uint64_t device, uint64_t inode);

/* False if another process has removed or replaced the file, which is then to be made real. */
bool sp_input_is_in_place(void);

enum sp_input_name { SP_OTHER_NAME, SP_INPUT_NAME, SP_INPUT_ALIAS };
enum sp_input_name sp_input_name(int folder, const char *path);

/* Each serves a call on the input's own name or on a descriptor for it, or returns SP_NEEDS_FILE,
 * as it does if the file is real already. */
enum sp_verdict sp_input_serve_open(struct sp_call *call, long flags);
enum sp_verdict sp_input_serve_stat(struct sp_call *call, struct stat *answer, uintptr_t stack);
enum sp_verdict sp_input_serve_use(struct sp_call *call, uintptr_t stack);

/* If this fails the run cannot go on, so the process ends. */
void sp_input_make_real(void);

#endif
