"""Usage: releases_test.py PROGRAM. It keeps every promise of every folder in releases/."""

import gzip
import json
import sys
import tempfile
import unittest

import release
from release import Program

PROGRAM = sys.argv.pop(1)
ADVICE = "A release promised this. docs/compatibility.md says what to do."


def stored_version(packed):
    return int.from_bytes(gzip.decompress(packed.read_bytes())[60:64], "big")


def is_subsequence(kept, given):
    remaining = iter(given)
    return all(name in remaining for name in kept)


def fault(question, output):
    """How an output breaks the promise, or None."""
    if "columns" in question and output:
        kept, given = question["columns"], list(output[0])
        is_relation = "sql" in question or question["as"] == "csv"
        if not (is_subsequence(kept, given) if is_relation else given[: len(kept)] == kept):
            return f"its columns were {kept} and are {given}"
    answer = release.answer(question, output)
    if release.condensed(answer) != question["answer"]:
        return f"it was {json.dumps(question['answer'])} and is {json.dumps(answer)[:2000]}"
    return None


class Releases(unittest.TestCase):
    def each_release(self):
        folders = sorted(release.RELEASES.iterdir())
        self.assertTrue(folders)
        for folder in folders:
            with tempfile.TemporaryDirectory() as scratch:
                program = Program(PROGRAM, scratch)
                program.take_files(folder)
                yield folder, program

    def test_kept_databases_give_the_kept_answers(self):
        for folder, program in self.each_release():
            questions = release.read_questions(folder)
            faults = [
                f"{folder.name}: {release.title(question)}: {found}"
                for question, output in zip(questions, program.outputs(questions))
                if (found := fault(question, output))
            ]
            self.assertFalse(faults, "\n".join(["", *faults, ADVICE]))

    def test_nothing_released_is_gone_from_an_old_file_or_a_new_one(self):
        commands = None
        for folder, program in self.each_release():
            promised = set((folder / "interface.txt").read_text().splitlines())
            relations = {fact.split()[1] for fact in promised if fact.startswith("column ")}
            commands = commands or set(release.command_facts(program))
            program.output("index", "story.tar", "-o", "new.db")
            for database in ("story.db", "new.db"):
                offered = commands | set(release.database_facts(program, database, relations))
                self.assertEqual(sorted(promised - offered), [], f"{database}: {ADVICE}")

    def test_an_old_file_grows(self):
        sql = [
            "SELECT events, dur FROM trace",
            "SELECT ts, dur, tid, state FROM thread_states ORDER BY 1, 2, 3, 4",
            "SELECT ts, dur, tid, name, status FROM syscalls ORDER BY 1, 2, 3, 4",
            "SELECT ts, dur, tid, status FROM spans ORDER BY 1, 2, 3",
            "SELECT ts, bytes, freed_ts FROM allocations ORDER BY 1",
            "PRAGMA integrity_check",
        ]
        for _, program in self.each_release():
            for name in ("story", "long"):
                old = f"{name}.db"
                program.output("index", "sequel.tar", "--append", "-o", old)
                program.output("index", f"{name}.tar", "sequel.tar", "-o", "whole.db", "--force")
                self.assertEqual(program.results(old, sql), program.results("whole.db", sql))

    def test_every_format_version_has_a_kept_database(self):
        kept = {stored_version(path) for path in release.RELEASES.glob("*/*.db.gz")}
        for _, program in self.each_release():
            program.output("index", "story.tar", "-o", "new.db")
            [[row]] = program.results("new.db", ["PRAGMA user_version"])
            self.assertEqual(kept, set(range(1, row["user_version"] + 1)))

    def test_only_an_added_column_passes(self):
        command = {"run": [], "as": "rows", "columns": ["a", "b"], "answer": [[1, 2]]}
        relation = {**command, "sql": ""}
        self.assertIsNone(fault(command, [{"a": 1, "b": 2, "c": 3}]))
        self.assertIsNone(fault(relation, [{"a": 1, "c": 3, "b": 2}]))
        self.assertTrue(fault(command, [{"a": 1, "c": 3, "b": 2}]))
        for row in ({"a": 1}, {"a": 1, "c": 2}, {"b": 2, "a": 1}, {"a": 1, "b": "2"}):
            self.assertTrue(fault(command, [row]) and fault(relation, [row]))
        self.assertTrue(fault(relation, []))


if __name__ == "__main__":
    unittest.main()
