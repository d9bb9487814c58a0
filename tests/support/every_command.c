#include "tests/support/every_command.h"

#include "common/memory.h"
#include "tests/support/scene.h"

enum {
    MAX_WORDS = 10,
};

struct call {
    const char *words[MAX_WORDS];
    const char *input;
};

static void run_calls(const struct call *calls, size_t count, outcome_check *check)
{
    for (const struct call *call = calls; call < calls + count; call++) {
        const char *line = call->input ? call->input : "";
        for (const char *const *word = call->words; *word; word++) {
            line = formatted("%s %s", line, *word);
        }
        const struct setting setting = {
            .input = call->input, .folder = scratch_path("."), .is_capped = true};
        check(run_program(setting, call->words), line);
    }
}

void run_every_reader(const char *path, outcome_check *check)
{
    const struct call calls[] = {
        {.words = {"info", path}},
        {.words = {"query", path, "SELECT * FROM event_sched_switch", "--to", "90"}},
        {.words = {"query", "--each", path, "SELECT * FROM syscalls", "--format=markdown"}},
        {.words = {"shell", path}, ".tables\n.describe threads\n.schema\n.info\n"},
        {.words = {"shell", scene()->path}, formatted(".attach %s AS b\n.tables\n", path)},
        {.words = {"run", path}},
        {.words = {"run", path, "functions", "--format=table", "--units=readable"}},
        {.words = {"run", path, "cpu_by_thread", "--format=table", "--units=readable"}},
        {.words = {"state", path, "35"}},
        {.words = {"note", path}},
        {.words = {"diff", path, scene()->path}},
        {.words = {"diff", scene()->path, path}},
        {.words = {"extract", path, "--force", "-o", "out.db"}},
        {.words = {"extract", path, "--force", "-o", "out.db", "--redact", "--from", "35"}},
        {.words = {"report", path, "--force", "-o", "out.html"}},
        {.words = {"report", path, "--force", "-o", "out.md"}},
        {.words = {"export", path, "--force", "-o", "out.pftrace", "--to-format=perfetto"}},
        {.words = {"export", path, "--force", "-o", "out.folded", "--to-format=folded"}},
        {.words = {"export", path, "--force", "-o", "out", "--to-format=csv"}},
    };
    run_calls(calls, COUNT_OF(calls), check);
}

void run_every_writer(const char *path, const char *trace, outcome_check *check)
{
    const struct call calls[] = {
        {.words = {"note", path, "a remark"}},
        {.words = {"index", trace, "--append", "-o", path}},
    };
    run_calls(calls, COUNT_OF(calls), check);
}
