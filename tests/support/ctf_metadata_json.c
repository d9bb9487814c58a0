/* CTF 2 metadata. It is composed with ' for ", and with $ for the byte order. */
#include <inttypes.h>

#include "tests/support/ctf_metadata.h"

#define FRAGMENT "\x1e"
#define STRUCTURE "{'type':'structure','minimum-alignment':8,'member-classes':["
#define MEMBER(name) "{'name':'" name "','field-class':"
#define INTEGER(sign, bits, alignment) \
    "{'type':'fixed-length-" sign "-integer','length':" bits ",'alignment':" alignment ",$"
#define UNSIGNED(name, bits) MEMBER(name) INTEGER("unsigned", bits, "8") "}}"
#define ROLE(name, bits, role) MEMBER(name) INTEGER("unsigned", bits, "8") ",'roles':['" role "']}}"
#define LENGTH_AT "'length-field-location':{'path':['_%s_length']}"

static void put_field_class(struct buffer *out, const struct ctf_field *field)
{
    unsigned bits = field->bytes * 8;
    switch (field->kind) {
    case CTF_SIGNED:
    case CTF_UNSIGNED:
        buffer_printf(out, INTEGER("%s", "%u", "8") "}",
                      field->kind == CTF_SIGNED ? "signed" : "unsigned", bits);
        break;
    case CTF_TASK_STATE:
        buffer_printf(out, INTEGER("signed", "%u", "8") ",'mappings':{'TASK_DEAD':[[128,128]]}}",
                      bits);
        break;
    case CTF_CLONE_FLAGS:
        buffer_append_string(out, STRUCTURE UNSIGNED("exit_signal", "8") ",");
        buffer_append_string(out, UNSIGNED("options", "56") "]}");
        break;
    case CTF_REAL:
        buffer_printf(
            out, "{'type':'fixed-length-floating-point-number','length':%u,'alignment':8,$}", bits);
        break;
    case CTF_STRING:
        buffer_append_string(out, "{'type':'null-terminated-string'}");
        break;
    case CTF_COMM:
        buffer_printf(out, "{'type':'static-length-string','length':%d}", CTF_COMM_BYTES);
        break;
    case CTF_TEXT:
        buffer_printf(out, "{'type':'dynamic-length-string'," LENGTH_AT "}", field->name);
        break;
    case CTF_ARRAY:
    case CTF_SEQUENCE:
        if (field->kind == CTF_ARRAY) {
            buffer_printf(out, "{'type':'static-length-array','length':%u", field->count);
        } else {
            buffer_printf(out, "{'type':'dynamic-length-array'," LENGTH_AT, field->name);
        }
        buffer_printf(out, ",'element-field-class':" INTEGER("signed", "%u", "8") "}}", bits);
        break;
    }
}

static void put_fields(struct buffer *out, const char *scope, const struct ctf_field *fields,
                       size_t count)
{
    buffer_printf(out, ",'%s-field-class':" STRUCTURE, scope);
    for (const struct ctf_field *field = fields; field < fields + count; field++) {
        buffer_append_string(out, field > fields ? "," : "");
        if (field->kind == CTF_TEXT || field->kind == CTF_SEQUENCE) {
            buffer_printf(out, UNSIGNED("_%s_length", "32") ",", field->name);
        }
        buffer_printf(out, MEMBER("%s"), field->name);
        put_field_class(out, field);
        buffer_append_char(out, '}');
    }
    buffer_append_string(out, "]}");
}

static void put_trace(const struct ctf_description *trace, struct buffer *out)
{
    const struct ctf_options *options = &trace->options;
    buffer_append_string(out, FRAGMENT "{'type':'preamble','version':2,'uuid':");
    for (int i = 0; i < CTF_UUID_BYTES; i++) {
        buffer_printf(out, "%c%d", i == 0 ? '[' : ',', trace->uuid[i]);
    }
    buffer_printf(out,
                  "]}\n" FRAGMENT "{'type':'trace-class','environment':{'hostname':'%s',"
                  "'domain':'%s','sysname':'Linux','kernel_release':'%s','tracer_name':'%s',"
                  "'tracer_major':%d,'tracer_minor':%d,'tracer_patchlevel':%d},"
                  "'packet-header-field-class':" STRUCTURE,
                  options->hostname, options->domain, options->kernel, options->tracer,
                  options->major, options->minor, options->patch);
    buffer_append_string(out, ROLE("magic", "32", "packet-magic-number") "," MEMBER("uuid"));
    buffer_append_string(
        out, "{'type':'static-length-blob','length':16,'roles':['metadata-stream-uuid']}},");
    buffer_append_string(out, ROLE("stream_id", "32", "data-stream-class-id"));
    if (ctf_numbers_packets(options)) {
        buffer_append_string(out, "," ROLE("stream_instance_id", "64", "data-stream-id"));
    }
    buffer_printf(out,
                  "]}}\n" FRAGMENT "{'type':'clock-class','id':'monotonic','name':'monotonic',"
                  "'frequency':1000000000,'origin':'unix-epoch',"
                  "'offset-from-origin':{'seconds':%" PRId64 "}}\n",
                  CTF_CLOCK_OFFSET / 1000000000);
}

static void put_packet_context(const struct ctf_options *options, struct buffer *out)
{
    buffer_append_string(out, ",'packet-context-field-class':" STRUCTURE);
    buffer_append_string(out, ROLE("timestamp_begin", "64", "default-clock-timestamp") ",");
    buffer_append_string(out, ROLE("timestamp_end", "64", "packet-end-default-clock-timestamp"));
    buffer_append_string(out, "," ROLE("content_size", "64", "packet-content-length") ",");
    buffer_append_string(out, ROLE("packet_size", "64", "packet-total-length") ",");
    if (ctf_numbers_packets(options)) {
        buffer_append_string(out, ROLE("packet_seq_num", "64", "packet-sequence-number") ",");
    }
    buffer_printf(out, ROLE("events_discarded", "%u", "discarded-event-record-counter-snapshot"),
                  options->discard_counter_bytes * 8);
    buffer_append_string(out, "," UNSIGNED("cpu_id", "32") "]}");
}

static void put_event_header(bool is_compact, struct buffer *out)
{
    unsigned extended_id = is_compact ? 31 : 65535;
    buffer_append_string(out, ",'event-record-header-field-class':" STRUCTURE MEMBER("id"));
    buffer_printf(out, INTEGER("unsigned", "%d", "1"), is_compact ? 5 : 16);
    buffer_append_string(out, ",'roles':['event-record-class-id']}}," MEMBER("v"));
    buffer_printf(out,
                  "{'type':'variant','selector-field-location':{'path':['id']},'options':["
                  "{'name':'compact','selector-field-ranges':[[0,%u]],'field-class':"
                  "{'type':'structure','member-classes':[" MEMBER("timestamp"),
                  extended_id - 1);
    buffer_printf(out, INTEGER("unsigned", "%d", "1"), is_compact ? 27 : 32);
    buffer_printf(out,
                  ",'roles':['default-clock-timestamp']}}]}},"
                  "{'name':'extended','selector-field-ranges':[[%u,%u]],'field-class':" STRUCTURE,
                  extended_id, extended_id);
    buffer_append_string(out, ROLE("id", "32", "event-record-class-id") ",");
    buffer_append_string(out, ROLE("timestamp", "64", "default-clock-timestamp") "]}}]}}]}");
}

static void spell_out(struct buffer *draft, bool is_big_endian, struct buffer *out)
{
    for (const char *at = buffer_string(draft); *at; at++) {
        if (*at == '$') {
            buffer_printf(out, "\"byte-order\":\"%s-endian\"", is_big_endian ? "big" : "little");
        } else {
            buffer_append(out, *at == '\'' ? "\"" : at, 1);
        }
    }
}

void ctf_describe_as_json(const struct ctf_description *trace, struct buffer *out)
{
    const struct ctf_options *options = &trace->options;
    struct buffer draft = {0};
    put_trace(trace, &draft);
    buffer_printf(
        &draft, FRAGMENT "{'type':'data-stream-class','id':%u,'default-clock-class-id':'monotonic'",
        options->channel_id);
    put_packet_context(options, &draft);
    put_event_header(options->has_compact_headers, &draft);
    if (options->context_count > 0) {
        put_fields(&draft, "event-record-common-context", options->contexts,
                   options->context_count);
    }
    buffer_append_string(&draft, "}\n");
    for (size_t i = 0; i < trace->events.count; i++) {
        const struct ctf_event *event = trace->events.items[i];
        if (event->id != CTF_UNUSED) {
            buffer_printf(&draft,
                          FRAGMENT "{'type':'event-record-class','data-stream-class-id':%u,"
                                   "'id':%" PRIu32 ",'name':'%s'",
                          options->channel_id, event->id, event->name);
            put_fields(&draft, "payload", event->fields, event->field_count);
            buffer_append_string(&draft, "}\n");
        }
    }
    spell_out(&draft, options->is_big_endian, out);
    buffer_free(&draft);
}
