"""Asks a program the questions that a release's folder keeps, and lists what it offers.

A question is a dict. It has `sql` and `on`, a database; or `run`, the arguments of a command,
perhaps with `input`, with a `file` to read in place of the output, and with the exit `status`.
`as` says what of the output is its answer:

    rows    JSON or NDJSON, to which later releases may add columns
    csv     the same, as CSV
    text    every byte
    words   all but the layout
    holds   only that the words in `holds` are there
"""

import csv
import gzip
import hashlib
import io
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

RELEASES = Path(__file__).resolve().parent / "releases"

# A longer answer is kept as a digest.
MAX_KEPT_CHARACTERS = 600

COLUMNS_SQL = "SELECT name, type FROM pragma_table_info('%s')"


class Program:
    """Runs in a folder of its own, which has the release's files both packed and unpacked."""

    def __init__(self, path, folder):
        self.path = Path(path).resolve()
        self.folder = Path(folder)

    def take_files(self, release):
        for packed in release.glob("*.gz"):
            shutil.copy(packed, self.folder)
            (self.folder / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))

    def run(self, *arguments, given=b""):
        environment = {**os.environ, "TZ": "UTC", "NO_COLOR": "1"}
        environment.pop("COLUMNS", None)
        return subprocess.run(
            [self.path, *arguments],
            input=given,
            cwd=self.folder,
            env=environment,
            capture_output=True,
            check=False,
        )

    def output(self, *arguments, given=b"", status=0):
        done = self.run(*arguments, given=given)
        if done.returncode != status:
            raise AssertionError(f"{arguments} ended with {done.returncode}: {done.stderr}")
        return done.stdout.decode()

    def results(self, database, statements):
        script = ";\n".join(statements).encode()
        results = json_values(self.output("query", database, "-", "--format=json", given=script))
        assert len(results) == len(statements)
        return results

    def outputs(self, questions):
        """In order, since a command may read what an earlier one wrote. SQL is run in bulk."""
        by_sql = {}
        for database in {question["on"] for question in questions if "sql" in question}:
            statements = [each["sql"] for each in questions if each.get("on") == database]
            by_sql[database] = dict(zip(statements, self.results(database, statements)))
        for question in questions:
            if "sql" in question:
                yield by_sql[question["on"]][question["sql"]]
            else:
                yield self.command_output(question)

    def command_output(self, question):
        given = question.get("input", "").encode()
        text = self.output(*question["run"], given=given, status=question.get("status", 0))
        if "file" in question:
            text = (self.folder / question["file"]).read_bytes().decode(errors="replace")
        if question["as"] == "rows":
            values = json_values(text)
            return [row for each in values for row in (each if type(each) is list else [each])]
        return list(csv.DictReader(io.StringIO(text))) if question["as"] == "csv" else text


def json_values(text):
    # The last digits of a real differ between versions of SQLite.
    decoder = json.JSONDecoder(parse_float=lambda digits: float(f"{float(digits):.12g}"))
    values = []
    while text := text.lstrip():
        value, end = decoder.raw_decode(text)
        values.append(value)
        text = text[end:]
    return values


def title(question):
    return (
        f"{question['on']}: {question['sql']}" if "sql" in question else " ".join(question["run"])
    )


def answer(question, output):
    """The part of an output that is promised."""
    if question["as"] == "holds":
        return [word for word in question["holds"] if word in output]
    if question["as"] == "words":
        return " ".join(re.sub(r"-{2,}", "-", output).split())
    if question["as"] == "text":
        return output
    rows = [[row.get(name, "(no such column)") for name in question["columns"]] for row in output]
    is_unordered = "sql" in question or question["as"] == "csv"
    return sorted(rows, key=json.dumps) if is_unordered else rows


def condensed(value):
    text = json.dumps(value)
    if len(text) <= MAX_KEPT_CHARACTERS:
        return value
    return {"length": len(value), "sha256": hashlib.sha256(text.encode()).hexdigest()[:24]}


def read_questions(release):
    return [json.loads(line) for line in (release / "answers.ndjson").read_text().splitlines()]


def write_questions(release, questions):
    (release / "answers.ndjson").write_text("".join(json.dumps(each) + "\n" for each in questions))


def command_facts(program):
    overview = program.output("--help")
    for command in re.findall(r"^  (\w+)  +[A-Z]", overview, re.MULTILINE):
        yield f"command {command}"
        text = re.sub(r"\n {20,}", "  ", program.output(command, "--help"))
        option = r"^ +(?:(-\w), )?(--[\w-]+)( [A-Z]\S*)? +(.*)"
        for letter, name, value, meaning in re.findall(option, text, re.MULTILINE):
            for spelling in filter(None, (letter, name)):
                yield f"option {command} {spelling}{' VALUE' if value else ''}"
            choices = re.match(r"((?:\w+, +)*\w+ +or +\w+)\. ", meaning)
            for choice in re.split(r", +| +or +", choices[1]) if choices else ():
                yield f"choice {command} {name} {choice}"
    for analysis in json.loads(program.output("run", "--format=json")):
        yield f"analysis {analysis['analysis']}"
        for name in analysis["parameters"].split():
            yield f"parameter {analysis['analysis']} {name}"


def helpers(program, database):
    listing = program.output("shell", database, "--format=json", given=b".helpers\n")
    return json.loads(listing)


def database_facts(program, database, relations):
    """What the shell and SQL offer on one file: these relations, and all the helpers."""
    for name in re.findall(
        r"^\.\w+", program.output("shell", database, given=b".help\n"), re.MULTILINE
    ):
        yield f"dot-command {name}"
    names = list(relations)
    for helper in helpers(program, database):
        yield f"helper {helper['name']} {len(re.findall(r'[^, ]+', helper['arguments']))}"
        names.append(helper["name"])
    statements = [COLUMNS_SQL % name for name in names] + ["SELECT name FROM capabilities"]
    *layouts, capabilities = program.results(database, statements)
    for name, columns in zip(names, layouts):
        for column in columns:
            yield f"column {name} {column['name']} {column['type']}".rstrip()
    for capability in capabilities:
        yield f"capability {capability['name']}"
