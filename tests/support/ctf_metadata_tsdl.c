/* CTF 1.8 metadata. */
#include <inttypes.h>

#include "common/text.h"
#include "tests/support/ctf_metadata.h"

#define CHARACTER "integer { size = 8; align = 8; signed = 1; encoding = UTF8; }"

static void put_integer_type(struct buffer *out, unsigned bytes, bool is_signed)
{
    buffer_printf(out, "integer { size = %u; align = 8; signed = %d; }", bytes * 8, is_signed);
}

static void put_field_type(struct buffer *out, const struct ctf_field *field)
{
    switch (field->kind) {
    case CTF_SIGNED:
    case CTF_UNSIGNED:
    case CTF_ARRAY:
    case CTF_SEQUENCE:
        put_integer_type(out, field->bytes, field->kind != CTF_UNSIGNED);
        break;
    case CTF_REAL:
        buffer_printf(out, "floating_point { %s align = 8; }",
                      field->bytes == sizeof(float) ? "exp_dig = 8; mant_dig = 24;"
                                                    : "exp_dig = 11; mant_dig = 53;");
        break;
    case CTF_STRING:
        buffer_append_string(out, "string");
        break;
    case CTF_COMM:
    case CTF_TEXT:
        buffer_append_string(out, CHARACTER);
        break;
    case CTF_TASK_STATE:
        buffer_append_string(out, "enum : ");
        put_integer_type(out, field->bytes, true);
        buffer_append_string(out, " { \"TASK_RUNNING\" = 0, \"TASK_INTERRUPTIBLE\" = 1, "
                                  "\"TASK_DEAD\" = 128, \"TASK_WAKEKILL\" = 256 }");
        break;
    case CTF_CLONE_FLAGS:
        buffer_append_string(out, "struct { enum : uint8_t { \"SIGCHLD\" = 17 } _exit_signal; "
                                  "enum : uint56_t { \"CLONE_VM\" = 1 } _options; }");
        break;
    }
}

static void put_fields(struct buffer *out, const char *scope, const struct ctf_field *fields,
                       size_t count)
{
    buffer_printf(out, "\t%s := struct {\n", scope);
    for (const struct ctf_field *field = fields; field < fields + count; field++) {
        bool has_length = field->kind == CTF_TEXT || field->kind == CTF_SEQUENCE;
        if (has_length) {
            buffer_printf(out, "\t\tuint32_t __%s_length;\n", field->name);
        }
        buffer_append_string(out, "\t\t");
        put_field_type(out, field);
        buffer_printf(out, " _%s", field->name);
        if (has_length) {
            buffer_printf(out, "[ __%s_length ]", field->name);
        } else if (field->kind == CTF_COMM || field->kind == CTF_ARRAY) {
            buffer_printf(out, "[%u]", field->kind == CTF_COMM ? CTF_COMM_BYTES : field->count);
        }
        buffer_append_string(out, ";\n");
    }
    buffer_append_string(out, "\t};\n");
}

static void put_trace(const struct ctf_description *trace, struct buffer *out)
{
    const struct ctf_options *options = &trace->options;
    buffer_append_string(out, "trace {\n\tmajor = 1;\n\tminor = 8;\n\tuuid = \"");
    for (int i = 0; i < CTF_UUID_BYTES; i++) {
        buffer_printf(out, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", trace->uuid[i]);
    }
    buffer_printf(out,
                  "\";\n\tbyte_order = %s;\n"
                  "\tpacket.header := struct {\n"
                  "\t\tuint32_t magic;\n\t\tuint8_t uuid[16];\n\t\tuint32_t stream_id;\n%s"
                  "\t};\n};\n\n",
                  options->is_big_endian ? "be" : "le",
                  ctf_numbers_packets(options) ? "\t\tuint64_t stream_instance_id;\n" : "");
    buffer_printf(out,
                  "env {\n\thostname = \"%s\";\n\tdomain = \"%s\";\n\tsysname = \"Linux\";\n"
                  "\tkernel_release = \"%s\";\n\ttracer_name = \"%s\";\n"
                  "\ttracer_major = %d;\n\ttracer_minor = %d;\n\ttracer_patchlevel = %d;\n};\n\n",
                  options->hostname, options->domain, options->kernel, options->tracer,
                  options->major, options->minor, options->patch);
    buffer_printf(out,
                  "clock {\n\tname = \"monotonic\";\n\tfreq = 1000000000;\n"
                  "\toffset = %" PRId64 ";\n};\n\n",
                  CTF_CLOCK_OFFSET);
}

static void put_stream(const struct ctf_options *options, struct buffer *out)
{
    bool is_compact = options->has_compact_headers;
    unsigned extended_id = is_compact ? 31 : 65535;
    buffer_printf(out,
                  "typealias integer { size = %d; align = %d; map = clock.monotonic.value; }"
                  " := short_time_t;\n"
                  "typealias integer { size = 64; align = 8; map = clock.monotonic.value; }"
                  " := full_time_t;\n\n",
                  is_compact ? 27 : 32, is_compact ? 1 : 8);
    buffer_printf(out,
                  "stream {\n\tid = %u;\n\tevent.header := struct {\n"
                  "\t\tenum : uint%d_t { compact = 0 ... %u, extended = %u } id;\n"
                  "\t\tvariant <id> {\n"
                  "\t\t\tstruct { short_time_t timestamp; } compact;\n"
                  "\t\t\tstruct { uint32_t id; full_time_t timestamp; } extended;\n"
                  "\t\t} v;\n\t} align(8);\n",
                  options->channel_id, is_compact ? 5 : 16, extended_id - 1, extended_id);
    buffer_printf(out,
                  "\tpacket.context := struct {\n"
                  "\t\tfull_time_t timestamp_begin;\n\t\tfull_time_t timestamp_end;\n"
                  "\t\tuint64_t content_size;\n\t\tuint64_t packet_size;\n%s"
                  "\t\tuint%u_t events_discarded;\n\t\tuint32_t cpu_id;\n\t};\n",
                  ctf_numbers_packets(options) ? "\t\tuint64_t packet_seq_num;\n" : "",
                  options->discard_counter_bytes * 8);
    if (options->context_count > 0) {
        put_fields(out, "event.context", options->contexts, options->context_count);
    }
    buffer_append_string(out, "};\n");
}

void ctf_describe_as_tsdl(const struct ctf_description *trace, struct buffer *out)
{
    static const int widths[] = {5, 8, 16, 32, 56, 64};
    buffer_append_string(out, "/* CTF 1.8 */\n\n");
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        buffer_printf(out, "typealias integer { size = %d; align = %d; signed = false; }",
                      widths[i], widths[i] % 8 ? 1 : 8);
        buffer_printf(out, " := uint%d_t;\n", widths[i]);
    }
    put_trace(trace, out);
    put_stream(&trace->options, out);
    for (size_t i = 0; i < trace->events.count; i++) {
        const struct ctf_event *event = trace->events.items[i];
        if (event->id != CTF_UNUSED) {
            buffer_append_string(out, "\nevent {\n\tname = ");
            json_append_string(out, event->name, strlen(event->name));
            buffer_printf(out, ";\n\tid = %" PRIu32 ";\n\tstream_id = %u;\n", event->id,
                          trace->options.channel_id);
            put_fields(out, "fields", event->fields, event->field_count);
            buffer_append_string(out, "};\n");
        }
    }
}
