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

struct parser {
    struct request *request;
    const char *language; /* From -x; NULL while names decide. */
    bool needs_linker;
    bool awaits_dependency_file; /* The linker's last flag was --dependency-file. */
};

static void limit_product(struct request *request, enum product product) {
    request->product = MIN(request->product, product);
}

static void see_input(struct parser *parser, const char *path) {
    struct request *request = parser->request;
    const char *dot = strrchr(path, '.');
    const char *suffix = dot ? dot + 1 : "";
    bool source = is_one_of(suffix, "c cc cp cpp cxx c++ C CC CPP CXX m mm M cu hip");
    bool header = is_one_of(suffix, "h hh hpp hxx H");
    bool module = is_one_of(suffix, "cppm ccm cxxm c++m");
    bool code = source || header || module || is_one_of(suffix, "i ii iim ll bc pcm");
    bool cxx = code && !is_one_of(suffix, "c h i");
    if (parser->language) {
        cxx = strstr(parser->language, "++") || is_one_of(parser->language, "cuda hip");
        header = strstr(parser->language, "-header");
        module = strstr(parser->language, "-module");
        code = !after(parser->language, "assembler");
    }
    if (source && code)
        words_add(&request->sources, path);
    request->has_input = true;
    request->has_code |= code;
    request->has_cxx |= cxx;
    request->has_module |= module;
    request->saves_syntax |= header || module;
    request->is_probe |= after(basename(path), "conftest.") != NULL;
    request->names_driver |= is_one_of(basename(path), "libAFLDriver.a libFuzzingEngine.a");
    parser->needs_linker |= !header;
}

static void see_linker_flag(struct parser *parser, const char *flag) {
    struct request *request = parser->request;
    request->has_input = parser->needs_linker = true;
    if (is_one_of(flag, "-r -i -Ur --relocatable -relocatable"))
        limit_product(request, PRODUCT_PARTIAL_LINK);
    else if (is_one_of(flag, "-shared --shared -Bshareable"))
        limit_product(request, PRODUCT_LIBRARY);
    request->names_libc |= strcmp(flag, "-lc") == 0;
    request->names_driver |= is_one_of(flag, "-lAFLDriver -lFuzzingEngine");

    const char *file = parser->awaits_dependency_file ? flag : after(flag, "--dependency-file=");
    parser->awaits_dependency_file = strcmp(flag, "--dependency-file") == 0;
    if (file) {
        free(request->link_dependency_file);
        request->link_dependency_file = xstrdup(file);
    }
}

/* Keeps all but libFuzzer's part of a -fsanitize= or -fno-sanitize= list. */
static void take_sanitizers(struct request *request, const char *list, bool on) {
    char *names = xstrdup(list), *kept = xcalloc(strlen(list) + 2, 1), *end = kept;
    for (char *rest = names, *name; (name = strsep(&rest, ","));) {
        if (is_one_of(name, on ? "fuzzer" : "fuzzer all"))
            request->fuzzer = on;
        if (!is_one_of(name, "fuzzer fuzzer-no-link"))
            end = stpcpy(stpcpy(end, ","), name);
    }
    if (*kept) {
        words_take(&request->arguments, xformat("-f%ssanitize=%s", on ? "" : "no-", kept + 1));
        request->sanitizes |= on;
    }
    free(names);
    free(kept);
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

/* What the compiler is to write beside, or in place of, an object. */
static void see_compiler_output(struct request *request, const char *flag) {
    request->lists_dependencies |=
        is_one_of(flag, "-M -MM -MD -MMD --dependencies --user-dependencies --write-dependencies "
                        "--write-user-dependencies -dependency-file") ||
        after(flag, "-Wp,-M");
    request->saves_syntax |= is_one_of(flag, "-emit-ast -emit-pch --precompile") ||
                             after(flag, "-emit-module") || after(flag, "-fmodule-output");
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
    else if (is_one_of(option, "-Xclang -Xpreprocessor"))
        see_compiler_output(request, value);
    else if (is_one_of(option, "-target --sysroot --config -gcc-toolchain -B"))
        WORDS_ADD(&request->target_flags, option, value);
    request->may_be_foreign |= is_one_of(option, "-target --config");
}

static void see_target_flag(struct request *request, const char *flag) {
    bool chooses_machine =
        is_one_of(flag, "-m16 -m32 -mx32 -m64 -miamcu -mbig-endian -mlittle-endian -EB -EL") ||
        after(flag, "--target=") || after(flag, "--config=") || after(flag, "-mabi=");
    if (chooses_machine || after(flag, "--sysroot=") || after(flag, "--gcc-") || after(flag, "-B"))
        words_add(&request->target_flags, flag);
    request->may_be_foreign |= chooses_machine;
    request->device_only |= is_one_of(flag, "--cuda-device-only --offload-device-only "
                                            "-fsycl-device-only");
}

static void see_library_flag(struct request *request, const char *flag) {
    const char *name = after(flag, "-stdlib=");
    if (name)
        request->cxx_library = strcmp(name, "platform") == 0 ? NULL : name;
    request->no_default_libraries |= is_one_of(flag, "-nostdlib -nodefaultlibs -nolibc");
    request->no_cxx_library |= strcmp(flag, "-nostdlib++") == 0;
    request->static_cxx_library |= strcmp(flag, "-static-libstdc++") == 0;
}

static void see_flag(struct parser *parser, const char *flag) {
    struct request *request = parser->request;
    const char *rest;
    see_compiler_output(request, flag);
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
        char *parts = xstrdup(rest);
        for (char *next = parts; next;)
            see_linker_flag(parser, strsep(&next, ","));
        free(parts);
    } else if (after(flag, "-l")) {
        see_linker_flag(parser, flag);
    } else if ((rest = after(flag, "-x")) || (rest = after(flag, "--language="))) {
        see_option_with_value(parser, "-x", rest);
    } else {
        see_debug_flag(request, flag);
        see_target_flag(request, flag);
        see_library_flag(request, flag);
        request->optimises |= after(flag, "-O") || after(flag, "--optimize");
        request->has_module |= after(flag, "-fmodule-output") || after(flag, "-fmodule-file=");
        request->no_line_markers |= strcmp(flag, "-P") == 0;
    }
}

/* Returns whether the word is one that clang must not see. The plugin replaces clang's own
 * coverage, our driver replaces libFuzzer, and a second runtime would clash. */
static bool take_over(struct parser *parser, const char *word) {
    struct request *request = parser->request;
    const char *name = *word == '-' ? word : basename(word), *file;
    if ((file = after(word, "-fsanitize-coverage-allowlist=")) ||
        (file = after(word, "-fsanitize-coverage-whitelist=")))
        words_add(&request->coverage_allowed, file);
    if ((file = after(word, "-fsanitize-coverage-ignorelist=")) ||
        (file = after(word, "-fsanitize-coverage-blacklist=")))
        words_add(&request->coverage_ignored, file);
    if (is_one_of(name, "libFuzzer.a -lFuzzer") || after(name, "libclang_rt.fuzzer") ||
        after(name, "-lclang_rt.fuzzer") || after(name, "-l:libclang_rt.fuzzer")) {
        request->fuzzer = request->has_input = parser->needs_linker = true;
        return true;
    }
    return after(word, "--afl") || after(word, "-fsanitize-coverage") ||
           after(word, "-fno-sanitize-coverage") ||
           is_one_of(name, "afl-sp-rt.o libafl-sp-rt.a afl-compiler-rt.o afl-llvm-rt.o");
}

void request_parse(const struct words *arguments, bool cxx_driver, struct request *request) {
    *request = (struct request){
        .product = PRODUCT_PROGRAM, .cxx_driver = cxx_driver, .has_cxx = cxx_driver};
    struct parser parser = {.request = request};
    bool only_inputs = false;
    for (size_t i = 0; i < arguments->count; i++) {
        const char *word = arguments->items[i], *rest;
        if (only_inputs) {
            /* Flags of ours must follow, so "--" itself cannot be passed on. */
            see_input(&parser, word);
            words_take(&request->arguments,
                       xformat("%s%s", *word == '-' && word[1] ? "./" : "", word));
        } else if (strcmp(word, "--") == 0) {
            only_inputs = true;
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
        } else if (!take_over(&parser, word)) {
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

void request_free(struct request *request) {
    words_free(&request->arguments);
    words_free(&request->sources);
    words_free(&request->target_flags);
    words_free(&request->coverage_allowed);
    words_free(&request->coverage_ignored);
    free(request->link_dependency_file);
}
