#include "indexer/dialects/capabilities.h"

#include "indexer/dialects/binding.h"

#define KIND(kind) (UINT64_C(1) << (kind))

/* Stands beside the kinds of action: system call events that name their thread. */
#define CALLS_WITH_TID KIND(ACTION_KINDS)

/* And switches that come with a stack. */
#define SWITCHES_WITH_STACK KIND(ACTION_KINDS + 1)

/* And entries that are of futex, or may be of any call. */
#define FUTEX_CALLS KIND(ACTION_KINDS + 2)

enum {
    MAX_NEEDS = 3,
};

struct need {
    const char *what;
    uint64_t kinds;          /* any of them will do */
    const char *events;      /* as `lttng enable-event` takes them; NULL for system calls */
    const char *tracepoints; /* as trace-cmd and perf take them; NULL if they have none */
    /* Its events may never fire on a quiet machine, so it is enough that they were enabled. */
    bool is_rare;
};

static const struct need switches = {"context switches", KIND(ACTION_SWITCH), "sched_switch",
                                     "sched:sched_switch", false};
static const struct need wakeups = {"wake-ups", KIND(ACTION_WAKING) | KIND(ACTION_WAKEUP),
                                    "sched_waking,sched_wakeup",
                                    "sched:sched_waking,sched:sched_wakeup", false};
static const struct need wakings = {"wake-ups", KIND(ACTION_WAKING), "sched_waking",
                                    "sched:sched_waking", false};
static const struct need call_entries = {"entries to system calls", KIND(ACTION_CALL_ENTRY), NULL,
                                         "raw_syscalls:sys_enter", false};
static const struct need call_exits = {"exits from system calls", KIND(ACTION_CALL_EXIT), NULL,
                                       "raw_syscalls:sys_exit", false};
static const struct need futex_calls = {"entries to futex", FUTEX_CALLS, NULL,
                                        "raw_syscalls:sys_enter", true};
static const struct need callers = {"context switches", KIND(ACTION_SWITCH) | CALLS_WITH_TID,
                                    "sched_switch", "sched:sched_switch", false};
static const struct need forks = {"forks", KIND(ACTION_FORK), "sched_process_fork",
                                  "sched:sched_process_fork,task:task_newtask", true};
static const struct need execs = {"execs", KIND(ACTION_EXEC), "sched_process_exec",
                                  "sched:sched_process_exec", true};
static const struct need dumped_threads = {"a list of the threads", KIND(ACTION_DUMP_THREAD),
                                           "lttng_statedump_*", NULL, false};
static const struct need interrupts = {"interrupts", KIND(ACTION_INTERRUPT_ENTRY),
                                       "irq_*,x86_irq_vectors_*", "irq:*,irq_vectors:*", false};
static const struct need faults = {"page faults", KIND(ACTION_PAGE_FAULT),
                                   "x86_exceptions_page_fault_*", "exceptions:*", true};
static const struct need issues = {"disk requests", KIND(ACTION_BLOCK_ISSUE),
                                   "block_rq_insert,block_rq_issue",
                                   "block:block_rq_insert,block:block_rq_issue", true};
static const struct need completions = {"disk requests", KIND(ACTION_BLOCK_COMPLETE),
                                        "block_rq_complete", "block:block_rq_complete", true};
static const struct need modules = {"module events", KIND(ACTION_MODULE), "module_*", "module:*",
                                    true};
static const struct need messages = {"kernel messages", KIND(ACTION_MESSAGE), "printk_console",
                                     "printk:console", true};
static const struct need signals = {"signals", KIND(ACTION_SIGNAL), "signal_generate",
                                    "signal:signal_generate", true};
static const struct need power = {
    "frequency and idle states", KIND(ACTION_CPU_FREQUENCY) | KIND(ACTION_CPU_IDLE),
    "power_cpu_frequency,power_cpu_idle", "power:cpu_frequency,power:cpu_idle", true};

static const struct capability {
    const char *name;
    const struct need *needs[MAX_NEEDS + 1];
    unsigned details;  /* of enum call_detail */
    uint64_t or_kinds; /* any of which, if seen, will do instead */
} capabilities[] = {
    {"cpu_usage", .needs = {&switches}},
    {"scheduling_latency", .needs = {&switches, &wakeups}},
    {"wakers", .needs = {&switches, &wakings}},
    {"syscalls", .needs = {&call_entries, &call_exits, &callers}},
    {"syscall_errors", {&call_entries, &call_exits, &callers}, .details = DETAIL_RETURNS},
    {"file_io", {&call_entries, &call_exits, &callers}, .details = DETAIL_PATHS | DETAIL_RETURNS},
    {"lock_waits",
     {&futex_calls, &call_exits, &callers},
     DETAIL_ARGUMENTS,
     KIND(ACTION_LOCK_GRANT)},
    {"process_tree", .needs = {&forks, &execs}},
    {"state_dump", .needs = {&dumped_threads}},
    {"interrupts", .needs = {&interrupts}},
    {"page_faults", .needs = {&faults}},
    {"block_io", .needs = {&issues, &completions}},
    {"modules", .needs = {&modules}},
    {"kernel_log", .needs = {&messages}},
    {"signals", .needs = {&signals}},
    {"cpu_power", .needs = {&power}},
};

#define UST_CONTEXTS "lttng add-context --userspace --type vpid --type vtid --type ip"

/* What shows the inside of a program. */
static const struct program_capability {
    const char *name;
    uint64_t kinds; /* any of which, if seen, will do */
    const char *what;
    const char *with_lttng, *otherwise; /* commands; the first may be NULL */
} program_capabilities[] = {
    {"spans", KIND(ACTION_SPAN_ENTRY), "function entries or begin markers",
     "lttng enable-event --userspace 'lttng_ust_cyg_profile:*,lttng_ust_statedump:*'"
     " && " UST_CONTEXTS,
     "trace-cmd record -e ftrace:print -e sched PROGRAM"},
    {"samples", KIND(ACTION_SAMPLE), "profiler samples", NULL,
     "perf record -g -e cpu-clock PROGRAM"},
    {"allocations", KIND(ACTION_HEAP), "calls of malloc and free",
     "lttng enable-event --userspace 'lttng_ust_libc:*,lttng_ust_statedump:*' && " UST_CONTEXTS,
     "gprofng collect app -H on PROGRAM"},
    {"off_cpu_stacks", SWITCHES_WITH_STACK, "switches with stacks or inside spans",
     "lttng add-context --kernel --type callstack-kernel --type callstack-user",
     "perf record -a -g -e sched:sched_switch -e sched:sched_waking"},
};

/* All that gprofng can record, apart from the tree of processes, which it always does. */
static const struct gprofng_option {
    const char *capability;
    enum action_kind kind;
    const char *what, *command;
} gprofng_options[] = {
    {"syscalls", ACTION_CALL_EXIT, "I/O calls", "gprofng collect app -i on PROGRAM"},
    {"syscall_errors", ACTION_CALL_EXIT, "I/O calls", "gprofng collect app -i on PROGRAM"},
    {"file_io", ACTION_CALL_EXIT, "I/O calls", "gprofng collect app -i on PROGRAM"},
    {"lock_waits", ACTION_LOCK_GRANT, "waits for locks", "gprofng collect app -s all PROGRAM"},
    {"samples", ACTION_SAMPLE, "profiler samples", "gprofng collect app -p on PROGRAM"},
};

struct recorded {
    const struct dialect *dialect; /* the kernel tracer's, or that of one that works alone */
    uint64_t possible, declared, seen;
    bool has_raw_calls, has_paths;
};

static uint64_t kinds_of(const struct rule *rule)
{
    bool is_trap = rule->kind == ACTION_INTERRUPT_ENTRY && rule->interrupt_kind == CONTEXT_TRAP;
    return KIND(rule->kind) | (is_trap ? KIND(ACTION_PAGE_FAULT) : 0);
}

static uint64_t kinds_of_all(const struct rule *rules)
{
    uint64_t kinds = 0;
    for (; rules && rules->pattern; rules++) {
        kinds |= kinds_of(rules);
    }
    return kinds;
}

static struct recorded survey_types(const struct catalog *catalog)
{
    struct recorded recorded = {.dialect = dialect_of(NULL)};
    for (size_t i = 0; i < catalog->types.count; i++) {
        const struct binding *binding = catalog->types.items[i]->binding;
        uint64_t kinds = binding->rule ? kinds_of(binding->rule) : 0;
        if (binding->kind == ACTION_CALL_ENTRY && (binding->context_slots[ROLE_TID] != NO_SLOT ||
                                                   binding->context_slots[ROLE_VTID] != NO_SLOT)) {
            kinds |= CALLS_WITH_TID;
        }
        if (binding->kind == ACTION_CALL_ENTRY &&
            (!binding->label || strstr(binding->label, "futex"))) {
            kinds |= FUTEX_CALLS;
        }
        if (binding->kind == ACTION_SWITCH && binding->has_stack) {
            kinds |= SWITCHES_WITH_STACK;
        }
        kinds |= binding->has_begun_span ? KIND(ACTION_SPAN_ENTRY) : 0;
        if (binding->kind == ACTION_CALL_ENTRY) {
            recorded.has_raw_calls |= !binding->label;
            recorded.has_paths |= binding->has_kernels_path;
        }
        recorded.declared |= kinds;
        recorded.seen |= binding->was_seen ? kinds : 0;
        if (!binding->dialect->is_user_space || binding->dialect->recorder == RECORDER_GPROFNG) {
            recorded.dialect = binding->dialect;
        }
    }
    /* Other formats show only the events that fired, and a tree needs no fork or exec to. */
    enum recorder recorder = recorded.dialect->recorder;
    if (recorder != RECORDER_LTTNG && recorder != RECORDER_LTTCTL &&
        recorded.declared & (KIND(ACTION_FORK) | KIND(ACTION_DUMP_THREAD))) {
        recorded.declared |= KIND(ACTION_FORK) | KIND(ACTION_EXEC);
    }
    if ((recorded.seen & KIND(ACTION_SWITCH)) && (recorded.seen & KIND(ACTION_SPAN_ENTRY))) {
        recorded.seen |= SWITCHES_WITH_STACK;
    }
    recorded.possible =
        kinds_of_all(recorded.dialect->rules) | kinds_of_all(recorded.dialect->more_rules);
    recorded.possible |= recorded.possible & KIND(ACTION_CALL_ENTRY) ? FUTEX_CALLS : 0;
    return recorded;
}

/* What the capability needs and the tracer has no way to record, or NULL. */
static const char *beyond_reach(const struct capability *capability,
                                const struct recorded *recorded)
{
    unsigned absent = capability->details & recorded->dialect->absent_details;
    if (absent & (DETAIL_RETURNS | DETAIL_ARGUMENTS)) {
        return absent & DETAIL_RETURNS ? "the return values of calls" : "the arguments of calls";
    }
    for (const struct need *const *need = capability->needs; *need; need++) {
        if (!((*need)->kinds & (recorded->possible | recorded->declared))) {
            return (*need)->what;
        }
    }
    return NULL;
}

static void describe_for_lttng(const struct need *const *needs, struct buffer *missing,
                               struct buffer *commands)
{
    bool lacks_calls = false;
    for (; *needs; needs++) {
        if ((*needs)->events) {
            buffer_printf(missing, "%s%s", missing->length ? "," : "", (*needs)->events);
        } else {
            lacks_calls = true;
        }
    }
    if (missing->length) {
        buffer_printf(commands, "lttng enable-event --kernel '%s'", buffer_string(missing));
    }
    if (lacks_calls) {
        buffer_printf(commands, "%slttng enable-event --kernel --syscall --all",
                      missing->length ? " && " : "");
        buffer_printf(missing, "%ssyscall_entry_*,syscall_exit_*", missing->length ? "," : "");
    }
}

static void describe_tracepoints(const struct need *const *needs, enum recorder recorder,
                                 struct buffer *missing, struct buffer *commands)
{
    buffer_append_string(commands, recorder == RECORDER_PERFETTO ? "perfetto -t 5s -o demo.pftrace"
                                   : recorder == RECORDER_PERF   ? "perf record -a"
                                                                 : "trace-cmd record");
    for (; *needs; needs++) {
        const char *at = (*needs)->tracepoints;
        buffer_printf(missing, "%s%s", missing->length ? "," : "", at);
        for (size_t length; (length = strcspn(at, ",")); at += length + (at[length] == ',')) {
            int system = (int)strcspn(at, ":");
            buffer_printf(commands,
                          recorder == RECORDER_PERFETTO ? " '%.*s/%.*s'" : " -e '%.*s:%.*s'",
                          system, at, (int)length - system - 1, at + system + 1);
        }
    }
}

/* For a tracer that records all of it with one command. */
static void describe_in_words(const struct need *const *needs, const char *command,
                              struct buffer *missing, struct buffer *commands)
{
    for (; *needs; needs++) {
        buffer_printf(missing, "%s%s", missing->length ? ", " : "", (*needs)->what);
    }
    buffer_append_string(commands, command);
}

static void describe(const struct need *const *needs, enum recorder recorder,
                     struct buffer *missing, struct buffer *commands)
{
    static const char *const whole_commands[] = {
        [RECORDER_PERF] = "perf record -a",
        [RECORDER_PERFETTO] = ("echo 'duration_ms: 5000 buffers { size_kb: 65536 } data_sources {"
                               " config { name: \"linux.process_stats\" process_stats_config {"
                               " scan_all_processes_on_start: true } } }'"
                               " | perfetto --txt -c - -o demo.pftrace"),
        [RECORDER_LTTCTL] = "ltt-armall",
        /* That of LTT 0.9.6 takes no device. */
        [RECORDER_TRACEDAEMON] = "tracedaemon -ts5 /dev/tracer out.trace out.proc",
    };
    if (recorder == RECORDER_LTTNG) {
        describe_for_lttng(needs, missing, commands);
    } else if (recorder == RECORDER_LTTCTL || recorder == RECORDER_TRACEDAEMON ||
               !needs[0]->tracepoints) {
        describe_in_words(needs, whole_commands[recorder], missing, commands);
    } else {
        describe_tracepoints(needs, recorder, missing, commands);
    }
}

static void add_row(struct row_batch *rows, const char *name, bool is_available,
                    const char *missing, const char *commands)
{
    ADD_ROW(rows, TABLE_CAPABILITIES, capability_row) = (struct capability_row){
        .name = row_string(rows, name),
        .available = is_available,
        .missing_events = row_string(rows, is_available ? NULL : missing),
        .how_to_record = row_string(rows, is_available ? NULL : commands),
    };
}

static bool add_gprofng_option(const char *capability, const struct recorded *recorded,
                               struct row_batch *rows)
{
    size_t count = recorded->dialect->recorder == RECORDER_GPROFNG ? COUNT_OF(gprofng_options) : 0;
    for (size_t i = 0; i < count; i++) {
        const struct gprofng_option *option = &gprofng_options[i];
        if (strcmp(option->capability, capability) == 0) {
            add_row(rows, capability, recorded->seen & KIND(option->kind), option->what,
                    option->command);
            return true;
        }
    }
    return false;
}

/* Named calls are passed over where numbered ones repeat them. */
static bool lacks_paths(const struct capability *capability, const struct recorded *recorded)
{
    return capability->details & recorded->dialect->absent_details & DETAIL_PATHS &&
           (!recorded->has_paths || recorded->has_raw_calls);
}

static void add_capability(const struct capability *capability, const struct recorded *recorded,
                           struct row_batch *rows)
{
    const struct need *unmet[MAX_NEEDS + 1] = {0};
    size_t count = 0;
    for (const struct need *const *need = capability->needs; *need; need++) {
        if (!((*need)->kinds & ((*need)->is_rare ? recorded->declared : recorded->seen))) {
            unmet[count++] = *need;
        }
    }
    struct buffer missing = {0};
    struct buffer commands = {0};
    const char *unreachable = beyond_reach(capability, recorded);
    if (unreachable) {
        buffer_printf(&missing, "%s, which this format does not record", unreachable);
    } else if (lacks_paths(capability, recorded)) {
        buffer_append_string(&missing, "the paths of files, which Linux 6.19 and later record "
                                       "with syscalls:* in place of raw_syscalls:*");
    } else if (count > 0) {
        describe(unmet, recorded->dialect->recorder, &missing, &commands);
    }
    add_row(rows, capability->name, missing.length == 0 || (capability->or_kinds & recorded->seen),
            missing.length ? buffer_string(&missing) : NULL,
            commands.length ? buffer_string(&commands) : NULL);
    buffer_free(&missing);
    buffer_free(&commands);
}

static void add_program_capability(const struct program_capability *capability,
                                   const struct recorded *recorded, struct row_batch *rows)
{
    enum recorder recorder = recorded->dialect->recorder;
    /* No kernel trace can be merged with an experiment, so markers are no help to one. */
    if (recorder == RECORDER_GPROFNG && capability->kinds == KIND(ACTION_SPAN_ENTRY)) {
        add_row(rows, capability->name, false, "function entries, which gprofng does not record",
                NULL);
        return;
    }
    const char *commands = recorder == RECORDER_LTTNG && capability->with_lttng
                               ? capability->with_lttng
                               : capability->otherwise;
    add_row(rows, capability->name, capability->kinds & recorded->seen, capability->what, commands);
}

void add_capabilities(const struct catalog *catalog, struct row_batch *rows)
{
    struct recorded recorded = survey_types(catalog);
    for (size_t i = 0; i < COUNT_OF(capabilities); i++) {
        if (!add_gprofng_option(capabilities[i].name, &recorded, rows)) {
            add_capability(&capabilities[i], &recorded, rows);
        }
    }
    for (size_t i = 0; i < COUNT_OF(program_capabilities); i++) {
        if (!add_gprofng_option(program_capabilities[i].name, &recorded, rows)) {
            add_program_capability(&program_capabilities[i], &recorded, rows);
        }
    }
}
