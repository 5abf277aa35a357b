#include "sp_engine/store/merge.h"

#include "sp_base/alloc.h"
#include "sp_engine/store/records.h"
#include "sp_engine/store/sections.h"

/* It bounds the memory that a hostile file can claim. A journal is written anew long before. */
#define PIECE_LIMIT (1 << 22)

/* A section that belongs to a feedback. */
struct piece {
    uint64_t id, offset;
    uint64_t first_offset; /* Of all that feedback's pieces. */
    enum record_tag tag;
};

struct merge {
    FILE *file;
    uint64_t end;
    struct section section; /* The one in hand. */
    struct piece *pieces;
    size_t count, capacity;
    uint64_t labels_offset; /* Of the last labels, or 0. */
};

static bool note_section(struct merge *merge, uint64_t offset, struct checkpoint_head *head) {
    struct unpacker in = section_unpacker(&merge->section);
    uint32_t tag = merge->section.tag;
    if (tag == TAG_HEAD) {
        unpack_head(&in, head);
    } else if (tag == TAG_LABELS) {
        merge->labels_offset = offset;
    } else if (tag == TAG_FEEDBACK || tag == TAG_NEW_POOL || tag == TAG_CELLS) {
        uint64_t id = unpack_word(&in, UINT64_MAX);
        if (in.failed || merge->count == PIECE_LIMIT)
            return false;
        merge->pieces =
            grow(merge->pieces, &merge->capacity, merge->count + 1, sizeof(struct piece));
        merge->pieces[merge->count++] = (struct piece){id, offset, .tag = tag};
    }
    return !in.failed;
}

static bool note_sections(struct merge *merge, struct checkpoint_head *head) {
    for (uint64_t at = CHECKPOINT_HEADER_SIZE; at < merge->end; at = merge->section.next)
        if (!section_read(&merge->section, merge->file, at, merge->end) ||
            !note_section(merge, at, head))
            return false;
    return true;
}

static int by_feedback_then_offset(const void *left, const void *right) {
    const struct piece *a = left, *b = right;
    if (a->first_offset != b->first_offset)
        return ORDER(a->first_offset, b->first_offset);
    return a->id != b->id ? ORDER(a->id, b->id) : ORDER(a->offset, b->offset);
}

/* The first sort brings each feedback's pieces together. The second puts the feedbacks back in the
 * order in which they were written, which for a peer is best first. */
static void group_pieces(struct merge *merge) {
    struct piece *pieces = merge->pieces;
    if (!merge->count)
        return;
    qsort(pieces, merge->count, sizeof *pieces, by_feedback_then_offset);
    for (size_t i = 0; i < merge->count; i++)
        pieces[i].first_offset =
            i && pieces[i].id == pieces[i - 1].id ? pieces[i - 1].first_offset : pieces[i].offset;
    qsort(pieces, merge->count, sizeof *pieces, by_feedback_then_offset);
}

static struct unpacker open_section(struct merge *merge, uint64_t offset) {
    if (!section_read(&merge->section, merge->file, offset, merge->end))
        return (struct unpacker){.failed = true};
    return section_unpacker(&merge->section);
}

static struct unpacker open_piece(struct merge *merge, const struct piece *piece) {
    struct unpacker in = open_section(merge, piece->offset);
    unpack_word(&in, UINT64_MAX); /* The id. */
    return in;
}

static bool hand_over(struct merge *merge, const struct piece *first, const struct piece *end,
                      const struct checkpoint_reader *reader) {
    const struct piece *newest_account = NULL, *pool_start = first;
    for (const struct piece *piece = first; piece < end; piece++)
        if (piece->tag == TAG_FEEDBACK)
            newest_account = piece;
        else if (piece->tag == TAG_NEW_POOL)
            pool_start = piece;
    if (!newest_account)
        return false;
    struct feedback feedback = {.standing = STANDING_STALE};
    struct unpacker in = open_piece(merge, newest_account);
    unpack_feedback(&in, &feedback);
    if (in.failed || feedback.id != first->id)
        return false;
    for (const struct piece *piece = pool_start; piece < end && !in.failed; piece++)
        if (piece->tag == TAG_CELLS) {
            in = open_piece(merge, piece);
            unpack_cells(&in, &feedback, reader->pool_byte_limit);
        }
    reader->take(reader->context, &feedback);
    pool_free(feedback.pool);
    return !in.failed;
}

bool merge_sections(FILE *file, uint64_t length, struct checkpoint_head *head,
                    const struct checkpoint_reader *reader) {
    off_t size = fseeko(file, 0, SEEK_END) == 0 ? ftello(file) : 0;
    struct merge merge = {file, .end = MIN(length, (uint64_t)size)};
    bool whole = note_sections(&merge, head) && merge.end == length;
    group_pieces(&merge);
    for (size_t first = 0, end = 0; first < merge.count; first = end) {
        while (end < merge.count && merge.pieces[end].id == merge.pieces[first].id)
            end++;
        whole &= hand_over(&merge, merge.pieces + first, merge.pieces + end, reader);
    }
    if (merge.labels_offset) {
        struct unpacker in = open_section(&merge, merge.labels_offset);
        unpack_labels(&in, reader);
        whole &= !in.failed;
    }
    free(merge.section.content.data);
    free(merge.pieces);
    return whole;
}
