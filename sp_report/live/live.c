#include "sp_report/live/live.h"

#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_base/fail.h"
#include "sp_engine/exec/endpoint.h"
#include "sp_engine/session/conversation.h"
#include "sp_report/live/player.h"
#include "sp_report/triage/hook.h"
#include "sp_report/triage/listing.h"
#include "sp_report/triage/symbols.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#define STACK_MS 1000

/*VIEW*/
#include <net/if.h>
#include <sys/ioctl.h>
static char *enter_network(void) {
    if (unshare(CLONE_NEWNET))
        return xstrdup(strerror(errno));
    ioctl(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), SIOCSIFFLAGS,
          &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP});
    return NULL;
}
/*END*/

static bool is_in_use(const struct sp_endpoint *endpoint) {
    struct listeners all = listeners_find();
    bool is_used = false;
    for (size_t i = 0; i < all.count; i++)
        is_used |= listener_is_at(&all.items[i], endpoint);
    free(all.items);
    return is_used;
}

/* Returns whether the network is ours alone. */
static bool withdraw(const struct exec_config *target) {
    bool was_in_use = is_in_use(&target->net);
    char *obstacle = enter_network(), *endpoint = endpoint_text(&target->net);
    bool is_alone = !obstacle;
    /* A path is the same in every network, and a server takes it over without asking. */
    bool has_path = target->net.transport == SP_UNIX && *target->net.path != '@';
    if (was_in_use && (obstacle || has_path))
        die("Another program listens at %s%s%s.\n"
            "  Stop it, or give the target and --net another socket.",
            endpoint, obstacle ? ", and there is no private network here: " : "",
            obstacle ? obstacle : "");
    if (obstacle)
        note("There is no private network here (%s), so the program uses this machine's: others "
             "can reach its ports, and it can reach theirs.",
             obstacle);
    free(obstacle);
    free(endpoint);
    return is_alone;
}

/* For the caller to free. Call it once the family has ended, since it starts a symboliser. */
static char *explain(struct report *report, const struct exec_config *target) {
    struct symbols *symbols = NULL;
    if (report->frame_count) {
        symbols = symbols_open(target->keep_going, target->context);
        symbols_look_up(symbols, report, report->frame_count);
    }
    char *text = NULL;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));
    report_render(report, out);
    fclose(out);
    if (symbols)
        symbols_close(symbols);
    char *clean = escape_to_utf8(must(text));
    make_loggable(clean);
    free(text);
    return clean;
}

static void print_conversation(const struct player *player, struct bytes session) {
    char *text = conversation_text(&(struct conversation){session, wires_transcript(player->wires),
                                                          player->is_client, SP_LINE_BYTES, 0});
    make_loggable(text);
    puts(text);
    free(text);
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

/* Ends the family and the wires, and says how it fared. `trouble` is why nothing was played, or
 * NULL. */
static enum rerun conclude(struct player *player, const char *trouble) {
    const struct exec_config *target = player->target;
    struct family_news news = *family_tend(player->family);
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
    if (has_crashed || hangs || (news.is_gone && news.end_status)) {
        char *text = explain(&report, target);
        puts(text);
        free(text);
    }
    for (size_t i = 0; i < player->remarks.count; i++)
        note("%s", player->remarks.items[i]);
    tell_ending(player, &news, &report);
    report_free(&report);
    return hangs ? RERUN_HANG : has_crashed ? RERUN_CRASH : RERUN_CLEAN;
}

enum rerun live_play(const struct exec_config *target, bool is_client, const struct bytes *sessions,
                     size_t count) {
    struct exec_config config = *target;
    struct hooking hooking;
    struct player player = {&config, &hooking, .is_client = is_client, .is_alone = withdraw(target),
                            .wires = wires_new()};
    hooking_open(&hooking, &config);
    char *variables = xformat("%s " HOOK_FILE_VARIABLE "=%s " HOOK_STAYS_VARIABLE "=1",
                              target->target_env ? target->target_env : "", hooking.errors.path);
    config.target_env = variables;
    if (is_client && !wires_listen(player.wires, &config.net))
        die("Cannot listen for the client: %s.\n  Give the client and --net another socket.",
            strerror(errno));
    player.family = family_start(&config);
    char *trouble = player_await(&player);
    for (size_t i = 0; !trouble && i < count && !player.hangs; i++) {
        if (i && family_tend(player.family)->has_crashed)
            break;
        if (i)
            wires_forget(player.wires);
        player_play(&player, sessions[i]);
        print_conversation(&player, sessions[i]);
    }
    bool is_abandoned = !config.keep_going(config.context);
    if (is_client && !trouble && !wires_has_been_used(player.wires))
        trouble =
            xstrdup("The client never connected.\n  Point it at 127.0.0.1, and the port of --net.");
    enum rerun rerun = conclude(&player, is_abandoned ? NULL : trouble);
    player_free(&player);
    hooking_close(&hooking);
    free(variables);
    free(trouble);
    return is_abandoned ? RERUN_ABANDONED : rerun;
}
