/* afl-sp.h: AFL's and IJON's macros. afl-sp-cc includes this file before every
 * source file, so it includes nothing itself and must be silent in every
 * dialect of C and C++. docs/inference.md says what each macro does. */
#if !defined(__AFL_SP_PRELUDE) && !defined(__ASSEMBLER__)
#pragma GCC system_header
#define __AFL_SP_PRELUDE 1

#ifndef _USE_IJON
#define _USE_IJON 1
#endif

#ifdef __cplusplus
#define __SP_DEFINE(...)                                                                           \
    extern "C" {                                                                                   \
    __VA_ARGS__;                                                                                   \
    }
#else
#define __SP_DEFINE(...) __VA_ARGS__;
#endif

/* The wrapper asks for macros alone where declarations would do harm, as when
 * the preprocessor is run over a linker script. */
#ifndef __AFL_SP_MACROS_ONLY

/* Weak, so that a library links with -z defs; and under names of our own, so
 * that the program may declare the real ones as it pleases. */
#define __SP_IMPORT(name) __asm__(#name) __attribute__((__weak__, __visibility__("default")))
extern void __sp_manual_init(void) __SP_IMPORT(__afl_manual_init);
extern int __sp_persistent_loop(unsigned) __SP_IMPORT(__afl_persistent_loop);
extern void __sp_coverage_on(void) __SP_IMPORT(__afl_coverage_on);
extern void __sp_coverage_off(void) __SP_IMPORT(__afl_coverage_off);
extern void __sp_coverage_discard(void) __SP_IMPORT(__afl_coverage_discard);
extern void __sp_coverage_skip(void) __SP_IMPORT(__afl_coverage_skip);
extern unsigned char *__sp_fuzz_ptr __SP_IMPORT(__afl_fuzz_ptr);
extern unsigned *__sp_fuzz_len __SP_IMPORT(__afl_fuzz_len);
extern int __sp_lsan_check(void) __SP_IMPORT(__lsan_do_recoverable_leak_check);
extern void __sp_lsan_off(void) __SP_IMPORT(__lsan_disable);
extern void __sp_lsan_on(void) __SP_IMPORT(__lsan_enable);
extern long __sp_read(int, void *, __SIZE_TYPE__) __asm__("read");
extern void __sp_exit(int) __asm__("_exit");

/* Programs call these by name, and many declare them too, each with its own
 * idea of the types. enable_if makes ours a separate overload of any of those. */
#define __SP_FUNCTION(result, name, parameters)                                                    \
    extern result name parameters __asm__(#name)                                                   \
        __attribute__((__overloadable__, __enable_if__(1, "")))
__SP_FUNCTION(void, __afl_coverage_interesting, (unsigned char, unsigned));
__SP_FUNCTION(void, ijon_max, (unsigned, __UINT64_TYPE__));
__SP_FUNCTION(void, ijon_min, (unsigned, __UINT64_TYPE__));
__SP_FUNCTION(void, ijon_max_until, (unsigned, __UINT64_TYPE__, __UINT64_TYPE__));
__SP_FUNCTION(void, ijon_max_variadic, (unsigned, ...));
__SP_FUNCTION(void, ijon_min_variadic, (unsigned, ...));
__SP_FUNCTION(void, ijon_set, (unsigned, unsigned));
__SP_FUNCTION(void, ijon_inc, (unsigned, unsigned));
__SP_FUNCTION(void, ijon_map_set, (unsigned));
__SP_FUNCTION(void, ijon_map_inc, (unsigned));
__SP_FUNCTION(void, ijon_xor_state, (unsigned));
__SP_FUNCTION(void, ijon_push_state, (unsigned));
__SP_FUNCTION(void, ijon_reset_state, (void));
__SP_FUNCTION(void, ijon_enable_feedback, (void));
__SP_FUNCTION(void, ijon_disable_feedback, (void));
__SP_FUNCTION(__UINT64_TYPE__, ijon_simple_hash, (__UINT64_TYPE__));
__SP_FUNCTION(unsigned, ijon_hashint, (unsigned, unsigned));
__SP_FUNCTION(unsigned, ijon_hashstr, (unsigned, const void *));
__SP_FUNCTION(unsigned, ijon_hashmem, (unsigned, const void *, __SIZE_TYPE__));
__SP_FUNCTION(unsigned, ijon_hashstack, (void));
__SP_FUNCTION(unsigned, ijon_strdist, (const void *, const void *));
__SP_FUNCTION(unsigned, ijon_memdist, (const void *, const void *, __SIZE_TYPE__));
__SP_FUNCTION(void, __sp_ijon_mark, (unsigned, __UINT64_TYPE__, int));
__SP_FUNCTION(void, __sp_ijon_mark_call, (unsigned, const void *, __UINT64_TYPE__, int));
__SP_FUNCTION(__UINT64_TYPE__, __sp_ijon_distance, (__INT64_TYPE__, __INT64_TYPE__));
__SP_FUNCTION(__UINT64_TYPE__, __sp_ijon_fold, (const __UINT64_TYPE__ *, __SIZE_TYPE__));
__SP_FUNCTION(unsigned, __sp_ijon_leading_zeros, (unsigned));
__SP_FUNCTION(unsigned, __sp_ijon_enter, (unsigned));
extern void __sp_ijon_leave(unsigned *) __asm__("__sp_ijon_leave");

#endif

/* AFL. */

#define __SP_CALL_IF_LINKED(function) (&function ? function() : (void)0)

/* The fuzzer looks for these bytes in the executable. Being an operand of live
 * code keeps them there through LTO and --gc-sections. */
#define __SP_SIGN(mode) __asm__ __volatile__("" : : "r"("##SIG_AFL_" mode "##"))

#define __AFL_INIT()                                                                               \
    __extension__({                                                                                \
        __SP_SIGN("DEFER_FORKSRV");                                                                \
        __SP_CALL_IF_LINKED(__sp_manual_init);                                                     \
    })
#define __AFL_LOOP(count)                                                                          \
    __extension__({                                                                                \
        __SP_SIGN("PERSISTENT");                                                                   \
        __sp_persistent_loop(count);                                                               \
    })

/* File-scope macros are written both with and without a semicolon. */
#define __SP_SWITCH_ON(name)                                                                       \
    __SP_DEFINE(extern int name; __attribute__((__visibility__("default"))) int name = 1)          \
    _Pragma("clang diagnostic ignored \"-Wextra-semi\"")                                           \
        _Pragma("clang diagnostic ignored \"-Wc++98-compat-extra-semi\"")

#define __AFL_FUZZ_INIT()                                                                          \
    __SP_DEFINE(extern unsigned char __afl_fuzz_alt[1 << 20];                                      \
                unsigned char __afl_fuzz_alt[1 << 20])                                             \
    __SP_DEFINE(extern unsigned char *__afl_fuzz_ptr; extern unsigned *__afl_fuzz_len)             \
    __SP_SWITCH_ON(__afl_sharedmem_fuzzing)
#define __AFL_FUZZ_TESTCASE_BUF (__sp_fuzz_ptr ? __sp_fuzz_ptr : __afl_fuzz_alt)
#define __AFL_FUZZ_TESTCASE_LEN                                                                    \
    __extension__({                                                                                \
        long __sp_size =                                                                           \
            __sp_fuzz_ptr ? *__sp_fuzz_len : __sp_read(0, __afl_fuzz_alt, sizeof __afl_fuzz_alt);  \
        (unsigned)(__sp_size < 0 ? 0 : __sp_size);                                                 \
    })

#define __AFL_COVERAGE()                                                                           \
    __SP_DEFINE(void __afl_coverage_on(void), __afl_coverage_off(void),                            \
                __afl_coverage_discard(void), __afl_coverage_skip(void))                           \
    __SP_SWITCH_ON(__afl_selective_coverage)
#define __AFL_COVERAGE_START_OFF() __SP_SWITCH_ON(__afl_selective_coverage_start_off)
#define __AFL_COVERAGE_ON() __SP_CALL_IF_LINKED(__sp_coverage_on)
#define __AFL_COVERAGE_OFF() __SP_CALL_IF_LINKED(__sp_coverage_off)
#define __AFL_COVERAGE_DISCARD() __SP_CALL_IF_LINKED(__sp_coverage_discard)
#define __AFL_COVERAGE_SKIP() __SP_CALL_IF_LINKED(__sp_coverage_skip)

#define __AFL_LEAK_CHECK() (&__sp_lsan_check && __sp_lsan_check() ? __sp_exit(23) : (void)0)
#define __AFL_LSAN_OFF() __SP_CALL_IF_LINKED(__sp_lsan_off)
#define __AFL_LSAN_ON() __SP_CALL_IF_LINKED(__sp_lsan_on)

/* IJON. */

/* A constant for the place of an annotation, from its line, its column and the
 * last 12 characters of its file's name. */
#define __SP_LETTER(back) (0U + __FILE__[sizeof __FILE__ > back ? sizeof __FILE__ - 1 - back : 0])
#define __SP_LETTERS(a, b, c, d)                                                                   \
    (__SP_LETTER(a) * 29791 + __SP_LETTER(b) * 961 + __SP_LETTER(c) * 31 + __SP_LETTER(d))
#define __SP_SITE                                                                                  \
    ((unsigned)((__SP_LETTERS(1, 2, 3, 4) * 37UL + __SP_LETTERS(5, 6, 7, 8) * 1009UL +             \
                 __SP_LETTERS(9, 10, 11, 12) * 65599UL + __builtin_COLUMN() * 1000003UL +          \
                 __LINE__) &                                                                       \
                0xffffffffU))

#define __SP_U64(value) ((__UINT64_TYPE__)(value))
#define __SP_MARK_CALL(value, counted)                                                             \
    __sp_ijon_mark_call(__SP_SITE, __builtin_return_address(0), value, counted)

#define IJON_SET(value) __sp_ijon_mark(__SP_SITE, __SP_U64(value), 0)
#define IJON_INC(value) __sp_ijon_mark(__SP_SITE, __SP_U64(value), 1)
/* Only the bits of the operands' common type count, or a sign would weigh 33. */
#define IJON_CMP(x, y)                                                                             \
    __SP_MARK_CALL(__builtin_popcountll(__SP_U64((x) ^ (y)) &                                      \
                                        (sizeof((x) ^ (y)) > 4 ? ~__SP_U64(0) : 0xffffffffU)),     \
                   1)
#define IJON_STRDIST(a, b) __SP_MARK_CALL(ijon_strdist(a, b), 0)
#define IJON_BITS(value) __SP_MARK_CALL(__sp_ijon_leading_zeros((unsigned)(value)), 0)
#define IJON_DIST(x, y) IJON_MIN(__sp_ijon_distance((__INT64_TYPE__)(x), (__INT64_TYPE__)(y)))

/* One argument is a value, two are a slot and a value, and up to eight fold
 * into one value. */
#define __SP_VALUE(function, value) function(__SP_SITE, __SP_U64(value))
#define __SP_SLOT(function, slot, value) function((unsigned)(slot), __SP_U64(value))
#define __SP_FOLD(function, ...) __SP_FOLD_8(function, __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define __SP_FOLD_8(function, a, b, c, d, e, f, g, h, ...)                                         \
    __extension__({                                                                                \
        __UINT64_TYPE__ __sp_values[] = {__SP_U64(a), __SP_U64(b), __SP_U64(c), __SP_U64(d),       \
                                         __SP_U64(e), __SP_U64(f), __SP_U64(g), __SP_U64(h)};      \
        function(__SP_SITE, __sp_ijon_fold(__sp_values, 8));                                       \
    })
#define __SP_NINTH(a, b, c, d, e, f, g, h, ninth, ...) ninth
#define __SP_BY_COUNT(function, ...)                                                               \
    __SP_NINTH(__VA_ARGS__, __SP_FOLD, __SP_FOLD, __SP_FOLD, __SP_FOLD, __SP_FOLD, __SP_FOLD,      \
               __SP_SLOT, __SP_VALUE, 0)                                                           \
    (function, __VA_ARGS__)

#define IJON_MAX(...) __SP_BY_COUNT(ijon_max, __VA_ARGS__)
#define IJON_MIN(...) __SP_BY_COUNT(ijon_min, __VA_ARGS__)
#define IJON_MAX_AT(slot, value) __SP_SLOT(ijon_max, slot, value)
#define IJON_MIN_AT(slot, value) __SP_SLOT(ijon_min, slot, value)
#define IJON_STACK_MAX(value) IJON_MAX_AT(ijon_hashint(__SP_SITE, ijon_hashstack()), value)
#define IJON_STACK_MIN(value) IJON_MIN_AT(ijon_hashint(__SP_SITE, ijon_hashstack()), value)
#define IJON_MAX_UNTIL(value, limit) IJON_MAX_UNTIL_AT(__SP_SITE, value, limit)
#define IJON_MAX_UNTIL_AT(slot, value, limit)                                                      \
    ijon_max_until((unsigned)(slot), __SP_U64(value), __SP_U64(limit))

#define IJON_STATE(value) ijon_xor_state((unsigned)(value))
/* A cleanup rather than a temporary, so that the expression may have any type. */
#define IJON_CTX(...)                                                                              \
    __extension__({                                                                                \
        unsigned __sp_context __attribute__((__cleanup__(__sp_ijon_leave), __unused__)) =          \
            __sp_ijon_enter(__SP_SITE);                                                            \
        __VA_ARGS__;                                                                               \
    })
#define IJON_ENABLE() ijon_enable_feedback()
#define IJON_DISABLE() ijon_disable_feedback()

#define IJON_HASH_INT(old, value) ijon_hashint((unsigned)(old), (unsigned)(value))
#define IJON_HASH_STR(old, text) ijon_hashstr((unsigned)(old), text)
#define IJON_HASH_MEM(old, data, size) ijon_hashmem((unsigned)(old), data, size)
#define IJON_HASH_STACK() ijon_hashstack()

#endif
