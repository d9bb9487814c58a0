#include "indexer/readers/tracedat/tracedat.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/corruption.h"
#include "tests/support/program.h"
#include "tests/support/tracedat_writer.h"
#include "tests/support/transcript.h"

enum {
    PAGE_BYTES = 4096,
    COMMIT_AT = 8,
};

static const struct dat_form forms[] = {
    {.version = 6, .long_size = 8},
    {.version = 6, .long_size = 4, .is_big_endian = true},
    {.version = 7, .long_size = 8, .compression = "none", .is_big_endian = true},
    {.version = 7, .long_size = 8, .compression = "zstd", .is_big_endian = true},
    {.version = 7, .long_size = 4, .compression = "zstd"},
    {.version = 7, .long_size = 4, .compression = "zlib"},
};

enum {
    PLAIN_FORMS = 3,
    REPORTED_FORMS = 5, /* Debian's trace-cmd has no zlib */
};

static void overwrite(const char *path, size_t offset, const char *bytes)
{
    FILE *file = fopen(path, "r+");
    assert_non_null(file);
    assert_int_equal(fseek(file, (long)offset, SEEK_SET), 0);
    assert_true(fputs(bytes, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static void zero(const char *path, size_t offset, size_t length)
{
    struct text contents = contents_of(path);
    memset((char *)contents.data + offset, 0, length);
    write_test_file(path, contents.data, contents.length);
}

static void cut(const char *path, size_t length)
{
    assert_int_equal(truncate(path, (off_t)length), 0);
}

/* The time, CPU and name of each event that `trace-cmd report` prints, as rows. */
static const char *reported_rows(const char *path)
{
    // NOLINTNEXTLINE(cert-env33-c): the path is the test's own
    FILE *report = popen(formatted("trace-cmd report -t -N -i '%s'", path), "r");
    assert_non_null(report);
    const char *rows = "";
    for (char line[512]; fgets(line, sizeof line, report);) {
        char *at = strchr(line, '[');
        if (!at || strstr(line, "DROPPED")) {
            continue;
        }
        long cpu = strtol(at + 1, &at, 10);
        /* Newer versions print a word of flags before the time. */
        at += 1 + strspn(at + 1, " ");
        at += *at == '.' ? strcspn(at, " ") : 0;
        uint64_t ts = strtoull(at, &at, 10);
        ts = *at == '.' ? ts * 1000000000 + strtoull(at + 1, &at, 10) : ts;
        at += strspn(at, ": ");
        rows =
            formatted("%s%s%" PRIu64 "|%ld|%s", rows, *rows ? "; " : "", ts, cpu, strsep(&at, ":"));
    }
    assert_int_equal(pclose(report), 0);
    return rows;
}

/* Indexes each form with these changes, and compares its events with trace-cmd's. */
static void expect_as_reported(struct dat_form changes, const char *start, bool has_warning)
{
    for (size_t i = 0; i < REPORTED_FORMS; i++) {
        changes.version = forms[i].version;
        changes.long_size = forms[i].long_size;
        changes.is_big_endian = forms[i].is_big_endian;
        changes.compression = forms[i].compression;
        const char *path = write_tracedat(changes).path;
        struct db *db = index_trace(path);
        expect_rows(db, "SELECT iif(start_time IS NULL, NULL, start_ns), clock_ns FROM trace",
                    start);
        expect_rows(db,
                    "SELECT ts + (SELECT start_ns FROM trace), cpu, name "
                    "FROM events ORDER BY ts",
                    reported_rows(path));
        assert_int_equal(strstr(buffer_string(&db->warnings), "counts ticks") != NULL, has_warning);
    }
}

static void every_form_gives_the_same(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct db *db = index_trace(write_tracedat(forms[i]).path);
        expect_rows(
            db, "SELECT ts, prev_tid, prev_state FROM context_switches",
            "0|0|runnable; 100|10|dead; 200|11|sleeping; 500|13|runnable; 134218228|14|blocked");
        expect_rows(db, "SELECT ts, tid, fields FROM events WHERE name = 'sample'",
                    "5|10|{\"small\":-3,\"tag\":\"ab\",\"address\":[127,0,0,255],"
                    "\"name\":\"one\",\"tail\":\"last\"}");
        expect_rows(db, "SELECT name FROM threads WHERE tid = 10", "ten");
        expect_rows(db, "SELECT cpu, ts, dur, count FROM data_issues WHERE kind = 'lost_events'",
                    "0|200|300|42");
    }
}

static void the_machine_is_named(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct dat_form form = forms[i];
        form.uname = "Linux box 6.1.0 x86_64";
        expect_rows(index_trace(write_tracedat(form).path),
                    "SELECT hostname, kernel, arch FROM trace", "box|6.1.0|x86_64");
    }
}

static void instances_are_merged(void **state)
{
    (void)state;
    expect_as_reported((struct dat_form){.has_instance = true}, "NULL|1000", false);
    expect_as_reported((struct dat_form){.has_instance = true, .lacks_top_buffer = true},
                       "NULL|1007", false);
}

static void long_buffers_are_read_in_parts(void **state)
{
    (void)state;
    expect_as_reported((struct dat_form){.more_pages = 70, .has_instance = true}, "NULL|1000",
                       false);
    struct dat_form form = forms[0];
    form.more_pages = 700;
    form.has_instance = true;
    const char *path = write_tracedat(form).path;
    expect_rows(index_trace(path),
                "SELECT ts + (SELECT start_ns FROM trace), cpu, name FROM events ORDER BY ts",
                reported_rows(path));
    /* This pass ends before the pages do. */
    expect_rows(index_trace(path, .to = "1us"), "SELECT count(*) FROM events", "10");
}

static void listed_threads_have_their_names(void **state)
{
    (void)state;
    static const unsigned tids[] = {512, 511, 513, 4194303, 4194304};
    struct dat_form form = forms[0];
    form.more_pages = COUNT_OF(tids);
    form.more_tids = tids;
    expect_rows(index_trace(write_tracedat(form).path),
                "SELECT tid, name FROM threads WHERE tid > 500 ORDER BY tid",
                "511|last; 512|first; 513|NULL; 4194303|caf\\xe9; 4194304|NULL");
}

static void a_full_buffer_is_lost_after_its_last_event(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct dat_form form = forms[i];
        form.has_instance = true;
        form.statistics = "CPU: 0\ndropped events: 9\nCPU: 1\ndropped events: 0\n"
                          "\nBuffer: other\n\nCPU: 1\ndropped events: 3\n";
        expect_rows(index_trace(write_tracedat(form).path),
                    "SELECT cpu, ts, dur, count FROM data_issues"
                    " WHERE kind = 'lost_events' AND count <> 42 ORDER BY cpu",
                    "0|134218228|7|9; 1|134218235|0|3");
    }
}

static void an_empty_page_keeps_its_loss_and_does_not_hide_the_clock(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct dat_form form = forms[i];
        form.starts_with_empty_page = true;
        form.date = "0x10";
        struct db *db = index_trace(write_tracedat(form).path);
        expect_rows(db, "SELECT start_ns, clock_ns, lost_events FROM trace", "17000|1000|47");
    }
}

static void the_file_is_left_as_it_was(void **state)
{
    (void)state;
    const char *path = write_tracedat(forms[0]).path;
    struct text before = contents_of(path);
    index_trace(path);
    assert_true(text_equals(contents_of(path), before));
}

static void empty_cpus_keep_their_numbers(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct dat_form form = forms[i];
        form.cpu = 2;
        form.has_instance = true;
        expect_rows(index_trace(write_tracedat(form).path),
                    "SELECT cpu, count(*) FROM events GROUP BY cpu", "2|6; 3|6");
    }
}

static void only_a_date_gives_an_epoch(void **state)
{
    (void)state;
    expect_as_reported((struct dat_form){.date = "0x5af3107a4000", .has_instance = true},
                       "100000000000001000|1000", false);
    expect_as_reported(
        (struct dat_form){.date = "0x5af3107a4000", .has_instance = true, .lacks_top_buffer = true},
        "100000000000001007|1007", false);
    expect_as_reported((struct dat_form){.ts_offset = "-300"}, "NULL|700", false);
    expect_as_reported((struct dat_form){.date = "0x10", .ts_offset = "5"}, "17005|1000", false);
}

static void ticks_are_scaled_or_named(void **state)
{
    (void)state;
    expect_as_reported(
        (struct dat_form){.clock = "x86-tsc", .tsc_mult = 3, .tsc_shift = 1, .has_instance = true},
        "NULL|1500", false);
    expect_as_reported((struct dat_form){.clock = "x86-tsc",
                                         .tsc_mult = 1789569707,
                                         .tsc_shift = 32,
                                         .ts_offset = "-7",
                                         .more_pages = 20},
                       "NULL|409", false);
    expect_as_reported((struct dat_form){.clock = "x86-tsc"}, "NULL|1000", true);
    expect_as_reported(
        (struct dat_form){.clock = "counter", .has_instance = true, .lacks_top_buffer = true},
        "NULL|1007", true);
}

static void a_cut_file_keeps_its_whole_pages(void **state)
{
    (void)state;
    struct dat_file file = write_tracedat(forms[0]);
    size_t last_page = file.top_pages + (size_t)2 * PAGE_BYTES;
    cut(file.path, last_page + 30);
    struct db *db = index_trace(file.path);
    expect_rows(db, "SELECT ts FROM context_switches", "0; 100; 200");
    expect_contains(buffer_string(&db->warnings), formatted("offset %zu", last_page));

    cut(file.path, 100);
    expect_contains(index_refusal(file.path), "the header is damaged or cut short at offset 100");

    file = write_tracedat(forms[3]);
    cut(file.path, file.top_pages + 20);
    expect_contains(
        index_refusal(file.path),
        formatted("offset %zu; version 7 lists its CPUs at the end", file.top_pages + 20));
}

static void a_cut_instance_leaves_the_rest(void **state)
{
    (void)state;
    struct dat_file file =
        write_tracedat((struct dat_form){.version = 6, .long_size = 8, .has_instance = true});
    const struct {
        size_t length;
        const char *counts;
    } cuts[] = {
        {file.instance_pages + PAGE_BYTES, "0|6; 1|3"},
        {file.instance_pages - 100, "0|6"},
        {file.top_pages + PAGE_BYTES, "0|3"},
    };
    for (size_t i = 0; i < COUNT_OF(cuts); i++) {
        cut(file.path, cuts[i].length);
        struct db *db = index_trace(file.path);
        expect_rows(db, "SELECT cpu, count(*) FROM events GROUP BY cpu", cuts[i].counts);
        expect_contains(buffer_string(&db->warnings), formatted("offset %zu", cuts[i].length));
    }
}

static void a_damaged_page_is_a_loss(void **state)
{
    (void)state;
    for (size_t i = 0; i < PLAIN_FORMS; i++) {
        struct dat_file file = write_tracedat(forms[i]);
        overwrite(file.path, file.top_pages + PAGE_BYTES + COMMIT_AT, "!!!!!!!!");
        struct db *db = index_trace(file.path);
        expect_rows(db, "SELECT ts FROM context_switches", "0; 100; 500; 134218228");
        expect_rows(db, "SELECT ts, dur FROM data_issues WHERE kind = 'damaged_input'", "100|400");

        file = write_tracedat(forms[i]);
        overwrite(file.path, file.top_pages + COMMIT_AT, "!!!!!!!!");
        db = index_trace(file.path);
        expect_rows(db, "SELECT count(*) FROM events", "3");
        expect_contains(buffer_string(&db->warnings),
                        formatted("a page is damaged at offset %zu", file.top_pages));
    }
}

static void a_page_of_zeros_is_a_loss(void **state)
{
    (void)state;
    struct dat_file file = write_tracedat(forms[0]);
    zero(file.path, file.top_pages + PAGE_BYTES, PAGE_BYTES);
    expect_rows(index_trace(file.path),
                "SELECT ts, dur FROM data_issues WHERE kind = 'damaged_input'", "100|400");
}

static void a_damaged_chunk_leaves_other_buffers(void **state)
{
    (void)state;
    for (size_t i = PLAIN_FORMS; i < COUNT_OF(forms); i++) {
        /* In its size, then in its data. */
        for (size_t at = 0; at <= 8; at += 8) {
            struct dat_form form = forms[i];
            form.has_instance = true;
            struct dat_file file = write_tracedat(form);
            overwrite(file.path, file.top_pages + at, "\1\1\1\1");
            struct db *db = index_trace(file.path);
            expect_rows(db, "SELECT cpu, count(*) FROM events GROUP BY cpu", "1|6");
            expect_contains(buffer_string(&db->warnings),
                            formatted("cannot be decompressed at offset %zu", file.top_pages));
        }
    }
}

static void a_damaged_chunk_costs_its_pages_and_its_packed_size_the_rest(void **state)
{
    (void)state;
    static const struct {
        size_t at;
        const char *switches;
    } cases[] = {{8, "0; 100; 500; 134218228"}, {4, "0; 100; 500; 134218228"}, {0, "0; 100"}};
    for (size_t i = PLAIN_FORMS; i < COUNT_OF(forms); i++) {
        for (size_t k = 0; k < COUNT_OF(cases); k++) {
            struct dat_form form = forms[i];
            form.chunk_pages = 1;
            struct dat_file file = write_tracedat(form);
            overwrite(file.path, file.second_chunk + cases[k].at, "\1\1\1\1");
            struct db *db = index_trace(file.path);
            expect_rows(db, "SELECT ts FROM context_switches", cases[k].switches);
            expect_contains(buffer_string(&db->warnings),
                            formatted("cannot be decompressed at offset %zu", file.second_chunk));
        }
    }
}

static void a_damaged_count_of_chunks_hides_nothing(void **state)
{
    (void)state;
    struct dat_form form = {.version = 7, .long_size = 8, .compression = "zstd", .chunk_pages = 1};
    struct dat_file file = write_tracedat(form);
    overwrite(file.path, file.top_pages - 4, "\1");
    expect_rows(index_trace(file.path), "SELECT count(*) FROM events", "6");

    form.has_instance = true;
    file = write_tracedat(form);
    zero(file.path, file.top_pages - 4, 4);
    struct db *db = index_trace(file.path);
    expect_rows(db, "SELECT cpu, count(*) FROM events GROUP BY cpu", "1|6");
    expect_rows(db, "SELECT cpu FROM data_issues WHERE kind = 'damaged_input'", "0");
    expect_contains(buffer_string(&db->warnings), "the count of CPU 0's compressed chunks");
}

static void an_instance_does_not_end_the_loss_of_another(void **state)
{
    (void)state;
    struct dat_form form = {.version = 7,
                            .long_size = 8,
                            .compression = "zstd",
                            .has_instance = true,
                            .instance_shares_cpu = true,
                            .instance_delay = 150,
                            .chunk_pages = 1};
    struct dat_file file = write_tracedat(form);
    overwrite(file.path, file.second_chunk, "\1\1\1\1");
    expect_rows(index_trace(file.path),
                "SELECT ts, ts + dur = (SELECT dur FROM trace) FROM data_issues"
                " WHERE kind = 'damaged_input'",
                "100|1");
}

static void an_instance_has_a_page_size_of_its_own(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct dat_form form = forms[i];
        form.has_instance = form.lacks_top_buffer = true;
        form.instance_page_size = 2 * PAGE_BYTES;
        form.ts_offset = "3";
        expect_rows(index_trace(write_tracedat(form).path), "SELECT start_ns, events FROM trace",
                    "1010|6");
    }
}

static void a_damaged_section_leaves_the_events(void **state)
{
    (void)state;
    struct dat_file file = write_tracedat(forms[PLAIN_FORMS]);
    overwrite(file.path, file.names + 24, "!!!!");
    struct db *db = index_trace(file.path);
    expect_rows(db, "SELECT count(*) FROM events", "6");
    expect_contains(buffer_string(&db->warnings),
                    formatted("header cannot be decompressed at offset %zu", file.names + 16));
}

static void a_length_that_leads_in_a_circle_costs_the_rest_of_its_page(void **state)
{
    (void)state;
    struct dat_file file =
        write_tracedat((struct dat_form){.version = 6, .long_size = 8, .has_endless_event = true});
    const char *transcript = transcribe(file.path, SHOW_ALL);
    expect_contains(transcript, formatted("an event runs past its page at offset %zu",
                                          file.top_pages + PAGE_BYTES));
    expect_contains(transcript, "prev_pid=14");
}

static void the_library_neither_crashes_the_program_nor_prints(void **state)
{
    (void)state;
    const char *output = path_in(new_scratch_folder(), "out.db");
    struct dat_file file =
        write_tracedat((struct dat_form){.version = 6, .long_size = 8, .hook = "?"});
    struct outcome run = tracelite("index", file.path, "-o", output);
    expect_failure(run, 1, "the header is damaged or cut short at offset");

    file = write_tracedat(forms[0]);
    cut(file.path, file.top_pages + PAGE_BYTES);
    run = tracelite("index", file.path, "-o", path_in(new_scratch_folder(), "out.db"));
    assert_int_equal(run.status, 0);
    assert_null(strstr(formatted("%s%s", run.out, run.err), "possibly truncated"));
}

static void a_sandbox_that_is_gone_does_not_pass_for_a_damaged_format(void **state)
{
    (void)state;
    static struct dat_exchange exchange;
    struct dat_trace *trace = xcalloc(1, sizeof *trace);
    trace->exchange = &exchange;
    trace->sandbox.crashes = SANDBOX_MAX_CRASHES;
    assert_null(dat_tracepoint(trace, 0, 1));
    free(trace);
}

static void what_cannot_be_read_is_named(void **state)
{
    (void)state;
    expect_contains(
        index_refusal(write_tracedat((struct dat_form){.version = 8, .long_size = 8}).path),
        "6 and 7");
    expect_contains(
        index_refusal(
            write_tracedat((struct dat_form){.version = 7, .long_size = 8, .compression = "lz4"})
                .path),
        "neither zlib");
    struct dat_form old = {.version = 6, .long_size = 8, .lacks_page_layout = true};
    expect_contains(index_refusal(write_tracedat(old).path), "before 2.6.31");
    const char *paths[] = {write_tracedat(forms[0]).path, write_tracedat(forms[2]).path};
    expect_contains(transcribe_paths(paths, 2, READER_AUTO, SHOW_ALL), "name one of them");
}

static void any_damage_is_survived(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(forms); i += 2) {
        struct dat_form form = forms[i];
        form.page_size = 128;
        assert_in_range(count_readable_corruptions(write_tracedat(form).path, 20), 1, 19);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_gives_the_same),
        cmocka_unit_test(the_machine_is_named),
        cmocka_unit_test(instances_are_merged),
        cmocka_unit_test(long_buffers_are_read_in_parts),
        cmocka_unit_test(listed_threads_have_their_names),
        cmocka_unit_test(a_full_buffer_is_lost_after_its_last_event),
        cmocka_unit_test(an_empty_page_keeps_its_loss_and_does_not_hide_the_clock),
        cmocka_unit_test(the_file_is_left_as_it_was),
        cmocka_unit_test(empty_cpus_keep_their_numbers),
        cmocka_unit_test(only_a_date_gives_an_epoch),
        cmocka_unit_test(ticks_are_scaled_or_named),
        cmocka_unit_test(a_cut_file_keeps_its_whole_pages),
        cmocka_unit_test(a_cut_instance_leaves_the_rest),
        cmocka_unit_test(a_damaged_page_is_a_loss),
        cmocka_unit_test(a_page_of_zeros_is_a_loss),
        cmocka_unit_test(a_damaged_chunk_leaves_other_buffers),
        cmocka_unit_test(a_damaged_chunk_costs_its_pages_and_its_packed_size_the_rest),
        cmocka_unit_test(a_damaged_count_of_chunks_hides_nothing),
        cmocka_unit_test(an_instance_does_not_end_the_loss_of_another),
        cmocka_unit_test(an_instance_has_a_page_size_of_its_own),
        cmocka_unit_test(a_damaged_section_leaves_the_events),
        cmocka_unit_test(a_length_that_leads_in_a_circle_costs_the_rest_of_its_page),
        cmocka_unit_test(the_library_neither_crashes_the_program_nor_prints),
        cmocka_unit_test(a_sandbox_that_is_gone_does_not_pass_for_a_damaged_format),
        cmocka_unit_test(what_cannot_be_read_is_named),
        cmocka_unit_test(any_damage_is_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
