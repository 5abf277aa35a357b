/* records.h: what the sections of a checkpoint hold. Each pack_ function writes a whole section.
 * Each unpack_ function reads the fields that it knows and leaves any that follow, and reports a
 * fault in `in->failed`. The reader of format 1 uses those whose layout has not changed. */
#ifndef SP_ENGINE_STORE_RECORDS_H
#define SP_ENGINE_STORE_RECORDS_H

#include "sp_engine/store/checkpoint.h"
#include "sp_engine/store/packing.h"

#define RECORD_INPUT_LIMIT (256 << 20)
/* Far above any real count, yet safe to add to and to multiply. */
#define RECORD_COUNT_LIMIT (UINT64_C(1) << 60)

/* Sections of the last three kinds begin with the id of their feedback. */
enum record_tag {
    TAG_HEAD = 1,
    TAG_LABELS = 2,
    TAG_FEEDBACK = 3,
    TAG_NEW_POOL = 4, /* The feedback's earlier cells no longer count. */
    TAG_CELLS = 5,
};

void pack_head(struct packer *packer, const struct checkpoint_head *head);
void pack_labels(struct packer *packer, struct label_list labels);
void pack_feedback(struct packer *packer, const struct feedback *feedback);
void pack_new_pool(struct packer *packer, const struct feedback *feedback);

/* Packs as many of the listed cells as suit one section, and returns how many that was. Neighbours
 * in the list that share an input share it in the file too. */
uint32_t pack_cells(struct packer *packer, const struct feedback *feedback, const uint32_t *cells,
                    uint32_t count);

void unpack_head(struct unpacker *in, struct checkpoint_head *head);
void unpack_labels(struct unpacker *in, const struct checkpoint_reader *reader);

/* These start after the id. The description is the identity, the name and the prior. */
void unpack_description(struct unpacker *in, struct feedback *feedback);
void unpack_feedback(struct unpacker *in, struct feedback *feedback);

/* Offers the cells to the feedback's pool, which it makes if there is none. */
void unpack_cells(struct unpacker *in, struct feedback *feedback, size_t pool_byte_limit);
struct sp_cell unpack_cell(struct unpacker *in, enum sp_cell_source source);

#endif
