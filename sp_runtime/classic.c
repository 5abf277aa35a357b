/* The tool's map holds the edges, spare room for libraries that are loaded later,
 * and a small state map. In a map that is too small, the parts overlap. */
#include "sp_runtime/classic.h"

#include "sp_abi/signatures.h"
#include "sp_runtime/annotations.h"
#include "sp_runtime/spawn.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUEST_FD 198
#define REPLY_FD 199

#define HELLO_OPTIONS 0x80000001U
#define HELLO_MAP_SIZE 0x40000000U
#define HELLO_SHARED_INPUT 0x01000000U

#define MAP_LIMIT SP_STATE_BASE
#define SPARE_EDGES 16384
#define STATE_SIZE 16384

/* What the server and its children share, besides the tool's map. */
struct commons {
    struct sp_annotations annotations;
    struct sp_modules modules;
    _Alignas(SP_GROUP_SIZE) uint8_t stash[];
};

static struct commons *commons;

/* Read at once, since the target may clear its environment before the fork server starts. */
static struct {
    bool persistent;
    uint32_t *input; /* A length word, then the bytes. */
} offered;

static void *attach_segment(const char *variable, size_t *size) {
    const char *text = sp_variable(variable);
    if (!text)
        return NULL;
    uint64_t id = sp_read_number(&text);
    struct shmid_ds segment = {0};
    if (SP_RAW(shmctl, id, IPC_STAT, &segment) != 0)
        return NULL;
    *size = segment.shm_segsz;
    return sp_raw_address(SP_RAW(shmat, id));
}

bool sp_classic_attach(void) {
    size_t size = MAP_LIMIT;
    uint8_t *map = sp_variable("AFL_DUMP_MAP_SIZE")
                       ? sp_raw_memory(size, MAP_SHARED)
                       : attach_segment(SP_CLASSIC_MAP_VARIABLE, &size);
    size = (size < MAP_LIMIT ? size : MAP_LIMIT) / SP_GROUP_SIZE * SP_GROUP_SIZE;
    if (!map || size < 2 * SP_GROUP_SIZE ||
        !(commons = sp_raw_memory(sizeof *commons + size, MAP_SHARED)))
        return false;
    sp_rt.modules = &commons->modules;
    sp_rt.stash = commons->stash;
    sp_rt.edges = map;
    sp_rt.edge_room = size;
    uint64_t *maxima = attach_segment(SP_MAXIMA_VARIABLE, &size);
    sp_rt.maxima = size >= SP_MAX_SLOTS * sizeof *maxima ? maxima : NULL;
    offered.persistent = sp_variable(SP_PERSISTENT_VARIABLE);
    offered.input = attach_segment(SP_CLASSIC_INPUT_VARIABLE, &size);
    return true;
}

static uint32_t wanted_size(void) {
    uint32_t groups = (sp_rt.modules->edge_count + SP_GROUP_SIZE - 1) / SP_GROUP_SIZE;
    return sp_at_most(groups * SP_GROUP_SIZE + SPARE_EDGES + STATE_SIZE, MAP_LIMIT);
}

void sp_classic_dump_size(void) {
    if (!sp_variable("AFL_DUMP_MAP_SIZE"))
        return;
    dprintf(STDOUT_FILENO, "%u\n", wanted_size());
    sp_raw_exit(255);
}

static void place_state_map(void) {
    uint32_t size = sp_at_most(wanted_size(), sp_rt.edge_room), state_size = STATE_SIZE;
    while (state_size > size / 2)
        state_size /= 2;
    sp_rt.edge_room = size - state_size;
    sp_rt.states = sp_rt.edges + sp_rt.edge_room;
    sp_rt.state_mask = state_size - 1;
    sp_rt.annotations = &commons->annotations;
}

static bool took_an_edge(void) {
    typedef uint64_t eight __attribute__((may_alias));
    for (uint32_t at = 0, size = sp_edges_in_use(); at < size; at += sizeof(eight))
        if (*(const eight *)(sp_rt.edges + at))
            return true;
    return false;
}

static void finish_run(void) {
    if (commons->annotations.used)
        sp_annotations_finish();
    /* The tools take an empty map for a target without instrumentation. */
    if (!took_an_edge())
        sp_rt.states[0] |= 1;
}

static bool transfer(long call, int fd, uint32_t *word) {
    long size;
    while ((size = SP_RAW_PADDED(call, fd, word, sizeof *word, 0, 0, 0, 0)) == -EINTR)
        continue;
    return size == sizeof *word;
}

static bool send_word(uint32_t word) {
    return transfer(SYS_write, REPLY_FD, &word);
}

/* When the tool is gone so are we, and the child with us. */
static uint32_t receive_word(void) {
    uint32_t word = 0;
    if (!transfer(SYS_read, REQUEST_FD, &word))
        sp_raw_exit(0);
    return word;
}

/* Returns false if nobody listens; otherwise takes the first request to run. */
static bool shake_hands(void) {
    uint32_t *input = sp_rt.abilities & SP_HAS_SHARED_INPUT ? offered.input : NULL;
    uint32_t offer = HELLO_OPTIONS | (input ? HELLO_SHARED_INPUT : 0);
    if (!send_word(offer | HELLO_MAP_SIZE | (wanted_size() - 1) << 1))
        return false;
    /* A tool that declines the offer sends no reply at all. */
    if ((receive_word() & offer) == offer && input) {
        __afl_fuzz_len = input;
        __afl_fuzz_ptr = (uint8_t *)(input + 1);
        receive_word();
    }
    return true;
}

/* Returns in each child. A persistent one stops itself after a run. */
static void serve_requests(void) {
    int options = sp_classic_is_persistent() ? WUNTRACED : 0;
    for (pid_t child = 0;;) {
        sp_annotations_begin();
        if (child) {
            SP_RAW(kill, child, SIGCONT);
        } else if ((child = sp_spawn()) == 0) {
            SP_RAW(close, REQUEST_FD);
            SP_RAW(close, REPLY_FD);
            return;
        }
        if (child < 0 || !send_word(child))
            sp_raw_exit(1);
        int status = sp_spawn_wait(child, options, NULL);
        finish_run();
        if (!send_word(status))
            sp_raw_exit(0);
        bool was_killed = receive_word() != 0;
        if (WIFSTOPPED(status) && was_killed) {
            SP_RAW(kill, child, SIGKILL);
            sp_spawn_wait(child, 0, NULL);
        }
        if (!WIFSTOPPED(status) || was_killed)
            child = 0;
    }
}

void sp_classic_serve(void) {
    place_state_map();
    sp_coverage_discard(NULL);
    if (shake_hands()) {
        sp_spawn_prepare();
        serve_requests();
    } else {
        sp_annotations_begin();
        atexit(finish_run);
    }
}

bool sp_classic_is_persistent(void) {
    return sp_rt.served && offered.persistent;
}

void sp_classic_enter_loop(void) {
    sp_coverage_discard(NULL);
    sp_annotations_begin();
}

/* What follows the loop is no input's coverage. */
void sp_classic_next(bool more) {
    if (more)
        SP_RAW(tgkill, SP_RAW(getpid, 0), SP_RAW(gettid, 0), SIGSTOP);
    else
        __afl_coverage_off();
}
