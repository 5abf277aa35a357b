#include "sp_engine/host/machine.h"
#include "tests/unit/scratch.h"

#include <fcntl.h>

#define GOVERNOR "sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"

/* Bit 1 for a note on core dumps, bit 2 for one on the governor. */
static int notes_for(struct options options) {
    fflush(stdout);
    int terminal = dup(STDOUT_FILENO), file = creat("printed", 0600);
    dup2(file, STDOUT_FILENO);
    machine_inspect(".", &options);
    dup2(terminal, STDOUT_FILENO);
    close(terminal);
    close(file);
    char *text = must(file_read("printed", 4096, &(size_t){0}, NULL));
    int notes = (strstr(text, "core_pattern") ? 1 : 0) | (strstr(text, "'ondemand'") ? 2 : 0);
    assert_int_equal(notes != 0, *text != 0);
    free(text);
    return notes;
}

TEST(a_poor_setting_gets_a_note_unless_waived) {
    assert_int_equal(notes_for((struct options){0}), 0);
    put_file("proc/sys/kernel/core_pattern", "core\n");
    put_file(GOVERNOR, "performance\n");
    assert_int_equal(notes_for((struct options){0}), 0);
    put_file("proc/sys/kernel/core_pattern", "|/usr/lib/handler %p\n");
    put_file(GOVERNOR, "ondemand\n");
    assert_int_equal(notes_for((struct options){0}), 3);
    assert_int_equal(notes_for((struct options){.no_governor_note = true}), 1);
    assert_int_equal(notes_for((struct options){.no_core_pattern_note = true}), 2);
}

TEST(only_a_process_bound_to_one_cpu_takes_it) {
    put_file("proc/1/status", "Name:\tinit\nVmSize:\t1 kB\nCpus_allowed_list:\t0-7\n");
    put_file("proc/2/status", "Name:\tkernel thread\nCpus_allowed_list:\t1\n");
    put_file("proc/3/status", "Name:\tfuzzer\nVmSize:\t1 kB\nCpus_allowed_list:\t5\n");
    put_file("proc/4/status", "Name:\tpair\nVmSize:\t1 kB\nCpus_allowed_list:\t2,3\n");
    cpu_set_t taken = machine_taken_cpus(".");
    assert_int_equal(CPU_COUNT(&taken), 1);
    assert_true(CPU_ISSET(5, &taken));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_poor_setting_gets_a_note_unless_waived),
        scratch_test(only_a_process_bound_to_one_cpu_takes_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
