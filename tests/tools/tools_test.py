"""Other tools read every relation of a database. scripts/test-tools lays out the folder."""

import json
import os
import re
import sqlite3
import subprocess
import unittest
from contextlib import closing
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pandas
import pyodbc

DATABASE = Path("data/t.db").resolve()
DATASETTE = Path("conda/bin/datasette").resolve()
MANUAL = Path("other-tools.md").read_text(encoding="utf-8")
TYPES = {"INTEGER": int, "REAL": float, "TEXT": str, "BLOB": bytes}
BUILT_AS_JSON = {"fields", "args"}


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def example(language, mark):
    """The block of the manual that holds `mark`."""
    blocks = re.findall(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)
    return next(block for block in blocks if mark in block).replace("t.db", str(DATABASE))


def run_example(mark):
    names = {}
    exec(example("python", mark), names)  # noqa: S102
    return names


class ToolsTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.db = sqlite3.connect(DATABASE)
        cls.addClassCleanup(cls.db.close)
        names = cls.db.execute("SELECT name FROM sqlite_schema WHERE type IN ('table', 'view')"
                               " AND name NOT GLOB 'sqlite_*'").fetchall()
        cls.rows = {name: cls.db.execute(f"SELECT * FROM {name}").fetchall() for (name,) in names}

    def tearDown(self):
        self.assertFalse(os.access(DATABASE.parent, os.W_OK))
        self.assertEqual(os.listdir(DATABASE.parent), [DATABASE.name])

    def expect_rows(self, name, found, limit=None):
        for row, expected in zip(found, self.rows[name][:limit], strict=True):
            row = tuple(row)
            if row != expected or list(map(type, row)) != list(map(type, expected)):
                self.fail(f"{name}: {str(row)[:400]} is not {str(expected)[:400]}")

    def test_every_value_has_its_declared_type(self):
        self.assertGreater(self.rows["trace"][0][0], 2**53)
        for name, rows in self.rows.items():
            for index, column, declared, *_ in self.db.execute(f"PRAGMA table_info({name})"):
                with self.subTest(relation=name, column=column):
                    wanted = str if not declared and column in BUILT_AS_JSON else TYPES[declared]
                    self.assertLessEqual({type(row[index]) for row in rows}, {wanted, type(None)})

    def test_sqlite3(self):
        for name in self.rows:
            text = run("sqlite3", "-json", DATABASE, f"SELECT * FROM {name}")
            self.expect_rows(name, (row.values() for row in json.loads(text or "[]")))

    def test_pandas(self):
        read = run_example("pandas")["read"]
        for name in self.rows:
            frame = read(f"SELECT * FROM {name}")
            if len(frame):
                for _, column, declared, *_ in self.db.execute(f"PRAGMA table_info({name})"):
                    if declared == "INTEGER" and frame[column].notna().any():
                        self.assertEqual(frame[column].dtype, pandas.Int64Dtype(), (name, column))
            self.expect_rows(name, frame.to_numpy(dtype=object, na_value=None).tolist())

    def test_odbc(self):
        with closing(run_example("pyodbc")["db"]) as db:
            listed = {table.table_name for table in db.cursor().tables()}
            self.assertLessEqual(set(self.rows), listed)
            for name in self.rows:
                self.expect_rows(name, db.execute(f"SELECT * FROM {name}"))

    def test_odbc_needs_the_bigint_option(self):
        with closing(pyodbc.connect(f"Driver=SQLite3;Database={DATABASE}")) as db:
            cursor = db.execute("SELECT start_ns FROM trace")
            self.assertNotEqual(cursor.fetchval(), self.rows["trace"][0][0])

    @unittest.skipUnless(DATASETTE.exists(), "Datasette is not installed")
    def test_datasette(self):
        command = [DATASETTE, "--immutable", DATABASE, "--host=127.0.0.1", "--port=0",
                   "--setting", "sql_time_limit_ms", "60000", "--setting", "suggest_facets", "off"]
        server = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                                  text=True)
        self.addCleanup(server.communicate)
        self.addCleanup(server.terminate)
        found = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stderr)
        address = next(filter(None, found))[0]
        fetch = build_opener(ProxyHandler({})).open
        for name in self.rows:
            with fetch(f"{address}/t/{name}.json?_shape=objects&_size=50&_nocount=1") as page:
                objects = json.load(page)["rows"]
            shown = ([v for key, v in row.items() if key != "rowid"] for row in objects)
            self.expect_rows(name, shown, limit=50)
        # A page also follows foreign keys, and fails on one that names no column.
        for path in ("t", "t/syscalls", "t/threads", "t/syscall_rows", "t/event_sched_switch"):
            with fetch(f"{address}/{path}") as page:
                self.assertIn(b"thread", page.read())

    def test_the_extension_agrees_with_the_plain_sql_of_a_window(self):
        plain = self.db.execute(example("sql", "max_dur")).fetchall()
        self.assertGreater(len(plain), 1)
        sql = ("SELECT thread_name, sum(dur) FROM cpu_slices_in('2s', '3s') WHERE NOT is_idle"
               " GROUP BY thread_id ORDER BY 2 DESC")
        text = run("sqlite3", "-json", "-cmd", ".load ./tracelite", DATABASE, sql)
        self.assertEqual([tuple(row.values()) for row in json.loads(text)], plain)
        with closing(sqlite3.connect(DATABASE)) as db:
            db.enable_load_extension(True)
            db.load_extension("./tracelite.so")
            self.assertEqual(db.execute(sql).fetchall(), plain)


if __name__ == "__main__":
    unittest.main()
