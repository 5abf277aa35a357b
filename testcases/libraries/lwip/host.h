/* A host that runs lwIP, with one peer. Nothing leaves the process. */
#pragma once

#include <stdint.h>

enum { HOST_PORT = 80, PEER_PORT = 1024 };

/* In network order. */
extern const uint32_t host_address, peer_address;

/* Puts the stack back as it was just after starting. */
void host_reset(void);

/* Delivers a TCP segment from the peer. The bytes are those that follow its two ports. */
void host_receive(const uint8_t *segment, uint8_t size);

/* Frees a `struct pbuf` chain that the stack has handed over. Returns how many bytes it held. */
uint16_t host_consume(void *packet);
