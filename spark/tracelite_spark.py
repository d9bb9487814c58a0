"""Ask one question of many traces on Apache Spark, and get one DataFrame.

    spark-submit tracelite_spark.py 'hdfs:///traces/**/*.tar.xz' --analysis syscalls --output OUT

    from tracelite_spark import Question, gather
    with gather(spark, ["s3a://ci/*.tar.xz"], Question(sql="SELECT * FROM trace")) as answer:
        answer.rows.show()

It is one file so that spark-submit needs nothing else.
"""

from __future__ import annotations

import argparse
import gzip
import io
import logging
import os
import pickle
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import uuid
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, redirect_stdout, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JJavaError  # type: ignore[import-untyped]
from pyspark import RDD, SparkFiles, StorageLevel, TaskContext, cloudpickle
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession, types

Value = int | float | str | bytes | None
Notice = tuple[str, str, str]
# A source with a batch of its rows, pickled, or with the fields of its _Outcome.
Record = tuple[str, bytes | dict[str, Any]]

NOTICE_SCHEMA = "source string, stage string, message string"
OUTPUT_NAMES = ("rows", "failures", "warnings")
SQLITE_MAGIC = b"SQLite format 3\0"
WRONG_USAGE = 2
CANNOT_LOAD = 127
BATCH_BYTES = 1 << 20
PARTITIONS_PER_CORE = 4

log = logging.getLogger("tracelite")


@dataclass(frozen=True)
class Question:
    """SQL or an analysis, with options for `tracelite query` or `run`, and for `index`."""

    sql: str | None = None
    analysis: str | None = None
    options: Sequence[str] = ()
    index_options: Sequence[str] = ()

    def __post_init__(self) -> None:
        if bool(self.sql) == bool(self.analysis):
            raise ValueError("a question needs either SQL or an analysis")
        if isinstance(self.options, str) or isinstance(self.index_options, str):
            raise TypeError("options are a list of words, such as ['--events', 'none']")


@dataclass(frozen=True)
class Answer:
    """Its rows lie on the executors' disks until it is closed."""

    rows: DataFrame
    failures: DataFrame
    warnings: DataFrame
    trace_count: int
    failure_count: int
    _records: RDD[Record]

    def close(self) -> None:
        self._records.unpersist()

    def __enter__(self) -> Answer:  # noqa: PYI034 (typing.Self needs Python 3.11)
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


# What runs on an executor.


class _TraceError(Exception):
    """The fault of one trace, with its stage and message. Any other error fails the task."""


@dataclass
class _Outcome:
    source: str
    names: list[str] = field(default_factory=list)
    kinds: list[set[str]] = field(default_factory=list)  # seen in each column but the first
    warnings: list[Notice] = field(default_factory=list)
    failure: Notice | None = None


def _find_binary(name: str) -> str:
    folders = [SparkFiles.getRootDirectory(), *os.get_exec_path()]
    found = shutil.which(name, path=os.pathsep.join(folders))
    if not found:
        raise FileNotFoundError(f"{name} is not on this executor's PATH; install it, or ship it")
    return os.path.abspath(found)


def _executor_java(resources: Path) -> list[str]:
    """A command for the Java that this task runs under, with its classes and the job's jars."""
    process = Path("/proc", str(os.getppid()))
    while (program := (process / "exe").resolve()).name != "java":
        parent = (process / "stat").read_text().rpartition(")")[2].split()[1]
        if parent == "0":
            raise FileNotFoundError("cannot find the Java process of this executor")
        process = Path("/proc", parent)
    words = os.fsdecode((process / "cmdline").read_bytes()).split("\0")
    given = [words[i + 1] for i, word in enumerate(words) if word in ("-cp", "-classpath")]
    classes = [str(resources), *(given[:1] or [os.environ.get("CLASSPATH", "")]), "*"]
    classes.append(os.path.join(SparkFiles.getRootDirectory(), "*"))
    return [str(program), "-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", os.pathsep.join(classes)]


def _fetch(source: str, hadoop_xml: str, scratch: Path) -> Path:
    """Python workers cannot call Hadoop, so its own client streams the file or folder here."""
    if source.startswith("file:"):
        return Path(source.removeprefix("file:"))
    # The client needs a file of this name. Given again by -conf, it wins over hdfs-site.xml.
    settings = scratch / "core-site.xml"
    settings.write_text(hadoop_xml, encoding="utf-8")
    folder = scratch / "input"
    folder.mkdir()
    literal = re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", source)
    client = ["org.apache.hadoop.fs.FsShell", "-conf", str(settings)]
    run = subprocess.run(
        [*_executor_java(scratch), *client, "-get", literal, folder.as_uri()],
        capture_output=True,
        encoding="utf-8",
        errors="backslashreplace",
        env={**os.environ, "LC_ALL": "C.UTF-8"},  # for names beyond ASCII
        check=False,
    )
    if run.returncode != 0:
        causes = re.findall(r"^-?get: (.*)", run.stderr, re.MULTILINE)
        raise _TraceError("fetch", "\n".join(causes) or run.stderr[-2000:])
    return folder / source.rpartition("/")[2]


def _is_database(path: Path) -> bool:
    for opener in (open, gzip.open):
        try:
            with opener(path, "rb") as file:
                if file.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC:
                    return True
        except (OSError, EOFError, zlib.error):
            continue  # `tracelite index` says what is wrong with it
    return False


@dataclass(frozen=True)
class _Task:
    """The work on one trace."""

    binary: str
    scratch: Path
    outcome: _Outcome

    def call(self, stage: str, path: Path, words: Sequence[str], sql: str | None = None) -> None:
        run = subprocess.run(
            [self.binary, *words],
            input=sql or "",
            capture_output=True,
            encoding="utf-8",
            errors="backslashreplace",
            env={**os.environ, "TMPDIR": str(self.scratch)},
            check=False,
        )
        source = self.outcome.source
        said = []
        for line in run.stderr.splitlines():
            message = line.removeprefix("tracelite: ").removeprefix(f"{path}: ")
            message = message.replace(str(path), source)
            if run.returncode == 0 or message.startswith("warning: "):
                self.outcome.warnings.append((source, stage, message.removeprefix("warning: ")))
            elif message != "1 of 1 file failed":
                said.append(message)
        if run.returncode == WRONG_USAGE:
            raise ValueError("\n".join(said))
        if run.returncode == CANNOT_LOAD:
            raise OSError("\n".join(said))
        if run.returncode != 0:
            raise _TraceError(stage, "\n".join(said) or f"it ended with status {run.returncode}")

    def index(self, trace: Path, options: Sequence[str]) -> Path:
        database = self.scratch / "trace.db"
        context = TaskContext.get()
        jobs = f"--jobs={context.cpus() if context else 1}"
        self.call("index", trace, ["index", str(trace), "-q", jobs, *options, "-o", str(database)])
        return database

    def ask(self, database: Path, question: Question) -> Path:
        results = self.scratch / "results.db"
        command = ["run", question.analysis] if question.analysis else ["query", "-"]
        words = [*command, *question.options, f"--each={database}", f"--save={results}"]
        self.call("query", database, words, question.sql)
        return results


def _kind_of(value: Value) -> str:
    is_wide = isinstance(value, int) and float(value) != value  # a double would round it
    return "wide" if is_wide else type(value).__name__


def _read_batches(results: Path, outcome: _Outcome) -> Iterator[Record]:
    with closing(sqlite3.connect(results)) as connection:
        connection.text_factory = lambda text: text.decode("utf-8", "backslashreplace")
        outcome.names = [row[1] for row in connection.execute("PRAGMA table_info(results)")]
        outcome.kinds = [set() for _ in outcome.names[1:]]
        batch, size = [], 0
        for _, *row in connection.execute("SELECT * FROM results"):
            for kinds, value in zip(outcome.kinds, row, strict=True):
                kinds.add(_kind_of(value))
                size += sys.getsizeof(value)
            batch.append(row)
            if size >= BATCH_BYTES:
                yield outcome.source, pickle.dumps(batch)
                batch, size = [], 0
        yield outcome.source, pickle.dumps(batch)


@contextmanager
def _open_task(binary: str, outcome: _Outcome) -> Iterator[_Task]:
    spark_scratch = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0] or None
    with tempfile.TemporaryDirectory(prefix="tracelite-", dir=spark_scratch) as folder:
        yield _Task(_find_binary(binary), Path(folder).absolute(), outcome)


def _rehearse(question: Question, binary: str) -> Exception | None:
    """Asks about a trace that does not exist, and gives what would fail every task."""
    try:
        with _open_task(binary, _Outcome("")) as task:
            absent = task.scratch / "absent"
            with suppress(_TraceError):
                task.index(absent, question.index_options)
            with suppress(_TraceError):
                task.ask(absent, question)
    except (OSError, ValueError) as error:
        return error
    return None


def _process(source: str, question: Question, binary: str, hadoop_xml: str) -> Iterator[Record]:
    outcome = _Outcome(source)
    with _open_task(binary, outcome) as task:
        try:
            path = _fetch(source, hadoop_xml, task.scratch)
            database = path if _is_database(path) else task.index(path, question.index_options)
            yield from _read_batches(task.ask(database, question), outcome)
        except _TraceError as error:
            outcome.failure = (source, *error.args)
    yield source, vars(outcome)


def _convert(value: Value, kind: type) -> Value:
    if value is None or kind is int or isinstance(value, bytes):
        return value
    if kind is float:
        return float(value)
    return str(value).encode() if kind is bytes else str(value)


def _typed_rows(
    record: Record, kinds: list[type], rejected: set[str]
) -> Iterator[tuple[Value, ...]]:
    source, batch = record
    if isinstance(batch, bytes) and source not in rejected:
        for row in pickle.loads(batch):
            yield (source, *map(_convert, row, kinds))


# What runs on the driver.


class _Hadoop:
    """PySpark has no public way to Hadoop's file systems."""

    def __init__(self, spark: SparkSession) -> None:
        self.jvm: Any = spark._jvm
        self.settings: Any = spark._jsparkSession.sessionState().newHadoopConf()

    def settings_xml(self) -> str:
        writer = self.jvm.java.io.StringWriter()
        self.settings.writeXml(writer)
        return str(writer.toString())

    def call(self, method: str, name: str, *arguments: object) -> Any:
        """Calls a method of the file system that holds `name`, on that path."""
        path = self.path(name)
        return getattr(path.getFileSystem(self.settings), method)(path, *arguments)

    def path(self, name: str) -> Any:
        return self.jvm.org.apache.hadoop.fs.Path(name)

    def glob(self, pattern: str) -> list[Any]:
        return list(self.call("globStatus", pattern) or [])

    def expand(self, pattern: str) -> Iterator[str]:
        """Hadoop's patterns have no `**`, so each depth is tried in turn."""
        stars = re.search(r"(?<![^/])\*\*(/|$)", pattern)
        if not stars:
            yield from (str(status.getPath().toString()) for status in self.glob(pattern))
            return
        start, rest = pattern[: stars.start()], pattern[stars.end() :]
        while entries := self.glob(start + "*"):
            if rest:
                yield from self.expand(start + rest)
            else:
                yield from (str(e.getPath().toString()) for e in entries if not e.isDirectory())
            start += "*/"

    def find(self, patterns: Sequence[str]) -> list[str]:
        sources: set[str] = set()
        for pattern in patterns:
            matches = list(self.expand(pattern))
            if not matches:
                raise FileNotFoundError(f"nothing matches {pattern}")
            sources.update(matches)
        return sorted(sources)

    def exists(self, name: str) -> bool:
        return bool(self.call("exists", name))

    def delete(self, name: str) -> None:
        self.call("delete", name, True)

    def rename(self, name: str, new_name: str) -> None:
        # Hadoop would move it into a folder that is in the way.
        if self.exists(new_name) or not self.call("rename", name, self.path(new_name)):
            raise OSError(f"cannot rename {name} to {new_name}")


def _common_kind(name: str, seen: set[str]) -> type:
    """The narrowest type that holds every value exactly."""
    if "bytes" in seen:
        return bytes
    if "str" in seen or seen <= {"NoneType"}:
        return str
    if {"float", "wide"} <= seen:
        log.warning("%s is text, since it has reals and integers that a double would round", name)
        return str
    return float if "float" in seen else int


def _reject_other_columns(answered: list[_Outcome]) -> set[str]:
    rejected = set()
    for outcome in answered[1:]:
        if outcome.names != answered[0].names:
            found, expected = (", ".join(one.names[1:]) for one in (outcome, answered[0]))
            message = f"its columns ({found}) are not those of {answered[0].source} ({expected})"
            outcome.failure = (outcome.source, "columns", message)
            rejected.add(outcome.source)
    return rejected


def _schema(names: list[str], kinds: list[type]) -> types.StructType:
    spark_types: dict[type, types.DataType] = {
        int: types.LongType(),
        float: types.DoubleType(),
        str: types.StringType(),
        bytes: types.BinaryType(),
    }
    fields: dict[str, types.StructField] = {}
    for name, kind in zip(names, [str, *kinds], strict=True):
        # Unlike SQLite, Spark ignores case beyond ASCII too.
        distinct, suffix = name, 2
        while distinct.lower() in fields:
            distinct, suffix = f"{name}_{suffix}", suffix + 1
        fields[distinct.lower()] = types.StructField(distinct, spark_types[kind])
    return types.StructType(list(fields.values()))


def _rows(spark: SparkSession, records: RDD[Record], outcomes: list[_Outcome]) -> DataFrame:
    """Also fails each outcome whose columns are not those of the first."""
    rejected = _reject_other_columns([outcome for outcome in outcomes if not outcome.failure])
    taken = [outcome for outcome in outcomes if not outcome.failure]
    names = taken[0].names if taken else ["source"]
    kinds = [
        _common_kind(name, {kind for outcome in taken for kind in outcome.kinds[column]})
        for column, name in enumerate(names[1:])
    ]
    rows = records.flatMap(lambda record: _typed_rows(record, kinds, rejected))
    # Or else Parquet would have a small file for every trace.
    rows = rows.coalesce(PARTITIONS_PER_CORE * spark.sparkContext.defaultParallelism)
    return spark.createDataFrame(rows, _schema(names, kinds), verifySchema=False)


def gather(
    spark: SparkSession,
    patterns: str | Sequence[str],
    question: Question,
    ship: str | None = None,
) -> Answer:
    """Indexes and asks every trace now, a task for each. `ship` is a binary for the executors."""
    context = spark.sparkContext
    hadoop = _Hadoop(spark)
    sources = hadoop.find([patterns] if isinstance(patterns, str) else patterns)
    if not sources:
        raise ValueError("no pattern was given")
    if ship:
        context.addFile(ship)
    binary = os.path.basename(ship or "tracelite")
    # The executors then need no copy of this file.
    cloudpickle.register_pickle_by_value(sys.modules[__name__])  # type: ignore[no-untyped-call]
    if mistake := context.parallelize([question], 1).map(partial(_rehearse, binary=binary)).first():
        raise mistake
    hadoop_xml = hadoop.settings_xml()
    records = (
        context.parallelize(sources, len(sources))
        .flatMap(lambda source: _process(source, question, binary, hadoop_xml))
        .persist(StorageLevel.DISK_ONLY)
    )
    reports = records.flatMap(lambda record: [record[1]] if isinstance(record[1], dict) else [])
    outcomes = [_Outcome(**report) for report in reports.collect()]
    rows = _rows(spark, records, outcomes)
    failures = [outcome.failure for outcome in outcomes if outcome.failure]
    warnings = [warning for outcome in outcomes for warning in outcome.warnings]
    tables = [
        spark.createDataFrame(context.parallelize(notices, 1), NOTICE_SCHEMA)
        for notices in (failures, warnings)
    ]
    return Answer(rows, tables[0], tables[1], len(sources), len(failures), records)


# The command line.


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="spark-submit tracelite_spark.py", description="Ask one question of many traces."
    )
    add = parser.add_argument
    add("patterns", nargs="+", metavar="PATTERN", help="traces, archives or databases")
    asked = parser.add_mutually_exclusive_group(required=True)
    asked.add_argument("--sql", help="SQLite's SQL, for each trace")
    asked.add_argument("--analysis", help="one that `tracelite run` lists")
    add("--from", dest="start", metavar="T", help="begin the window here; write --from=-2s")
    add("--to", dest="end", metavar="T", help="end the window just before here")
    add("--param", action="append", default=[], metavar="NAME=VALUE", help="may be repeated")
    add("--index-options", default="", metavar="WORDS", help="write --index-options='--strict'")
    add("--ship", metavar="BINARY", help="send this tracelite to the executors")
    add("--then", metavar="SQL", help="Spark SQL over the views results, failures and warnings")
    add("--output", metavar="FOLDER", help="write Parquet to rows/, failures/ and warnings/ here")
    add("--force", action="store_true", help="replace those three")
    add("--show", type=int, default=100, metavar="N", help="without --output, print N rows (100)")
    return parser.parse_args(words)


def _question_of(arguments: argparse.Namespace) -> Question:
    window = {"from": arguments.start, "to": arguments.end}
    options = [f"--{name}={time}" for name, time in window.items() if time]
    options += [f"--param={assignment}" for assignment in arguments.param]
    index_options = shlex.split(arguments.index_options)
    return Question(arguments.sql, arguments.analysis, options, index_options)


def _inert(text: str) -> str:
    """Text from a trace must not drive the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _say(message: str) -> None:
    for line in message.split("\n"):
        print(f"tracelite: {_inert(line)}", file=sys.stderr)


def _show(rows: DataFrame, count: int) -> None:
    with redirect_stdout(io.StringIO()) as table:
        rows.show(count, truncate=False)
    print(*map(_inert, table.getvalue().rstrip("\n").split("\n")), sep="\n")


def _earlier_output(hadoop: _Hadoop, folder: str) -> list[str]:
    return [name for name in OUTPUT_NAMES if hadoop.exists(f"{folder}/{name}")]


def _save(hadoop: _Hadoop, tables: dict[str, DataFrame], folder: str, replaces: bool) -> None:
    """Spark's own overwriting deletes the old rows before it works out the new."""
    mark = uuid.uuid4().hex
    draft, aside = f"{folder}/_new-{mark}", f"{folder}/_old-{mark}"
    try:
        for name, table in tables.items():
            table.write.parquet(f"{draft}/{name}")
        earlier = _earlier_output(hadoop, folder) if replaces else []
        moves = [(f"{folder}/{name}", f"{aside}-{name}") for name in earlier]
        moves += [(f"{draft}/{name}", f"{folder}/{name}") for name in tables]
        with ExitStack() as undoing:
            for here, there in moves:
                hadoop.rename(here, there)
                undoing.callback(hadoop.rename, there, here)
            undoing.pop_all()
    finally:
        hadoop.delete(draft)
    for name in earlier:
        hadoop.delete(f"{aside}-{name}")


def _deliver(spark: SparkSession, answer: Answer, arguments: argparse.Namespace) -> None:
    answer.rows.createOrReplaceTempView("results")
    notices = {"warnings": answer.warnings, "failures": answer.failures}
    for name, table in notices.items():
        table.createOrReplaceTempView(name)
        for source, stage, message in table.toLocalIterator():
            what = "warning" if name == "warnings" else f"{stage} failed"
            _say(_inert(f"{source}: {what}: {message}"))
    # With no answer at all, there are no columns for the statement to name.
    has_columns = answer.failure_count < answer.trace_count
    rows = spark.sql(arguments.then) if arguments.then and has_columns else answer.rows
    hadoop = _Hadoop(spark)
    if not arguments.output:
        if has_columns:
            _show(rows, arguments.show)
    elif has_columns or not _earlier_output(hadoop, arguments.output):
        _save(hadoop, {"rows": rows, **notices}, arguments.output, arguments.force)
    else:
        _say(f"{arguments.output} was not replaced, since no trace gave an answer")


def _run(spark: SparkSession, arguments: argparse.Namespace) -> int:
    earlier = _earlier_output(_Hadoop(spark), arguments.output) if arguments.output else []
    if earlier and not arguments.force:
        raise FileExistsError(f"{arguments.output}/{earlier[0]} exists; --force replaces it")
    if arguments.then:
        # A slip in its syntax should show before the long wait.
        spark._jsparkSession.sessionState().sqlParser().parsePlan(arguments.then)
    with gather(spark, arguments.patterns, _question_of(arguments), arguments.ship) as answer:
        _deliver(spark, answer, arguments)
        if answer.failure_count:
            _say(f"{answer.failure_count} of {answer.trace_count} traces failed")
        return 1 if answer.failure_count else 0


def run(spark: SparkSession, arguments: argparse.Namespace) -> int:
    """Gives the exit status: 1 if any trace failed, after the rest have been delivered."""
    try:
        return _run(spark, arguments)
    except (OSError, ValueError, PySparkException) as error:
        _say(str(error).strip())
    except Py4JJavaError as error:
        # Without the frames of Java's stack.
        _say(re.sub(r"\n\t.*", "", error.java_exception.toString()).strip())
    return 1


def main() -> int:
    arguments = parse_arguments(sys.argv[1:])
    with SparkSession.builder.appName("tracelite").getOrCreate() as spark:
        return run(spark, arguments)


if __name__ == "__main__":
    sys.exit(main())
