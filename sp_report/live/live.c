#include "sp_report/live/live.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/session/conversation.h"
#include "sp_report/live/player.h"
#include "sp_report/live/seclusion.h"
#include "sp_report/triage/hook.h"
#include "sp_report/triage/listing.h"
#include "sp_report/triage/symbols.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#define STACK_MS 1000

struct performance {
    const struct exec_config *target;
    bool is_client;
    const struct bytes *sessions;
    size_t count;
};

/* For the caller to free. Call it once the family has ended, since it starts a symboliser. */
static char *explain(struct report *report, const struct exec_config *target) {
    struct symbols *symbols = NULL;
    if (report->frame_count) {
        symbols = symbols_open(target->keep_going, target->context);
        symbols_look_up(symbols, report, report->frame_count);
    }
    char *text = report_render(report);
    if (symbols)
        symbols_close(symbols);
    return text;
}

static void print_conversation(const struct player *player, struct bytes session) {
    print_loggable(conversation_text(&(struct conversation){
        session, wires_transcript(player->wires), player->is_client, SP_LINE_BYTES, 0}));
}

static void tell_ending(const struct player *player, const struct family_news *news,
                        const struct report *report) {
    const char *who = player->is_client ? "client" : "server";
    int status = news->end_status;
    if (player->hangs)
        note("The %s was still at work after %u ms, and had said nothing.", who,
             player->target->timeout_ms);
    else if (news->has_crashed && !report->frame_count)
        note("A process of the %s crashed (%s); no stack was printed.", who,
             news->signal ? strsignal(news->signal) : "by its exit code");
    else if (news->is_gone && !news->has_crashed && WIFSIGNALED(status))
        note("The %s was ended by a signal: %s.", who, strsignal(WTERMSIG(status)));
    else if (news->is_gone && !news->has_crashed && (!player->is_client || status))
        note("The %s ended, with exit status %d.", who, WEXITSTATUS(status));
    if (!news->is_traced && !news->has_crashed && !*report->kind)
        note("ptrace() is forbidden here, so a child process that crashed without a report would "
             "have gone unseen.");
}

/* Ends the family and the wires, says how the target fared, and returns whether it failed.
 * `trouble` is why nothing was played, or NULL. */
static bool conclude(struct player *player, const char *trouble) {
    const struct exec_config *target = player->target;
    /* A sanitizer takes a while over its report. */
    if (family_tend(player->family)->fault)
        player_pass_time(player, STACK_MS);
    struct family_news news = *family_tend(player->family);
    if (news.fault && !news.has_crashed) {
        news.has_crashed = true;
        news.signal = news.fault;
    }
    bool hangs = player->hangs;
    if (hangs) {
        family_interrupt(player->family, HOOK_HANG_SIGNAL);
        player->hangs = false;
        player_pass_time(player, STACK_MS);
        player->hangs = true;
    }
    family_end(player->family);
    wires_free(player->wires);
    struct report report;
    hooking_read(player->hooking, &report);
    if (trouble) {
        listing_quote(explain(&report, target));
        die("%s", trouble);
    }
    bool has_crashed = news.has_crashed || (!news.is_traced && *report.kind);
    if (has_crashed || hangs || (news.is_gone && news.end_status))
        print_loggable(explain(&report, target));
    for (size_t i = 0; i < player->remarks.count; i++)
        note("%s", player->remarks.items[i]);
    tell_ending(player, &news, &report);
    report_free(&report);
    if (hangs || has_crashed)
        printf("[-] The target %s, over a real socket.\n", hangs ? "timed out" : "crashed");
    return hangs || has_crashed;
}

static bool perform(void *context, bool is_alone) {
    const struct performance *what = context;
    const struct exec_config *target = what->target;
    struct exec_config config = *target;
    struct hooking hooking;
    bool is_client = what->is_client;
    struct player player = {&config, &hooking, .is_client = is_client, .is_alone = is_alone,
                            .wires = wires_new()};
    hooking_open(&hooking, &config);
    char *variables = xformat("%s " HOOK_FILE_VARIABLE "=%s " HOOK_STAYS_VARIABLE "=1",
                              target->target_env ? target->target_env : "", hooking.errors.path);
    config.target_env = variables;
    if (is_client && !wires_listen(player.wires, &config.net))
        die("Cannot listen for the client: %s.\n  Give the client and --net another socket.",
            strerror(errno));
    player.family = family_start(&config, player_hear_dial, &player);
    char *trouble = player_await(&player);
    for (size_t i = 0; !trouble && i < what->count && !player.hangs; i++) {
        if (i && family_tend(player.family)->has_crashed)
            break;
        if (i)
            wires_forget(player.wires);
        player_play(&player, what->sessions[i]);
        print_conversation(&player, what->sessions[i]);
    }
    if (is_client && !trouble && !wires_has_been_used(player.wires))
        trouble =
            xstrdup("The client never connected.\n  Point it at 127.0.0.1, and the port of --net.");
    bool has_failed = conclude(&player, config.keep_going(config.context)
                                            ? trouble
                                            : "Interrupted before the session had ended.");
    player_free(&player);
    hooking_close(&hooking);
    free(variables);
    free(trouble);
    return has_failed;
}

bool live_play(const struct exec_config *target, bool is_client, const struct bytes *sessions,
               size_t count) {
    return seclusion_run(target, perform,
                         &(struct performance){target, is_client, sessions, count});
}
