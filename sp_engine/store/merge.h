/* merge.h: reads a checkpoint of the present format, in which a feedback's sections are scattered
 * over many saves. One pass notes where they are and a second gathers them, so that only one pool
 * is in memory at a time. */
#ifndef SP_ENGINE_STORE_MERGE_H
#define SP_ENGINE_STORE_MERGE_H

#include "sp_engine/store/checkpoint.h"

#include <stdio.h>

/* Reads the sections between the header and `length`. Returns false if any is damaged or missing;
 * what precedes it has then been handed over. */
bool merge_sections(FILE *file, uint64_t length, struct checkpoint_head *head,
                    const struct checkpoint_reader *reader);

#endif
