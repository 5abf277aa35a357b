/* Lets a test call exec.h: settings and the target on the command line, then one
 * call per line of stdin, each answered by one line of JSON. */
#include "sp_base/alloc.h"
#include "sp_engine/exec/endpoint.h"
#include "sp_engine/exec/exec.h"
#include "sp_engine/state/tables.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static struct executor *ex;
static volatile sig_atomic_t interrupted;

static void on_interrupt(int signal) {
    interrupted = signal;
}

static bool keep_going(void *context) {
    (void)context;
    return !interrupted;
}

static const char *word(void) {
    const char *next = strtok(NULL, " \n");
    return next ? next : "";
}

static uint64_t number(void) {
    return strtoull(word(), NULL, 0);
}

static void print_hex(const uint8_t *data, size_t size) {
    putchar('"');
    for (size_t i = 0; i < size; i++)
        printf("%02x", data[i]);
    putchar('"');
}

#define LIST(name, count, ...)                                                                     \
    do {                                                                                           \
        printf(",\"" name "\":[");                                                                 \
        for (size_t i = 0; i < (count); i++) {                                                     \
            printf("%s", i ? "," : "");                                                            \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
        printf("]");                                                                               \
    } while (0)

static void print_compare(const struct sp_compare *compare) {
    putchar('[');
    print_hex(compare->left, compare->left_size);
    putchar(',');
    print_hex(compare->right, compare->right_size);
    putchar(']');
}

static bool print_result(void *context, const struct exec_result *r) {
    static const char *const outcomes[] = {"ok", "crash", "timeout"};
    uint64_t *wanted = context;
    printf("{\"index\":%u,\"outcome\":\"%s\",\"signal\":%d,\"exit_code\":%d,\"rejected\":%d,"
           "\"rewound\":%d,\"run_ns\":%" PRIu64 ",\"steps\":%" PRIu64 ",\"input\":",
           r->index, outcomes[r->outcome], r->signal, r->exit_code, r->rejected, r->rewound,
           r->run_ns, r->steps.count);
    print_hex(r->input.data, r->input.size);
    LIST("hits", r->hit_count,
         printf("[%u,%u]", sp_hit_index(r->hits[i]), sp_hit_count(r->hits[i])));
    LIST("cells", r->cell_count,
         printf("[%u,%u,%" PRIu64 ",%" PRId64 "]", r->cells[i].source, r->cells[i].key,
                r->cells[i].value, r->cells[i].at[0]));
    LIST("events", r->event_count,
         printf("[%u,%" PRId64 "]", r->events[i].site, r->events[i].value));
    LIST("compares", r->compare_count, print_compare(&r->compares[i]));
    const struct bytes *history = NULL;
    size_t count = r->outcome == EXEC_CRASH ? exec_history(ex, &history) : 0;
    LIST("history", count, print_hex(history[i].data, history[i].size));
    printf("},");
    return --*wanted != 0;
}

/* add COPIES HEX */
static void add(void) {
    uint64_t copies = number(), added = 0;
    const char *hex = word();
    size_t size = strlen(hex) / 2;
    uint8_t *input = xcalloc(size + 1, 1);
    for (size_t i = 0; i < size; i++)
        input[i] = strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
    while (added < copies && exec_add(ex, (struct bytes){input, size}))
        added++;
    free(input);
    printf("%" PRIu64, added);
}

/* run WANTED FLAGS, or mutate WANTED SEED MAX_SIZE */
static void run(bool mutated) {
    uint64_t wanted = number(), argument = number();
    printf("[");
    printf("%zu]", mutated ? exec_run_mutated(ex, 0, argument, number(), print_result, &wanted)
                           : exec_run(ex, argument, print_result, &wanted));
}

static void print_info(void) {
    const struct exec_info *info = exec_info(ex);
    printf("{\"native\":%d,\"persistent\":%d,\"shared_input\":%d,\"custom_mutator\":%d,"
           "\"resumed\":%" PRIu64 ",\"edges\":%u,\"units\":%u,\"peak_rss\":%" PRIu64,
           info->native, info->persistent, info->shared_input, info->custom_mutator,
           info->resumed_runs, info->edge_count, info->unit_count, info->peak_rss);
    printf(",\"has_read\":%d", info->net.has_read);
    struct tables *tables = tables_new();
    for (uint32_t i = 0; i < info->unit_count; i++)
        tables_add(tables, exec_unit(ex, i).table, exec_unit(ex, i).site_count, NULL);
    const struct catalog *catalog = tables_catalog(tables);
    LIST("sites", catalog->site_count,
         printf("\"%s\"", catalog->variables[catalog->sites[i].variable].name));
    printf("}");
    tables_free(tables);
}

static void print_transcript(void) {
    const struct sp_transcript *transcript = exec_transcript(ex);
    printf("{\"size\":%u", transcript->text_size);
    LIST("lines", transcript->line_count, {
        const struct sp_line *line = &transcript->lines[i];
        printf("[%u,%u,", line->kind, line->connection);
        print_hex(transcript->text + line->text, line->size);
        putchar(']');
    });
    printf("}");
}

/* plan KIND SITE... */
static void plan(void) {
    struct sp_plan chosen = {.kind = number(), .variable_count = 1, .depth = 2};
    struct sp_armed_site sites[64];
    size_t count = 0;
    for (const char *site; count < ARRAY_LEN(sites) && *(site = word());)
        sites[count++] = (struct sp_armed_site){.site = strtoul(site, NULL, 10)};
    exec_set_plan(ex, count ? &chosen : NULL, sites, count);
}

/* known SOURCE [KEY VALUE SIZE] */
static void known(void) {
    uint64_t source = number();
    struct sp_cell_best cell = {.key = number()};
    cell.value = number();
    cell.input_size = number();
    exec_set_known_cells(ex, source, &cell, cell.key != 0);
}

static void obey(const char *verb) {
    if (strcmp(verb, "add") == 0) {
        add();
    } else if (strcmp(verb, "run") == 0 || strcmp(verb, "mutate") == 0) {
        run(verb[0] == 'm');
    } else if (strcmp(verb, "info") == 0) {
        print_info();
    } else if (strcmp(verb, "transcript") == 0) {
        print_transcript();
    } else {
        if (strcmp(verb, "plan") == 0)
            plan();
        if (strcmp(verb, "known") == 0)
            known();
        if (strcmp(verb, "restart") == 0)
            exec_restart(ex);
        if (strcmp(verb, "timeout") == 0)
            exec_set_timeout(ex, number());
        if (strcmp(verb, "seen") == 0) {
            uint64_t index = number();
            exec_set_seen(ex, index, number());
        }
        printf("null");
    }
}

int main(int argc, char **argv) {
    struct exec_config config = {.keep_going = keep_going, .timeout_ms = 600000};
    for (int option; (option = getopt(argc, argv, "+f:m:x:k:s:e:n:abcr")) != -1;) {
        uint64_t value = optarg ? strtoull(optarg, NULL, 10) : 0;
        config.input_path = option == 'f' ? optarg : config.input_path;
        config.target_env = option == 'e' ? optarg : config.target_env;
        config.memory_limit += option == 'm' ? value << 20 : 0;
        config.crash_exit_code += option == 'x' ? value : 0;
        config.kill_signal += option == 'k' ? value : 0;
        config.start_timeout_ms += option == 's' ? value : 0;
        config.no_fork_server |= option == 'a';
        config.rewind = option == 'r' ? REWIND_ON : config.rewind;
        config.real_chance |= option == 'c';
        if (option == 'n')
            endpoint_parse(optarg, &config.net);
        config.skip_binary_check |= option == 'b';
    }
    config.has_crash_exit_code = config.crash_exit_code != 0;
    config.argv = argv + optind;
    signal(SIGINT, on_interrupt);
    ex = exec_open(&config);
    char *line = NULL;
    for (size_t room = 0; ex && getline(&line, &room, stdin) > 0; fflush(stdout)) {
        obey(strtok(line, " \n"));
        putchar('\n');
        interrupted = 0;
    }
    free(line);
    exec_close(ex);
    return 0;
}
