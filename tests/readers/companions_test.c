/* The text files of gprofng and LTT traces as editors save them, in folders as people name them. */
#include <stdio.h>

#include "tests/support/gprofng_writer.h"
#include "tests/support/ltt_writer.h"
#include "tests/support/program.h"
#include "tests/support/transcript.h"

enum saving {
    MARKED_CRLF,
    MARKED_UTF16,
    BARE_UTF16_BIG,
};

static void save_as(const char *path, enum saving saving)
{
    static const char *const marks[] = {"\xef\xbb\xbf", "\xff\xfe", ""};
    struct text text = contents_of(path);
    struct buffer out = {0};
    buffer_append_string(&out, marks[saving]);
    for (const char *at = text.data; at < text.data + text.length; at++) {
        if ((unsigned char)*at < 0x80 && *at != '\r') {
            buffer_append(&out, "\r", saving == MARKED_CRLF && *at == '\n');
            buffer_append(&out, "", saving == BARE_UTF16_BIG);
            buffer_append_char(&out, *at);
            buffer_append(&out, "", saving == MARKED_UTF16);
        }
    }
    write_test_file(path, out.data, out.length);
    buffer_free(&out);
}

static const char *write_gprofng(void)
{
    struct experiment_writer writer = {0};
    gprofng_add_function(&writer, 0x1000, "main");
    gprofng_stack(&writer, .key = 1, .id = 1, .addresses = {0x1004});
    gprofng_record(&writer, RECORD_CLOCK, 10, {1}, 1);
    const char *folder = gprofng_write(&writer);
    write_text_in(folder, "notes", "one\ntwo\n");
    write_text_in(folder, "labels.xml", "<id name=\"a\"\n cmd=\"start\" lbl_ts=\"5\"/>\n");
    write_text_in(folder, "all.erg", "#analyzer experiment group\n.\n");
    return folder;
}

static const char *write_original(void)
{
    const char *folder = ltt_write((struct ltt_variant){.minor = 2, .tagged_minor = 2});
    write_text_in(folder, "out.proc", "PID: 10; PPID: 1; NAME: sh\nIRQ: 14; NAME: ide0\n");
    write_text_in(folder, "sysInfo.out", "node_name=old\nkernel_release=2.4.19\n");
    return folder;
}

static const char *write_converted(void)
{
    return ltt_write((struct ltt_variant){.is_converted = true});
}

static const struct companion {
    const char *(*write)(void);
    const char *name;
} companions[] = {
    {write_gprofng, "log.xml"},      {write_gprofng, "map.xml"},
    {write_gprofng, "labels.xml"},   {write_gprofng, "notes"},
    {write_gprofng, "all.erg"},      {write_original, "out.proc"},
    {write_original, "sysInfo.out"}, {write_converted, "info/system.xml"},
};

static void a_mark_crlf_and_an_awkward_path_change_nothing(void **state)
{
    (void)state;
    for (const struct companion *each = companions; each < companions + COUNT_OF(companions);
         each++) {
        const char *folder = each->write();
        struct db *plain = index_trace(folder);
        const char *moved = path_in(new_scratch_folder(), "mes d\xc3\xa9mos & \xe9t\xe9 100%s");
        assert_int_equal(rename(folder, moved), 0);
        save_as(path_in(moved, each->name), MARKED_CRLF);
        struct db *saved = index_trace(moved);
        expect_same_relations(plain, saved, "'trace'");
        const char *facts = "SELECT hostname, kernel, start_ns FROM trace";
        expect_rows(saved, facts, query_rows(plain, facts));
    }
}

static void utf16_is_named(void **state)
{
    (void)state;
    for (const struct companion *each = companions; each < companions + COUNT_OF(companions);
         each++) {
        for (enum saving saving = MARKED_UTF16; saving <= BARE_UTF16_BIG; saving++) {
            const char *folder = each->write();
            save_as(path_in(folder, each->name), saving);
            expect_mention(folder, formatted("%s is UTF-16 text", each->name));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mark_crlf_and_an_awkward_path_change_nothing),
        cmocka_unit_test(utf16_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
