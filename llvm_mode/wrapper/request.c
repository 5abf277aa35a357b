#include "llvm_mode/wrapper/request.h"

#include "sp_base/alloc.h"

#include <ctype.h>
#include <string.h>

/* clang's options whose value is the next word, which is then no input. */
static const char takes_value[] =
    "-o -x -I -L -D -U -B -F -T -A -G -l -u -e -z -MF -MT -MQ -MJ -include -include-pch -imacros "
    "-isystem -isystem-after -cxx-isystem -stdlib++-isystem -idirafter -iquote -iprefix "
    "-iwithprefix -iwithprefixbefore -iwithsysroot -isysroot -imultilib -ivfsoverlay -Xclang "
    "-Xlinker -Xassembler -Xpreprocessor -Xanalyzer -mllvm -target -arch -rpath -resource-dir "
    "-working-directory -dumpdir -serialize-diagnostics -dependency-file -dependency-dot "
    "-fdebug-compilation-dir -gcc-toolchain -ccc-gcc-name -ccc-install-dir --sysroot --param "
    "--config --output --language --include --include-directory --define-macro --undefine-macro "
    "--library-directory --for-linker --prefix --std --stdlib --rtlib --serialize-diagnostics";

static const char partial_link_flags[] = "-r -i -Ur --relocatable -relocatable";

struct parser {
    struct request *request;
    const char *language; /* From -x; NULL while names decide. */
    bool needs_linker;
};

static void limit_product(struct request *request, enum product product) {
    request->product = MIN(request->product, product);
}

static void see_input(struct parser *parser, const char *path) {
    struct request *request = parser->request;
    const char *dot = strrchr(path, '.');
    const char *suffix = dot ? dot + 1 : "";
    bool source = is_one_of(suffix, "c cc cp cpp cxx c++ C CC CPP CXX m mm M");
    bool header = is_one_of(suffix, "h hh hpp hxx H");
    bool module = is_one_of(suffix, "cppm ccm cxxm c++m");
    bool code = source || header || module || is_one_of(suffix, "i ii iim ll bc pcm");
    if (parser->language) {
        header = strstr(parser->language, "-header");
        module = strstr(parser->language, "-module");
        code = !after(parser->language, "assembler");
    }
    if (source && code)
        words_add(&request->sources, path);
    request->has_input = true;
    request->has_code |= code;
    request->has_module |= module;
    parser->needs_linker |= !header;
}

static void see_linker_flag(struct parser *parser, const char *flag) {
    parser->request->has_input = parser->needs_linker = true;
    if (is_one_of(flag, partial_link_flags))
        limit_product(parser->request, PRODUCT_PARTIAL_LINK);
    else if (is_one_of(flag, "-shared --shared -Bshareable"))
        limit_product(parser->request, PRODUCT_LIBRARY);
    parser->request->names_libc |= strcmp(flag, "-lc") == 0;
}

/* The caller frees the words. */
static struct words split_commas(const char *list) {
    struct words parts = {0};
    char *copy = xstrdup(list);
    for (char *rest = copy; rest;)
        words_add(&parts, strsep(&rest, ","));
    free(copy);
    return parts;
}

/* Adds `option` with the parts joined by commas, unless there are none. */
static void add_joined(struct words *words, const char *option, const struct words *parts) {
    size_t size = strlen(option) + 1;
    for (size_t i = 0; i < parts->count; i++)
        size += strlen(parts->items[i]) + 1;
    char *joined = xcalloc(size, 1);
    char *end = stpcpy(joined, option);
    for (size_t i = 0; i < parts->count; i++)
        end = stpcpy(stpcpy(end, i ? "," : ""), parts->items[i]);
    if (parts->count)
        words_add(words, joined);
    free(joined);
}

/* Keeps all but libFuzzer's part of a -fsanitize= or -fno-sanitize= list. */
static void take_sanitizers(struct request *request, const char *list, bool on) {
    struct words names = split_commas(list), kept = {0};
    for (size_t i = 0; i < names.count; i++) {
        if (is_one_of(names.items[i], on ? "fuzzer" : "fuzzer all"))
            request->fuzzer = on;
        if (!is_one_of(names.items[i], "fuzzer fuzzer-no-link"))
            words_add(&kept, names.items[i]);
    }
    request->sanitizes |= on && kept.count;
    add_joined(&request->arguments, on ? "-fsanitize=" : "-fno-sanitize=", &kept);
    words_free(&names);
    words_free(&kept);
}

static void see_debug_flag(struct request *request, const char *flag) {
    if (is_one_of(flag, "-g0 -ggdb0"))
        request->debug = DEBUG_NONE;
    else if (is_one_of(flag, "-g1 -ggdb1 -gmlt -gline-tables-only -gline-directives-only"))
        request->debug = DEBUG_LINES;
    else if (is_one_of(flag,
                       "-g -g2 -g3 -ggdb -ggdb2 -ggdb3 -glldb -gsce -gfull -gdwarf --debug") ||
             after(flag, "-gdwarf-"))
        request->debug = DEBUG_FULL;
}

static void see_option_with_value(struct parser *parser, const char *option, const char *value) {
    struct request *request = parser->request;
    if (is_one_of(option, "-x --language"))
        parser->language = strcmp(value, "none") == 0 ? NULL : value;
    else if (is_one_of(option, "-Xlinker --for-linker"))
        see_linker_flag(parser, value);
    else if (strcmp(option, "-l") == 0)
        see_linker_flag(parser, strcmp(value, "c") == 0 ? "-lc" : option);
    else if (is_one_of(option, "-include --include") && !request->first_include)
        request->first_include = value;
}

static void see_flag(struct parser *parser, const char *flag) {
    struct request *request = parser->request;
    const char *rest;
    if (is_one_of(flag, "-E -M -MM --preprocess --dependencies --user-dependencies")) {
        limit_product(request, PRODUCT_TEXT);
    } else if (is_one_of(flag, "-c -S -fsyntax-only -emit-ast --compile --assemble --precompile "
                               "--analyze --emit-static-lib")) {
        limit_product(request, PRODUCT_OBJECT);
    } else if (is_one_of(flag, "-r --relocatable")) {
        limit_product(request, PRODUCT_PARTIAL_LINK);
    } else if (is_one_of(flag, "-shared --shared")) {
        limit_product(request, PRODUCT_LIBRARY);
    } else if ((rest = after(flag, "-Wl,"))) {
        struct words parts = split_commas(rest);
        for (size_t i = 0; i < parts.count; i++)
            see_linker_flag(parser, parts.items[i]);
        words_free(&parts);
    } else if (after(flag, "-l")) {
        see_linker_flag(parser, flag);
    } else if ((rest = after(flag, "-x")) || (rest = after(flag, "--language="))) {
        see_option_with_value(parser, "-x", rest);
    } else if (is_one_of(flag, "-m16 -m32 -mx32 -m64")) {
        request->narrow_flag = strcmp(flag, "-m64") == 0 ? NULL : flag;
    } else {
        see_debug_flag(request, flag);
        request->optimises |= after(flag, "-O") || after(flag, "--optimize");
        request->has_module |= after(flag, "-fmodule-output") || after(flag, "-fmodule-file=");
        request->no_line_markers |= strcmp(flag, "-P") == 0;
        request->no_default_libraries |= is_one_of(flag, "-nostdlib -nodefaultlibs -nolibc");
    }
}

/* The plugin replaces clang's own coverage, and a second runtime would clash. */
static bool is_taken_over(const char *word) {
    const char *slash = strrchr(word, '/');
    return after(word, "--afl") || after(word, "-fsanitize-coverage") ||
           after(word, "-fno-sanitize-coverage") ||
           (*word != '-' &&
            is_one_of(slash ? slash + 1 : word,
                      "afl-sp-rt.o libafl-sp-rt.a afl-compiler-rt.o afl-llvm-rt.o"));
}

void request_parse(const struct words *arguments, struct request *request) {
    *request = (struct request){.product = PRODUCT_PROGRAM};
    struct parser parser = {.request = request};
    for (size_t i = 0; i < arguments->count; i++) {
        const char *word = arguments->items[i], *rest;
        if (request->after_dashes.count || strcmp(word, "--") == 0) {
            if (request->after_dashes.count)
                see_input(&parser, word);
            words_add(&request->after_dashes, word);
        } else if (*word == '-' && is_one_of(word, takes_value)) {
            words_add(&request->arguments, word);
            if (++i == arguments->count) {
                /* Any word of ours would become the missing value. */
                request->has_input = false;
                return;
            }
            see_option_with_value(&parser, word, arguments->items[i]);
            words_add(&request->arguments, arguments->items[i]);
        } else if ((rest = after(word, "-fsanitize="))) {
            take_sanitizers(request, rest, true);
        } else if ((rest = after(word, "-fno-sanitize="))) {
            take_sanitizers(request, rest, false);
        } else if (!is_taken_over(word)) {
            if (*word == '-' && word[1])
                see_flag(&parser, word);
            else if (*word)
                see_input(&parser, word);
            words_add(&request->arguments, word);
        }
    }
    if (!parser.needs_linker)
        limit_product(request, PRODUCT_OBJECT);
}

/* How many of `words`, which end with NULL, say "no undefined symbols". */
static size_t strictness_length(char *const *words) {
    if (is_one_of(words[0], "--no-undefined -no-undefined -zdefs"))
        return 1;
    return strcmp(words[0], "-z") == 0 && words[1] && strcmp(words[1], "defs") == 0 ? 2 : 0;
}

/* Adds a -Wl, list less its strict parts. */
static void add_lenient(struct words *words, const char *list) {
    struct words parts = split_commas(list), kept = {0};
    for (size_t i = 0; i < parts.count;) {
        size_t strict = strictness_length(parts.items + i);
        if (!strict)
            words_add(&kept, parts.items[i]);
        i += MAX(strict, 1);
    }
    add_joined(words, "-Wl,", &kept);
    words_free(&parts);
    words_free(&kept);
}

void request_allow_undefined(struct request *request) {
    struct words kept = {0};
    for (size_t i = 0; i < request->arguments.count; i++) {
        char *const *at = request->arguments.items + i;
        const char *list = after(*at, "-Wl,");
        if (strictness_length(at))
            i += strictness_length(at) - 1;
        else if (strcmp(*at, "-Xlinker") == 0 && at[1] && strictness_length(at + 1) == 1)
            i++;
        else if (list)
            add_lenient(&kept, list);
        else
            words_add(&kept, *at);
    }
    words_free(&request->arguments);
    request->arguments = kept;
}

void request_free(struct request *request) {
    words_free(&request->arguments);
    words_free(&request->after_dashes);
    words_free(&request->sources);
}
