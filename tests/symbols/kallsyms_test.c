#include <unistd.h>

#include "common/memory.h"
#include "tests/symbols/samples.h"

#define CORE UINT64_C(0xffffffff81000000)
#define MODULES UINT64_C(0xffffffffc0000000)

static const char table[] = "ffffffff81000000 T _text\n"
                            "ffffffff81000000 T startup_64\n"
                            "0000000000000000 A fixed_percpu_data\n"
                            "ffffffff81000100 t helper\n"
                            "ffffffff81000110 t $x\n"
                            "ffffffff81000200 W arch_hook\n"
                            "ffffffff81000280 T __ia32_sys_getppid\n"
                            "ffffffff81000280 T __x64_sys_getppid\n"
                            "ffffffff81000300 d table_in_text\n"
                            "ffffffff81000400 T __softirqentry_text_start\n"
                            "ffffffff81000400 T __do_softirq\n"
                            "ffffffff81008000 T _etext\n"
                            "ffffffff82000000 t init_only\n"
                            "ffffffffc0002000 t ring_last\t[ring]\n"
                            "ffffffffc0000000 t ring_first\t[ring]\n"
                            "ffffffffc0100000 t bpf_prog_a\t[bpf]\n"
                            "ffffffffc0110000 t bpf_prog_b\t[bpf]\n";

static struct symbols_options options_for(const char *contents)
{
    const char *path = scratch_path("kallsyms");
    write_test_file(path, contents, strlen(contents));
    return (struct symbols_options){.kallsyms = path};
}

static const char *name_at(struct symbols *symbols, uint64_t address)
{
    return describe(symbols_find_in_kernel(symbols, address));
}

static void expect_names(const char *contents)
{
    static const struct {
        uint64_t address;
        const char *name;
    } cases[] = {
        {8, ""},
        {CORE - 1, ""},
        {CORE, "startup_64+0"},
        {CORE + 0x1ff, "helper+255"},
        {CORE + 0x200, "arch_hook+0"},
        {CORE + 0x280, "__x64_sys_getppid+0"},
        {CORE + 0x300, ""},
        {CORE + 0x7fff, "__do_softirq+31743"},
        {CORE + 0x8000, ""},
        {CORE + 0x1000000, ""},
        {MODULES + 0x1fff, "ring_first+8191 [ring]"},
        {MODULES + 0x2010, "ring_last+16 [ring]"},
        {MODULES + 0x3000, ""},
        {MODULES + 0x108000, ""},
        {MODULES + 0x110001, "bpf_prog_b+1 [bpf]"},
        {UINT64_MAX, ""},
    };
    struct symbols *symbols = open_symbols(options_for(contents));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(name_at(symbols, cases[i].address), cases[i].name);
    }
    symbols_free(symbols);
}

static void functions_end_where_they_must(void **state)
{
    (void)state;
    expect_names(table);
}

static void an_editors_marks_make_no_difference(void **state)
{
    (void)state;
    expect_names(output_of("printf '\\357\\273\\277'; sed 's/$/\\r/' '%s'; echo",
                           options_for(table).kallsyms));
    expect_names(output_of("tr '\\n' '\\r' <'%s'", options_for(table).kallsyms));
}

static void what_is_no_table_is_refused_with_the_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"0000000000000000 T _text\n0000000000000000 t helper\n", "kptr_restrict"},
        {"", "lists no functions"},
        {"ffffffff81000000 T _text\nsome other words\n", "line 2 is not"},
        {"\xff\xfe", "UTF-16"},
    };
    struct error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct symbols_options options = options_for(cases[i][0]);
        assert_null(symbols_new(&options, &error));
        expect_part(error.message, cases[i][1]);
    }
    assert_null(symbols_new(&(struct symbols_options){.kallsyms = SAMPLE("pie")}, &error));
    expect_part(error.message, "not text");
    struct symbols_options huge = options_for("");
    assert_int_equal(truncate(huge.kallsyms, 256 * 1024 * 1024 + 1), 0);
    assert_null(symbols_new(&huge, &error));
    expect_part(error.message, "larger than the limit of 268435456 bytes");
}

static void an_anchor_that_agrees_or_says_nothing_changes_nothing(void **state)
{
    (void)state;
    struct symbols *symbols = open_symbols(options_for(table));
    symbols_anchor_kernel(symbols, text_of("_text"), CORE);
    symbols_anchor_kernel(symbols, text_of("_text"), 0);
    symbols_anchor_kernel(symbols, text_of("absent"), CORE + 0x200000);
    assert_string_equal(name_at(symbols, MODULES), "ring_first+0 [ring]");
    symbols_free(symbols);
}

static void another_boot_moves_the_core_and_withholds_modules(void **state)
{
    (void)state;
    const uint64_t shift = 0x200000;
    struct symbols *symbols = open_symbols(options_for(table));
    symbols_anchor_kernel(symbols, text_of("_text"), CORE + shift);
    assert_string_equal(name_at(symbols, CORE + shift + 0x104), "helper+4");
    expect_part(name_at(symbols, MODULES), "another boot");
    expect_part(name_at(symbols, MODULES + shift), "another boot");
    symbols_anchor_kernel(symbols, text_of("helper"), CORE + shift + 0x180);
    expect_part(name_at(symbols, CORE + shift), "another kernel");
    symbols_free(symbols);
}

static void without_a_table_the_option_is_suggested(void **state)
{
    (void)state;
    struct symbols *symbols = open_symbols((struct symbols_options){0});
    symbols_anchor_kernel(symbols, text_of("_text"), CORE);
    expect_part(name_at(symbols, CORE), "give --kallsyms");
    symbols_free(symbols);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_end_where_they_must),
        cmocka_unit_test(an_editors_marks_make_no_difference),
        cmocka_unit_test(what_is_no_table_is_refused_with_the_cause),
        cmocka_unit_test(an_anchor_that_agrees_or_says_nothing_changes_nothing),
        cmocka_unit_test(another_boot_moves_the_core_and_withholds_modules),
        cmocka_unit_test(without_a_table_the_option_is_suggested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
