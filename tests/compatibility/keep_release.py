#!/usr/bin/env python3
"""Keeps what the built program promises, in releases/VERSION. See docs/compatibility.md."""

import argparse
import gzip
import io
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True

import questions
import release
import story

SOURCE = Path(__file__).resolve().parents[2]


def promised_relations():
    """Each relation that docs/schema.md promises, with the columns that it does not."""
    page = (SOURCE / "docs/schema.md").read_text().split("\n## Storage\n")[0]
    return {
        section.split()[0]: set(re.findall(r"^\| `(\w+)` \| storage:", section, re.MULTILINE))
        for section in page.split("\n### ")[1:]
    }


def without_owner(entry):
    return entry.replace(mtime=0, uid=0, gid=0, uname="", gname="", deep=False)


def archive_of(writer, folder, scripts):
    """A trace takes its identity from the name of its folder, which a sequel must share."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name, script in scripts.items():
            in_nanoseconds = re.sub(r"(?<=\d)ms\b", "000000", script)
            subprocess.run([writer, name, in_nanoseconds], cwd=folder, check=True)
            archive.add(folder / name, name, filter=without_owner)
            shutil.rmtree(folder / name)
    return packed.getvalue()


def make_files(program, writer):
    """Traces come through standard input, so that no file names a folder of this machine."""
    folder = program.folder
    first = archive_of(writer, folder, {"kernel": story.KERNEL, "ust": story.PROGRAM})
    (folder / "story.tar").write_bytes(first)
    (folder / "sequel.tar").write_bytes(archive_of(writer, folder, {"kernel": story.SEQUEL}))
    program.output("index", "-", "-o", "story.db", "--checkpoint-every=7", given=first)
    program.output("note", "story.db", "The lock is held here", "--from=30ms", "--to=140ms")
    longer = archive_of(writer, folder, {"kernel": story.LONG_KERNEL, "ust": story.LONG_PROGRAM})
    (folder / "long.tar").write_bytes(longer)
    program.output("index", "-", "-o", "long.db", given=longer)

    traces = SOURCE / "tests/traces"
    (folder / "empty").mkdir()
    profile = (traces / "gprofng.tar.xz").read_bytes()
    program.output(
        "index", "-", "-o", "profile.db", "--sysroot=empty", "--events=none", given=profile
    )
    program.output(
        "index", "-", "-o", "w.db", given=(traces / "lttng-workload.tar.xz").read_bytes()
    )
    program.output("extract", "w.db", "-o", "extract.db", "--from=4.712s", "--to=4.722s")
    (folder / "w.db").unlink()

    files = {}
    for name in ("story.tar", "sequel.tar", "long.tar", "long.db", *questions.DATABASES):
        plain = (folder / name).read_bytes()
        assert not any(str(path).encode() in plain for path in (folder.parent, SOURCE)), name
        files[f"{name}.gz"] = gzip.compress(plain, mtime=0)
        (folder / f"{name}.gz").write_bytes(files[f"{name}.gz"])
    return files


def interface(program, relations):
    facts = [
        *release.command_facts(program),
        *release.database_facts(program, "story.db", relations),
    ]
    storage = tuple(f"column {name} {each} " for name in relations for each in relations[name])
    return "".join(f"{fact}\n" for fact in facts if not fact.startswith(storage))


def answered_questions(program, relations):
    analyses = [each["analysis"] for each in json.loads(program.output("run", "--format=json"))]
    asked = questions.all_questions(relations, release.helpers(program, "story.db"), analyses)
    for question, output in zip(asked, program.outputs(asked)):
        if question["as"] in ("rows", "csv"):
            # Of the databases, one at least has rows for it; a command must have some.
            assert output or "sql" in question, release.title(question)
            storage = relations.get(question.get("sql", "").split(" ")[-1], ())
            question["columns"] = [
                name for row in output[:1] for name in row if name not in storage
            ]
        question["answer"] = release.condensed(release.answer(question, output))
        assert question.get("holds", question["answer"]) == question["answer"], question
    return asked


def keep(program, writer, folder):
    relations = promised_relations()
    files = make_files(program, writer)
    files["interface.txt"] = interface(program, relations).encode()
    answered = answered_questions(program, relations)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    release.write_questions(folder, answered)


def correct(program, folder, part_of_title):
    program.take_files(folder)
    kept = release.read_questions(folder)
    for question, output in zip(kept, program.outputs(kept)):
        answer = release.condensed(release.answer(question, output))
        if part_of_title in release.title(question) and answer != question["answer"]:
            print(f"{folder.name}: corrected {release.title(question)}")
            question["answer"] = answer
    release.write_questions(folder, kept)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--force", action="store_true", help="replace this version's folder")
    parser.add_argument(
        "--correct", metavar="TEXT", help="only renew the answers to questions that hold TEXT"
    )
    options = parser.parse_args()
    build = options.build.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        if options.correct:
            for folder in sorted(release.RELEASES.iterdir()):
                place = tempfile.mkdtemp(dir=scratch)
                correct(release.Program(build / "tracelite", place), folder, options.correct)
            return
        program = release.Program(build / "tracelite", scratch)
        folder = release.RELEASES / program.output("--version").split()[1]
        if folder.exists() and not options.force:
            sys.exit(f"{folder} is a promise already; if that version is not out yet, give --force")
        keep(program, build / "tests/write_trace", folder)


if __name__ == "__main__":
    main()
