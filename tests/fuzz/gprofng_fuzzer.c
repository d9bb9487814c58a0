/* A gprofng experiment with a descendant, its notes and labels, and a group that lists it. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/io.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/gprofng_writer.h"
#include "tests/support/transcript.h"

enum {
    STEP_BYTES = 16 * 1024,
};

static const char *const names[] = {
    "log.xml",    "map.xml",        "data.frameinfo", "records", "notes",
    "labels.xml", "_f1.er/log.xml", "all.erg",        NULL,
};

static const char *write_records(struct experiment_writer writer)
{
    gprofng_add_function(&writer, 0x1000, "main");
    gprofng_stack(&writer, .key = 1, .id = 11, .addresses = {0x1004, -1, 0x2000, 0x1008});
    gprofng_stack(&writer, .key = 2, .id = 12, .link = 13, .addresses = {0x1010});
    gprofng_stack(&writer, .id = 13, .link = 11, .addresses = {0x1020});
    gprofng_stack(&writer, .key = 3, .id = 13);
    gprofng_record(&writer, RECORD_CLOCK, 10, {3}, .stack = 1);
    gprofng_record(&writer, RECORD_COUNTER, 15, {1, 7000}, .stack = 3);
    gprofng_record(&writer, RECORD_HEAP, 20, {0, 64, 0x100}, 2);
    gprofng_record(&writer, RECORD_HEAP, 25, {2, 96, 0x200, 0x100}, 2);
    gprofng_record(&writer, RECORD_SYNC, 50, {30, 0x700}, 2, .tid = 101);
    gprofng_record(&writer, RECORD_IO, 70, {2, 3, 0, 60}, 2, .path = "/a");
    gprofng_record(&writer, RECORD_IO, 90, {0, 3, 512, 80}, 2);
    writer.is_unpadded = true;
    return gprofng_write(&writer);
}

static const char *write_family(void)
{
    struct experiment_writer writer = {.command = "./app a&b &lt;%c3%%a9%",
                                       .system =
                                           "hostname=\"box\" arch=\"x86_64\" os=\"Linux 6.1\""};
    buffer_append_string(
        &writer.log,
        "<collector>2.40</collector>\n<cpu id=\"0\"/>\n<process cwd=\"/w\"></process>\n"
        "<event kind=\"desc_start\" tstamp=\"0.000000020\" lineage=\"_f1\"/>\n"
        "<event kind=\"desc_started\" tstamp=\"0.000000030\" lineage=\"_f1\" msg=\"pid=200\"/>\n"
        "<event kind=\"thread_pause\" tstamp=\"0.000000100\" tid=\"2\"/>\n"
        "<event kind=\"thread_resume\" tstamp=\"0.000000300\" tid=\"2\"/>\n"
        "<event kind=\"cerror\" id=\"14\" ec=\"28\">2 MB</event>\n");
    buffer_append_string(
        &writer.map,
        "<event kind=\"map\" object=\"segment\" vaddr=\"0x2000\" size=\"4096\" foffset=\"+0x10\""
        " modes=\"0x005\" name=\"/no/app\"/>\n"
        "<event kind=\"map\" object=\"dynfunc\" name=\"[vdso]\" vaddr=\"0x8010\" size=\"16\""
        " funcname=\"time\"/>\n"
        "<event kind=\"unmap\" tstamp=\"0.000000700\" vaddr=\"0x2000\"/>\n");
    const char *folder = write_records(writer);
    struct experiment_writer child = {.pid = 200,
                                      .ppid = 100,
                                      .start = 40,
                                      .command = "(fork)",
                                      .has_no_exit = true,
                                      .name = path_in(folder, "_f1.er")};
    buffer_append_string(&child.log, "<event kind=\"exec_start\" tstamp=\"0.000000010\"/>\n");
    gprofng_write(&child);
    write_text_in(folder, "notes", "first\r\nsecond");
    write_text_in(folder, "labels.xml",
                  "<id name=\"a\" comment=\"b\"/>\n<id name=\"a\" cmd=\"start\" lbl_ts=\"100\"/>\n"
                  "<id name=\"a\" cmd=\"stop\" lbl_ts=\"-5\" tstamp=\"5.1\" relative=\"1\"/>\n");
    write_text_in(folder, "all.erg", "#analyzer experiment group\n_f1.er\ngone.er\n");
    return folder;
}

void fuzz_make_seeds(void)
{
    fuzz_add_seed_files(write_records((struct experiment_writer){0}), names);
    fuzz_add_seed_files(
        write_records((struct experiment_writer){.is_32_bit = true, .is_big_endian = true}), names);
    fuzz_add_seed_files(write_family(), names);
}

/* Seeds leave the padding out, to stay small. A file of odd length remains cut short. */
static void pad(const char *folder, const char *name)
{
    char *path = xasprintf("%s/%s", folder, name);
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size % 2 == 0) {
        fuzz_check(truncate(path, (status.st_size / STEP_BYTES + 1) * STEP_BYTES) == 0);
    }
    free(path);
}

/* A group may name any folder of the machine, so one that leads out of the input is dropped. */
static void confine_group(const char *folder)
{
    char *path = xasprintf("%s/all.erg", folder);
    struct buffer text = {0};
    if (read_file(path, SIZE_MAX / 2, &text, &(struct error){0}) &&
        (strchr(buffer_string(&text), '/') || strstr(buffer_string(&text), ".."))) {
        unlink(path);
    }
    buffer_free(&text);
    free(path);
}

bool fuzz_try(struct text input)
{
    const char *folder = fuzz_write_files(input, names);
    pad(folder, "data.frameinfo");
    pad(folder, "records");
    confine_group(folder);
    return fuzz_trace(folder);
}
