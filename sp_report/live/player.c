#include "sp_report/live/player.h"

#include "sp_base/alloc.h"
#include "sp_base/monotonic.h"
#include "sp_engine/exec/endpoint.h"
#include "sp_engine/session/sessions.h"

#include <errno.h>

/* A target that has said nothing may be about to, after a short timer; longer if it is asleep. */
#define SILENCE_MS 30
#define SLEEP_MS 1000
#define IDLE_SLEEP_MS 150
/* One that has answered, and yet works on, may have other work. */
#define AFTER_REPLY_MS 500
/* For a token, a connection or a port that the session counts on. */
#define PATIENCE_MS 2000
/* One look at the threads may miss work that passes from one to another. */
#define QUIET_LOOKS 2
#define LARGEST_DATAGRAM 65507
#define LONGEST_PAUSE_MS 10000
#define SHORTENED_PAUSE_MS 1000

static uint64_t ms_since(uint64_t ns) {
    return (monotonic_ns() - ns) / NS_PER_MS;
}

static bool can_go_on(struct player *player) {
    const struct family_news *news = family_tend(player->family);
    hooking_trim(player->hooking);
    return !news->has_crashed && !news->is_gone && !player->hangs && exec_may_wait(player->target);
}

/* Takes over the text. */
static void remark(struct player *player, char *text) {
    for (size_t i = 0; i < player->remarks.count; i++)
        if (strcmp(player->remarks.items[i], text) == 0) {
            free(text);
            return;
        }
    names_add(&player->remarks, text);
}

void player_hear_dial(void *context, const struct address *address) {
    struct player *player = context;
    if (!player->is_playing)
        return;
    if (player->is_alone && address_is_local(address))
        wires_expect_side(player->wires, address);
    else
        remark(player,
               xstrdup("The target made a connection of its own that could not be "
                       "answered here, as it is when fuzzed. It may have gone another way."));
}

void player_pass_time(struct player *player, uint64_t ms) {
    for (uint64_t began = monotonic_ns(); ms_since(began) < ms && can_go_on(player);)
        wires_hear(player->wires, 1);
}

/* Waits until the target has done what it will about the last event. */
static void settle(struct player *player, bool expects_reply) {
    uint64_t began = monotonic_ns();
    bool has_spoken = false;
    for (int quiet = 0; can_go_on(player);) {
        bool speaks = wires_hear(player->wires, 1);
        enum activity activity = speaks ? ACTIVITY_WORKS : family_activity(player->family);
        has_spoken |= speaks;
        quiet = activity == ACTIVITY_WORKS ? 0 : quiet + 1;
        uint64_t ms = ms_since(began), grace = activity != ACTIVITY_SLEEPS ? SILENCE_MS
                                               : player->sleeps_when_idle  ? IDLE_SLEEP_MS
                                                                           : SLEEP_MS;
        if ((quiet >= QUIET_LOOKS && (has_spoken || !expects_reply || ms >= grace)) ||
            (has_spoken && ms >= AFTER_REPLY_MS))
            break;
        player->hangs = !quiet && !has_spoken && ms >= player->target->timeout_ms;
    }
    while (ms_since(began) < AFTER_REPLY_MS && wires_hear(player->wires, 0))
        continue;
}

static bool is_known(const struct player *player, const struct listener *listener) {
    for (size_t i = 0; i < player->known.count; i++)
        if (player->known.items[i].inode == listener->inode)
            return true;
    return false;
}

/* Only the target's own sockets count, so that we never talk to anybody else. One that it has
 * closed keeps its place in the list, with no inode. */
static void find_listeners(struct player *player) {
    struct listeners now = listeners_find(), *known = &player->known;
    for (struct listener *old = known->items; old < known->items + known->count; old++) {
        size_t i = 0;
        while (i < now.count && now.items[i].inode != old->inode)
            i++;
        old->inode = i < now.count ? old->inode : 0;
    }
    for (const struct listener *one = now.items; one < now.items + now.count; one++) {
        if (is_known(player, one) || wires_has_socket(player->wires, one->inode) ||
            !(player->is_alone || family_has_socket(player->family, one->inode)))
            continue;
        known->items = grow(known->items, &known->capacity, known->count + 1, sizeof *one);
        known->items[known->count++] = *one;
    }
    free(now.items);
}

/* The best of the target's sockets at the endpoint, or NULL. */
static const struct listener *find_endpoint(struct player *player) {
    const struct listener *best = NULL;
    find_listeners(player);
    for (const struct listener *one = player->known.items;
         one < player->known.items + player->known.count; one++)
        if (one->inode && listener_is_at(one, &player->target->net) &&
            (!best || !address_is_local(&best->address) ||
             (best->address.any.sa_family == AF_INET6 && address_is_local(&one->address))))
            best = one;
    return best;
}

static char *explain_absence(struct player *player) {
    char *wanted = endpoint_text(&player->target->net), *others = NULL;
    for (size_t i = 0; i < player->known.count; i++) {
        char *other = endpoint_text(&player->known.items[i].endpoint);
        if (player->known.items[i].inode && !(others && strstr(others, other)))
            append_text(&others, ", ", other);
        free(other);
    }
    char *text =
        others
            ? xformat("The server listens at %s, but not at %s.\n  Give --net one of those.",
                      others, wanted)
            : xformat("The program %s at %s.\n  Check its command and its configuration. If it "
                      "is a client, give --client.",
                      can_go_on(player) ? "does not listen" : "ended before it listened", wanted);
    free(wanted);
    free(others);
    return text;
}

char *player_await(struct player *player) {
    const struct listener *found = NULL;
    uint64_t began = monotonic_ns(), last_active = began;
    while (!player->is_client && !(found = find_endpoint(player))) {
        if (family_activity(player->family) != ACTIVITY_WAITS)
            last_active = monotonic_ns();
        /* One that waits, with no port at all, may be waiting for a name server. */
        if (!can_go_on(player) || ms_since(began) > player->target->start_timeout_ms ||
            ms_since(last_active) > (player->known.count ? PATIENCE_MS : 6 * PATIENCE_MS))
            return explain_absence(player);
        player_pass_time(player, 2);
    }
    if (found)
        player->endpoint = *found;
    settle(player, player->is_client);
    if (found && (found = find_endpoint(player)))
        player->endpoint = *found;
    player->sleeps_when_idle = family_activity(player->family) == ACTIVITY_SLEEPS;
    player->known_at_start = player->known.count;
    if (player->is_client || address_is_local(&player->endpoint.address))
        return NULL;
    return xstrdup("The server listens at an address that is not of loopback.\n"
                   "  Configure it for 127.0.0.1.");
}

static const struct listener *find_side(struct player *player) {
    find_listeners(player);
    for (size_t i = player->known.count; i-- > player->known_at_start;)
        if (player->known.items[i].inode && address_is_local(&player->known.items[i].address) &&
            player->known.items[i].type != SOCK_DGRAM)
            return &player->known.items[i];
    return NULL;
}

static void await_client(struct player *player, uint32_t connection) {
    for (uint64_t began = monotonic_ns(); !wires_is_open(player->wires, connection) &&
                                          !player->has_missed_client &&
                                          ms_since(began) < PATIENCE_MS && can_go_on(player);)
        wires_hear(player->wires, 1);
    player->has_missed_client = !wires_is_open(player->wires, connection);
}

static void open_connection(struct player *player, uint32_t connection) {
    const struct listener *listener = connection == SP_SIDE ? find_side(player) : &player->endpoint;
    if (!listener) {
        remark(player,
               xstrdup("Messages on the side connection were left out. The target had no new "
                       "port and no connection of its own, and datagrams are not played."));
    } else if (player->is_client && connection != SP_SIDE) {
        await_client(player, connection);
        if (!wires_is_open(player->wires, connection))
            remark(player, xformat("Messages on connection %u were left out, since the client did "
                                   "not have it open.",
                                   connection));
    } else {
        /* Once the server has let go of its port, it may be anybody's. */
        if (connection != SP_SIDE)
            listener = find_endpoint(player);
        errno = ECONNREFUSED;
        if (!listener || !wires_connect(player->wires, connection, listener))
            remark(player, xformat("A connection could not be opened: %s.", strerror(errno)));
    }
    if (wires_is_open(player->wires, connection))
        settle(player, !listener || listener->type != SOCK_DGRAM);
}

static bool lacks_token(const struct player *player, struct bytes session,
                        const struct sp_event *message) {
    struct piece piece;
    for (size_t at = message->body; at < message->end; at += piece.bytes.size)
        if ((piece = session_piece(session.data, at, message->end)).kind == PIECE_ECHO &&
            !sp_transcript_find(wires_transcript(player->wires), &piece.echo, message->connection,
                                &(size_t){0}))
            return true;
    return false;
}

/* A mutant's echo may stand for nothing, so the wait is not made again after it was in vain. */
static void await_tokens(struct player *player, struct bytes session,
                         const struct sp_event *message) {
    for (uint64_t began = monotonic_ns(); lacks_token(player, session, message);) {
        if (player->has_missed_token || ms_since(began) >= PATIENCE_MS || !can_go_on(player)) {
            player->has_missed_token = true;
            remark(player,
                   xstrdup("An echo found no token in the replies, and stood for nothing."));
            return;
        }
        if (wires_hear(player->wires, 1))
            settle(player, false);
    }
}

static void send_message(struct player *player, struct bytes session,
                         const struct sp_event *event) {
    /* As on the simulated network, it stays closed until the session closes it too. */
    if (wires_is_hung_up(player->wires, event->connection) && !player->is_client)
        return;
    if (!wires_is_open(player->wires, event->connection))
        open_connection(player, event->connection);
    if (wires_is_open(player->wires, event->connection))
        await_tokens(player, session, event);
    if (!can_go_on(player))
        return;
    wires_set_place(player->wires, event->end);
    bool is_datagram = event->connection != SP_SIDE && (player->target->net.transport == SP_UDP ||
                                                        player->endpoint.type == SOCK_DGRAM);
    size_t room = is_datagram ? LARGEST_DATAGRAM : SP_MESSAGE_LIMIT;
    uint8_t *data = xrealloc(NULL, room, 1);
    struct bytes message = {data, sp_transcript_expand(wires_transcript(player->wires),
                                                       session.data, event, data, room)};
    size_t sent = 0;
    if ((message.size || is_datagram) && wires_is_open(player->wires, event->connection)) {
        wires_note_message(player->wires, event->connection, message);
        for (uint64_t began = monotonic_ns();
             (sent += wires_write(player->wires, event->connection,
                                  (struct bytes){data + sent, message.size - sent})) <
                 message.size &&
             ms_since(began) < PATIENCE_MS && can_go_on(player);)
            wires_hear(player->wires, 1);
        if (sent < message.size)
            remark(player, xstrdup("The target did not read the whole of a long message."));
        settle(player, true);
    }
    free(data);
}

static void close_connection(struct player *player, uint32_t connection) {
    bool was_open = wires_is_open(player->wires, connection);
    if (!can_go_on(player) || !(was_open || wires_is_hung_up(player->wires, connection)))
        return;
    wires_close(player->wires, connection);
    if (was_open)
        settle(player, false);
}

static void pause_for(struct player *player, uint32_t seconds) {
    uint64_t ms = UINT64_C(1000) * seconds;
    if (ms > MAX(LONGEST_PAUSE_MS, player->target->timeout_ms)) {
        remark(player,
               xformat("A pause of %u s was cut to 1 s, so no time-out of that length came. "
                       "To wait it out, give -t %u000.",
                       seconds, seconds));
        ms = SHORTENED_PAUSE_MS;
    }
    wires_note_pause(player->wires, (uint32_t)(ms / 1000));
    player_pass_time(player, ms);
    settle(player, false);
}

void player_play(struct player *player, struct bytes session) {
    struct sp_event event = {0};
    player->is_playing = true;
    for (size_t count = 0; count < SP_SESSION_EVENT_LIMIT && can_go_on(player) &&
                           sp_session_read(session.data, (uint32_t)session.size, event.end, &event);
         count++) {
        wires_set_place(player->wires, event.kind == SP_SEND ? event.start : event.end);
        if (event.kind == SP_SEND)
            send_message(player, session, &event);
        else if (event.kind == SP_CLOSE)
            close_connection(player, event.connection);
        else
            pause_for(player, event.seconds);
    }
    for (uint32_t connection = 0; connection < SP_CONNECTIONS; connection++)
        close_connection(player, connection);
    settle(player, true);
}

void player_free(struct player *player) {
    free(player->known.items);
    names_free(&player->remarks);
}
