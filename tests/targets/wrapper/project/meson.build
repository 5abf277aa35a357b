project('count', 'c', 'cpp', default_options: ['warning_level=2', 'werror=true', 'b_lundef=true'])

compiler = meson.get_compiler('c')
assert(compiler.get_id() == 'clang')
assert(compiler.has_argument('-Wshadow') and not compiler.has_argument('-Wno-such-warning'))
assert(compiler.has_function('strlen') and not compiler.has_function('no_such_function'))
assert(compiler.get_define('__AFL_COMPILER') == '1')

count = shared_library('count', 'count.c',
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'count.map')
executable('harness', 'harness.cc', link_with: count, link_args: '-fsanitize=fuzzer')
test('check', executable('check', 'check.c', link_with: count))
