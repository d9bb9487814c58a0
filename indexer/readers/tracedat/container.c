#include "indexer/readers/tracedat/container.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "indexer/readers/tracedat/deferral.h"
#include "indexer/readers/tracedat/mend.h"
#include "indexer/readers/tracedat/statistics.h"

enum {
    /* The library keeps what it has mapped, so a worker retires after so much. */
    WORKER_BYTES = 16 * 1024 * 1024,
};

static void copy_text(char to[DAT_TEXT_BYTES], const char *text)
{
    snprintf(to, DAT_TEXT_BYTES, "%s", text ? text : "");
}

static bool has_sound_pages(struct tracecmd_input *handle, struct error *error)
{
    int size = libtracecmd.page_size(handle);
    bool is_possible = size >= DAT_MIN_PAGE_BYTES && (size & (size - 1)) == 0;
    return is_possible && (size <= DAT_MAX_PAGE_BYTES ||
                           error_set(error, "a page of %d bytes is over the limit of 1 MiB", size));
}

static struct tracecmd_input *open_header(struct container *container, int flags)
{
    int fd = container->source.fd;
    mend_expect_pages(NULL, false);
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
    mend_expect_pages(top, true);
    bool ok = libtracecmd.init_data(top) >= 0;
    mend_expect_pages(top, false);
    return ok;
}

static bool list_buffers(struct dat_exchange *exchange, struct tracecmd_input *handle)
{
    struct dat_description *description = &exchange->description;
    uint32_t page_size = (uint32_t)libtracecmd.page_size(handle);
    int64_t size;
    for (int cpu = 0; (size = libtracecmd.get_cpu_file_size(handle, cpu)) != -1; cpu++) {
        if (size == 0) {
            continue;
        }
        if (cpu >= MAX_CPUS) {
            return error_set(&exchange->error, "CPU %d is over the limit of %d", cpu, MAX_CPUS - 1);
        }
        if (description->buffer_count == DAT_MAX_BUFFERS) {
            return error_set(&exchange->error, "it is over the limit of %d buffers",
                             DAT_MAX_BUFFERS);
        }
        description->buffers[description->buffer_count++] = (struct dat_buffer){
            .instance = description->instance,
            .cpu = cpu,
            .page_size = page_size,
            .start = libtracecmd.get_cursor(handle, cpu) / page_size * page_size,
            .pages = ((uint64_t)size - 1) / page_size + 1,
        };
    }
    return true;
}

static void open_instances(struct container *container, struct tracecmd_input *top)
{
    struct dat_description *description = &container->exchange->description;
    for (int i = 1; i <= libtracecmd.buffer_instances(top); i++) {
        description->instance = i;
        struct tracecmd_input *handle = i < container->source.instance_limit
                                            ? libtracecmd.buffer_instance_handle(top, i - 1)
                                            : NULL;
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
    description->is_big_endian = tep_is_file_bigendian(container->tep);
    description->lost_section_offset = mend_lost_section();
    statistics_count_dropped(top, description);
    description->is_compressed = mend_has_seen_chunks();
    copy_text(description->uname, libtracecmd.get_uname(top));
    copy_text(description->clock, libtracecmd.get_trace_clock(top));
    struct tep_event *event = tep_find_event_by_name(container->tep, NULL, "sched_switch");
    struct buffer letters = {0};
    add_state_letters(&letters, event ? event->print_fmt.args : NULL);
    copy_text(description->state_letters, buffer_string(&letters));
    buffer_free(&letters);
}

/* Workers fill the heap with what the library keeps. Huge pages spare them most of the faults. */
static void prepare_heap(void)
{
    size_t page = (size_t)getpagesize();
    mallopt(M_MMAP_THRESHOLD, 2 * WORKER_BYTES);
    mallopt(M_TRIM_THRESHOLD, 2 * WORKER_BYTES);
    void *room = aligned_alloc(page, WORKER_BYTES);
    if (room) {
        madvise(room, WORKER_BYTES, MADV_HUGEPAGE);
    }
    free(room);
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
    mend_register_codecs(fd);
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
    prepare_heap();
    description->stage = DAT_OPEN;
    return true;
}

static bool find_first_time(struct tracecmd_input *handle, const struct dat_buffer *buffer,
                            uint64_t *ts)
{
    for (uint64_t page = 0; page < buffer->pages; page++) {
        if (libtracecmd.set_cursor(handle, buffer->cpu, buffer->start + page * buffer->page_size)) {
            continue;
        }
        struct tep_record *record = libtracecmd.read_data(handle, buffer->cpu);
        if (!record) {
            return false;
        }
        bool is_sound = record->size > 0;
        *ts = record->ts;
        libtracecmd.free_record(record);
        if (is_sound) {
            return true;
        }
    }
    return false;
}

static bool has_date(struct container *container, const struct dat_buffer *buffer, uint64_t first)
{
    struct tracecmd_input *top = open_header(container, TRACECMD_IGNORE_DATE);
    struct tracecmd_input *handle = top && open_top_buffers(top) ? top : NULL;
    if (handle && buffer->instance > 0) {
        handle = libtracecmd.buffer_instance_handle(top, buffer->instance - 1);
    }
    mend_expect_pages(container->instances.items[0], false);
    uint64_t undated;
    return handle && find_first_time(handle, buffer, &undated) && undated != first;
}

/* The library corrects times without saying how, so one is read with and without each step. */
static void give_clock(struct container *container)
{
    struct dat_exchange *exchange = container->exchange;
    const struct dat_buffer *buffer = &exchange->description.buffers[exchange->subject];
    struct tracecmd_input *handle = container->instances.items[buffer->instance];
    uint64_t shown = 0;
    if (!find_first_time(handle, buffer, &shown)) {
        return;
    }
    uint64_t raw = shown;
    libtracecmd.set_flag(handle, TRACECMD_RAW_TIMES);
    find_first_time(handle, buffer, &raw);
    libtracecmd.clear_flag(handle, TRACECMD_RAW_TIMES);

    uint64_t scaled = shown;
    libtracecmd.set_ts_offset(handle, 0);
    find_first_time(handle, buffer, &scaled);
    libtracecmd.set_ts_offset(handle, (long long)(shown - scaled));
    exchange->clock = (struct dat_clock){
        .is_known = true,
        .has_date = shown != scaled && has_date(container, buffer, shown),
        .is_scaled = scaled != raw,
        .offset = shown - scaled,
    };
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
    case DAT_ASK_ENTRIES:
        container_give_entries(container);
        break;
    }
    return container->bytes_read < WORKER_BYTES;
}
