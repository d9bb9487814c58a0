/* Which traces are found under the paths given, and which go together. */
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/database.h"
#include "tests/support/script.h"
#include "tests/support/transcript.h"

#define KERNEL "@channel c; 0 cpu0 a; 10 cpu0 b"
#define KERNEL_TRANSCRIPT "0 cpu0 BEGIN; 0 cpu0 a; 10 cpu0 b"

static const char *make_folder(const char *parent, const char *name)
{
    const char *folder = path_in(parent, name);
    assert_int_equal(mkdir(folder, 0755), 0);
    return folder;
}

static void copy_file(const char *from, const char *to, const char *name)
{
    struct text contents = contents_of(path_in(from, name));
    write_test_file(path_in(to, name), contents.data, contents.length);
}

static void any_path_to_a_trace_finds_it_once(void **state)
{
    (void)state;
    const char *session = new_scratch_folder();
    const char *kernel = path_in(make_folder(session, "deep"), "kernel");
    write_script_to(kernel, KERNEL);
    assert_int_equal(symlink(session, path_in(kernel, "loop")), 0);
    const char *paths[] = {session, kernel, path_in(kernel, "metadata"), path_in(kernel, "")};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        assert_string_equal(transcribe(paths[i], SHOW_ALL), KERNEL_TRANSCRIPT);
    }
    assert_string_equal(transcribe_paths(paths, COUNT_OF(paths), READER_AUTO, SHOW_ALL),
                        KERNEL_TRANSCRIPT);
}

static void stray_files_are_not_damage(void **state)
{
    (void)state;
    const char *trace = write_script(KERNEL);
    make_folder(trace, "index");
    make_folder(trace, "__MACOSX");
    make_folder(trace, "other");
    const char *const strays[] = {".DS_Store",     "._c_0",         "README",
                                  "notes 2",       "index/c_0.idx", "__MACOSX/._metadata",
                                  "other/metadata"};
    for (size_t i = 0; i < COUNT_OF(strays); i++) {
        write_test_file(path_in(trace, strays[i]), "not a stream\n", 13);
    }
    write_test_file(path_in(trace, "c_1"), "", 0);
    assert_int_equal(mkfifo(path_in(trace, "pipe_0"), 0600), 0);
    assert_string_equal(transcribe(trace, SHOW_ALL), KERNEL_TRANSCRIPT);
}

static void chunks_join_and_repeated_packets_are_read_once(void **state)
{
    (void)state;
    const char *whole = write_script("@channel c; @packets_per_file 1; 0 cpu0 a; 5 cpu0 packet 2;"
                                     "6 cpu0 b; 8 cpu0 packet 3; 9 cpu0 c");
    const char *session = new_scratch_folder();
    /* The later chunk sorts first by name. */
    const char *early = make_folder(session, "z");
    const char *late = make_folder(session, "a");
    const char *const early_files[] = {"metadata", "c_0_0", "c_0_1"};
    const char *const late_files[] = {"metadata", "c_0_1", "c_0_2"};
    for (size_t i = 0; i < COUNT_OF(early_files); i++) {
        copy_file(whole, early, early_files[i]);
        copy_file(whole, late, late_files[i]);
    }
    const char *expected = transcribe(whole, SHOW_EVENTS | SHOW_NOTICES);
    assert_non_null(strstr(expected, "5 cpu0 LOSS events 3 until 8; 6 cpu0 b"));
    assert_string_equal(transcribe_with_both(session, SHOW_EVENTS | SHOW_NOTICES), expected);
}

static void files_join_without_a_stream_number_too(void **state)
{
    (void)state;
    const char *trace = write_script("@tracer 2.5.0; @packets_per_file 1; 0 cpu0 a; 2 cpu0 packet;"
                                     "5 cpu0 packet 2; 6 cpu0 b; 8 cpu0 packet; 9 cpu0 c");
    assert_string_equal(transcribe(trace, SHOW_NOTICES),
                        "0 cpu0 BEGIN; 2 cpu0 LOSS events 2 until 5; 2 cpu0 GAP; 5 cpu0 RESUME");
}

static void the_kernel_trace_describes_a_session(void **state)
{
    (void)state;
    const char *session = new_scratch_folder();
    write_script_to(path_in(session, "app"), "@userspace; @tracer 2.12.1; @host h; 10 cpu0 u");
    write_script_to(path_in(session, "kernel"), "@tracer 2.13.9; @kernel 6.1.0; @host h;" KERNEL);
    struct catalog catalog = {0};
    struct error error;
    struct input *input = input_open(&session, 1, READER_AUTO, &catalog, &error);
    const struct input_info *info = input_info(input);
    assert_string_equal(info->format, "CTF 1.8");
    assert_true(starts_with(info->tracer, "lttng-modules 2.13.9, lttng-ust 2.12"));
    assert_string_equal(info->hostname, "h");
    assert_string_equal(info->kernel, "6.1.0");
    assert_true(info->has_epoch);
    assert_string_equal(transcribe_pass(input, SHOW_EVENTS), "0 cpu0 a; 10 cpu0 b; 10 cpu0 u");
    input_close(input);
    catalog_free(&catalog);
}

static void write_boot(const char *folder, char digit)
{
    write_script_to(folder, KERNEL);
    struct text text = contents_of(path_in(folder, "metadata"));
    const char *rest = strstr(text.data, "\tfreq");
    struct buffer changed = {0};
    buffer_printf(&changed, "%.*suuid = \"%c0000000-0000-0000-0000-000000000000\";%s",
                  (int)(rest - text.data), text.data, digit, rest);
    write_test_file(path_in(folder, "metadata"), changed.data, changed.length);
    buffer_free(&changed);
}

static void other_machines_and_boots_are_refused(void **state)
{
    (void)state;
    const char *session = new_scratch_folder();
    write_script_to(path_in(session, "one"), "@host alpha;" KERNEL);
    write_script_to(path_in(session, "two"), "@host beta;" KERNEL);
    expect_mention(session, "/one (alpha) and ");
    expect_mention(session, "/two (beta) are traces of different machines");

    session = new_scratch_folder();
    write_boot(path_in(session, "one"), '1');
    write_boot(path_in(session, "two"), '2');
    expect_mention(session, "are traces of different boots");
}

static void a_trace_that_is_left_out_is_reported(void **state)
{
    (void)state;
    const char *session = new_scratch_folder();
    write_script_to(path_in(session, "kernel"), KERNEL);
    write_script_to(path_in(session, "ust"), "@userspace; 5 cpu0 u");
    write_test_file(path_in(session, "ust/metadata"), "", 0);
    expect_mention(session, "/ust/metadata, offset 0: the file is empty); 0 cpu0 a");
    assert_int_equal(unlink(path_in(session, "ust/metadata")), 0);
    expect_mention(session, "/ust has stream files but no metadata file");
}

static void a_recording_in_another_format_is_no_damage(void **state)
{
    (void)state;
    const char *session = new_scratch_folder();
    write_script_to(path_in(session, "kernel"), KERNEL);
    assert_int_equal(mkdir(path_in(session, "other"), 0755), 0);
    write_test_file(path_in(session, "other/second"), "\n\2\x40\1\n\2\x40\2", 8);
    struct db *db = index_with(
        (struct index_options){.traces = &session, .trace_count = 1, .strict = true}, session);
    expect_contains(buffer_string(&db->warnings),
                    "second was left out: Perfetto cannot be merged with CTF");
    expect_rows(db, "SELECT count(*) FROM data_issues", "0");
}

static void what_is_no_trace_gets_one_clear_line(void **state)
{
    (void)state;
    const char *folder = new_scratch_folder();
    expect_mention(path_in(folder, "absent"), "/absent: No such file or directory");
    expect_mention(folder, "error: no trace was found in ");
    write_test_file(path_in(folder, "letter"), "Dear reader\n", 12);
    expect_mention(path_in(folder, "letter"), "/letter is not a trace");
    write_test_file(path_in(folder, "empty"), "", 0);
    expect_mention(path_in(folder, "empty"), "/empty is not a trace");
    expect_mention(path_in(write_script(KERNEL), "c_0"), "name its folder");
    assert_int_equal(mkfifo(path_in(folder, "pipe"), 0600), 0);
    expect_mention(path_in(folder, "pipe"), "neither a file nor a folder");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_path_to_a_trace_finds_it_once),
        cmocka_unit_test(stray_files_are_not_damage),
        cmocka_unit_test(chunks_join_and_repeated_packets_are_read_once),
        cmocka_unit_test(files_join_without_a_stream_number_too),
        cmocka_unit_test(the_kernel_trace_describes_a_session),
        cmocka_unit_test(other_machines_and_boots_are_refused),
        cmocka_unit_test(a_trace_that_is_left_out_is_reported),
        cmocka_unit_test(a_recording_in_another_format_is_no_damage),
        cmocka_unit_test(what_is_no_trace_gets_one_clear_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
