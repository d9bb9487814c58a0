#include "indexer/dialects/call_names.h"

#include <fnmatch.h>
#include <seccomp.h>

#include "indexer/dialects/dialect.h"

enum family {
    FAMILY_UNKNOWN,
    FAMILY_X86,
    FAMILY_ARM,
};

struct architecture {
    const char *name;
    enum family family;
    unsigned bits;
    uint32_t table, compat_table;
};

#define ARCHITECTURE(name, family, bits, table, compat_table) \
    {name, FAMILY_##family, bits, SCMP_ARCH_##table, SCMP_ARCH_##compat_table},
static const struct architecture architectures[] = {ARCHITECTURES(ARCHITECTURE)};

/* A pattern that gives away the family, and the word size too unless that is 0. */
struct evidence {
    const char *pattern;
    enum family family;
    unsigned bits;
};

static const struct evidence in_releases[] = {
    {"*x86[-_]64*", FAMILY_X86, 64}, {"*amd64*", FAMILY_X86, 64},
    {"*i[3-6]86*", FAMILY_X86, 32},  {"*-686*", FAMILY_X86, 32},
    {"*aarch64*", FAMILY_ARM, 64},   {"*arm64*", FAMILY_ARM, 64},
    {"*armv[5-7]*", FAMILY_ARM, 32}, {"*armmp*", FAMILY_ARM, 32},
    {"arm", FAMILY_ARM, 32},         {0},
};

static const struct evidence in_event_names[] = {
    {"x86_*", FAMILY_X86, 0},
    {"kvm_x86_*", FAMILY_X86, 0},
    {"lttng_statedump_cpu_topology", FAMILY_X86, 0},
    {"*sys*_arch_prctl", FAMILY_X86, 0},
    {"*sys*_modify_ldt", FAMILY_X86, 0},
    {"*sys*_ioperm", FAMILY_X86, 0},
    {"*sys*_arm_*", FAMILY_ARM, 0},
    {"*local_timer_entry", FAMILY_X86, 0},
    {"*reschedule_entry", FAMILY_X86, 0},
    {"*call_function*_entry", FAMILY_X86, 0},
    {"*page_fault_user", FAMILY_X86, 0},
    {"arm64_*", FAMILY_ARM, 64},
    {0},
};

const struct architecture *architecture_named(const char *name)
{
    static const char *const aliases[][2] = {
        {"x86-64", "x86_64"}, {"amd64", "x86_64"}, {"aarch64", "arm64"}, {"i686", "i386"}};
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        name = strcmp(name, aliases[i][0]) == 0 ? aliases[i][1] : name;
    }
    for (size_t i = 0; i < COUNT_OF(architectures); i++) {
        if (strcmp(architectures[i].name, name) == 0) {
            return &architectures[i];
        }
    }
    return NULL;
}

static void look_for(const struct evidence *evidence, const char *text, struct evidence *found)
{
    for (; evidence->pattern && found->family == FAMILY_UNKNOWN; evidence++) {
        if (fnmatch(evidence->pattern, text, 0) == 0) {
            *found = *evidence;
        }
    }
}

/* The arguments of a call that the tracer does not know are machine words. */
static unsigned word_bits(const struct event_type *type)
{
    if (dialect_action_kind(type) != ACTION_CALL_ENTRY || starts_with(type->name, "compat_")) {
        return 0;
    }
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (strcmp(type->fields[i].name, "args") == 0) {
            return type->fields[i].bits;
        }
    }
    return 0;
}

const struct architecture *architecture_of(const struct catalog *catalog)
{
    struct evidence found = {0};
    const struct producer *last = NULL;
    for (size_t i = 0; i < catalog->types.count; i++) {
        const struct producer *producer = catalog->types.items[i]->producer;
        if (producer != last) {
            look_for(in_releases, producer->machine, &found);
            look_for(in_releases, producer->kernel_release, &found);
        }
        last = producer;
    }
    unsigned bits = 0;
    for (size_t i = 0; i < catalog->types.count; i++) {
        const struct event_type *type = catalog->types.items[i];
        look_for(in_event_names, type->name, &found);
        bits = bits ? bits : word_bits(type);
        bits = starts_with(type->name, "compat_sys") ? 64 : bits;
    }
    for (size_t i = 0; i < COUNT_OF(architectures); i++) {
        if (architectures[i].family == found.family &&
            architectures[i].bits == (found.bits ? found.bits : bits)) {
            return &architectures[i];
        }
    }
    return NULL;
}

const char *architecture_name(const struct architecture *architecture)
{
    return architecture ? architecture->name : NULL;
}

bool architecture_is_32_bit(const struct architecture *architecture)
{
    return architecture && architecture->bits == 32;
}

char *call_name_of_number(const struct architecture *architecture, bool is_compat, int64_t number)
{
    /* libseccomp gives negative numbers to calls that an architecture lacks. */
    if (!architecture || number < 0 || number > INT32_MAX) {
        return NULL;
    }
    return seccomp_syscall_resolve_num_arch(
        is_compat ? architecture->compat_table : architecture->table, (int)number);
}

char *call_name_of_internal(const char *internal, bool is_32_bit)
{
    static const char *const renamed[][2] = {
        {"newstat", "stat"},        {"newlstat", "lstat"},
        {"newfstat", "fstat"},      {"newuname", "uname"},
        {"umount", "umount2"},      {"oldumount", "umount"},
        {"llseek", "_llseek"},      {"sysctl", "_sysctl"},
        {"mmap_pgoff", "mmap2"},    {"old_mmap", "mmap"},
        {"old_select", "select"},   {"old_getrlimit", "getrlimit"},
        {"old_readdir", "readdir"}, {"clock_gettime32", "clock_gettime"},
        {"time32", "time"},
    };
    for (size_t i = 0; i < COUNT_OF(renamed); i++) {
        if (strcmp(internal, renamed[i][0]) == 0) {
            return xstrdup(renamed[i][1]);
        }
    }
    if (!is_32_bit && strcmp(internal, "sendfile64") == 0) {
        return xstrdup("sendfile");
    }
    /* The forms with narrow times or user ids go by the plain name. */
    size_t length = strlen(internal);
    if (fnmatch("?*_time32", internal, 0) == 0) {
        length -= strlen("_time32");
    } else if (fnmatch("*[dnps]16", internal, 0) == 0) {
        length -= strlen("16");
    }
    return xstrndup(internal, length);
}

const char *call_signature(const char *name)
{
    static const char *const signatures[][2] = {
        {"f", " read write pread64 pwrite64 readv writev preadv pwritev preadv2 pwritev2 close dup"
              " dup2 fstat fstat64 fstatfs fstatfs64 lseek _llseek fsync fdatasync syncfs"
              " sync_file_range sync_file_range2 ftruncate ftruncate64 fallocate fadvise64"
              " fadvise64_64 arm_fadvise64_64 readahead flock fchdir fchmod fchown fchown32"
              " getdents getdents64 sendfile sendfile64 splice copy_file_range accept bind connect"
              " listen shutdown send sendto sendmsg sendmmsg recv recvfrom recvmsg recvmmsg"
              " getsockopt setsockopt epoll_ctl epoll_wait epoll_pwait epoll_pwait2"
              " io_uring_enter io_uring_register timerfd_settime timerfd_gettime "},
        {"fca", " fcntl fcntl64 ioctl "},
        {"f-g", " dup3 "},
        {"f--g", " accept4 "},
        {"fag", " close_range "},
        {"g", " clone unshare epoll_create1 inotify_init1 userfaultfd "},
        {"-g", " open pipe2 eventfd2 timerfd_create "},
        {"--g", " openat "},
        {"cg", " socket socketpair "},
        {"ac", " futex futex_time64 "},
    };
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        for (const char *at = signatures[i][1]; (at = strstr(at + 1, name));) {
            if (at[-1] == ' ' && at[length] == ' ') {
                return signatures[i][0];
            }
        }
    }
    return "";
}
