"""What a new release is asked. release.py explains the form. Earlier releases keep their own."""

from release import title

DATABASES = {
    "story.db": {"a": "'35ms'", "b": "'190ms'", "t": "'60ms'", "tid": 20, "event": "'spans'"},
    "profile.db": {"a": "0", "b": "'-1s'", "t": "'-1s'", "event": "(SELECT event FROM samples)"},
    "extract.db": {"a": "'4.713s'", "b": "'4.72s'", "t": "'4.715s'", "tid": 1063, "event": "''"},
}

# By the names that .helpers gives them. Scalars have questions of their own.
TABLE_ARGUMENTS = {
    "a, b": "{a}, {b}",
    "t": "{t}",
    "width": "(SELECT 1 + (window_end() - window_start()) / 4)",
    "thread_id, a, b": "(SELECT id FROM threads ORDER BY tid = {tid} DESC, id), {a}, {b}",
    "process_id": "1",
    "a, b, event": "{a}, {b}, {event}",
    "weights": "(SELECT json_group_object(CAST(id AS TEXT), depth + 1) FROM stacks)",
}

SCALARS = (
    "to_ts('1.5ms')", "to_ts('-20ms')", "to_ts(1e18)", "to_ts(wall_time(7))", "wall_time(1500)",
    "to_ts('@' || printf('%.9f', (SELECT clock_ns + 5000 FROM trace) / 1e9))",
    "window_start()", "window_end()", "us(3)", "ms(1.5)", "sec(2)", "fmt_dur(1500000)",
    "fmt_dur(90e9)", "overlap(10, 20, 15, '1ms')", "log2_bucket(1000)",
    "typeof(tracelite_version())",
    "(SELECT fmt_stack(max(id), 0) || ' ' || fmt_stack(max(id), 1) FROM stacks)",
    "(SELECT percentile(dur, 90) FROM cpu_slices)", "(SELECT median(dur) FROM cpu_slices)",
    "(SELECT stddev(dur) FROM cpu_slices)",
)  # fmt: skip

PARAMETERS = {"why": ["--param=tid=20"], "callers_callees": ["--param=function=0x3000"]}

ODD_VALUES = (
    "SELECT 1500000 AS dur, 2500000 AS ts, 0.25 AS ratio, NULL AS absent, '' AS empty,"
    " 'a,\"b\"|é' || char(9, 10) AS text, '=1+1' AS formula, x'00ff' AS blob, -7 AS negative"
    " UNION ALL SELECT 1, 2, 1e100, 3, 'x', 'y', 'z', NULL, 9223372036854775807"
)


def sql_questions(relations, helpers):
    for database, values in DATABASES.items():
        sources = list(relations)
        for helper in helpers:
            arguments = TABLE_ARGUMENTS.get(helper["arguments"])
            if arguments:
                sources.append(f"{helper['name']}({arguments.format_map({'tid': 0, **values})})")
            else:
                assert any(f"{helper['name']}(" in each for each in SCALARS), helper
        for source in sources:
            yield {"on": database, "sql": f"SELECT * FROM {source}", "as": "rows"}
    for table in ("event_sched_switch", "event_odd_fields", "event_lttng_ust_libc_malloc"):
        yield {"on": "story.db", "sql": f"SELECT * FROM {table}", "as": "rows"}
    for scalar in SCALARS:
        yield {"on": "story.db", "sql": f"SELECT {scalar} AS value", "as": "rows"}


def rows(*arguments, **more):
    return {"run": [*arguments, "--format=json"], "as": "rows", **more}


def holds(words, *arguments, **more):
    return {"run": list(arguments), "as": "holds", "holds": words, **more}


def analysis_questions(names):
    for name in names:
        yield rows("run", "story.db", name, *PARAMETERS.get(name, []))
    for name in ("cpu_by_thread", "syscalls", "sched_latency", "interrupts"):
        yield rows("run", "extract.db", name, "--from=4.713s", "--to=4.72s")
    for name in ("functions", "leaks", "lock_contention", "file_io"):
        yield rows("run", "profile.db", name, "--param=limit=5")
    yield rows("run", "story.db", "functions", "--param=by=total", "--from=20ms")


def format_questions():
    query = ["query", "story.db", ODD_VALUES]
    yield {"run": query, "as": "text"}
    for name in ("csv", "tsv", "json", "ndjson"):
        yield {"run": [*query, f"--format={name}"], "as": "text"}
    for name in ("csv", "tsv"):
        yield {"run": [*query, f"--format={name}", "--raw", "--crlf"], "as": "text"}
    for name in ("table", "markdown"):
        for units in ("raw", "readable"):
            yield {"run": [*query, f"--format={name}", f"--units={units}"], "as": "words"}


def export_questions():
    for stacks in ("spans", "off_cpu", "allocated", "leaked", "lock_waits"):
        folded = ["export", "story.db", "--to-format=folded", f"--stacks={stacks}", "-o", "-"]
        yield {"run": folded, "as": "text"}
    yield {"run": ["export", "profile.db", "--to-format=folded", "-o", "-"], "as": "text"}
    tables = ["export", "story.db", "--to-format=csv", "-o", "tables"]
    yield {"run": tables, "as": "csv", "file": "tables/syscalls.csv"}
    perfetto = ["export", "story.db", "--to-format=perfetto", "-o", "t.pftrace"]
    yield holds(["worker", "openat", "0x3000"], *perfetto, file="t.pftrace")


def command_questions():
    slices = "SELECT ts, dur, full_ts, tid FROM cpu_slices WHERE cpu = :cpu"
    yield rows("query", "story.db.gz", slices, "--param", "cpu=1", "--from=50ms", "--to=-80ms")
    yield rows("query", "story.db", "-", input="SELECT hostname FROM trace")
    yield rows("query", "--each", "[ps]*.db", "SELECT events FROM trace")
    yield rows("run", "--each=story.db", "syscalls", "--then=SELECT sum(calls) AS n FROM results")
    yield rows("state", "story.db", "60ms")
    yield rows("state", "extract.db", "4.715s")
    script = (
        ".param tid=21\n.window 50ms 120ms\n"
        "SELECT sum(dur) AS n FROM cpu_slices WHERE tid = :tid;\n"
        ".window off\n.attach profile.db.gz AS p\nSELECT events AS n FROM p.trace;\n"
        ".mode ndjson\nSELECT count(*) AS n FROM syscalls;\n.quit\n"
    )
    yield rows("shell", "story.db", input=script)
    yield rows("info", "story.db")
    yield holds(["stage", "CTF"], "info", "story.db")
    for page in ("r.html", "r.md"):
        yield holds(["stage", "worker"], "report", "story.db", "-o", page, file=page)
    yield holds([], "extract", "story.db", "-o", "cut.db", "--from=40ms", "--to=150ms")
    yield holds([], "note", "cut.db", "A later remark", "--from=50ms", "--to=60ms")
    yield rows("note", "cut.db")
    yield rows("query", "cut.db", "SELECT ts, dur, name, args FROM syscalls")
    yield rows("diff", "story.db", "cut.db", "--limit=8")
    yield holds([], "extract", "story.db", "-o", "one.db.gz", "--pid=20", "--redact")
    yield rows(
        "query", "one.db.gz", "SELECT kept_pid, is_redacted, hostname = 'stage' AS n FROM trace"
    )
    yield holds([], "query", "story.db", "SELECT nothing FROM trace", status=1)
    yield holds([], "query", "story.db", "--no-such-option", status=2)


def all_questions(relations, helpers, analyses):
    questions = [
        *sql_questions(relations, helpers),
        *analysis_questions(analyses),
        *format_questions(),
        *export_questions(),
        *command_questions(),
    ]
    assert len({title(question) for question in questions}) == len(questions)
    return questions
