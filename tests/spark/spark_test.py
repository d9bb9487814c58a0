"""The Spark job, against --each. scripts/test-spark runs this in a scratch folder."""

import contextlib
import gzip
import importlib
import io
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tarfile
import unittest
from pathlib import Path
from unittest import mock

import pyspark
from pyspark.sql import SparkSession

WORK = Path.cwd()
TRACES = Path(__file__).parents[1] / "traces"
TRACELITE = WORK / "installed/bin/tracelite"
JOB = WORK / "installed/share/tracelite/tracelite_spark.py"
INDEX_OPTIONS = ["--events", "none", "--strict"]

SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "ERROR",
    "spark.local.dir": str(WORK / "spark"),
    "spark.sql.shuffle.partitions": "2",
    "spark.network.timeout": "600s",
}
CLUSTER_SETTINGS = {
    "spark.master": "local-cluster[2,1,1024]",
    "spark.master.rest.enabled": "false",
    "spark.worker.timeout": "600",
    "spark.cores.max": "2",
    "spark.scheduler.minRegisteredResourcesRatio": "1",
    "spark.scheduler.maxRegisteredResourcesWaitingTime": "600s",
    # A file system that only Hadoop can read, and only with the driver's settings.
    "spark.hadoop.fs.viewfs.mounttable.store.link./traces": (WORK / "traces").as_uri(),
}

sys.path.insert(0, str(JOB.parent))
job = importlib.import_module(JOB.stem)


def tracelite(*words):
    return subprocess.run([TRACELITE, *words], check=True, capture_output=True, text=True).stdout


def each(command, pattern, *words):
    rows = json.loads(tracelite(command, "--each", pattern, *words, "--format=json"))
    return sorted(({**row, "source": Path(row["source"]).name} for row in rows), key=repr)


def collected(table):
    rows = (row.asDict() for row in table.collect())
    return sorted(({**row, "source": Path(row["source"]).name} for row in rows), key=repr)


def setUpModule():
    """The database of each sound trace is in indexed/, under the trace's own name."""
    for folder in ("traces/deep/er", "indexed", "small", "shipped"):
        (WORK / folder).mkdir(parents=True)
    archive = TRACES / "lttng-workload.tar.xz"
    shutil.copy(archive, "traces/deep/er/run [1] é.tar.xz")
    shutil.copy(TRACES / "ftrace-workload.txt.xz", "traces/run-ftrace.txt.xz")
    with tarfile.open(archive) as packed:
        packed.extractall("traces/run-folder", filter="data")
    for trace in Path("traces").rglob("run*"):
        tracelite("index", trace, "-o", f"indexed/{trace.name}", *INDEX_OPTIONS)
    for folder in ("traces", "indexed"):
        database = Path("indexed/run-folder").read_bytes()
        Path(folder, "run.db.gz").write_bytes(gzip.compress(database, 1))
    Path("traces/run-damaged.tar.xz").write_bytes(archive.read_bytes()[:2000])

    tables = {
        "a": "t (n, wide, mixed); INSERT INTO t VALUES (NULL, 9007199254740993, 1), (2, 1, NULL)",
        "b": "t (n, wide, mixed); INSERT INTO t VALUES (2.5, 0.5, 'é')",
        "c": "t (other)",
        "d": "u (n)",
    }
    for name, table in tables.items():
        shutil.copy("indexed/run-folder", f"small/{name}")
        with contextlib.closing(sqlite3.connect(f"small/{name}")) as connection:
            connection.executescript(f"CREATE TABLE {table}")


class ClusterTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        # The cluster's workers write under Spark's home, so they get one of their own.
        home = WORK / "spark-home"
        home.mkdir()
        for name in ("bin", "jars", "python"):
            (home / name).symlink_to(Path(pyspark.__file__).parent / name)
        (home / "RELEASE").touch()
        os.environ.update(SPARK_HOME=str(home), SPARK_SCALA_VERSION="2.13")
        cls.spark = SparkSession.builder.config(map=SETTINGS | CLUSTER_SETTINGS).getOrCreate()
        cls.addClassCleanup(cls.spark.stop)

        cls.calls = WORK / "calls"
        cls.binary = WORK / "shipped/noting-tracelite"
        cls.binary.write_text(
            f'#!/bin/sh\necho "$1 $PWD $TMPDIR" >>{cls.calls}\nexec {TRACELITE} "$@"\n'
        )

    def gather(self, patterns, **question):
        return job.gather(self.spark, patterns, job.Question(**question), str(self.binary))

    def test_traces_give_the_rows_of_each_and_are_indexed_once(self):
        self.calls.write_text("")
        sql = "SELECT ts, dur, cpu, thread_name, dur / 3.0 AS third FROM cpu_slices LIMIT 9000"
        pattern = "viewfs://store/traces/**/run*"
        with self.gather(pattern, sql=sql, index_options=INDEX_OPTIONS) as answer:
            failure, *others = answer.failures.collect()
            self.assertEqual(others, [])
            expected = each("query", "indexed/*", sql)
            self.assertEqual(len({row["source"] for row in expected}), 4)
            self.assertTrue(collected(answer.rows) == expected)
            self.assertEqual(answer.rows.count(), len(expected))
            self.assertEqual(
                [kind for _, kind in answer.rows.dtypes],
                ["string", "bigint", "bigint", "bigint", "string", "double"],
            )
        self.assertEqual(failure[:2], ("viewfs://store/traces/run-damaged.tar.xz", "index"))
        self.assertIn(failure.source, failure.message)

        calls = [line.split() for line in self.calls.read_text().splitlines()]
        # The first two are the rehearsal.
        self.assertEqual(sorted(call[0] for call in calls[2:]), ["index"] * 4 + ["query"] * 4)
        # An executor works in a folder that is named by its number.
        self.assertEqual({Path(call[1]).name for call in calls}, {"0", "1"})
        self.assertEqual([call[2] for call in calls if Path(call[2]).exists()], [])

    def test_types_are_unified_and_any_name_reaches_parquet(self):
        sql = """SELECT *, -9223372036854775807 AS source, x'00ff' AS "a.b `c`", NULL AS "",
                 1 AS é, 2 AS É, 3 AS N, 1 + 1 FROM t"""
        with self.gather("small/*", sql=sql) as answer:
            answer.rows.write.parquet(str(WORK / "types"))
            failures = [(row["source"], row["stage"]) for row in collected(answer.failures)]
        self.assertEqual(failures, [("c", "columns"), ("d", "query")])
        table = self.spark.read.parquet(str(WORK / "types"))
        names = ["source_file", "n", "wide", "mixed", "source", "a.b `c`", "", "é", "É_2", "N_2"]
        self.assertEqual(table.columns, [*names, "1 + 1"])
        rest = (-9223372036854775807, b"\0\xff", None, 1, 2, 3, 2)
        varying = [(None, "9007199254740993", "1"), (2.0, "1", None), (2.5, "0.5", "é")]
        self.assertCountEqual([row[1:] for row in table.collect()], [v + rest for v in varying])
        self.assertEqual(table.dtypes[1], ("n", "double"))

    def test_no_rows_still_have_their_columns(self):
        with self.gather("small/c", sql="SELECT * FROM t") as answer:
            self.assertEqual((answer.rows.columns, answer.rows.count()), (["source", "other"], 0))

    def test_a_mistake_in_the_request_is_no_failure_of_a_trace(self):
        with self.assertRaisesRegex(FileNotFoundError, "nothing matches small/z"):
            self.gather(["small/a", "small/z*"], sql="SELECT 1")
        self.calls.write_text("")
        with self.assertRaisesRegex(ValueError, "did you mean cpu_by_process"):
            self.gather("traces/run*", analysis="cpu_by_proces")
        self.assertEqual(len(self.calls.read_text().splitlines()), 2, "no trace was indexed")
        with self.assertRaisesRegex(ValueError, "did you mean --strict"):
            self.gather("small/a", sql="SELECT 1", index_options=["--strcit"])

    def submit(self, *words):
        """The exit status, the output and the messages."""
        with (
            contextlib.redirect_stdout(io.StringIO()) as out,
            contextlib.redirect_stderr(io.StringIO()) as err,
        ):
            status = job.run(self.spark, job.parse_arguments([f"--ship={self.binary}", *words]))
        return status, out.getvalue(), err.getvalue()

    def test_a_fault_of_the_setup_gets_one_line(self):
        unrunnable = WORK / "shipped/unrunnable"
        unrunnable.write_text("no program")
        for words, cause in [
            (["nowhere://a/*"], 'No FileSystem for scheme "nowhere"'),
            (["small/a", f"--ship={unrunnable}"], "Exec format error"),
        ]:
            status, _, said = self.submit(*words, "--sql=SELECT 1")
            self.assertEqual(status, 1)
            self.assertRegex(said, f"\\Atracelite: .*{cause}.*\n\\Z")

    def test_text_cannot_drive_the_terminal(self):
        _, printed, _ = self.submit("small/a", "--sql=SELECT char(27) || '[2J' AS name")
        self.assertIn("\\x1b[2J", printed)

    def test_only_a_whole_output_replaces_the_earlier_one(self):
        names = ["failures", "rows", "warnings"]
        earlier = [WORK / "earlier" / name / "part" for name in names]
        for file in earlier:
            file.parent.mkdir(parents=True)
            file.touch()
        words = ["small/a", "--output=earlier", "--force", "--sql=SELECT 1 AS n"]

        def expect_failure(cause, *more_words):
            status, _, said = self.submit(*words, *more_words)
            self.assertEqual(status, 1)
            self.assertIn(cause, said)
            self.assertEqual(sorted((WORK / "earlier").glob("*/*")), earlier)

        expect_failure("absent", "--then=SELECT absent FROM results")
        expect_failure("too late", "--then=SELECT assert_true(n = 2, 'too late') > 0 FROM results")
        expect_failure("no trace gave an answer", "--sql=SELECT absent")

        rename = job._Hadoop.rename

        def refuse_the_last(hadoop, name, new_name):
            if "/_new-" in name and name.endswith("failures"):
                raise OSError("refused")
            rename(hadoop, name, new_name)

        with mock.patch.object(job._Hadoop, "rename", refuse_the_last):
            expect_failure("refused")

        self.assertEqual(self.submit(*words)[0], 0)
        self.assertEqual(sorted(os.listdir("earlier")), names)
        self.assertFalse(any(file.exists() for file in earlier))
        self.assertEqual(self.spark.read.parquet(str(WORK / "earlier/rows")).first().n, 1)

    def test_a_final_statement_sees_every_row(self):
        then = "SELECT concat(count(*), ' rows, ', sum(n)) AS said FROM results"
        status, printed, _ = self.submit("small/[ab]", "--sql=SELECT n FROM t", "--then", then)
        self.assertEqual(status, 0)
        self.assertIn("3 rows, 4.5", printed)

    def test_spark_submit_writes_rows_and_failures(self):
        asked = ["--from=2s", "--to=3s", "--param=limit=3"]
        settings = [f"--conf={name}={value}" for name, value in SETTINGS.items()]
        words = ["indexed/run-folder", "traces/run-damaged*", "--analysis=syscalls", *asked]
        run = subprocess.run(
            ["spark-submit", "--master=local[1]", *settings, JOB, *words, "--output=out"],
            env={**os.environ, "PATH": f"{TRACELITE.parent}:{os.environ['PATH']}"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        self.assertIn("tracelite: 1 of 2 traces failed", run.stdout)
        self.assertEqual(run.returncode, 1)
        rows, failures, warnings = (
            collected(self.spark.read.parquet(str(WORK / "out" / name)))
            for name in ("rows", "failures", "warnings")
        )
        self.assertEqual(len(rows), 3)
        self.assertCountEqual(rows, each("run", "indexed/run-folder", "syscalls", *asked))
        self.assertEqual([row["source"] for row in failures], ["run-damaged.tar.xz"])
        self.assertIn("more rows than these 3", str(warnings))
        self.assertIn("--force replaces it", self.submit(*words, "--output=out")[2])


if __name__ == "__main__":
    unittest.main(warnings="ignore")  # PySpark leaves its sockets to the collector
