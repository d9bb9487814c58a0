/* Which file is taken for the binary that a trace names. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "common/memory.h"
#include "tests/support/transcript.h"
#include "tests/symbols/samples.h"

#define PIE_ID_FILE ".build-id/11/111111111111111111111111111111"
#define PADDING "00000000"
#define WITH_LINE "busy+0 program.c:14"

/* A new folder, after a shell script has run in it. There, `put SAMPLE PATH` copies a sample. */
static const char *folder_with(const char *script)
{
    const char *folder = new_scratch_folder();
    output_of("set -e; cd '%s'; put() { install -D '%s'\"$1\" \"$2\"; }; %s", folder, SAMPLE(""),
              script);
    return folder;
}

static const char *ask_about(const char *sample, struct symbols_options options,
                             struct binary_identity binary)
{
    struct symbols *symbols = open_symbols(options);
    const char *answer =
        describe(symbols_find(symbols, &binary, ORIGIN_FILE, extent_of(sample, "busy").start));
    symbols_free(symbols);
    return answer;
}

/* What is said of the start of busy(), as it lies in the sample "pie". */
static const char *ask(const char *sysroot, const char *path, const char *id)
{
    return ask_about(SAMPLE("pie"), (struct symbols_options){.sysroot = sysroot},
                     (struct binary_identity){.path = text_of(path), .build_id = text_of(id)});
}

static void only_the_traces_build_gives_names(void **state)
{
    (void)state;
    assert_string_equal(ask(NULL, SAMPLE("pie"), PIE_ID), WITH_LINE);
    assert_string_equal(ask(NULL, SAMPLE("pie"), PIE_ID PADDING), WITH_LINE);
    expect_part(ask(NULL, SAMPLE("pie"), PIE_ID "00000001"), "is another build");
    expect_part(ask(NULL, SAMPLE("pie"), "1111"), "is another build");
    expect_part(ask("/", SAMPLE("other"), PIE_ID), "its build id is 2222");
    expect_part(ask("/", SAMPLE("no_id"), PIE_ID), "its build id is missing");
    expect_part(ask(NULL, "/opt/absent/app", PIE_ID), "/opt/absent/app was not found");
}

static struct text_map copies;

static struct symbols_options with_copy(void)
{
    text_map_put(&copies, text_of("app_x"), (char *)SAMPLE("pie"));
    return (struct symbols_options){.copies = &copies};
}

static void the_recorders_copy_is_trusted_unless_its_id_differs(void **state)
{
    (void)state;
    struct binary_identity binary = {.path = text_of("/opt/app"), .copy = text_of("app_x")};
    assert_string_equal(ask_about(SAMPLE("pie"), with_copy(), binary), WITH_LINE);
    binary.build_id = text_of("abcdef");
    expect_part(ask_about(SAMPLE("pie"), with_copy(), binary),
                "the recorder's copy of /opt/app is another build");
}

static const char *ask_on_host(const char *path, const char *hostname, int64_t recorded_s)
{
    struct symbols_options options = {.hostname = hostname, .recorded_ns = recorded_s * 1000000000};
    return ask_about(SAMPLE("pie"), options, (struct binary_identity){.path = text_of(path)});
}

static void this_machines_file_needs_the_host_and_the_time(void **state)
{
    (void)state;
    struct utsname here;
    assert_int_equal(uname(&here), 0);
    const char *path = path_in(folder_with("put pie app; touch -d 2001-01-01 app"), "app");
    int64_t now = time(NULL);
    assert_string_equal(ask_on_host(path, here.nodename, now + 60), WITH_LINE);
    expect_part(ask_on_host(path, here.nodename, now - 3600), "changed after the trace began");
    expect_part(ask_on_host(path, here.nodename, 0), "does not say when");
    expect_part(ask_on_host(path, "elsewhere.invalid", now + 60), "from another machine");
    expect_part(ask_on_host(path, NULL, now + 60), "--sysroot / to vouch");
    assert_string_equal(ask("/", path, NULL), WITH_LINE);
    assert_string_equal(ask("/", path, PADDING PADDING), WITH_LINE);
}

static void paths_are_resolved_inside_the_sysroot(void **state)
{
    (void)state;
    const char *root = folder_with("put pie usr/lib/app; put pie \"$(printf 'caf\\351')\"; "
                                   "mkdir opt; ln -s /usr/lib opt/absolute; ln -s loop loop; "
                                   "ln -s ../../../../usr/lib/app opt/climbing; "
                                   "ln -s '" SAMPLE("pie") "' outside");
    const char *const found[] = {
        "/usr/lib/app",     "/opt/absolute/app", "/opt/climbing", "/opt/absolute/../lib/./app",
        "/../usr//lib/app", "/lib/app",          "/caf\\xe9"};
    for (size_t i = 0; i < COUNT_OF(found); i++) {
        assert_string_equal(ask(root, found[i], NULL), WITH_LINE);
    }
    expect_part(ask(root, "/outside", NULL), "was not found under");
    expect_part(ask(root, SAMPLE("pie"), NULL), "was not found under");
    expect_part(ask(root, "/loop", NULL), "was not found under");
    expect_part(ask(root, "/th\\xe9", NULL), "/th\\xe9 was not found");
    expect_part(ask(root, "usr/lib/app", NULL), "nor its whole path");
}

static void what_is_no_binary_is_told_apart(void **state)
{
    (void)state;
    const char *root = folder_with("put pie app; mkfifo fifo; echo words > text; : > empty");
    expect_part(ask(root, "/fifo", NULL), "is not a regular file");
    expect_part(ask(root, "/text", NULL), "is not an ELF file");
    expect_part(ask(root, "/empty", NULL), "is not an ELF file");
    expect_part(ask(root, "/app (deleted)", NULL), "was deleted");
    assert_string_equal(ask(root, "/app (deleted)", PIE_ID), WITH_LINE);
    assert_string_equal(ask(root, "[vdso]", "abcdef"), "");
    assert_string_equal(ask(root, "//anon", NULL), "");
    assert_string_equal(ask(root, NULL, NULL), "");
}

static void a_sysroot_must_be_a_folder(void **state)
{
    (void)state;
    struct error error;
    assert_null(symbols_new(&(struct symbols_options){.sysroot = SAMPLE("pie")}, &error));
    expect_part(error.message, "not a folder");
    assert_null(symbols_new(&(struct symbols_options){.sysroot = SAMPLE("absent")}, &error));
    expect_part(error.message, "No such file");
}

static void debug_files_are_found_by_id_and_by_link(void **state)
{
    (void)state;
    const char *const layouts[] = {
        "put stripped bin/app; put stripped.dbg bin/stripped.dbg",
        "put stripped bin/app; put stripped.dbg bin/.debug/stripped.dbg",
        "put stripped bin/app; put stripped.dbg usr/lib/debug/usr/bin/stripped.dbg",
        "put stripped bin/app; put stripped.dbg usr/lib/debug/" PIE_ID_FILE ".debug",
        "put other bin/app; put stripped.dbg usr/lib/debug/" PIE_ID_FILE ".debug",
        "put stripped.dbg usr/lib/debug/bin/app.debug",
    };
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        assert_string_equal(ask(folder_with(layouts[i]), "/bin/app", PIE_ID PADDING), WITH_LINE);
    }
    const char *root = folder_with("put stripped app; put stripped_other.dbg stripped.dbg");
    assert_string_equal(ask(root, "/app", PIE_ID), "");
}

static void a_debug_file_without_an_id_is_known_by_its_checksum(void **state)
{
    (void)state;
    const char *root =
        folder_with("put stripped_no_id app; put stripped_no_id.dbg stripped_no_id.dbg");
    struct symbols_options options = {.sysroot = root};
    struct binary_identity binary = {.path = text_of("/app")};
    assert_string_equal(ask_about(SAMPLE("no_id"), options, binary), WITH_LINE);
    output_of("echo >> '%s/stripped_no_id.dbg'", root);
    assert_string_equal(ask_about(SAMPLE("no_id"), options, binary), "");
}

static void what_dwz_moved_out_is_found_in_the_sysroot(void **state)
{
    (void)state;
    struct binary_identity binary = {.path = text_of("/app")};
    struct symbols_options options = {
        .sysroot = folder_with("put dwz app; put shared.debug usr/lib/debug/.dwz/shared.debug")};
    assert_string_equal(ask_about(SAMPLE("dwz"), options, binary), WITH_LINE);
    options.sysroot = folder_with("put dwz app; put other usr/lib/debug/.dwz/shared.debug");
    assert_string_equal(ask_about(SAMPLE("dwz"), options, binary), "busy+0");
}

static void perfs_cache_is_searched(void **state)
{
    (void)state;
    setenv("HOME", folder_with("put pie .debug/" PIE_ID_FILE PADDING "/elf"), true);
    assert_string_equal(ask(NULL, "/opt/absent/app", PIE_ID PADDING), WITH_LINE);
    setenv("HOME", folder_with("put pie .debug/" PIE_ID_FILE "/vdso"), true);
    assert_string_equal(ask(NULL, "[vdso]", PIE_ID), WITH_LINE);
    unsetenv("HOME");
}

static long count_in_proc(const char *command)
{
    return strtol(output_of("cd /proc/%d; %s | wc -l", getpid(), command), NULL, 10);
}

static void many_binaries_take_no_descriptors_and_bounded_memory(void **state)
{
    (void)state;
    const int binaries = 700;
    uint64_t busy = extent_of(SAMPLE("pie"), "busy").start;
    struct symbols *symbols = open_symbols(with_copy());
    for (int i = 0; i < binaries + 10; i++) {
        char path[32];
        snprintf(path, sizeof path, "/opt/app%d", i % binaries);
        struct binary_identity binary = {.path = text_of(path), .copy = text_of("app_x")};
        assert_string_equal(describe(symbols_find(symbols, &binary, ORIGIN_IMAGE, busy)),
                            WITH_LINE);
    }
    assert_int_equal(count_in_proc("find fd -lname '*/samples/pie' 2>/dev/null"), 0);
    assert_in_range(count_in_proc("grep samples/pie maps"), 1, 512);
    symbols_free(symbols);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_traces_build_gives_names),
        cmocka_unit_test(the_recorders_copy_is_trusted_unless_its_id_differs),
        cmocka_unit_test(this_machines_file_needs_the_host_and_the_time),
        cmocka_unit_test(paths_are_resolved_inside_the_sysroot),
        cmocka_unit_test(what_is_no_binary_is_told_apart),
        cmocka_unit_test(a_sysroot_must_be_a_folder),
        cmocka_unit_test(debug_files_are_found_by_id_and_by_link),
        cmocka_unit_test(a_debug_file_without_an_id_is_known_by_its_checksum),
        cmocka_unit_test(what_dwz_moved_out_is_found_in_the_sysroot),
        cmocka_unit_test(perfs_cache_is_searched),
        cmocka_unit_test(many_binaries_take_no_descriptors_and_bounded_memory),
    };
    unsetenv("HOME");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
