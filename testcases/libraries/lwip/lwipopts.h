/* lwIP's settings: TCP over IPv4, with no operating system, and all memory in static pools. */
#define NO_SYS 1
#define SYS_LIGHTWEIGHT_PROT 0
#define LWIP_TIMERS 0
#define LWIP_NETCONN 0
#define LWIP_SOCKET 0
#define LWIP_STATS 0
#define LWIP_ARP 0
#define LWIP_ICMP 0
#define LWIP_UDP 0
#define IP_FRAG 0
#define IP_REASSEMBLY 0

#define MEM_ALIGNMENT 8
#define MEM_SIZE 8192
#define PBUF_POOL_SIZE 0
#define LWIP_TCP_SACK_OUT 1
#define LWIP_WND_SCALE 1
#define TCP_RCV_SCALE 0

/* As with a network card that checks them. */
#define CHECKSUM_CHECK_IP 0
#define CHECKSUM_CHECK_TCP 0

/* In milliseconds. One event of the input can outwait a closed connection. */
#define TCP_MSL 5000
