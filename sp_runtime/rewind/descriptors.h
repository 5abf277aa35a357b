/* descriptors.h: what a run does to the table of descriptors, and how to undo it. What was open at
 * the snapshot is learnt only when a run first names it. */
#ifndef SP_RUNTIME_REWIND_DESCRIPTORS_H
#define SP_RUNTIME_REWIND_DESCRIPTORS_H

#include "sp_runtime/rewind/store.h"

#define SP_DESCRIPTOR_LIMIT 1024

enum sp_descriptor_kind {
    SP_FD_UNKNOWN,
    SP_FD_CLOSED,
    SP_FD_OURS, /* To the target it is closed. */
    SP_FD_SINK, /* /dev/null */
    SP_FD_INPUT,
    SP_FD_INHERITED, /* Any other file that was open at the snapshot, under any number. */
    SP_FD_NEW,
};

void sp_descriptors_open(void);

/* The table as it is now is the snapshot's. */
void sp_descriptors_mark(void);

/* SP_FD_UNKNOWN only beyond the limit. */
enum sp_descriptor_kind sp_descriptor_kind(int fd);

/* What fstat() says of any SP_FD_SINK. */
const struct stat *sp_descriptor_sink(void);

/* Returns a duplicate that is ours, or a negated errno. */
int sp_descriptor_put_aside(int fd);
void sp_descriptor_is_ours(int fd);

/* Call before closing or replacing a descriptor, or setting its flag. Returns false if that could
 * not be undone. */
bool sp_descriptor_will_change(int fd);

/* Call before moving its offset. */
void sp_descriptor_will_move(int fd);

/* Call after opening, replacing or closing one. Returns false beyond the limit. */
bool sp_descriptor_became(int fd, enum sp_descriptor_kind kind);

/* Takes the lowest free number for the input, with a duplicate of `fd`. Returns it, or a negated
 * errno. The second gives it back.
 *
 * Most runs open and close nothing else, so the duplicate is left for the next. It is dropped
 * before the kernel gets any call of the target's, to which it might make a difference. */
int sp_descriptor_reserve(int fd);
bool sp_descriptor_release(int fd);
void sp_descriptors_drop_leftover(void);

/* Whether all that the run has changed, and not put back, is to open the input and to duplicate
 * /dev/null. The other two keep those duplicates with a snapshot. */
bool sp_descriptors_are_plain(void);
void sp_descriptors_save(struct sp_tape *tape);
bool sp_descriptors_load(struct sp_tape *tape);

bool sp_descriptors_undo(void);

/* Closes those that were put aside. */
void sp_descriptors_close(void);

#endif
