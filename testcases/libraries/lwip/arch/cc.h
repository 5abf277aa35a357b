/* lwIP's port to a compiler. Its defaults do, and without LWIP_RAND it uses no randomness. */
#define LWIP_PLATFORM_DIAG(message)

/* A peer can make some assertions fail. That only ends the execution, since fuzzers differ in what
 * a crash costs them. */
_Noreturn void host_give_up(void);
#define LWIP_PLATFORM_ASSERT(message) host_give_up()
