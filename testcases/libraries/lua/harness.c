/* Runs the input as Lua source, with the libraries that touch nothing outside the interpreter. */
#include <stdint.h>
#include <stdlib.h>

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>

enum { MAX_INSTRUCTIONS = 5000, MAX_HEAP = 1 << 20 };

static void *allocate(void *used_pointer, void *block, size_t old_size, size_t size) {
    size_t *used = used_pointer, others = *used - (block ? old_size : 0);
    if (!size) {
        free(block);
        *used = others;
        return NULL;
    }
    void *moved = size <= MAX_HEAP - others ? realloc(block, size) : NULL;
    if (moved)
        *used = others + size;
    return moved;
}

/* From now on every instruction fails, so a script that catches the error still ends. */
static void stop(lua_State *lua, lua_Debug *unused) {
    (void)unused;
    lua_sethook(lua, stop, LUA_MASKCOUNT, 1);
    luaL_error(lua, "out of time");
}

static void open_libraries(lua_State *lua) {
    static const luaL_Reg libraries[] = {
        {LUA_GNAME, luaopen_base},       {LUA_COLIBNAME, luaopen_coroutine},
        {LUA_TABLIBNAME, luaopen_table}, {LUA_STRLIBNAME, luaopen_string},
        {LUA_MATHLIBNAME, luaopen_math}, {LUA_UTF8LIBNAME, luaopen_utf8}};
    /* `load` takes bytecode too, which Lua does not check. */
    static const char *const left_out[] = {"dofile", "loadfile", "load", "print", "warn"};
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++) {
        luaL_requiref(lua, libraries[i].name, libraries[i].func, 1);
        lua_pop(lua, 1);
    }
    for (size_t i = 0; i < sizeof left_out / sizeof *left_out; i++) {
        lua_pushnil(lua);
        lua_setglobal(lua, left_out[i]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t used = 0;
    lua_State *lua = lua_newstate(allocate, &used);
    if (luaL_loadbufferx(lua, (const char *)data, size, "input", "t") == LUA_OK) {
        open_libraries(lua);
        lua_sethook(lua, stop, LUA_MASKCOUNT, MAX_INSTRUCTIONS);
        lua_pcall(lua, 0, 0, 0);
    }
    lua_close(lua);
    return 0;
}
