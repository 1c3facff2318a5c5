#!/usr/bin/env python3
"""Makes one-line faults in a copy of the source, and tells which of them the tests catch.

The places are drawn, by a seed, from the measuring, record, study and scoring code. Lines that
only pass on an error or manage memory are not drawn: they decide no figure. Nor is the layout of
the report's page. Run it on a quiet machine, after contrib/test --prepare.
"""

import argparse
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parents[1]
FOLDERS = ["measure", "record", "study", "workloads/scorers"]
NOT_DRAWN = ["runner/study/render/", "runner/workloads/scorers/imagenet.c"]
PLUMBING = re.compile(
    r"error|errno|\bstatus\b|\bcause\b|\bsound\b|memory\b|alloc\(|make_room|sizeof|_BYTES"
    r"|free\(|_destroy|_release|decref|close(dir)?\(|NULL|return -1"
)
SWAPS = {
    " + ": " - ",
    " - ": " + ",
    " * ": " / ",
    " / ": " * ",
    " += ": " -= ",
    " == ": " != ",
    " != ": " == ",
    " < ": " >= ",
    " > ": " <= ",
    " <= ": " > ",
    " >= ": " < ",
    " && ": " || ",
    " || ": " && ",
    "fmax(": "fmin(",
    "fmin(": "fmax(",
    "larger(": "smaller(",
    "smaller(": "larger(",
    "true": "false",
    "false": "true",
}
ASSIGNMENT = re.compile(r"^ +[\w.>\[\]*-]+ [|+]?= [^;{]*;$")

# Every fault meets all of these; it meets first those that are there for its code.
QUICK_TESTS = {
    "cli/unlike": r"study/(evidence|analysis)|record/",
    "cli/report": r"study/(evidence|analysis|statistics)",
    "cli/stale": r"study/(campaign|evidence/study)",
    "cli/study": r"study/campaign",
    "cli/import": r"record/(import|foreign)",
    "cli/audit": r"record/(accounting|comment|entry)",
    "compat/released": r"record/",
    "compat/released_study": r"study/campaign",
    "cli/probe": r"measure/(probe|corun)|study/analysis/limits",
    "cli/run": r"measure/(?!wrap|probe|corun)",
    "cli/wrap": r"measure/wrap",
    "cli/verdicts": r"measure/(observe|wrap)",
    "cli/infer": r"scorers|inference",
    "cli/limits": r"measure/memory",
}
# The slow tests, each with the code that it is there for.
SYSTEM_TESTS = {
    "report/report": r"study/(statistics|analysis)",
    "onnx/onnx": r"study/campaign/(sources|script|plan)|measure/(instance|harness)",
    "slurm/study": r"study/campaign|record/command",
    "slurm/jobs": r"record/|measure/(run_context|task_placement|memory)",
    "slurm/plugin": r"record/(publish|job)|measure/task_placement",
    "slurm/own": r"measure/wrap",
    "slurm/faults": r"record/(publish|journal|rendezvous|command|sync|search|history)",
    "numa/guest": r"measure/(probe|observe|corun|distance|instance_layout|task_placement)",
}


@dataclass
class Fault:
    path: str
    line: int
    text: str


def blank_out_prose(source: str) -> str:
    """Replaces comments, literals and directives by as many spaces."""
    prose = r'/\*.*?\*/|"(?:\\.|[^"\\])*"|\'(?:\\.|[^\'\\])\'|^#[^\n]*'
    return re.sub(prose, lambda found: re.sub(r"[^\n]", " ", found[0]), source, flags=re.S | re.M)


def faults_of_line(line: str, code: str) -> Iterator[str]:
    for old, new in SWAPS.items():
        edge = r"\b" if old[0].isalpha() else ""
        for found in re.finditer(edge + re.escape(old), code):
            yield line[: found.start()] + new + line[found.end() :]
    if ASSIGNMENT.match(code):
        yield line[: len(line) - len(line.lstrip())] + ";"


def draw_faults(top: Path, seed: int) -> Iterator[Fault]:
    """Every line that can be changed is equally likely."""
    places = []
    for folder in FOLDERS:
        for file in sorted((top / "runner" / folder).rglob("*.c")):
            path = str(file.relative_to(top))
            if any(path.startswith(start) for start in NOT_DRAWN):
                continue
            source = file.read_text()
            pairs = zip(source.split("\n"), blank_out_prose(source).split("\n"), strict=True)
            for number, (line, code) in enumerate(pairs, 1):
                texts = [] if PLUMBING.search(code) else list(faults_of_line(line, code))
                if texts:
                    places.append((path, number, texts))
    generator = random.Random(seed)
    generator.shuffle(places)
    for path, number, texts in places:
        yield Fault(path, number, generator.choice(texts))


class Tree:
    """A copy of the source with its own build."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.seen_to_pass: set[str] = set()
        listed = subprocess.check_output(["git", "ls-files"], cwd=TOP, text=True)
        for name in listed.splitlines():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(TOP / name, folder / name)
        folder.chmod(0o755)
        self.environment = {
            "DLBENCH_PYTHON": str(TOP / ".venv/bin/python"),
            **os.environ,
            "DLBENCH_BUILD": str(folder),
        }
        if not self.passes("autoreconf -i && ./configure CFLAGS=-O2") or not self.builds():
            sys.exit("mutate: the source does not build; run contrib/test --prepare")

    def passes(self, command: str, seconds: float = 900) -> bool:
        """Ends a bats file at its first failure. A test that hangs has failed too."""
        with subprocess.Popen(
            ["timeout", "--kill-after=20", "--signal=INT", str(seconds), "sh", "-c", command],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as process:
            for line in process.stdout or ():
                if line.startswith(b"not ok"):
                    os.killpg(process.pid, signal.SIGINT)
                    return False
        return process.returncode == 0

    def builds(self) -> bool:
        return self.passes(f"make -s -j {os.cpu_count()} check TESTS=")

    def failing_test(self, path: str, quick: bool) -> str | None:
        for program in sorted(self.folder.glob("tests/unit/*.test")):
            if not self.passes(str(program), 60):
                return f"unit/{program.stem}"
        slow = [test for test, code in SYSTEM_TESTS.items() if not quick and re.search(code, path)]
        fast = sorted(QUICK_TESTS, key=lambda test: not re.search(QUICK_TESTS[test], path))
        for test in fast + slow:
            if not self.bats_passes(test):
                return test
        return None

    def bats_passes(self, test: str) -> bool:
        passed = self.passes(f"bats --tap tests/{test}.bats", 600 if test in SYSTEM_TESTS else 120)
        if passed:
            self.seen_to_pass.add(test)
        return passed

    def try_fault(self, fault: Fault, quick: bool) -> str | None:
        """Says how it went, or gives None for a change that does not compile."""
        file = self.folder / fault.path
        source = file.read_text()
        lines = source.split("\n")
        before, lines[fault.line - 1] = lines[fault.line - 1], fault.text
        file.write_text("\n".join(lines))
        try:
            if not self.builds():
                return None
            test = self.failing_test(fault.path, quick)
        finally:
            file.write_text(source)
        unproven = test in SYSTEM_TESTS and test not in self.seen_to_pass
        if test and unproven and not (self.builds() and self.bats_passes(test)):
            sys.exit(f"mutate: {test} fails without any fault")
        if test:
            return f"caught by {test}"
        return f"SURVIVED\n    - {before.strip()}\n    + {fault.text.strip()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=40, help="of faults (40)")
    parser.add_argument("--quick", action="store_true", help="without Slurm and emulated machines")
    arguments = parser.parse_args()
    tried = caught = 0
    with tempfile.TemporaryDirectory(prefix="dlbench-mutate.") as folder:
        tree = Tree(Path(folder))
        if test := tree.failing_test("", quick=True):
            sys.exit(f"mutate: {test} fails without any fault")
        for fault in draw_faults(tree.folder, arguments.seed):
            if outcome := tree.try_fault(fault, arguments.quick):
                print(f"{fault.path}:{fault.line}: {outcome}", flush=True)
                tried += 1
                caught += outcome.startswith("caught")
            if tried == arguments.count:
                break
    print(f"The tests caught {caught} of {tried} faults.")
    sys.exit(caught < 0.9 * tried)


if __name__ == "__main__":
    main()
