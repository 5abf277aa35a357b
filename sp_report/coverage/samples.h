/* samples.h: what the operands that a compare was given look like. */
#ifndef SP_REPORT_COVERAGE_SAMPLES_H
#define SP_REPORT_COVERAGE_SAMPLES_H

#include "sp_engine/source/operands.h"

/* A number, or a C string in quotes. The caller frees it, as with the next. */
char *sample_text(const struct operand_record *record, const struct operand_sample *sample);

/* Such as "0, 1, 8 and others, against 300". */
char *samples_text(const struct operand_record *record);

/* Both sides change from input to input, and are wide. */
bool samples_look_like_checksums(const struct operand_record *record);

/* The string that the other side would have to be, if it is always the same; or NULL. */
const struct operand_sample *samples_token(const struct operand_record *record);

#endif
