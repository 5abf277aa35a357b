#include "sp_engine/evaluate/mender.h"

#include "sp_abi/shared.h"
#include "sp_base/alloc.h"

#define GIVEN_UP_LIMIT 64
#define FREE_FAILURES 16
#define FAILURES_PER_SUCCESS 8

struct held {
    size_t offset, size;
    uint64_t tag;
    bool failed, forgiven;
};

struct mender {
    struct executor *executor;
    struct checksum checksums[SP_CHECKSUM_LIMIT];
    int64_t credits[SP_CHECKSUM_LIMIT]; /* Failures that each may still have. */
    uint32_t count;
    uint32_t given_up[GIVEN_UP_LIMIT], given_up_count;

    struct held held[EXEC_BATCH_LIMIT];
    size_t held_count;
    uint8_t *bytes;
    size_t bytes_used, bytes_room;

    /* For mender_settle(). */
    struct mending mending;
    uint8_t *input;
    unsigned flags;
    mender_judge *judge;
    void *context;
    uint64_t tag;
    bool goes_on, was_forgiven, has_failed, was_reported;
    struct sp_compare *log;
    size_t log_count, log_room;
};

static bool take_result(void *context, const struct exec_result *run) {
    struct mender *mender = context;
    mender->was_reported = true;
    mender->was_forgiven = run->forgiven;
    mender->has_failed = run->outcome != EXEC_OK;
    mender->log_count = run->compare_count;
    mender->log = grow(mender->log, &mender->log_room, run->compare_count + 1, sizeof *mender->log);
    if (run->compare_count)
        memcpy(mender->log, run->compares, run->compare_count * sizeof *mender->log);
    if (!run->forgiven)
        mender->goes_on = mender->judge(mender->context, run, mender->tag);
    return true;
}

static bool run_alone(struct mender *mender, struct bytes input, unsigned flags) {
    mender->was_reported = false;
    if (mender->goes_on && exec_add(mender->executor, input))
        exec_run(mender->executor, flags | mender->flags, take_result, mender);
    return mender->was_reported;
}

static bool run_logged(void *context, struct bytes input, struct logged_run *log) {
    struct mender *mender = context;
    bool ran = run_alone(mender, input, EXEC_FORGIVE | EXEC_FOCUS);
    *log = (struct logged_run){input, mender->log, mender->log_count};
    return ran;
}

struct mender *mender_new(struct executor *executor, size_t max_size) {
    struct mender *mender = xcalloc(1, sizeof *mender);
    mender->executor = executor;
    mender->input = xcalloc(max_size, 1);
    mender->mending = (struct mending){.checksums = mender->checksums,
                                       .run = run_logged,
                                       .context = mender,
                                       .finder = xcalloc(1, sizeof(struct finder)),
                                       .scratch = xcalloc(max_size, 1),
                                       .capacity = max_size};
    return mender;
}

void mender_free(struct mender *mender) {
    if (!mender)
        return;
    free(mender->mending.finder);
    free(mender->mending.scratch);
    free(mender->input);
    free(mender->bytes);
    free(mender->log);
    free(mender);
}

static uint32_t index_of(const struct mender *mender, uint32_t place) {
    uint32_t index = 0;
    while (index < mender->count && mender->checksums[index].place != place)
        index++;
    return index;
}

bool mender_wants(const struct mender *mender, uint32_t place) {
    for (uint32_t i = 0; i < mender->given_up_count; i++)
        if (mender->given_up[i] == place)
            return false;
    return index_of(mender, place) == mender->count && mender->count < SP_CHECKSUM_LIMIT &&
           mender->given_up_count + mender->count < GIVEN_UP_LIMIT;
}

static void tell_target(struct mender *mender) {
    uint32_t places[SP_CHECKSUM_LIMIT];
    for (uint32_t i = 0; i < mender->count; i++)
        places[i] = mender->checksums[i].place;
    exec_set_checksums(mender->executor, places, mender->mending.checksum_count = mender->count);
}

void mender_learn(struct mender *mender, struct checksum checksum) {
    if (!mender_wants(mender, checksum.place))
        return;
    mender->credits[mender->count] = FREE_FAILURES;
    mender->checksums[mender->count++] = checksum;
    tell_target(mender);
}

uint32_t mender_checksums(const struct mender *mender) {
    return mender->count;
}

void mender_hold(struct mender *mender, const struct exec_result *run, uint64_t tag) {
    struct bytes input = run->input;
    if (mender->held_count == EXEC_BATCH_LIMIT || !input.size)
        return;
    mender->bytes = grow(mender->bytes, &mender->bytes_room, mender->bytes_used + input.size, 1);
    memcpy(mender->bytes + mender->bytes_used, input.data, input.size);
    mender->held[mender->held_count++] =
        (struct held){mender->bytes_used, input.size, tag, run->outcome != EXEC_OK, run->forgiven};
    mender->bytes_used += input.size;
}

static void give_up(struct mender *mender, uint32_t index) {
    mender->given_up[mender->given_up_count++] = mender->checksums[index].place;
    mender->checksums[index] = mender->checksums[--mender->count];
    mender->credits[index] = mender->credits[mender->count];
    tell_target(mender);
}

/* What cannot be mended looks new again and again, so it must not be forgiven for ever. */
static void keep_account(struct mender *mender, uint32_t index, bool mended) {
    mender->credits[index] += mended ? FAILURES_PER_SUCCESS : -1;
    mender->credits[index] = MIN(mender->credits[index], FREE_FAILURES * FREE_FAILURES);
    if (mender->credits[index] <= 0)
        give_up(mender, index);
}

static void mend(struct mender *mender, struct bytes input, bool failed) {
    mender->mending.culprit = mender->checksums[0].place;
    bool mended = checksums_mend(&mender->mending, memcpy(mender->input, input.data, input.size),
                                 input.size) &&
                  !mender->was_forgiven && mender->has_failed >= failed;
    uint32_t index = index_of(mender, mender->mending.culprit);
    if (index < mender->count && mender->goes_on)
        keep_account(mender, index, mended);
    /* A program that only warns of a wrong sum may fail on the input as it is. */
    if (failed && !mended)
        run_alone(mender, input, 0);
}

static void check_crash(struct mender *mender, struct bytes input) {
    if (mender->count && run_alone(mender, input, EXEC_FRESH | EXEC_REPORT_ALL))
        while (!mender->has_failed && mender->count)
            give_up(mender, 0);
}

void mender_settle(struct mender *mender, unsigned flags, mender_judge *judge, void *context) {
    mender->flags = flags;
    mender->judge = judge;
    mender->context = context;
    mender->goes_on = true;
    if (mender->held_count)
        exec_set_focus(mender->executor, mender->checksums[0].place);
    for (size_t i = 0; i < mender->held_count && mender->goes_on; i++) {
        struct bytes input = {mender->bytes + mender->held[i].offset, mender->held[i].size};
        mender->tag = mender->held[i].tag;
        if (!mender->held[i].forgiven)
            check_crash(mender, input);
        /* Those before it may have brought the same news. */
        else if (i == 0 || (run_alone(mender, input, EXEC_FORGIVE) && mender->was_forgiven))
            mend(mender, input, mender->held[i].failed);
    }
    mender->held_count = mender->bytes_used = 0;
}
