"""Writes a kb-sol lake on Spark, and builds its candles and catalogs.

Each task runs `kb-sol lake write` on some of the inputs. That may be repeated or killed
at any time, so scheduling and retries are left to Spark. The lake, the input files and
the IDLs must be at the same paths on every machine. Options that this job does not know
go to `kb-sol lake write`, and must be written as --name=value.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from pyspark import SparkFiles, TaskContext
from pyspark.sql import SparkSession

import aggregates

EXTENSIONS = {".json", ".jsonl", ".ndjson", ".car", ".gz", ".zst"}
URL_SCHEMES = ("http://", "https://")
# A task's files must fit on a command line.
MAX_TASK_FILES = 1000
TIMEOUT_SECONDS = 300


@dataclass(frozen=True)
class Result:
    """What one run of `kb-sol lake write` counted and said."""

    counts: dict[str, int]
    messages: str
    has_failures: bool


@dataclass(frozen=True)
class Write:
    """`kb-sol lake write`, as an executor runs it."""

    program: str
    # Whether it is a file of the driver's, which Spark sends to the executors.
    is_shipped: bool
    arguments: list[str]

    def __call__(self, inputs: list[str]) -> Result:
        program = self.program
        if self.is_shipped:
            program = SparkFiles.get(Path(program).name)
        context = TaskContext.get()
        command = [program, "--json", "lake", "write", *self.arguments]
        if context and not any(word.startswith("--jobs=") for word in command):
            command.append(f"--jobs={context.cpus()}")
        url = inputs[0] if inputs[0].startswith(URL_SCHEMES) else None
        # Messages go to a file, since a full pipe would stop it while it is being fed.
        with (
            tempfile.TemporaryFile() as messages,
            subprocess.Popen(
                [*command, "--", *(["-"] if url else inputs)],
                stdin=subprocess.PIPE if url else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=messages,
            ) as process,
        ):
            if url and process.stdin:
                download(url, process.stdin)
            summary = process.communicate()[0]
            messages.seek(0)
            text = messages.read().decode(errors="replace")
        if url:
            text = text.replace("stdin", url.partition("?")[0].rpartition("/")[2])
        # With 1, input was refused, and would be again, or a file did not open.
        if process.returncode not in (0, 1):
            raise RuntimeError(f"kb-sol ended with {process.returncode}: {text}")
        counts = {k: v for k, v in json.loads(summary).items() if isinstance(v, int)}
        if counts["unobtained"] > 0:
            raise RuntimeError(f"kb-sol could not open some input: {text}")
        return Result(counts, text, process.returncode == 1)


@dataclass(frozen=True)
class Plan:
    """What the command line asks for. Each task is a list of inputs."""

    lake: Path
    tasks: list[list[str]]
    write: Write


def download(url: str, pipe: IO[bytes]) -> None:
    """Raises if the transfer breaks off, so that Spark tries the task again."""
    # If the reader has gone, its exit status says why.
    with (
        suppress(BrokenPipeError),
        urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response,
    ):
        shutil.copyfileobj(response, pipe, 1 << 20)
        if response.length:
            raise OSError(f"the download ended {response.length} bytes early")


def files_in(path: Path) -> Iterator[Path]:
    """The file, or those that `kb-sol` reads of the folder."""
    if not path.is_dir():
        yield path
        return
    for child in sorted(path.iterdir()):
        is_input = child.is_dir() or child.suffix.lower() in EXTENSIONS
        if is_input and not child.name.startswith("."):
            yield from files_in(child)


def tasks_of(inputs: Sequence[str], task_bytes: int) -> list[list[str]]:
    """A task for each URL, and one for each run of files that reaches `task_bytes`."""
    urls = [[name] for name in inputs if name.startswith(URL_SCHEMES)]
    paths = [Path(name) for name in inputs if not name.startswith(URL_SCHEMES)]
    tasks: list[list[str]] = []
    size = 0
    for file in (file for path in paths for file in files_in(path.absolute())):
        if not tasks or size >= task_bytes or len(tasks[-1]) == MAX_TASK_FILES:
            tasks.append([])
            size = 0
        tasks[-1].append(str(file))
        size += file.stat().st_size
    return urls + tasks


def plan_of(words: list[str]) -> Plan:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "inputs",
        nargs="*",
        metavar="INPUT",
        help="files, folders or URLs; with none, only candles and catalogs are built",
    )
    parser.add_argument("--to", required=True, type=Path, help="the lake's folder")
    parser.add_argument(
        "--kb-sol",
        default="kb-sol",
        help="the binary: a path here, which is sent along, or a command there",
    )
    parser.add_argument(
        "--task-bytes",
        type=int,
        default=1 << 30,
        help="how many bytes of small files make one task",
    )
    parser.add_argument(
        "--idl",
        action="append",
        default=[],
        type=Path,
        help="an IDL or a folder of them, which executors read at its absolute path",
    )
    arguments, others = parser.parse_known_args(words)
    # argparse leaves over the inputs that follow an option.
    inputs = arguments.inputs + [word for word in others if not word.startswith("-")]
    lake = arguments.to.absolute()
    options = [f"--to={lake}", *(word for word in others if word.startswith("-"))]
    options += [f"--idl={path.absolute()}" for path in arguments.idl]
    try:
        tasks = tasks_of(inputs, arguments.task_bytes)
    except OSError as error:
        parser.error(str(error))
    if not tasks and (inputs or not (lake / "_lake").is_dir()):
        parser.error("there is no input to write")
    is_shipped = os.sep in arguments.kb_sol and Path(arguments.kb_sol).is_file()
    return Plan(lake, tasks, Write(arguments.kb_sol, is_shipped, options))


def run(spark: SparkSession, plan: Plan) -> int:
    """Prints the counts of all tasks, and gives the exit status."""
    context, results = spark.sparkContext, []
    if plan.tasks:
        if plan.write.is_shipped:
            context.addFile(str(Path(plan.write.program).absolute()))
        tasks = context.parallelize(plan.tasks, len(plan.tasks))
        results = tasks.map(plan.write).collect()
    counts: Counter[str] = Counter()
    for result in results:
        sys.stderr.write(result.messages)
        counts.update(result.counts)
    built = aggregates.build(spark, plan.lake)
    print(json.dumps({**counts, "tasks": len(plan.tasks), "built": built}))
    return int(any(result.has_failures for result in results))


if __name__ == "__main__":
    planned = plan_of(sys.argv[1:])
    with SparkSession.builder.appName("kb-sol lake").getOrCreate() as session:
        status = run(session, planned)
    sys.exit(status)
