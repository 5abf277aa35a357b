/* Whatever is read from sp_coverage, sound or not, must be fit to print. */
#include "sp_engine/store/coverage_file.h"
#include "sp_report/coverage/samples.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct coverage_record record;
    coverage_file_parse((struct bytes){data, size}, &record);
    if (record.tally_count > size)
        abort();
    for (size_t i = 0; i < record.operands.count; i++) {
        const struct operand_record *operands = &record.operands.records[i];
        if (operands_find(&record.operands, operands->place) != operands)
            abort();
        samples_look_like_checksums(operands);
        free(samples_text(operands));
        if (samples_token(operands))
            free(sample_text(operands, samples_token(operands)));
    }
    coverage_record_free(&record);
    return 0;
}
