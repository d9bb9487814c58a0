/* CTF 2 metadata, and a stream that is decoded by what it declares. */
#include "tests/fuzz/fuzz.h"
#include "tests/support/raw_ctf2.h"
#include "tests/support/script.h"

#define CLASS(type, rest) "{'type':'" type "'" rest "}"
#define AT(what, path) ",'" what "-field-location':{'path':[" path "]}"
#define ROLE(name, bits, role) \
    MEMBER(name, FIXED("unsigned-integer", bits, ",'roles':['" role "']"))

static const char *const names[] = {"metadata", "stream", NULL};

/* clang-format off */
static const char scalars[] = PAYLOAD(
    BYTE("n")
    MEMBER("a", FIXED("signed-integer", 5, ",'bit-order':'last-to-first'")) ","
    MEMBER("b", FIXED("boolean", 3, "")) ","
    MEMBER("c", FIXED("floating-point-number", 32, ",'alignment':16")) ","
    MEMBER("d", CLASS("variable-length-signed-integer", "")) ","
    MEMBER("e", CLASS("null-terminated-string", ",'encoding':'utf-16le'")) ","
    MEMBER("f", CLASS("static-length-string", ",'length':4,'encoding':'utf-32be'")) ","
    MEMBER("g", CLASS("dynamic-length-string", AT("length", "'n'"))));

static const char compounds[] = PAYLOAD(
    BYTE("n")
    MEMBER("v", CLASS("variant", AT("selector", "'n'") ",'options':["
        "{'selector-field-ranges':[[0,1]],'field-class':" STRUCTURE(MEMBER("m", "'u8'")) "},"
        "{'selector-field-ranges':[[2,9]],'field-class':" STRUCTURE(MEMBER("m", "'u8'")) "}]")) ","
    MEMBER("o", CLASS("optional", AT("selector", "'n'") ",'field-class':'u8'")) ","
    MEMBER("b", CLASS("dynamic-length-blob", AT("length", "'v','m'"))) ","
    MEMBER("a", CLASS("static-length-array", ",'length':2,'element-field-class':" STRUCTURE(
        MEMBER("l", CLASS("dynamic-length-array", AT("length", "null,'n'")
                                                  ",'element-field-class':'u8'"))))));

static const char scopes[] = PREAMBLE
    FRAGMENT("trace-class", "'environment':{'tracer_name':'lttng-ust','vpid':7},"
        "'packet-header-field-class':" STRUCTURE(
            ROLE("m", 32, "packet-magic-number") "," ROLE("i", 8, "data-stream-id")))
    FRAGMENT("clock-class", "'id':'c','frequency':1000,'origin':'unix-epoch',"
        "'offset-from-origin':{'seconds':5,'cycles':3}")
    FRAGMENT("data-stream-class", "'default-clock-class-id':'c',"
        "'packet-context-field-class':" STRUCTURE(
            BYTE("cpu_id") ROLE("s", 8, "packet-total-length") ","
            ROLE("n", 8, "packet-sequence-number")) ","
        "'event-record-header-field-class':" STRUCTURE(ROLE("t", 8, "default-clock-timestamp")))
    EVENT(MEMBER("b", CLASS("dynamic-length-blob",
        ",'length-field-location':{'origin':'packet-context','path':['cpu_id']}")));
/* clang-format on */

void fuzz_make_seeds(void)
{
    fuzz_add_seed_files(
        write_raw_ctf2(scalars, "02 ff 0000c03f c0bb78 4100 3dd8 00de 0000 000000e9 'ab'"), names);
    fuzz_add_seed_files(write_raw_ctf2(compounds, "01 02 03 0405 06 07  02 00 0102 0304"), names);
    fuzz_add_seed_files(
        write_raw_ctf2(scopes, "c11ffcc1 00 01 60 00 0107 0208  c11ffcc1 00 01 50 02 0309"), names);
    fuzz_add_seed_files(write_script("@metadata ctf2; @channel c; 0 cpu0 call read 1 fd=3"),
                        (const char *[]){"metadata", "c_0", NULL});
}

bool fuzz_try(struct text input)
{
    return fuzz_trace(fuzz_write_files(input, names));
}
