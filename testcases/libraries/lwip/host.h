/* A host that runs lwIP, with one peer. Nothing leaves the process. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { HOST_PORT = 80, PEER_PORT = 1024 };

/* In network order. */
extern const uint32_t host_address, peer_address;

/* Puts the stack back as it was just after starting, and calls `session`. That ends early if one of
 * the stack's assertions fails. */
void host_run(void (*session)(const uint8_t *data, size_t size), const uint8_t *data, size_t size);

/* Delivers a TCP segment from the peer. The bytes are those that follow its two ports. */
void host_receive(const uint8_t *segment, uint8_t size);

/* Frees a `struct pbuf` chain that the stack has handed over. Returns how many bytes it held. */
uint16_t host_consume(void *packet);
