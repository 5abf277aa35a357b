#include "sp_runtime/net/options.h"

#include "sp_runtime/net/clock.h"

#include <netinet/tcp.h>

#define OPTION(level, name) ((uint64_t)(uint32_t)(level) << 32 | (uint32_t)(name))
/* Linux's defaults. Servers size their own buffers by them. */
#define TCP_SEND_BYTES 16384
#define TCP_RECEIVE_BYTES 131072
#define OTHER_BUFFER_BYTES 212992
#define LOOPBACK_SEGMENT 65483
#define CLIENT_ID 20000

long sp_option_set(struct sp_object *socket, const struct sp_call *call) {
    bool is_on = (socklen_t)call->arg[4] && *(const uint8_t *)SP_ARG(3);
    switch (OPTION(call->arg[1], call->arg[2])) {
    case OPTION(SOL_SOCKET, SO_RCVTIMEO):
        socket->interval_ns = sp_span_of_micros(SP_ARG(3));
        break;
    case OPTION(IPPROTO_IP, IP_PKTINFO):
    case OPTION(IPPROTO_IPV6, IPV6_RECVPKTINFO):
        socket->tells_destination = is_on;
        break;
    case OPTION(IPPROTO_IPV6, IPV6_V6ONLY):
        socket->is_v6_only = is_on;
        break;
    default:
        break;
    }
    return 0;
}

static long give(const struct sp_call *call, const void *value, size_t size) {
    socklen_t *room = SP_ARG(4);
    *room = sp_least(*room, size);
    sp_copy(SP_ARG(3), value, *room);
    return 0;
}

static int number_of(const struct sp_object *socket, uint64_t option) {
    bool is_tcp = sp_address_is_inet(&socket->own) && socket->type == SOCK_STREAM;
    switch (option) {
    case OPTION(SOL_SOCKET, SO_TYPE):
        return socket->type;
    case OPTION(SOL_SOCKET, SO_DOMAIN):
        return socket->own.family;
    case OPTION(SOL_SOCKET, SO_PROTOCOL):
        return is_tcp ? IPPROTO_TCP : sp_address_is_inet(&socket->own) ? IPPROTO_UDP : 0;
    case OPTION(SOL_SOCKET, SO_ACCEPTCONN):
        return socket->kind == SP_LISTENER;
    case OPTION(SOL_SOCKET, SO_SNDBUF):
        return is_tcp ? TCP_SEND_BYTES : OTHER_BUFFER_BYTES;
    case OPTION(SOL_SOCKET, SO_RCVBUF):
        return is_tcp ? TCP_RECEIVE_BYTES : OTHER_BUFFER_BYTES;
    case OPTION(IPPROTO_TCP, TCP_MAXSEG):
    case OPTION(IPPROTO_IP, IP_MTU):
        return LOOPBACK_SEGMENT;
    case OPTION(IPPROTO_IPV6, IPV6_V6ONLY):
        return socket->is_v6_only;
    default:
        return 0;
    }
}

static long describe_connection(const struct sp_object *socket, const struct sp_call *call) {
    struct tcp_info info;
    sp_zero(&info, sizeof info);
    info.tcpi_state = socket->kind == SP_LISTENER ? TCP_LISTEN
                      : socket->at_end            ? TCP_CLOSE_WAIT
                                                  : TCP_ESTABLISHED;
    info.tcpi_snd_mss = info.tcpi_rcv_mss = LOOPBACK_SEGMENT;
    return give(call, &info, sizeof info);
}

long sp_option_get(const struct sp_object *socket, const struct sp_call *call) {
    uint64_t option = OPTION(call->arg[1], call->arg[2]);
    switch (option) {
    case OPTION(SOL_SOCKET, SO_PEERCRED):
        return give(call, &(struct ucred){CLIENT_ID, SP_RAW(getuid, 0), SP_RAW(getgid, 0)},
                    sizeof(struct ucred));
    case OPTION(SOL_SOCKET, SO_RCVTIMEO):
    case OPTION(SOL_SOCKET, SO_SNDTIMEO):
        return give(call, (struct timeval[]){sp_timeval_of(socket->interval_ns)},
                    sizeof(struct timeval));
    case OPTION(SOL_SOCKET, SO_LINGER):
        return give(call, &(struct linger){0}, sizeof(struct linger));
    case OPTION(IPPROTO_TCP, TCP_INFO):
        return describe_connection(socket, call);
    case OPTION(IPPROTO_IP, IP_OPTIONS):
    case OPTION(SOL_SOCKET, SO_BINDTODEVICE):
        return give(call, "", 0);
    case OPTION(SOL_SOCKET, SO_PEERSEC):
        return -ENOPROTOOPT;
    default:
        return give(call, &(int){number_of(socket, option)}, sizeof(int));
    }
}
