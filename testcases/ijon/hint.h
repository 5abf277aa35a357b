/* Annotations are compiled only with -DHINTED, so that each program is its own control. */
#ifdef HINTED
#define HINT(...) __VA_ARGS__
#else
#define HINT(...)
#endif
