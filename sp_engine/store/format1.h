/* format1.h: reads checkpoints of format 1, which released versions wrote. */
#ifndef SP_ENGINE_STORE_FORMAT1_H
#define SP_ENGINE_STORE_FORMAT1_H

#include "sp_engine/store/checkpoint.h"

#include <stdio.h>

/* Reads from just after the version byte. Returns what checkpoint_unpack() does. */
const char *format1_read(FILE *file, struct checkpoint_head *head,
                         const struct checkpoint_reader *reader);

#endif
