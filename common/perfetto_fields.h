/* Field numbers from Perfetto's perfetto_trace.proto, for its reader and its export. */
#pragma once

enum {
    TRACE_PACKET = 1,
};

/* TracePacket */
enum {
    PACKET_BUNDLE = 1,
    PACKET_PROCESS_TREE = 2,
    PACKET_TRUSTED_UID = 3,
    PACKET_CLOCKS = 6,
    PACKET_TIME = 8,
    PACKET_SEQUENCE = 10,
    PACKET_TRACK_EVENT = 11,
    PACKET_CONFIG = 33,
    PACKET_STATISTICS = 35,
    PACKET_FOLLOWS_DROP = 42,
    PACKET_SYSTEM = 45,
    PACKET_ZLIB = 50,
    PACKET_TRACK_DESCRIPTOR = 60,
    PACKET_MACHINE = 98,
    PACKET_ZSTD = 133,
};

/* ClockSnapshot and its Clock */
enum {
    SNAPSHOT_CLOCK = 1,
    CLOCK_ID = 1,
    CLOCK_TIME = 2,
};

/* TraceConfig, its DataSource, and that one's DataSourceConfig */
enum {
    CONFIG_SOURCE = 2,
    SOURCE_SETTINGS = 1,
    SETTINGS_NAME = 1,
    SETTINGS_BUFFER = 2,
};

/* TraceStats and its BufferStats, which count chunks, and WriterStats */
enum {
    STATISTICS_BUFFER = 1,
    STATISTICS_WRITER = 18,
    BUFFER_OVERWRITTEN = 3,
    BUFFER_DISCARDED = 18,
    WRITER_SEQUENCE = 1,
    WRITER_BUFFER = 4,
};

/* SystemInfo and its Utsname */
enum {
    SYSTEM_UTSNAME = 1,
    UTSNAME_SYSNAME = 1,
    UTSNAME_RELEASE = 3,
    UTSNAME_MACHINE = 4,
};

/* ProcessTree and its Process and Thread */
enum {
    TREE_PROCESS = 1,
    TREE_THREAD = 2,
    TREE_END_TIME = 3,
    PROCESS_PID = 1,
    PROCESS_PPID = 2,
    PROCESS_CMDLINE = 3,
    THREAD_TID = 1,
    THREAD_NAME = 2,
    THREAD_TGID = 3,
};

/* FtraceEventBundle and its GenericEventDescriptor */
enum {
    BUNDLE_CPU = 1,
    BUNDLE_EVENT = 2,
    BUNDLE_LOST_EVENTS = 3,
    BUNDLE_COMPACT = 4,
    BUNDLE_CLOCK = 5,
    BUNDLE_FTRACE_TIME = 6,
    BUNDLE_BOOT_TIME = 7,
    BUNDLE_ERROR = 8,
    BUNDLE_PREVIOUS_END = 10,
    BUNDLE_DESCRIPTION = 11,
    DESCRIBED_EVENT = 1,
    DESCRIBED_AS = 2,
};

/* CompactSched */
enum {
    COMPACT_SWITCH_TIME = 1,
    COMPACT_SWITCH_STATE = 2,
    COMPACT_SWITCH_PID = 3,
    COMPACT_SWITCH_PRIO = 4,
    COMPACT_NAME = 5,
    COMPACT_SWITCH_NAME = 6,
    COMPACT_WAKING_TIME = 7,
    COMPACT_WAKING_PID = 8,
    COMPACT_WAKING_TARGET_CPU = 9,
    COMPACT_WAKING_PRIO = 10,
    COMPACT_WAKING_NAME = 11,
    COMPACT_WAKING_FLAGS = 12,
};

/* FtraceEvent */
enum {
    FTRACE_TIME = 1,
    FTRACE_PID = 2,
    FTRACE_SWITCH = 4,
    FTRACE_FLAGS = 5,
    FTRACE_WAKING = 20,
    FTRACE_NEW_TASK = 235,
    FTRACE_GENERIC = 327,
};

/* SchedSwitchFtraceEvent */
enum {
    SWITCH_PREV_COMM = 1,
    SWITCH_PREV_PID = 2,
    SWITCH_PREV_PRIO = 3,
    SWITCH_PREV_STATE = 4,
    SWITCH_NEXT_COMM = 5,
    SWITCH_NEXT_PID = 6,
    SWITCH_NEXT_PRIO = 7,
};

/* SchedWakingFtraceEvent, and the other two wake-ups */
enum {
    WAKING_COMM = 1,
    WAKING_PID = 2,
    WAKING_PRIO = 3,
    WAKING_TARGET_CPU = 5,
};

/* TaskNewtaskFtraceEvent */
enum {
    NEW_TASK_PID = 1,
    NEW_TASK_COMM = 2,
    NEW_TASK_CLONE_FLAGS = 3,
    NEW_TASK_OOM_SCORE_ADJ = 4,
};

/* GenericFtraceEvent and DescriptorProto, which agree on the first three, and their fields */
enum {
    GENERIC_NAME = 1,
    GENERIC_FIELD = 2,
    GENERIC_FIELD_NAME = 1,
    GENERIC_FIELD_TEXT = 3,
    GENERIC_FIELD_SIGNED = 4,
    GENERIC_FIELD_UNSIGNED = 5,
    DESCRIPTOR_FIELD_NUMBER = 3,
};
