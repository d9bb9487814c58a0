/* libtracecmd, which only the sandbox loads, so that no other command waits for it. */
#pragma once

#include <stdint.h>
#include <trace-cmd.h>

#include "common/error.h"
#include "indexer/readers/tracedat/records.h"

/*
 * Its installed header gives no way to learn a file's host, clock or CPUs, or where its pages
 * lie. What follows is exported, for trace-cmd itself, but declared only in its sources.
 */
enum {
    TRACECMD_IGNORE_DATE = 1 << 0,
    TRACECMD_STATE_LATENCY = 10,
};

struct tracecmd_codec {
    int weight;
    const char *name, *version;
    int (*compress)(void *context, const void *in, int in_bytes, void *out, int out_bytes);
    int (*uncompress)(void *context, const void *in, int in_bytes, void *out, int out_bytes);
    unsigned (*compressed_size)(void *context, unsigned bytes);
    bool (*is_supported)(const char *name, const char *version);
    void *(*new_context)(void);
    void (*free_context)(void *context);
};

struct tracecmd_input *tracecmd_alloc_fd(int fd, int flags);
void tracecmd_compress_free(void);
int tracecmd_compress_proto_register(struct tracecmd_codec *codec);
int tracecmd_enable_tsync(struct tracecmd_input *handle, bool enable);
int tracecmd_get_file_state(struct tracecmd_input *handle);
const char *tracecmd_get_trace_clock(struct tracecmd_input *handle);
const char *tracecmd_get_uname(struct tracecmd_input *handle);
int tracecmd_long_size(struct tracecmd_input *handle);
int tracecmd_page_size(struct tracecmd_input *handle);
void tracecmd_print_stats(struct tracecmd_input *handle);
int tracecmd_read_headers(struct tracecmd_input *handle, int until_state);
void *tracecmd_record_page(struct tracecmd_input *handle, struct tep_record *record);
int tracecmd_set_cursor(struct tracecmd_input *handle, int cpu, unsigned long long offset);
void tracecmd_set_flag(struct tracecmd_input *handle, int flag);

#define LIBTRACECMD_FUNCTIONS(X) \
    X(alloc_fd)                  \
    X(buffer_instance_handle)    \
    X(buffer_instances)          \
    X(compress_free)             \
    X(compress_proto_register)   \
    X(enable_tsync)              \
    X(get_file_state)            \
    X(get_tep)                   \
    X(get_trace_clock)           \
    X(get_uname)                 \
    X(init_data)                 \
    X(long_size)                 \
    X(page_size)                 \
    X(print_stats)               \
    X(read_data)                 \
    X(read_headers)              \
    X(record_page)               \
    X(set_cursor)                \
    X(set_flag)

#define LIBTRACECMD_MEMBER(name) __typeof__(tracecmd_##name) *(name);

/* Each function without its prefix, once libtracecmd_load() has succeeded. */
extern struct libtracecmd {
    LIBTRACECMD_FUNCTIONS(LIBTRACECMD_MEMBER)
} libtracecmd;

bool libtracecmd_load(struct error *error);

struct page_layout libtracecmd_layout(struct tracecmd_input *handle);
