/* CTF 1.8 metadata, plain or in packets, and a stream that is decoded by what it declares. */
#include "tests/fuzz/fuzz.h"
#include "tests/support/database.h"
#include "tests/support/script.h"
#include "tests/support/transcript.h"

#define ALIASES                                                           \
    "/* CTF 1.8 */\n"                                                     \
    "typealias integer { size = 8; align = 8; signed = false; } := u8;\n" \
    "typealias integer { size = 8; encoding = UTF8; } := const char;\n"   \
    "typealias integer { size = 0x10; signed = true; byte_order = be; } := int;\n"

static const char *const names[] = {"metadata", "stream", NULL};

static const char every_type[] = ALIASES
    "trace { byte_order = le; }; // no headers\n"
    "env { n = 2; host = \"a\\x41\\101\\n\"; };\n"
    "enum kind : u8 { _a, b = 1 ... 5, \"c d\" = 077, };\n"
    "variant choice { u8 a; struct { u8 n; char t[n]; } b; };\n"
    "typedef struct pair { u8 x, y[2]; } align(8) pairs[2];\n"
    "event { name = \"e\"; context := struct { u8 n; }; fields := struct {\n"
    "  enum kind k; variant choice <k> v; u8 w[v.b.n]; pairs p; string { encoding = ASCII; } s;\n"
    "  enum { z = -1 } e; char t[env.n]; int l[event.context.n][1];\n"
    "  integer { size = 3; } i; integer { size = 5; signed = 1; } j;\n"
    "  floating_point { exp_dig = 8; mant_dig = 24; align = 8; } f;\n"
    "  struct { floating_point { exp_dig = 11; mant_dig = 53; } d; string s; } r; }; };\n";

static const char every_scope[] =
    ALIASES "trace { byte_order = be; uuid = \"00010203-0405-0607-0809-0a0b0c0d0e0f\";\n"
            "  packet.header := struct { integer { size = 32; } magic; u8 uuid[16];\n"
            "    u8 stream_id, stream_instance_id; }; };\n"
            "env { tracer_name = \"lttng-ust\"; tracer_major = 2; tracer_minor = 9; vpid = 7; };\n"
            "clock { name = c; uuid = \"b\"; freq = 1000; offset_s = 5; offset = -3; };\n"
            "typealias integer { size = 8; map = clock.c.value; } := time;\n"
            "stream { id = 0; packet.context := struct { time timestamp_begin, timestamp_end;\n"
            "    int content_size, packet_size; u8 events_discarded, packet_seq_num, cpu_id; };\n"
            "  event.header := struct { u8 id; time timestamp; }; event.context := struct { u8 "
            "_vtid; }; };\n"
            "callsite { name = a; line = 1; };\n"
            "event { name = a; id = 0; stream_id = 0; fields := struct { u8 "
            "l[stream.event.header.id]; }; };\n"
            "event { name = b; id = 1; fields := struct { u8 l[cpu_id]; }; };\n";

#define PACKET_HEADER "c1fc1fc1 000102030405060708090a0b0c0d0e0f 00 00"

void fuzz_make_seeds(void)
{
    fuzz_add_seed_files(write_raw_trace(every_type,
                                        "01 01 01 'x' 09 010203040506 'hi' 00 ffff 'ab' "
                                        "0102 ff 0000c03f 000000000000f03f 's' 00"),
                        names);
    fuzz_add_seed_files(write_raw_trace(every_scope,
                                        PACKET_HEADER "01 09 0130 0138 00 00 01 "
                                                      "000207 01030708 00" PACKET_HEADER
                                                      "0a 10 0110 0110 03 02 01 000b07"),
                        names);
    static const char *const settings[] = {"@metadata packets; @compact_headers",
                                           "@metadata packets; @big_endian", "@tracer 2.5.0"};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const char *script = formatted("%s; @channel c; 0 cpu0 sw 0>10; 5 cpu0 call read 1 fd=3;"
                                       "6 cpu0 packet 2; 7 cpu0 sw 10>0; 9 cpu0 sw 0>10",
                                       settings[i]);
        fuzz_add_seed_files(write_script(script), (const char *[]){"metadata", "c_0", NULL});
    }
}

bool fuzz_try(struct text input)
{
    return fuzz_trace(fuzz_write_files(input, names));
}
