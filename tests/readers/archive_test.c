/* Traces in zip and tar files. */
#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/database.h"
#include "tests/support/program.h"
#include "tests/support/script.h"
#include "tests/support/transcript.h"

#define SCRIPT "@channel c; 0 cpu0 a; 5 cpu1 b; 10 cpu0 c s=last"
#define TRANSCRIPT "0 cpu0 BEGIN; 0 cpu1 BEGIN; 0 cpu0 a; 5 cpu1 b; 10 cpu0 c s=last"

enum {
    MEBIBYTE = 1024 * 1024
};

static struct archive *begin_archive(const char *path, int format, int filter)
{
    struct archive *archive = archive_write_new();
    assert_int_equal(archive_write_set_format(archive, format), ARCHIVE_OK);
    assert_int_equal(archive_write_add_filter(archive, filter), ARCHIVE_OK);
    if (format == ARCHIVE_FORMAT_ZIP) {
        assert_int_equal(archive_write_zip_set_compression_store(archive), ARCHIVE_OK);
    }
    assert_int_equal(archive_write_open_filename(archive, path), ARCHIVE_OK);
    return archive;
}

static struct archive_entry *new_entry(const char *name, unsigned type, int64_t size)
{
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, type | 0644);
    archive_entry_set_size(entry, size);
    return entry;
}

static void add_entry(struct archive *archive, struct archive_entry *entry)
{
    assert_int_equal(archive_write_header(archive, entry), ARCHIVE_OK);
    archive_entry_free(entry);
}

static void add_file(struct archive *archive, const char *name, struct text contents)
{
    add_entry(archive, new_entry(name, AE_IFREG, (int64_t)contents.length));
    assert_int_equal(archive_write_data(archive, contents.data, contents.length), contents.length);
}

/* Adds the trace and closes the archive. */
static void end_with_trace(struct archive *archive)
{
    const char *trace = write_script(SCRIPT);
    const char *const names[] = {"metadata", "c_1", "c_0"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        add_file(archive, path_in("session/kernel", names[i]),
                 contents_of(path_in(trace, names[i])));
    }
    assert_int_equal(archive_write_free(archive), ARCHIVE_OK);
}

static const char *new_archive_path(void)
{
    return path_in(new_scratch_folder(), "trace.ctf");
}

static void every_kind_opens_whatever_its_name(void **state)
{
    (void)state;
    const int filters[] = {ARCHIVE_FILTER_NONE, ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_BZIP2,
                           ARCHIVE_FILTER_XZ, ARCHIVE_FILTER_ZSTD};
    const char *path = new_archive_path();
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        end_with_trace(begin_archive(path, ARCHIVE_FORMAT_TAR_PAX_RESTRICTED, filters[i]));
        assert_string_equal(transcribe(path, SHOW_ALL), TRANSCRIPT);
    }
    end_with_trace(begin_archive(path, ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE));
    assert_string_equal(transcribe_with_both(path, SHOW_ALL), TRANSCRIPT);
}

static void of_two_recordings_one_must_be_unpacked(void **state)
{
    (void)state;
    const char *path = new_archive_path();
    struct archive *archive = begin_archive(path, ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE);
    add_file(archive, "first", text_of("a-1 [000] 1.000000: tick:\n"));
    add_file(archive, "second", text_of("a-1 [000] 2.000000: tick:\n"));
    assert_int_equal(archive_write_free(archive), ARCHIVE_OK);
    expect_mention(path, "unpack them, and name one of them");
}

static void nothing_is_written_outside_or_left_behind(void **state)
{
    (void)state;
    const char *path = new_archive_path();
    const char *outside = new_scratch_folder();
    struct archive *archive = begin_archive(path, ARCHIVE_FORMAT_TAR_GNUTAR, ARCHIVE_FILTER_NONE);
    struct archive_entry *link = new_entry("link", AE_IFLNK, 0);
    archive_entry_set_symlink(link, outside);
    add_entry(archive, link);
    add_file(archive, "link/through", text_of("x"));
    add_file(archive, "../above", text_of("x"));
    add_file(archive, path_in(outside, "absolute"), text_of("x"));
    end_with_trace(archive);

    const char *usual = getenv("TMPDIR");
    char *saved = xstrdup(usual ? usual : "/tmp");
    setenv("TMPDIR", outside, 1);
    const char *transcript = transcribe(path, SHOW_ALL);
    setenv("TMPDIR", saved, 1);
    free(saved);
    assert_string_equal(transcript, TRANSCRIPT);
    assert_int_equal(rmdir(outside), 0);
}

static void a_hard_link_is_the_file_that_it_names(void **state)
{
    (void)state;
    const char *path = new_archive_path();
    const char *trace = write_script("@channel c; 0 cpu0 a");
    struct archive *archive = begin_archive(path, ARCHIVE_FORMAT_TAR_GNUTAR, ARCHIVE_FILTER_NONE);
    add_file(archive, "copy", contents_of(path_in(trace, "metadata")));
    add_file(archive, "t/c_0", contents_of(path_in(trace, "c_0")));
    struct archive_entry *link = new_entry("t/metadata", AE_IFREG, 0);
    archive_entry_set_hardlink(link, "copy");
    add_entry(archive, link);
    assert_int_equal(archive_write_free(archive), ARCHIVE_OK);
    assert_string_equal(transcribe(path, SHOW_ALL), "0 cpu0 BEGIN; 0 cpu0 a");
}

static void a_cut_archive_keeps_what_came_before(void **state)
{
    (void)state;
    const int formats[] = {ARCHIVE_FORMAT_TAR_GNUTAR, ARCHIVE_FORMAT_ZIP};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const char *path = new_archive_path();
        end_with_trace(begin_archive(path, formats[i], ARCHIVE_FILTER_NONE));
        struct text whole = contents_of(path);
        const char *cut = memmem(whole.data, whole.length, "last", 4);
        write_test_file(path, whole.data, (size_t)(cut - whole.data));
        assert_string_equal(transcribe(path, SHOW_EVENTS), "0 cpu0 a; 5 cpu1 b");
        expect_mention(path, "the archive is damaged");
        expect_mention(path, "trace.ctf/session/kernel/c_0, offset ");
    }
}

static void compress_in_place(const char *path)
{
    struct archive *archive =
        begin_archive(formatted("%s.xz", path), ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_XZ);
    add_file(archive, "data", contents_of(path));
    assert_int_equal(archive_write_free(archive), ARCHIVE_OK);
    assert_int_equal(unlink(path), 0);
}

static void packed_files_in_a_folder_are_read_as_if_unpacked(void **state)
{
    (void)state;
    const char *trace = write_script(SCRIPT);
    compress_in_place(path_in(trace, "metadata"));
    assert_string_equal(transcribe(trace, SHOW_ALL), TRANSCRIPT);
    compress_in_place(path_in(trace, "c_0"));
    assert_string_equal(transcribe(trace, SHOW_ALL), TRANSCRIPT);
    assert_int_equal(access(path_in(trace, "c_1"), R_OK), 0);

    const char *folder = new_scratch_folder();
    const char *inner = path_in(folder, "inner");
    end_with_trace(begin_archive(inner, ARCHIVE_FORMAT_TAR_GNUTAR, ARCHIVE_FILTER_GZIP));
    assert_string_equal(transcribe(folder, SHOW_ALL), TRANSCRIPT);

    const char *outer = new_archive_path();
    struct archive *archive = begin_archive(outer, ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE);
    add_file(archive, "a/b/inner", contents_of(inner));
    assert_int_equal(archive_write_free(archive), ARCHIVE_OK);
    assert_string_equal(transcribe(outer, SHOW_ALL), TRANSCRIPT);
}

static void what_is_not_unpacked_is_named(void **state)
{
    (void)state;
    const char *trace = write_script(SCRIPT);
    compress_in_place(path_in(trace, "c_0"));
    expect_mention(trace, "c_0.xz was left out");

    const char *folder = new_scratch_folder();
    write_test_file(path_in(folder, "nothing"), "", 0);
    compress_in_place(path_in(folder, "nothing"));
    expect_mention(path_in(folder, "nothing.xz"), "it is empty");
    expect_mention(folder, "the known formats are CTF, ");
    assert_int_equal(truncate(path_in(folder, "nothing.xz"), 10), 0);
    expect_mention(path_in(folder, "nothing.xz"), "cut or damaged at its start");
}

static const char *write_vast_header(void)
{
    const char *path = new_archive_path();
    /* There is room for the entry's header alone, so closing the archive fails. */
    char header[512];
    size_t length = 0;
    struct archive *archive = archive_write_new();
    archive_write_set_format_gnutar(archive);
    archive_write_set_bytes_per_block(archive, 0);
    assert_int_equal(archive_write_open_memory(archive, header, sizeof header, &length),
                     ARCHIVE_OK);
    add_entry(archive, new_entry("vast", AE_IFREG, INT64_C(1) << 32));
    archive_write_free(archive);
    write_test_file(path, header, length);
    return path;
}

static struct text zstd_frame_of(struct text contents)
{
    const char *path = new_archive_path();
    struct archive *archive = begin_archive(path, ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_ZSTD);
    add_file(archive, "data", contents);
    assert_int_equal(archive_write_free(archive), ARCHIVE_OK);
    return contents_of(path);
}

/* A word comes first, or it would be an empty tar file. */
static const char *write_zeros(const char *path, int mebibytes)
{
    char *zeros = xcalloc(1, MEBIBYTE);
    struct text frame = zstd_frame_of((struct text){zeros, MEBIBYTE});
    struct text first = zstd_frame_of(text_of("zeros"));
    free(zeros);
    struct buffer frames = {0};
    buffer_append(&frames, first.data, first.length);
    for (int i = 0; i < mebibytes; i++) {
        buffer_append(&frames, frame.data, frame.length);
    }
    write_test_file(path, frames.data, frames.length);
    buffer_free(&frames);
    return path;
}

static const char *wrap_in_zip(const char *inner, int copies)
{
    const char *outer = new_archive_path();
    struct archive *archive = begin_archive(outer, ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE);
    struct text contents = contents_of(inner);
    for (int i = 0; i < copies; i++) {
        add_file(archive, formatted("inner%d", i), contents);
    }
    assert_int_equal(archive_write_free(archive), ARCHIVE_OK);
    return outer;
}

/* An archive of one file of a mebibyte, and of more entries of this type and name. */
static const char *write_entries(unsigned type, const char *name, int count)
{
    const char *path = new_archive_path();
    struct archive *archive = begin_archive(path, ARCHIVE_FORMAT_TAR_GNUTAR, ARCHIVE_FILTER_ZSTD);
    add_entry(archive, new_entry("first", AE_IFREG, MEBIBYTE));
    for (int i = 0; i < count; i++) {
        char *numbered = xasprintf("%s%d", name, i);
        struct archive_entry *entry = new_entry(numbered, type, 0);
        if (type == AE_IFREG) {
            archive_entry_set_hardlink(entry, "first");
        }
        add_entry(archive, entry);
        free(numbered);
    }
    assert_int_equal(archive_write_free(archive), ARCHIVE_OK);
    return path;
}

static void what_is_past_a_limit_is_refused_cheaply(void **state)
{
    (void)state;
    static const char grows[] = "it would grow past 1 GiB plus 200 times its size";
    const char *vast = write_zeros(new_archive_path(), 3000);
    char deep[2 * 65 + 1] = {0};
    for (size_t i = 0; i + 1 < sizeof deep; i++) {
        deep[i] = "d/"[i % 2];
    }
    const char *trace = new_archive_path();
    end_with_trace(begin_archive(trace, ARCHIVE_FORMAT_TAR_GNUTAR, ARCHIVE_FILTER_GZIP));
    const struct {
        const char *path, *message;
    } cases[] = {
        {write_vast_header(), grows},
        {vast, grows},
        {wrap_in_zip(write_zeros(new_archive_path(), 600), 2), grows},
        {wrap_in_zip(write_zeros(new_archive_path(), 0), 4097),
         "has more than 4096 compressed files"},
        {write_entries(AE_IFREG, "link", 2000), grows},
        {write_entries(AE_IFDIR, "folder", 200000), "it has more than 200000 entries"},
        {write_entries(AE_IFREG, deep, 1), "it has folders more than 64 deep"},
        {wrap_in_zip(wrap_in_zip(trace, 1), 1), "is packed more than one level inside"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_limit(cases[i].path, 1, cases[i].message);
    }
    expect_failure(tracelite_with(((struct setting){.input_path = vast, .is_capped = true}),
                                  "index", "-", "-o", scratch_path("piped.db")),
                   1, grows);
}

static void both_readers_agree_on_a_real_trace(void **state)
{
    (void)state;
    const char *transcript =
        transcribe_with_both(SOURCE_FOLDER "/tests/traces/lttng-workload.tar.xz", SHOW_ALL);
    size_t events = 0;
    for (const char *at = transcript; *at; at++) {
        events += at[0] == ';' && at[1] == ' ' && at[2] == '1';
    }
    /* After the first, the entries are three more BEGIN notices and the events. */
    assert_int_equal(events, 3 + 138459);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_opens_whatever_its_name),
        cmocka_unit_test(of_two_recordings_one_must_be_unpacked),
        cmocka_unit_test(nothing_is_written_outside_or_left_behind),
        cmocka_unit_test(a_hard_link_is_the_file_that_it_names),
        cmocka_unit_test(a_cut_archive_keeps_what_came_before),
        cmocka_unit_test(packed_files_in_a_folder_are_read_as_if_unpacked),
        cmocka_unit_test(what_is_not_unpacked_is_named),
        cmocka_unit_test(what_is_past_a_limit_is_refused_cheaply),
        cmocka_unit_test(both_readers_agree_on_a_real_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
