#include "tests/support/tracedat_writer.h"

#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

#include "tests/support/database.h"
#include "tests/support/transcript.h"

enum option {
    OPTION_DONE = 0,
    OPTION_DATE = 1,
    OPTION_STATISTICS = 2,
    OPTION_BUFFER = 3,
    OPTION_CLOCK = 4,
    OPTION_UNAME = 5,
    OPTION_HOOK = 6,
    OPTION_OFFSET = 7,
    OPTION_CPU_COUNT = 8,
    OPTION_TSC = 14,
    OPTION_LAYOUT = 16,
    OPTION_FORMATS = 18,
    OPTION_NAMES = 21,
};

enum {
    PAGES = 3,
    EMPTY_CHUNK_PAGES = 256,
};

#define FIELD(declaration, offset, size, is_signed) \
    "\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #is_signed ";\n"
#define FORMAT(name, id)                                                                  \
    "name: " name "\nID: " #id "\nformat:\n" FIELD("unsigned short common_type", 0, 2, 0) \
        FIELD("unsigned char common_flags", 2, 1, 0) FIELD("int common_pid", 4, 4, 1) "\n"

static const char switch_format[] =
    FORMAT("sched_switch", 7) FIELD("pid_t prev_pid", 8, 4, 1) FIELD("long prev_state", 12, 4, 1)
        FIELD("pid_t next_pid", 16, 4, 1) "\nprint fmt: \"%s\", __print_flags(REC->prev_state & "
                                          "1023, \"|\", { 64, \"x\" }, { 512, \"P\" })\n";

static const char sample_fields[] = FORMAT("sample", 8) FIELD("short small", 8, 2, 1)
    FIELD("char tag[2]", 10, 2, 0) FIELD("u8 address[4]", 12, 4, 0)
        FIELD("__data_loc char[] name", 16, 4, 0) FIELD("__rel_loc char[] tail", 20, 4, 0);

struct writer {
    struct dat_form form;
    struct buffer out;
    uint64_t delay;
    struct dat_file file;
};

static void put(struct writer *writer, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        size_t byte = writer->form.is_big_endian ? size - 1 - i : i;
        buffer_append_char(&writer->out, (char)(value >> (8 * byte)));
    }
}

static void patch(struct writer *writer, size_t at, uint64_t value, size_t size)
{
    size_t length = writer->out.length;
    writer->out.length = at;
    put(writer, value, size);
    writer->out.length = length;
}

static void put_string(struct writer *writer, const char *text)
{
    buffer_append(&writer->out, text, strlen(text) + 1);
}

static void put_file(struct writer *writer, const char *text)
{
    put(writer, strlen(text), 8);
    buffer_append_string(&writer->out, text);
}

static void put_entry(struct writer *writer, uint64_t kind, uint64_t delta)
{
    put(writer, writer->form.is_big_endian ? kind << 27 | delta : delta << 5 | kind, 4);
}

static void put_common(struct writer *writer, unsigned id, unsigned tid)
{
    put(writer, id, 2);
    put(writer, 0, 2);
    put(writer, tid, 4);
}

static void put_switch(struct writer *writer, uint64_t delta, unsigned prev, unsigned state,
                       unsigned next)
{
    put_entry(writer, 5, delta);
    put_common(writer, 7, prev);
    put(writer, prev, 4);
    put(writer, state, 4);
    put(writer, next, 4);
}

/* Its length is in a word of its own, and its last string claims more than there is. */
static void put_sample(struct writer *writer, unsigned tid)
{
    put_entry(writer, 0, 5);
    put(writer, 4 + 32, 4);
    put_common(writer, 8, tid);
    put(writer, (uint64_t)-3, 2);
    buffer_append(&writer->out, "ab\x7f\0\0\xff", 6);
    put(writer, 4 << 16 | 24, 4);
    put(writer, 900 << 16 | 4, 4);
    buffer_append(&writer->out, "one\0last", 8);
}

static size_t begin_page(struct writer *writer, uint64_t ts)
{
    put(writer, ts + writer->delay, 8);
    put(writer, 0, writer->form.long_size);
    return writer->out.length;
}

static void end_page(struct writer *writer, size_t data, uint64_t lost)
{
    size_t commit = data - writer->form.long_size;
    patch(writer, commit, (writer->out.length - data) | (lost ? 3U << 30 : 0),
          writer->form.long_size);
    put(writer, lost, writer->form.long_size);
    while (writer->out.length < commit - 8 + writer->form.page_size) {
        put(writer, 0, 1);
    }
}

static void put_pages(struct writer *writer)
{
    if (writer->form.starts_with_empty_page) {
        end_page(writer, begin_page(writer, 900), 5);
    }
    size_t data = begin_page(writer, 1000);
    put_switch(writer, 0, 0, 0, 10);
    put_sample(writer, 10);
    put_entry(writer, 29, 15); /* a discarded event */
    put(writer, 4, 4);
    put_switch(writer, 80, 10, 64, 11);
    end_page(writer, data, 0);

    data = begin_page(writer, 1200);
    put_switch(writer, 0, 11, 512, 12);
    if (writer->form.has_endless_event) {
        put_entry(writer, 29, 1);
        put(writer, (uint64_t)-4, 4);
    }
    end_page(writer, data, 0);

    data = begin_page(writer, 1500);
    put_entry(writer, 30, 0);
    put(writer, 0, 4);
    put_switch(writer, 0, 13, 1024, 14);
    put_entry(writer, 30, 0); /* 2^27 ns pass */
    put(writer, 1, 4);
    put_switch(writer, 0, 14, 2, 0);
    end_page(writer, data, 42);

    for (unsigned i = 0; i < writer->form.more_pages; i++) {
        data = begin_page(writer, 200000000 + 100 * (uint64_t)i);
        put_sample(writer, writer->form.more_tids ? writer->form.more_tids[i] : 10);
        end_page(writer, data, 0);
    }
}

static void put_systems(struct writer *writer)
{
    put(writer, 1, 4);
    put_string(writer, "sched");
    put(writer, 2, 4);
    put_file(writer, switch_format);
    put_file(writer, formatted("%s%s\nprint fmt: \"\"\n", sample_fields,
                               writer->form.more_fields ? writer->form.more_fields : ""));
}

static void put_layout(struct writer *writer)
{
    put_string(writer, "header_page");
    put_file(writer, writer->form.lacks_page_layout
                         ? ""
                         : formatted("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                                     "\tfield: local_t commit;\toffset:8;\tsize:%d;\tsigned:1;\n"
                                     "\tfield: char data;\toffset:%d;\tsize:100;\tsigned:1;\n",
                                     writer->form.long_size, 8 + writer->form.long_size));
    put_string(writer, "header_event");
    put_file(writer, "\n");
}

static void put_names(struct writer *writer)
{
    put_file(writer, "10 ten\n511 last\n512 first\n4194303 caf\xe9\n");
}

static void put_option(struct writer *writer, enum option id, size_t size)
{
    put(writer, id, 2);
    put(writer, size, 4);
}

static void put_text_option(struct writer *writer, enum option id, const char *text)
{
    if (text) {
        put_option(writer, id, strlen(text) + 1);
        put_string(writer, text);
    }
}

static void put_common_options(struct writer *writer)
{
    put_text_option(writer, OPTION_UNAME, writer->form.uname);
    put_text_option(writer, OPTION_CLOCK, formatted("[%s]", writer->form.clock));
    put_text_option(writer, OPTION_STATISTICS, writer->form.statistics);
    put_text_option(writer, OPTION_HOOK, writer->form.hook);
    put_text_option(writer, OPTION_DATE, writer->form.date);
    put_text_option(writer, OPTION_OFFSET, writer->form.ts_offset);
    if (writer->form.tsc_mult) {
        put_option(writer, OPTION_TSC, 16);
        put(writer, writer->form.tsc_mult, 4);
        put(writer, writer->form.tsc_shift, 4);
        put(writer, 0, 8);
    }
}

static size_t align_to_page(struct writer *writer)
{
    while (writer->out.length % writer->form.page_size) {
        put(writer, 0, 1);
    }
    return writer->out.length;
}

static unsigned instance_cpu(const struct writer *writer)
{
    return writer->form.cpu + !writer->form.instance_shares_cpu;
}

static unsigned first_filled_cpu(const struct writer *writer, unsigned cpu)
{
    return writer->form.fills_lower_cpus ? 0 : cpu;
}

static size_t put_flyrecord(struct writer *writer, unsigned cpu, bool has_pages)
{
    put_string(writer, "flyrecord");
    size_t table = writer->out.length;
    for (unsigned i = 0; i < 2 * (writer->form.cpu + 2); i++) {
        put(writer, 0, 8);
    }
    put_file(writer, formatted("[%s]", writer->form.clock));
    size_t pages = align_to_page(writer);
    if (has_pages) {
        put_pages(writer);
    }
    for (size_t i = first_filled_cpu(writer, cpu); i <= cpu; i++) {
        patch(writer, table + 16 * i, pages, 8);
        patch(writer, table + 16 * i + 8, writer->out.length - pages, 8);
    }
    return pages;
}

static void put_version_6(struct writer *writer)
{
    put_layout(writer);
    put(writer, 0, 4);
    put_systems(writer);
    put(writer, 0, 8);
    put_names(writer);
    put(writer, writer->form.cpu + 2, 4);
    put_string(writer, "options  ");
    put_common_options(writer);
    size_t pointer = writer->out.length + 6;
    if (writer->form.has_instance) {
        put_option(writer, OPTION_BUFFER, 8 + sizeof "other");
        put(writer, 0, 8);
        put_string(writer, "other");
    }
    put(writer, OPTION_DONE, 2);
    writer->file.top_pages =
        put_flyrecord(writer, writer->form.cpu, !writer->form.lacks_top_buffer);
    if (writer->form.has_instance) {
        patch(writer, pointer, writer->out.length, 8);
        writer->delay = writer->form.instance_delay;
        writer->file.instance_pages = put_flyrecord(writer, instance_cpu(writer), true);
    }
}

static void put_block(struct writer *writer, const char *plain, size_t plain_length)
{
    uint8_t packed[2048];
    uLongf length = sizeof packed;
    if (strcmp(writer->form.compression, "zlib") == 0) {
        assert_int_equal(compress(packed, &length, (const Bytef *)plain, plain_length), Z_OK);
    } else {
        length = ZSTD_compress(packed, sizeof packed, plain, plain_length, 1);
    }
    put(writer, length, 4);
    put(writer, plain_length, 4);
    buffer_append(&writer->out, packed, length);
}

static void put_packed(struct writer *writer, void (*put_content)(struct writer *))
{
    struct writer plain = {.form = writer->form};
    put_content(&plain);
    put_block(writer, plain.out.data, plain.out.length);
    buffer_free(&plain.out);
}

/* Gives how many. */
static size_t put_chunks(struct writer *writer)
{
    struct writer plain = {.form = writer->form, .delay = writer->delay};
    put_pages(&plain);
    size_t step = (size_t)writer->form.chunk_pages * writer->form.page_size;
    size_t count = 0;
    for (size_t at = 0; at < plain.out.length; at += step, count++) {
        if (count == 1 && !writer->file.second_chunk) {
            writer->file.second_chunk = writer->out.length;
        }
        size_t left = plain.out.length - at;
        put_block(writer, plain.out.data + at, left < step ? left : step);
    }
    buffer_free(&plain.out);
    char *zeros = xcalloc(EMPTY_CHUNK_PAGES, writer->form.page_size);
    for (unsigned i = 0; i < writer->form.empty_chunks; i++, count++) {
        put_block(writer, zeros, (size_t)EMPTY_CHUNK_PAGES * writer->form.page_size);
    }
    free(zeros);
    return count;
}

static bool is_compressed(const struct writer *writer)
{
    return strcmp(writer->form.compression, "none") != 0;
}

static size_t begin_section(struct writer *writer, enum option id)
{
    size_t offset = writer->out.length;
    put(writer, id, 2);
    put(writer, id != OPTION_DONE && is_compressed(writer), 2);
    put(writer, 0, 4);
    put(writer, 0, 8);
    return offset;
}

static size_t end_section(struct writer *writer, size_t offset)
{
    patch(writer, offset + 8, writer->out.length - offset - 16, 8);
    return offset;
}

static size_t put_section(struct writer *writer, enum option id,
                          void (*put_content)(struct writer *))
{
    size_t offset = begin_section(writer, id);
    if (is_compressed(writer)) {
        put_packed(writer, put_content);
    } else {
        put_content(writer);
    }
    return end_section(writer, offset);
}

struct buffer_place {
    size_t section, start, end, page_size;
};

static struct buffer_place put_buffer_section(struct writer *writer, size_t *pages)
{
    size_t section = begin_section(writer, OPTION_BUFFER);
    size_t start = align_to_page(writer);
    if (is_compressed(writer)) {
        put(writer, 0, 4);
        *pages = writer->out.length;
        patch(writer, start, put_chunks(writer), 4);
    } else {
        *pages = start;
        put_pages(writer);
    }
    return (struct buffer_place){end_section(writer, section), start, writer->out.length,
                                 writer->form.page_size};
}

static void put_buffer_option(struct writer *writer, const char *name, unsigned cpu,
                              struct buffer_place place)
{
    unsigned first = first_filled_cpu(writer, cpu);
    size_t count = cpu - first + 1;
    put_option(writer, OPTION_BUFFER,
               8 + strlen(name) + 1 + strlen(writer->form.clock) + 1 + 8 + 20 * count);
    put(writer, place.section, 8);
    put_string(writer, name);
    put_string(writer, writer->form.clock);
    put(writer, place.page_size, 4);
    put(writer, count, 4);
    for (unsigned i = first; i <= cpu; i++) {
        put(writer, i, 4);
        put(writer, place.start, 8);
        put(writer, place.end - place.start, 8);
    }
}

static void put_number_option(struct writer *writer, enum option id, uint64_t number, size_t size)
{
    put_option(writer, id, size);
    put(writer, number, size);
}

static void put_version_7(struct writer *writer)
{
    put_string(writer, writer->form.compression);
    put_string(writer, "1");
    size_t pointer = writer->out.length;
    put(writer, 0, 8);
    size_t layout = put_section(writer, OPTION_LAYOUT, put_layout);
    size_t systems = put_section(writer, OPTION_FORMATS, put_systems);
    writer->file.names = put_section(writer, OPTION_NAMES, put_names);
    struct buffer_place top = put_buffer_section(writer, &writer->file.top_pages);
    struct buffer_place instance = {0};
    if (writer->form.has_instance) {
        uint32_t top_page_size = writer->form.page_size;
        writer->form.page_size = writer->form.instance_page_size;
        writer->delay = writer->form.instance_delay;
        instance = put_buffer_section(writer, &writer->file.instance_pages);
        writer->form.page_size = top_page_size;
    }

    size_t options = begin_section(writer, OPTION_DONE);
    patch(writer, pointer, options, 8);
    put_number_option(writer, OPTION_LAYOUT, layout, 8);
    put_number_option(writer, OPTION_FORMATS, systems, 8);
    put_number_option(writer, OPTION_NAMES, writer->file.names, 8);
    put_number_option(writer, OPTION_CPU_COUNT, writer->form.cpu + 2, 4);
    put_common_options(writer);
    if (!writer->form.lacks_top_buffer) {
        put_buffer_option(writer, "", writer->form.cpu, top);
    }
    if (writer->form.has_instance) {
        put_buffer_option(writer, "other", instance_cpu(writer), instance);
    }
    put_number_option(writer, OPTION_DONE, 0, 8);
    end_section(writer, options);
}

struct dat_file write_tracedat(struct dat_form form)
{
    form.page_size = form.page_size ? form.page_size : 4096;
    form.instance_page_size = form.instance_page_size ? form.instance_page_size : form.page_size;
    form.instance_delay = form.instance_delay ? form.instance_delay : 7;
    form.chunk_pages = form.chunk_pages ? form.chunk_pages : 10;
    form.clock = form.clock ? form.clock : "mono";
    struct writer writer = {.form = form, .file.path = path_in(new_scratch_folder(), "trace")};
    put_string(&writer, formatted("\027\010\104tracing%d", form.version));
    put(&writer, form.is_big_endian, 1);
    put(&writer, form.long_size, 1);
    put(&writer, form.page_size, 4);
    (form.version == 7 ? put_version_7 : put_version_6)(&writer);
    write_test_file(writer.file.path, writer.out.data, writer.out.length);
    buffer_free(&writer.out);
    return writer.file;
}
