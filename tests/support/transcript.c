#include "tests/support/transcript.h"

#include <babeltrace2/babeltrace.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/io.h"
#include "indexer/readers/pool.h"
#include "tests/support/ctf_writer.h"

enum {
    MAX_TEST_FILE_BYTES = 64 * 1024 * 1024
};

static struct pool kept;

static void free_kept(void)
{
    pool_free(&kept);
}

static const char *keep(char *string)
{
    if (kept.blocks.count == 0) {
        atexit(free_kept);
    }
    return pool_adopt(&kept, string);
}

static int64_t script_time(int64_t ts, const struct input_info *info)
{
    return info->clock_offset == CTF_CLOCK_OFFSET ? ts - CTF_CLOCK_OFFSET - CTF_CLOCK_AT_ZERO : ts;
}

static void put_event(struct buffer *out, const struct event_batch *batch,
                      const struct event *event)
{
    const struct event_type *type = event->type;
    buffer_append_string(out, type->name);
    for (uint32_t i = 0; type->needs_values && i < type->field_count; i++) {
        const struct field *field = &type->fields[i];
        union value value = batch_values(batch, event)[i];
        buffer_append_string(out, field->is_context ? " ctx." : " ");
        buffer_append_string(out, field->name);
        buffer_append_char(out, '=');
        if (field->kind == FIELD_INTEGER) {
            buffer_append_integer(out, value.integer);
        } else if (field->kind == FIELD_REAL) {
            json_append_real(out, value.real);
        } else {
            buffer_append(out, batch_text(batch, value).data, value.text.length);
        }
    }
}

static void put_notice(struct buffer *out, const struct notice *notice,
                       const struct input_info *info)
{
    static const char *const kinds[] = {"BEGIN", "LOSS", "GAP", "RESUME", "FAULT"};
    static const char *const causes[] = {"",      " events", " packets", " damage",
                                         " text", " order",  " remark",  " warning"};
    buffer_printf(out, "%s%s", kinds[notice->kind], causes[notice->cause]);
    if (notice->kind != NOTICE_LOSS) {
        return;
    }
    if (notice->count != UNKNOWN_COUNT) {
        buffer_printf(out, " %" PRId64, notice->count);
    }
    if (notice->end == FOREVER) {
        buffer_append_string(out, " forever");
    } else {
        buffer_printf(out, " until %" PRId64, script_time(notice->end, info));
    }
}

static void put_entry(struct buffer *out, const struct event_batch *batch,
                      const struct event *event, const struct input_info *info, unsigned parts)
{
    buffer_append_string(out, out->length > 0 ? "; " : "");
    buffer_append_integer(out, script_time(event->ts, info));
    if (event->cpu != NO_CPU) {
        buffer_append_string(out, " cpu");
        buffer_append_integer(out, event->cpu);
    }
    buffer_append_char(out, ' ');
    if (event->type) {
        put_event(out, batch, event);
        return;
    }
    const struct notice *notice = &batch->notices.items[event->first];
    struct text detail = batch_text(batch, notice->detail);
    put_notice(out, notice, info);
    if ((parts & SHOW_DETAILS) && detail.length > 0) {
        buffer_printf(out, " (%.*s)", (int)detail.length, detail.data);
    }
}

const char *transcribe_pass(struct input *input, unsigned parts)
{
    struct error error;
    struct reader *reader = input_read(input, &error);
    assert_non_null(reader);
    struct event_batch *batch = xcalloc(1, sizeof *batch);
    struct buffer out = {0};
    int64_t now = INT64_MIN;
    do {
        assert_true(reader_next(reader, batch, &error));
        for (size_t i = 0; i < batch->count; i++) {
            const struct event *event = &batch->events[i];
            assert_true(event->ts >= now);
            now = event->ts;
            if (parts & (event->type ? SHOW_EVENTS : SHOW_NOTICES)) {
                put_entry(&out, batch, event, input_info(input), parts);
            }
        }
    } while (batch->count > 0);
    reader_close(reader);
    batch_free(batch);
    free(batch);
    return keep(buffer_release(&out));
}

const char *transcribe_paths(const char *const *paths, size_t count, enum reader_choice choice,
                             unsigned parts)
{
    struct catalog catalog = {0};
    struct error error;
    struct input *input = input_open(paths, count, choice, &catalog, &error);
    const char *transcript =
        input ? transcribe_pass(input, parts) : keep(xasprintf("error: %s", error.message));
    input_close(input);
    catalog_free(&catalog);
    return transcript;
}

const char *transcribe_with_both(const char *path, unsigned parts)
{
    const char *native = transcribe(path, parts);
    const char *library = transcribe_paths(&path, 1, READER_BABELTRACE, parts);
    size_t at = 0;
    while (native[at] && native[at] == library[at]) {
        at++;
    }
    if (native[at] != library[at]) {
        at = at > 80 ? at - 80 : 0;
        fail_msg("the readers differ\nnative:  %.300s\nlibrary: %.300s", native + at, library + at);
    }
    return native;
}

const char *transcribe_with_both_until_2_1(const char *path, unsigned parts)
{
    return bt_version_get_minor() == 0 ? transcribe_with_both(path, parts)
                                       : transcribe(path, parts);
}

void expect_mention_at(const char *path, const char *part, const char *file, int line)
{
    const char *transcript = transcribe(path, SHOW_ALL);
    if (!strstr(transcript, part)) {
        print_error("\"%s\" is not in: %.800s\n", part, transcript);
        _fail(file, line);
    }
}

const char *new_scratch_folder(void)
{
    static unsigned count;
    const char *folder = scratch_path(keep(xasprintf("folder%u", ++count)));
    assert_int_equal(mkdir(folder, 0755), 0);
    return folder;
}

const char *path_in(const char *folder, const char *name)
{
    return keep(xasprintf("%s/%s", folder, name));
}

void write_text_in(const char *folder, const char *name, const char *text)
{
    write_test_file(path_in(folder, name), text, strlen(text));
}

struct text contents_of(const char *path)
{
    struct buffer contents = {0};
    struct error error;
    assert_true(read_file(path, MAX_TEST_FILE_BYTES, &contents, &error));
    size_t length = contents.length;
    return (struct text){keep(buffer_release(&contents)), length};
}

const char *write_raw_trace(const char *metadata, const char *hex)
{
    struct buffer bytes = {0};
    while (*hex) {
        if (*hex == ' ') {
            hex++;
        } else if (*hex == '\'') {
            size_t length = strcspn(hex + 1, "'");
            buffer_append(&bytes, hex + 1, length);
            hex += length + 2;
        } else {
            buffer_append_char(&bytes, (char)strtol((char[]){hex[0], hex[1], 0}, NULL, 16));
            hex += 2;
        }
    }
    const char *folder = new_scratch_folder();
    write_test_file(path_in(folder, "metadata"), metadata, strlen(metadata));
    write_test_file(path_in(folder, "stream"), bytes.data, bytes.length);
    buffer_free(&bytes);
    return folder;
}
