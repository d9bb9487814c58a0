#include "indexer/readers/tracedat/container.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "indexer/readers/tracedat/chunk.h"
#include "indexer/readers/tracedat/clock.h"
#include "indexer/readers/tracedat/codecs.h"
#include "indexer/readers/tracedat/deferral.h"
#include "indexer/readers/tracedat/mend.h"
#include "indexer/readers/tracedat/statistics.h"

static void copy_text(char to[DAT_TEXT_BYTES], const char *text)
{
    snprintf(to, DAT_TEXT_BYTES, "%s", text ? text : "");
}

static bool has_sound_pages(struct tracecmd_input *handle, struct error *error)
{
    int size = libtracecmd.page_size(handle);
    return size > 0 && dat_is_page_size((uint64_t)size) &&
           (size <= DAT_MAX_PAGE_BYTES ||
            error_set(error, "a page of %d bytes is over the limit of 1 MiB", size));
}

static struct tracecmd_input *open_header(struct container *container, int flags)
{
    int fd = container->source.fd;
    codecs_expect_header();
    lseek(fd, 0, SEEK_SET);
    struct tracecmd_input *top = libtracecmd.alloc_fd(fd, TRACECMD_FL_LOAD_NO_PLUGINS);
    if (!top) {
        return NULL;
    }
    libtracecmd.set_flag(top, flags);
    if (libtracecmd.read_headers(top, 0) < 0 ||
        !has_sound_pages(top, &container->exchange->error)) {
        return NULL;
    }
    if (tep_is_old_format(libtracecmd.get_tep(top))) {
        error_set(&container->exchange->error, "its pages are those of a kernel before 2.6.31");
        return NULL;
    }
    libtracecmd.enable_tsync(top, false);
    return top;
}

static bool open_top_buffers(struct tracecmd_input *top)
{
    codecs_expect_buffers(libtracecmd_layout(top));
    return libtracecmd.init_data(top) >= 0;
}

/* NULL if it cannot be read. */
static struct tracecmd_input *open_instance(struct tracecmd_input *top, int instance)
{
    codecs_expect_buffers(libtracecmd_layout(top));
    return libtracecmd.buffer_instance_handle(top, instance - 1);
}

static bool add_buffer(struct dat_exchange *exchange, struct buffer_place place, uint32_t page_size,
                       bool is_compressed)
{
    struct dat_description *description = &exchange->description;
    if (place.cpu >= MAX_CPUS) {
        return error_set(&exchange->error, "CPU %" PRIu64 " is over the limit of %d", place.cpu,
                         MAX_CPUS - 1);
    }
    if (description->buffer_count == DAT_MAX_BUFFERS) {
        return error_set(&exchange->error, "it is over the limit of %d buffers", DAT_MAX_BUFFERS);
    }
    description->buffers[description->buffer_count++] = (struct dat_buffer){
        .instance = description->instance,
        .cpu = (int32_t)place.cpu,
        .page_size = page_size,
        .is_compressed = is_compressed,
        .start = place.offset,
        .pages = place.size / page_size + (place.size % page_size > 0),
    };
    return true;
}

static bool has_pages(struct buffer_places places)
{
    for (size_t i = 0; i < places.all.count; i++) {
        if (places.all.items[i].size > 0) {
            return true;
        }
    }
    return false;
}

/* Of the instance that has just been opened. */
static bool list_buffers(struct dat_exchange *exchange, struct tracecmd_input *handle)
{
    size_t chunk_count;
    const uint64_t *chunks = codecs_first_chunks(&chunk_count);
    struct buffer_places places = statistics_places(handle);
    /* A file lists only the compressed buffers that have pages, so one with none has lost them. */
    bool is_compressed = chunk_count > 0 || (codecs_have_seen_sections() && !has_pages(places));
    size_t taken = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < places.all.count; i++) {
        struct buffer_place place = places.all.items[i];
        if (is_compressed) {
            bool has_chunk = place.size > 0 && taken < chunk_count;
            place.offset = has_chunk ? chunks[taken++] - CHUNK_WORD_BYTES : 0;
        }
        if (is_compressed || place.size > 0) {
            ok =
                add_buffer(exchange, place, (uint32_t)libtracecmd.page_size(handle), is_compressed);
        }
    }
    free(places.all.items);
    return ok;
}

static void open_instances(struct container *container, struct tracecmd_input *top)
{
    struct dat_description *description = &container->exchange->description;
    for (int i = 1; i <= libtracecmd.buffer_instances(top); i++) {
        description->instance = i;
        struct tracecmd_input *handle =
            i < container->source.instance_limit ? open_instance(top, i) : NULL;
        *ARRAY_ADD(container->instances) = handle;
        if ((!handle || !has_sound_pages(handle, &container->exchange->error) ||
             !list_buffers(container->exchange, handle)) &&
            description->lost_instances++ == 0) {
            description->lost_instance_offset = (uint64_t)lseek(container->source.fd, 0, SEEK_CUR);
        }
    }
}

static void add_state_letters(struct buffer *letters, const struct tep_print_arg *argument)
{
    for (; argument; argument = argument->next) {
        if (argument->type == TEP_PRINT_OP) {
            add_state_letters(letters, argument->op.left);
            add_state_letters(letters, argument->op.right);
        } else if (argument->type == TEP_PRINT_FLAGS) {
            for (const struct tep_print_flag_sym *at = argument->flags.flags; at; at = at->next) {
                buffer_printf(letters, "\"%s\"", at->str ? at->str : "");
            }
        }
    }
}

static void describe(struct container *container, struct tracecmd_input *top)
{
    struct dat_description *description = &container->exchange->description;
    description->layout = libtracecmd_layout(top);
    description->lost_section_offset = codecs_lost_section();
    statistics_count_dropped(top, description);
    copy_text(description->uname, libtracecmd.get_uname(top));
    copy_text(description->clock, libtracecmd.get_trace_clock(top));
    struct tep_event *event = tep_find_event_by_name(container->tep, NULL, "sched_switch");
    struct buffer letters = {0};
    add_state_letters(&letters, event ? event->print_fmt.args : NULL);
    copy_text(description->state_letters, buffer_string(&letters));
    buffer_free(&letters);
}

bool container_open(void *context, void *exchange, int fd)
{
    struct container *container = context;
    container->exchange = exchange;
    container->source.fd = fd;
    struct dat_description *description = &container->exchange->description;
    if (!libtracecmd_load(&container->exchange->error)) {
        return false;
    }
    codecs_register(fd);
    description->stage = DAT_IN_HEADER;
    struct tracecmd_input *top = open_header(container, 0);
    if (!top) {
        return false;
    }
    description->stage = DAT_IN_TOP_BUFFERS;
    if (!open_top_buffers(top)) {
        top = container->source.is_copy && mend_buffers(top, fd) ? open_header(container, 0) : NULL;
        if (!top || !open_top_buffers(top)) {
            return false;
        }
    }
    description->has_latency_text = libtracecmd.get_file_state(top) == TRACECMD_STATE_LATENCY;
    if (!description->has_latency_text && !list_buffers(container->exchange, top)) {
        return false;
    }
    container->tep = libtracecmd.get_tep(top);
    *ARRAY_ADD(container->instances) = top;
    description->stage = DAT_IN_INSTANCES;
    open_instances(container, top);
    describe(container, top);
    description->stage = DAT_OPEN;
    return true;
}

/* The offset is a date's if it changes when the library is told to ignore the date. */
static bool has_date(struct container *container, const struct dat_buffer *buffer, uint64_t offset)
{
    struct tracecmd_input *top = open_header(container, TRACECMD_IGNORE_DATE);
    struct tracecmd_input *handle = top && open_top_buffers(top) ? top : NULL;
    if (handle && buffer->instance > 0) {
        handle = open_instance(top, buffer->instance);
    }
    struct dat_clock undated = {0};
    return handle && clock_measure(handle, buffer, container->exchange->page, &undated) &&
           undated.offset != offset;
}

static void give_clock(struct container *container)
{
    struct dat_exchange *exchange = container->exchange;
    const struct dat_buffer *buffer = &exchange->description.buffers[exchange->subject];
    struct dat_clock *clock = &exchange->clock;
    clock->is_known =
        clock_measure(container->instances.items[buffer->instance], buffer, exchange->page, clock);
    clock->has_date =
        clock->is_known && clock->offset != 0 && has_date(container, buffer, clock->offset);
}

static void give_names(const struct container *container)
{
    struct dat_exchange *exchange = container->exchange;
    for (size_t i = 0; i < DAT_BLOCK_TIDS; i++) {
        int tid = (int)(exchange->subject * DAT_BLOCK_TIDS + i);
        exchange->names[i][0] = 0;
        if (tep_is_pid_registered(container->tep, tid)) {
            copy_text(exchange->names[i], tep_data_comm_from_pid(container->tep, tid));
        }
    }
}

bool container_answer(void *context, void *exchange)
{
    (void)exchange;
    struct container *container = context;
    switch (container->exchange->question) {
    case DAT_ASK_CLOCK:
        give_clock(container);
        break;
    case DAT_ASK_FORMAT:
        deferral_describe(container->tep, (uint16_t)container->exchange->subject,
                          &container->exchange->format);
        break;
    case DAT_ASK_NAMES:
        give_names(container);
        break;
    }
    return true;
}
