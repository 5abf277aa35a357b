#include "sp_engine/store/format1.h"

#include "sp_base/alloc.h"
#include "sp_engine/schedule/tuning.h"
#include "sp_engine/store/records.h"

#include <math.h>
#include <zlib.h>

#define FEEDBACK_LIMIT 65536
#define INFLATED_LIMIT (UINT64_C(2) << 30)
#define WINDOW_SIZE (64 << 10)

struct inflater {
    struct unpacker in; /* First, so that either address gives the other. */
    FILE *file;
    z_stream stream;
    int status;
    uint8_t deflated[WINDOW_SIZE], inflated[WINDOW_SIZE];
};

static bool refill(struct unpacker *in) {
    struct inflater *inflater = (struct inflater *)in;
    z_stream *stream = &inflater->stream;
    stream->next_out = inflater->inflated;
    stream->avail_out = WINDOW_SIZE;
    while (inflater->status == Z_OK && stream->avail_out) {
        if (!stream->avail_in) {
            stream->next_in = inflater->deflated;
            stream->avail_in = fread(inflater->deflated, 1, WINDOW_SIZE, inflater->file);
        }
        inflater->status = inflate(stream, Z_NO_FLUSH);
    }
    in->rest = (struct bytes){inflater->inflated, WINDOW_SIZE - stream->avail_out};
    in->failed |= stream->total_out > INFLATED_LIMIT;
    return in->rest.size && !in->failed;
}

static bool has_more(struct unpacker *in) {
    return !in->failed && (in->rest.size || refill(in));
}

/* In place of growth, the file has the executions since the last advance. Growth is taken to have
 * been full at that advance, and to have faded since as account_charge() makes it fade. */
static void read_account(struct unpacker *in, struct account *account) {
    uint64_t dry = 0;
    uint64_t *const counts[] = {
        &account->executions, &account->spent_ns,   &account->advances,     &dry,
        &account->generation, &account->edges_paid, &account->crashes_paid, &account->from_peers};
    for (size_t i = 0; i < ARRAY_LEN(counts); i++)
        *counts[i] = unpack_word(in, RECORD_COUNT_LIMIT);
    for (int unused_rate = 0; unused_rate < 4; unused_rate++)
        unpack_word(in, UINT64_MAX);
    double runs = ASSUMED_RUNS + (double)account->executions;
    account->growth = pow(1 - (double)MIN(dry, account->executions) / runs, RECENCY_POWER);
}

/* A size of 0 repeats the last input. Cells that share an input are offered together, so that they
 * share it in the pool too. */
static void read_cells(struct unpacker *in, struct feedback *feedback, size_t pool_byte_limit) {
    size_t left = unpack_word(in, POOL_CELL_LIMIT);
    if (!left)
        return;
    feedback->pool = pool_new(pool_byte_limit);
    struct sp_cell *cells = xrealloc(NULL, left, sizeof *cells);
    size_t next_size = unpack_word(in, RECORD_INPUT_LIMIT);
    in->failed |= !next_size;
    while (left && !in->failed) {
        size_t size = next_size, count = 0;
        uint8_t *input = xrealloc(NULL, size, 1);
        unpack_bytes(in, input, size);
        do
            cells[count++] = unpack_cell(in, feedback->identity.source);
        while (--left && !(next_size = unpack_word(in, RECORD_INPUT_LIMIT)));
        if (!in->failed)
            pool_offer(feedback->pool, feedback->identity.source, cells, count,
                       (struct bytes){input, size}, (struct lineage){0});
        free(input);
    }
    free(cells);
}

static void read_feedback(struct unpacker *in, const struct checkpoint_reader *reader) {
    struct feedback feedback = {.standing = STANDING_STALE};
    unpack_description(in, &feedback);
    unpack_word(in, INT32_MAX); /* Retirements. A feedback that is retired has no cells. */
    read_account(in, &feedback.account);
    read_cells(in, &feedback, reader->pool_byte_limit);
    if (!in->failed)
        reader->take(reader->context, &feedback);
    pool_free(feedback.pool);
}

const char *format1_read(FILE *file, struct checkpoint_head *head,
                         const struct checkpoint_reader *reader) {
    struct inflater *inflater = xcalloc(1, sizeof *inflater);
    struct unpacker *in = &inflater->in;
    in->refill = refill;
    inflater->file = file;
    inflater->status = inflateInit(&inflater->stream);
    unpack_head(in, head);
    for (size_t left = unpack_word(in, FEEDBACK_LIMIT); left && !in->failed; left--)
        read_feedback(in, reader);
    if (has_more(in))
        unpack_labels(in, reader);
    bool whole = !has_more(in) && !in->failed && inflater->status == Z_STREAM_END;
    inflateEnd(&inflater->stream);
    free(inflater);
    return whole ? NULL : "it is damaged, or unpacks to more than 2 GiB";
}
