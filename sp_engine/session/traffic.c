#include "sp_engine/session/traffic.h"

#include "sp_abi/session.h"
#include "sp_base/alloc.h"

#include <netinet/tcp.h>
#include <search.h>

/* The server's port is no part of it, since over UDP the answer may come from another. */
struct flow_key {
    uint8_t client[ADDRESS_SIZE], server[ADDRESS_SIZE];
    uint16_t client_port;
};

/* One direction. Places in it are sequence numbers that do not wrap. */
struct stream {
    bool is_known, has_start;
    int64_t latest, start;
};

/* The latest connection between two ends. */
struct flow {
    struct flow_key key;
    uint32_t number;
    bool has_ended;
    struct stream streams[2]; /* The client's, then the server's. */
};

struct segment {
    enum utterance_kind kind;
    uint32_t flow, time; /* The time is the packet's number. */
    bool by_server, is_pushed;
    int64_t place;
    size_t text, size;
};

struct traffic {
    enum sp_transport transport;
    uint16_t port;
    void *flows; /* A tree for tsearch(). */
    uint32_t flow_count, time;
    struct segment *segments;
    size_t count, capacity;
    uint8_t *text;
    size_t text_size, text_capacity;
};

struct traffic *traffic_new(enum sp_transport transport, uint16_t port) {
    struct traffic *traffic = xcalloc(1, sizeof *traffic);
    *traffic = (struct traffic){.transport = transport, .port = port};
    return traffic;
}

bool traffic_is_full(const struct traffic *traffic) {
    return traffic->count >= TRAFFIC_PACKET_LIMIT;
}

static int by_key(const void *left, const void *right) {
    return memcmp(left, right, sizeof(struct flow_key));
}

static struct flow *find_flow(struct traffic *traffic, const struct packet *packet, bool by_server,
                              bool may_add) {
    const struct packet_end *client = by_server ? &packet->to : &packet->from;
    const struct packet_end *server = by_server ? &packet->from : &packet->to;
    if (server->port != traffic->port && (may_add || traffic->transport == SP_TCP))
        return NULL;
    struct flow flow = {.key.client_port = client->port, .number = traffic->flow_count};
    memcpy(flow.key.client, client->address, ADDRESS_SIZE);
    memcpy(flow.key.server, server->address, ADDRESS_SIZE);
    struct flow **found = tfind(&flow, &traffic->flows, by_key);
    if (!found && may_add) {
        found = must(tsearch(xmemdup(&flow, sizeof flow), &traffic->flows, by_key));
        traffic->flow_count++;
    }
    return found ? *found : NULL;
}

static void add_segment(struct traffic *traffic, struct segment segment, struct bytes data) {
    segment.time = traffic->time;
    segment.text = traffic->text_size;
    segment.size = data.size;
    traffic->text = grow(traffic->text, &traffic->text_capacity, segment.text + data.size + 1, 1);
    memcpy(traffic->text + segment.text, data.data, data.size);
    traffic->text_size += data.size;
    traffic->segments =
        grow(traffic->segments, &traffic->capacity, traffic->count + 1, sizeof segment);
    traffic->segments[traffic->count++] = segment;
}

static void add_tcp(struct traffic *traffic, struct flow *flow, const struct packet *packet,
                    bool by_server) {
    struct stream *stream = &flow->streams[by_server];
    bool opens = packet->flags & TH_SYN;
    uint32_t first = packet->sequence + opens;
    /* The client uses its port again. */
    if (opens && !by_server && stream->is_known &&
        (stream->has_start ? first != (uint32_t)stream->start : flow->has_ended))
        *flow = (struct flow){.key = flow->key, .number = traffic->flow_count++};
    int64_t place =
        stream->is_known ? stream->latest + (int32_t)(first - (uint32_t)stream->latest) : first;
    struct segment segment = {UTTERED_OPEN, flow->number, .by_server = by_server, .place = place};
    struct bytes data = packet->payload, nothing = {data.data, 0};
    if (opens && !stream->has_start) {
        *stream = (struct stream){.has_start = true, .start = place};
        add_segment(traffic, segment, nothing);
    }
    /* A reset need not have a number in the stream, and its data is not delivered. */
    if (!(packet->flags & TH_RST)) {
        stream->is_known = true;
        stream->latest = place;
        segment.kind = UTTERED_DATA;
        segment.is_pushed = packet->flags & TH_PUSH;
        if (data.size)
            add_segment(traffic, segment, data);
    }
    if (packet->flags & (TH_FIN | TH_RST)) {
        flow->has_ended = true;
        segment.kind = UTTERED_CLOSE;
        add_segment(traffic, segment, nothing);
    }
}

bool traffic_add(struct traffic *traffic, const struct packet *packet) {
    if (packet->transport != traffic->transport)
        return false;
    struct flow *flow = NULL;
    bool by_server = false;
    /* Where both ends have the port, the first to speak is the client. */
    for (int turn = 0; turn < 4 && !flow; turn++)
        flow = find_flow(traffic, packet, by_server = turn % 2, turn >= 2);
    if (!flow)
        return false;
    traffic->time++;
    if (packet->transport == SP_TCP)
        add_tcp(traffic, flow, packet, by_server);
    else if (packet->payload.size && !packet->is_fragment)
        add_segment(
            traffic,
            (struct segment){UTTERED_DATA, flow->number, .by_server = by_server, .is_pushed = true},
            packet->payload);
    return true;
}

static int by_stream(const void *left, const void *right) {
    const struct segment *a = left, *b = right;
    return a->flow != b->flow             ? ORDER(a->flow, b->flow)
           : a->by_server != b->by_server ? ORDER(a->by_server, b->by_server)
           : a->kind != b->kind           ? ORDER(a->kind, b->kind)
           : a->place != b->place         ? ORDER(a->place, b->place)
                                          : ORDER(a->time, b->time);
}

static int by_time(const void *left, const void *right) {
    const struct segment *a = left, *b = right;
    return a->time != b->time ? ORDER(a->time, b->time) : by_stream(left, right);
}

/* Takes out what was sent twice, and holds back what came early. Returns the number of gaps. */
static size_t mend_streams(struct traffic *traffic) {
    qsort(traffic->segments, traffic->count, sizeof(struct segment), by_stream);
    size_t gaps = 0, kept = 0;
    for (size_t i = 0; i < traffic->count; i++) {
        struct segment segment = traffic->segments[i];
        const struct segment *last = kept ? &traffic->segments[kept - 1] : NULL;
        if (last && last->flow == segment.flow && last->by_server == segment.by_server) {
            int64_t end = last->place + (int64_t)last->size;
            size_t repeated = (size_t)MAX(end - segment.place, 0);
            if (segment.kind == UTTERED_DATA ? repeated >= segment.size
                                             : last->kind == segment.kind)
                continue;
            if (segment.kind == UTTERED_DATA) {
                gaps += segment.place > end;
                segment.place += (int64_t)repeated;
                segment.text += repeated;
                segment.size -= repeated;
            }
            segment.time = MAX(segment.time, last->time);
        }
        traffic->segments[kept++] = segment;
    }
    traffic->count = kept;
    qsort(traffic->segments, kept, sizeof(struct segment), by_time);
    return gaps;
}

struct utterances traffic_finish(struct traffic *traffic) {
    struct utterances all = {.items = xcalloc(traffic->count + 1, sizeof *all.items),
                             .flow_count = traffic->flow_count,
                             .text = xrealloc(NULL, traffic->text_size + 1, 1)};
    if (traffic->transport == SP_TCP && traffic->count)
        all.gaps = mend_streams(traffic);
    bool *has_data = xcalloc(all.flow_count + 1, sizeof *has_data), goes_on = false;
    for (size_t i = 0; i < traffic->count; i++)
        has_data[traffic->segments[i].flow] |= traffic->segments[i].kind == UTTERED_DATA;
    uint8_t *end = all.text;
    for (size_t i = 0; i < traffic->count; i++) {
        const struct segment *segment = &traffic->segments[i];
        struct utterance *last = &all.items[all.count - !!all.count];
        if (!has_data[segment->flow])
            continue;
        /* TCP sets PSH on the last segment of each write. */
        if (!goes_on || segment->kind != UTTERED_DATA || last->flow != segment->flow ||
            last->by_server != segment->by_server ||
            last->data.size + segment->size > SP_MESSAGE_LIMIT)
            *(last = &all.items[all.count++]) =
                (struct utterance){segment->kind, segment->flow, segment->by_server, {end, 0}};
        end = mempcpy(end, traffic->text + segment->text, segment->size);
        last->data.size += segment->size;
        goes_on = segment->kind == UTTERED_DATA && !segment->is_pushed;
    }
    free(has_data);
    tdestroy(traffic->flows, free);
    free(traffic->segments);
    free(traffic->text);
    free(traffic);
    return all;
}

void utterances_free(struct utterances *utterances) {
    free(utterances->items);
    free(utterances->text);
}
