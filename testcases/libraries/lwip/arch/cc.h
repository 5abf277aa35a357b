/* lwIP's port to a compiler. Its defaults do, and without LWIP_RAND it uses no randomness. */
#define LWIP_PLATFORM_DIAG(message)
