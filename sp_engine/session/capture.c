#include "sp_engine/session/capture.h"

#include "sp_base/alloc.h"
#include "sp_engine/session/casting.h"

#include <netinet/tcp.h>
#include <pcap/pcap.h>

#define PORTS (UINT16_MAX + 1)
#define NAMED_PORTS 8

/* A service is a port at which something listens: those of TCP, then those of UDP. */
struct survey {
    uint32_t packets[2 * PORTS];
    size_t services;
};

struct reader {
    struct bytes file;
    struct sessions *sessions;
    struct survey *survey;   /* Either this, */
    struct traffic *traffic; /* or this gets the packets. */
    size_t frames, matched, cut, fragments;
    char *damage;
};

bool capture_recognise(struct bytes file) {
    /* Times in microseconds, in nanoseconds, and as some patched kernels wrote them; and pcapng. */
    static const uint32_t magics[] = {0xa1b2c3d4, 0xa1b23c4d, 0xa1b2cd34, 0x0a0d0d0a};
    uint32_t magic = 0;
    if (file.size >= sizeof magic)
        memcpy(&magic, file.data, sizeof magic);
    for (size_t i = 0; i < ARRAY_LEN(magics); i++)
        if (magic == magics[i] || __builtin_bswap32(magic) == magics[i])
            return true;
    return false;
}

static void remark(const struct reader *reader, char *text) {
    names_add(&reader->sessions->remarks, text);
}

/* Without a handshake, the lower port is the likelier to be the server's. */
static void survey_add(struct survey *survey, const struct packet *packet) {
    uint32_t *packets = survey->packets + (packet->transport == SP_UDP ? PORTS : 0);
    uint16_t from = packet->from.port, to = packet->to.port;
    uint16_t port = packet->flags & TH_SYN ? packet->flags & TH_ACK ? from : to
                    : packets[to]          ? to
                    : packets[from]        ? from
                                           : MIN(from, to);
    if (packet->payload.size || packet->flags & TH_SYN)
        survey->services += !packets[port]++;
}

/* Takes it out of the survey. */
static struct sp_endpoint take_busiest(struct survey *survey, uint32_t *packets) {
    size_t best = 0;
    for (size_t i = 0; i < ARRAY_LEN(survey->packets); i++)
        best = survey->packets[i] > survey->packets[best] ? i : best;
    *packets = survey->packets[best];
    survey->packets[best] = 0;
    return (struct sp_endpoint){.transport = best < PORTS ? SP_TCP : SP_UDP, .port = best % PORTS};
}

static const char *name_of(const struct sp_endpoint *endpoint) {
    return endpoint->transport == SP_UDP ? "udp" : "tcp";
}

static char *list_services(struct survey *survey) {
    char *list = NULL;
    for (size_t i = 0; i < MIN(survey->services, NAMED_PORTS); i++) {
        uint32_t packets;
        struct sp_endpoint endpoint = take_busiest(survey, &packets);
        char *item = xformat("%s:%u (%u packet%s)", name_of(&endpoint), endpoint.port, packets,
                             packets == 1 ? "" : "s");
        append_text(&list, ", ", item);
        free(item);
    }
    if (survey->services > NAMED_PORTS)
        append_text(&list, " ", "and more");
    return list;
}

static void take_frame(struct reader *reader, int link, struct bytes frame) {
    struct packet packet;
    reader->frames++;
    if (!packet_decode(link, frame, &packet))
        return;
    if (reader->survey) {
        survey_add(reader->survey, &packet);
    } else if (traffic_add(reader->traffic, &packet)) {
        reader->matched++;
        reader->cut += packet.is_cut;
        reader->fragments += packet.is_fragment;
    }
}

/* Returns false, with a remark, if no frame can be read. */
static bool read_frames(struct reader *reader) {
    char error[PCAP_ERRBUF_SIZE];
    FILE *stream = must(fmemopen((void *)reader->file.data, reader->file.size, "r"));
    pcap_t *capture = pcap_fopen_offline(stream, error);
    if (!capture) {
        fclose(stream);
        remark(reader, xformat("is a damaged capture (%s). Copy it again, as a binary file, or "
                               "capture anew.",
                               error));
        return false;
    }
    int link = pcap_datalink(capture), status = 0;
    const char *link_name = pcap_datalink_val_to_description(link);
    if (!packet_link_is_known(link))
        remark(reader, xformat("is a capture of link type %d (%s), which cannot be read. Capture "
                               "on Ethernet or loopback, or with tcpdump -i any.",
                               link, link_name ? link_name : "unknown"));
    struct pcap_pkthdr *header;
    const uint8_t *frame;
    reader->frames = 0;
    while (packet_link_is_known(link) && (reader->survey || !traffic_is_full(reader->traffic)) &&
           (status = pcap_next_ex(capture, &header, &frame)) == 1)
        take_frame(reader, link, (struct bytes){frame, header->caplen});
    if (status == PCAP_ERROR && !reader->damage)
        reader->damage = xstrdup(pcap_geterr(capture));
    pcap_close(capture);
    return packet_link_is_known(link);
}

/* Returns false if there is not just one service to take for the endpoint. `wanted` has been looked
 * for in vain if it has a port. */
static bool choose_service(struct reader *reader, struct sp_endpoint *wanted) {
    struct survey *survey = reader->survey = xcalloc(1, sizeof *survey);
    bool is_read = read_frames(reader),
         is_chosen = is_read && !wanted->port && survey->services == 1;
    char *list = is_chosen ? NULL : list_services(survey);
    if (is_chosen)
        *wanted = take_busiest(survey, &(uint32_t){0});
    else if (list && wanted->port)
        remark(reader, xformat("has no traffic of %s:%u, only of %s. Give --net one of those, and "
                               "the target the same port, or capture anew.",
                               name_of(wanted), wanted->port, list));
    else if (list && !wanted->transport)
        remark(reader, xformat("has traffic of %s. Give --net one of those.", list));
    else if (list)
        remark(reader, xformat("has traffic of %s, and --net names no port. Keep one of them, as "
                               "with tcpdump -r FILE -w NEW port N.",
                               list));
    else if (is_read && (reader->frames || !reader->damage))
        remark(reader, xformat("has %zu packets, and no data of TCP or UDP. Capture on the "
                               "interface that the client uses, as with tcpdump -i lo.",
                               reader->frames));
    free(list);
    free(survey);
    reader->survey = NULL;
    return is_chosen;
}

static void remark_on_losses(const struct reader *reader, size_t gaps) {
    if (reader->cut)
        remark(reader, xformat("has only the start of %zu packets, so their messages are "
                               "incomplete. Capture with tcpdump -s 0.",
                               reader->cut));
    else if (reader->fragments)
        remark(reader, xformat("has %zu packets in IP fragments, which are not put together. "
                               "Capture on loopback, where there are none.",
                               reader->fragments));
    else if (gaps)
        remark(reader, xformat("lacks bytes of its streams in %zu places, so some messages are "
                               "incomplete. Capture with a larger buffer (tcpdump -B).",
                               gaps));
}

static void import_service(struct reader *reader, const struct import_request *request) {
    struct sp_endpoint endpoint = request->endpoint;
    reader->traffic = traffic_new(endpoint.transport, endpoint.port);
    bool is_read = read_frames(reader), is_whole = !traffic_is_full(reader->traffic);
    struct utterances utterances = traffic_finish(reader->traffic);
    if (is_read && !reader->matched)
        choose_service(reader, &endpoint);
    is_whole &= casting_make(&utterances, request, reader->sessions);
    remark_on_losses(reader, utterances.gaps);
    if (reader->matched && !reader->sessions->count)
        remark(reader, xformat("has packets of %s:%u, but no data from its %s. Capture both "
                               "directions, while the client is in use.",
                               name_of(&endpoint), endpoint.port,
                               request->is_client ? "server" : "clients"));
    else if (!is_whole)
        remark(reader, xformat("has more than fits in %d sessions of %zu bytes (-G), and the rest "
                               "is left out. Split it, as with editcap -c, or raise -G.",
                               SESSIONS_LIMIT, request->max_size));
    utterances_free(&utterances);
}

void capture_import(struct bytes file, const struct import_request *request,
                    struct sessions *sessions) {
    struct reader reader = {.file = file, .sessions = sessions};
    struct import_request at_port = *request;
    if (file.size > IMPORT_FILE_LIMIT)
        remark(&reader, xformat("is a capture of more than %u MiB. Keep a part, as with tcpdump -r "
                                "FILE -w NEW -c 10000 port N.",
                                IMPORT_FILE_LIMIT >> 20));
    else if (request->endpoint.port || choose_service(&reader, &at_port.endpoint))
        import_service(&reader, &at_port);
    if (reader.damage)
        remark(&reader, xformat("cannot be read beyond its first %zu packets (%s). Stop tcpdump "
                                "before you copy its file, and capture on one interface.",
                                reader.frames, reader.damage));
    free(reader.damage);
}
