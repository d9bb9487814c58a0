/* CTF 2 metadata, written out in a test. Single quotes stand for double ones. */
#pragma once

#include "tests/support/transcript.h"

#define FRAGMENT(type, rest) "\x1e{'type':'" type "'," rest "}\n"
#define FIXED(class, bits, rest) \
    "{'type':'fixed-length-" class "','length':" #bits ",'byte-order':'little-endian'" rest "}"
#define PREAMBLE                        \
    FRAGMENT("preamble", "'version':2") \
    FRAGMENT("field-class-alias", "'name':'u8','field-class':" FIXED("unsigned-integer", 8, ""))
#define MEMBER(name, class) "{'name':'" name "','field-class':" class "}"
#define STRUCTURE(members) "{'type':'structure','member-classes':[" members "]}"
#define EVENT(members) \
    FRAGMENT("event-record-class", "'name':'e','payload-field-class':" STRUCTURE(members))
#define PAYLOAD(members) PREAMBLE FRAGMENT("data-stream-class", "'id':0") EVENT(members)
#define BYTE(name) MEMBER(name, "'u8'") ","

/* As write_raw_trace(). */
const char *write_raw_ctf2(const char *metadata, const char *hex);
