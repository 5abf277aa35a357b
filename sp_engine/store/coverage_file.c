#include "sp_engine/store/coverage_file.h"

#include "sp_base/alloc.h"
#include "sp_engine/output/claim.h"
#include "sp_engine/output/disk.h"
#include "sp_engine/output/paths.h"
#include "sp_engine/store/packing.h"

#include <errno.h>
#include <xxhash.h>

#define COVERAGE_MAGIC "afl-sp coverage\1"
#define MAGIC_SIZE (sizeof COVERAGE_MAGIC - 1)
#define FILE_LIMIT (256U << 20)

const char coverage_is_missing[] = "there is no " COVERAGE_FILE_NAME;

enum { RIGHT_IS_CONSTANT = 1, RIGHT_VARIES = 2, HAS_MORE = 4 };

static struct bytes read_whole(const char *dir, const char *name) {
    char *path = xformat("%s/%s", dir, name);
    struct bytes content = {0};
    content.data = file_read(path, FILE_LIMIT, &content.size, NULL);
    int error = errno;
    free(path);
    errno = error;
    return content;
}

/* The claim's token is new at each start. */
static uint64_t hash_of_claim(const char *dir) {
    struct bytes claim = read_whole(dir, CLAIM_FILE);
    uint64_t hash = claim.data ? XXH3_64bits(claim.data, claim.size) : 0;
    free((void *)claim.data);
    return hash;
}

uint64_t source_file_write(const char *dir, struct bytes log) {
    if (!log.size) {
        disk_remove(dir, COVERAGE_FILE_NAME);
        disk_remove(dir, SOURCE_FILE_NAME);
        disk_remove(dir, PATHS_FILE_NAME);
        return 0;
    }
    disk_replace(dir, SOURCE_FILE_NAME, log);
    return XXH3_64bits(log.data, log.size);
}

static void pack_sample(struct packer *out, const struct operand_sample *sample) {
    pack_bytes(out, sample, 1 + sample->size);
}

static void pack_operands(struct packer *out, const struct operand_record *record) {
    uint8_t flags = (record->right_is_constant ? RIGHT_IS_CONSTANT : 0) |
                    (record->right_varies ? RIGHT_VARIES : 0) | (record->has_more ? HAS_MORE : 0);
    pack_word(out, record->place | (uint64_t)record->kind << 32 | (uint64_t)flags << 40 |
                       (uint64_t)record->count << 48);
    pack_sample(out, &record->right);
    for (uint8_t i = 0; i < record->count; i++)
        pack_sample(out, &record->left[i]);
}

void coverage_file_write(const char *dir, const struct coverage_record *record) {
    struct packer out = {0};
    pack_bytes(&out, COVERAGE_MAGIC, MAGIC_SIZE);
    pack_word(&out, record->source_hash);
    pack_word(&out, hash_of_claim(dir));
    pack_word(&out, record->entries_left);
    pack_word(&out, record->tally_count);
    for (size_t i = 0; i < record->tally_count; i++)
        pack_word(&out, record->tallies[i].edge | (uint64_t)record->tallies[i].inputs << 32);
    pack_word(&out, record->operands.count);
    for (size_t i = 0; i < record->operands.count; i++)
        pack_operands(&out, &record->operands.records[i]);
    pack_word(&out, XXH3_64bits(out.data, out.size));
    disk_replace(dir, COVERAGE_FILE_NAME, (struct bytes){out.data, out.size});
    free(out.data);
}

static void unpack_sample(struct unpacker *in, struct operand_sample *sample) {
    unpack_bytes(in, &sample->size, 1);
    in->failed |= sample->size > sizeof sample->bytes;
    sample->size = in->failed ? 0 : sample->size;
    unpack_bytes(in, sample->bytes, sample->size);
}

static void unpack_operands(struct unpacker *in, struct operands *operands) {
    uint64_t word = unpack_word(in, ((uint64_t)(OPERAND_SAMPLES + 1) << 48) - 1);
    struct operand_record *record = operands_place(operands, (uint32_t)word);
    uint8_t flags = word >> 40;
    *record = (struct operand_record){.place = (uint32_t)word,
                                      .kind = word >> 32,
                                      .right_is_constant = flags & RIGHT_IS_CONSTANT,
                                      .right_varies = flags & RIGHT_VARIES,
                                      .has_more = flags & HAS_MORE,
                                      .count = word >> 48};
    unpack_sample(in, &record->right);
    for (uint8_t i = 0; i < record->count; i++)
        unpack_sample(in, &record->left[i]);
}

const char *coverage_file_parse(struct bytes content, struct coverage_record *record) {
    *record = (struct coverage_record){0};
    if (content.size < MAGIC_SIZE || memcmp(content.data, COVERAGE_MAGIC, MAGIC_SIZE) != 0)
        return COVERAGE_FILE_NAME " is damaged, or of a later version";
    struct unpacker in = {.rest = {content.data + MAGIC_SIZE, content.size - MAGIC_SIZE}};
    record->source_hash = unpack_word(&in, UINT64_MAX);
    record->claim_hash = unpack_word(&in, UINT64_MAX);
    record->entries_left = unpack_word(&in, UINT32_MAX);
    record->tally_count = unpack_word(&in, in.rest.size / sizeof(uint64_t));
    record->tallies = xcalloc(record->tally_count, sizeof *record->tallies);
    for (size_t i = 0; i < record->tally_count; i++) {
        uint64_t both = unpack_word(&in, UINT64_MAX);
        record->tallies[i] = (struct edge_tally){(uint32_t)both, both >> 32};
    }
    for (uint64_t left = unpack_word(&in, OPERAND_PLACE_LIMIT); left && !in.failed; left--)
        unpack_operands(&in, &record->operands);
    uint64_t checksum = XXH3_64bits(content.data, content.size - in.rest.size);
    return unpack_word(&in, UINT64_MAX) != checksum ? COVERAGE_FILE_NAME " is damaged" : NULL;
}

const char *coverage_file_read(const char *dir, struct coverage_record *record) {
    *record = (struct coverage_record){0};
    struct bytes content = read_whole(dir, COVERAGE_FILE_NAME);
    const char *problem = content.data      ? coverage_file_parse(content, record)
                          : errno == ENOENT ? coverage_is_missing
                                            : COVERAGE_FILE_NAME " cannot be read";
    free((void *)content.data);
    record->is_of_earlier_run = !problem && record->claim_hash != hash_of_claim(dir);
    return problem;
}

void coverage_record_free(struct coverage_record *record) {
    free(record->tallies);
    operands_free(&record->operands);
}

const char *source_file_read(const char *dir, uint64_t source_hash, struct graph **graph) {
    struct bytes log = read_whole(dir, SOURCE_FILE_NAME);
    const char *problem = !log.data ? SOURCE_FILE_NAME " cannot be read"
                          : XXH3_64bits(log.data, log.size) != source_hash ? SOURCE_FILE_NAME
                              " is damaged, or of another build"
                                                                           : NULL;
    if (!problem)
        *graph = graph_read(log);
    free((void *)log.data);
    return problem;
}
