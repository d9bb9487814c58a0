"""Usage: installed_test.py PREFIX SAMPLES, with the prefix's bin first on the PATH."""

import os
import pty
import re
import select
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PREFIX, SAMPLES = (Path(word).resolve() for word in sys.argv[1:3])
PATIENCE_SECONDS = 120


def run(*words, **environment):
    """Its output. It must succeed and have nothing else to say."""
    done = subprocess.run(
        words, capture_output=True, text=True, env={**os.environ, **environment}, check=False
    )
    if done.returncode or done.stderr:
        raise AssertionError(f"{words} ended with {done.returncode}: {done.stderr}")
    return done.stdout


def installed(pattern):
    (path,) = PREFIX.glob(pattern)
    return path


def squeezed(text):
    return " ".join(text.split())


class Files(unittest.TestCase):
    def test_the_program_is_the_installed_one(self):
        self.assertEqual(Path(shutil.which("tracelite")).resolve(), installed("bin/tracelite"))

    def test_sqlite3_loads_the_extension_from_the_library_folder(self):
        run("tracelite", "index", SAMPLES / "lttng-workload.tar.xz", "-q", "-o", "helpers.db")
        sql = "SELECT count(*) AS cpus FROM cpus_at('1.5s')"
        folder = str(installed("lib*/**/tracelite.so").parent)
        words = ["sqlite3", "-header", "-cmd", ".load tracelite", "helpers.db", sql]
        answer = run(*words, LD_LIBRARY_PATH=folder)
        self.assertEqual(answer, run("tracelite", "query", "helpers.db", sql))
        self.assertNotEqual(answer, "cpus\n0\n")

    def test_the_manual_page_has_all_that_help_has(self):
        page = run("man", "--warnings", "-M", PREFIX / "share/man", "tracelite", LC_ALL="C")
        self.assertIn(" ".join(run("tracelite", "--version").split()[:2]), page)
        sections = dict(re.findall(r"^   (\w+)\n((?:\n|    .*\n)*)", page, re.MULTILINE))
        commands = re.findall(r"^  (\w+)  +[A-Z]", run("tracelite", "help"), re.MULTILINE)
        self.assertIn("index", commands)
        for command in commands:
            table = run("tracelite", "help", command).split("Options:\n")[1].split("\n\n")[0]
            options = re.split(r"\n(?= {2,6}-)", table)
            for option in options[:-1]:
                self.assertIn(squeezed(option), squeezed(sections[command]))

    def test_the_files_that_the_manual_page_names_are_there(self):
        page = run("man", "-M", PREFIX / "share/man", "tracelite", LC_ALL="C")
        named = re.findall(r"^ {7}((?:lib|share)\S*/\S*)$", page, re.MULTILINE)
        self.assertEqual([(PREFIX / name).exists() for name in named], [True] * 3, named)

    def test_the_links_between_pages_hold(self):
        folder = installed("share/doc/tracelite")
        self.assertTrue((folder / "docs/tutorial.md").exists())
        for page in folder.rglob("*.md"):
            for link in re.findall(r"\]\(([\w/-]+\.(?:md|png))[#)]", page.read_text()):
                self.assertTrue((page.parent / link).exists(), f"{page} links to {link}")


class Completion:
    """Types into a real shell, and reads back the words that it would run."""

    def setUp(self):
        self.child, self.terminal = pty.fork()
        if self.child == 0:
            home = {"HOME": os.getcwd(), "TERM": "xterm", "PS1": "ready> ", "INPUTRC": os.devnull}
            os.execvpe(self.shell[0], self.shell, {"PATH": os.environ["PATH"], **home})
        self.read_until("ready> ")
        self.type(self.start() + "\n", "ready> ")

    def tearDown(self):
        os.close(self.terminal)
        os.waitpid(self.child, 0)

    def read_until(self, pattern):
        seen = b""
        while not (found := re.search(pattern, seen.decode(errors="replace"), re.DOTALL)):
            self.assertTrue(select.select([self.terminal], [], [], PATIENCE_SECONDS)[0], seen)
            seen += os.read(self.terminal, 4096)
        return found

    def type(self, keys, pattern):
        os.write(self.terminal, keys.encode())
        return self.read_until(pattern)

    def test_tab(self):
        for keys, expected in [
            ("ind\t", "index"),
            ("help rep\t", "help|report"),
            ("--ver\t", "--version"),
            ("index --read\tbab\t", "index|--reader|babeltrace"),
            ("index --arch=x8\tmy\\ t\t", "index|--arch=x86_64|my trace.db"),
            ("index --sysroot my\t", "index|--sysroot|my root/?"),
            ("info my\\ t\t", "info|my trace.db"),
            ("info 'my t\t", "info|my trace.db"),
            ("info ~/my\\ t\t", "info|.*/my trace.db"),
            ("query t.db --file=slo\t", "query|t.db|--file=slow calls.sql"),
            ("query t.db slo\t", "query|t.db|slo"),
            ("query t.db 'a = b' --format nd\t", "query|t.db|a = b|--format|ndjson"),
            (
                "export t.db --to-f\tfo\t--stacks le\t",
                "export|t.db|--to-format|folded|--stacks|leaked",
            ),
            ("run my\\ trace.db sched_l\t", "run|my trace.db|sched_latency"),
            ('run "a:b c" --from 17:46:23 --to=-2s wh\t', "run|a:b c|--from|17:46:23|--to=-2s|why"),
            ("run t.db functions --param b\tto\t", "run|t.db|functions|--param|by=total"),
            ("run t.db functions --param=b\tto\t", "run|t.db|functions|--param=by=total"),
            ("run t.db functions li\t3 b\tto\t", "run|t.db|functions|limit=3|by=total"),
            ("ind t.dat\x02\x02\x02\x02\x02\x02\t", "index|t.dat"),
        ]:
            with self.subTest(keys):
                # Ctrl-A, to put a command that prints the words before them.
                typed = f"tracelite {keys}\x01printf '%s\\36' \n"
                words = self.type(typed, "tracelite\x1e(.*)\x1e.*ready> ")[1].split("\x1e")
                self.assertRegex("|".join(words), "^" + expected.replace("|", r"\|") + "$")


class Bash(Completion, unittest.TestCase):
    shell = ("bash", "--norc", "--noprofile")

    def start(self):
        folder = shlex.quote(str(PREFIX / "share"))
        return f"XDG_DATA_DIRS={folder}; . /usr/share/bash-completion/bash_completion"


class BareBash(Bash):
    def start(self):
        return ". " + shlex.quote(str(installed("share/bash-completion/completions/tracelite")))


class Zsh(Completion, unittest.TestCase):
    shell = ("zsh", "--no-rcs")

    def start(self):
        folder = shlex.quote(str(installed("share/zsh/*/_tracelite").parent))
        return f"bindkey -e; fpath=({folder} $fpath); autoload compinit; compinit -u -D"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        Path("my root").mkdir()
        Path("my trace.db").touch()
        Path("slow calls.sql").touch()
        unittest.main(argv=sys.argv[:1])
