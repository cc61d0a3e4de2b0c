"""Run clang-tidy on every translation unit whose inputs it has not passed before.

A clean result is remembered under a hash of all that can change it: clang-tidy's version and settings, the compile
command, and the contents of every file that the compiler read. The build must be up to date, as Ninja lists those.
"""

import argparse
import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CLEAN_RESULTS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fieldloom" / "tidy"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@functools.cache
def content_hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def files_read(build: Path) -> dict[Path, list[Path]]:
    """For each source file, all that its compilation read, itself first."""
    records = output_of("ninja", "-C", build, "-t", "deps").split("\n\n")
    resolve = functools.cache(lambda line: (build / line.strip()).resolve())
    lists = ([resolve(line) for line in record.splitlines()[1:]] for record in records if "(VALID)" in record)
    return {files[0]: files for files in lists if files}


def result_path(settings: str, command: str, files: list[Path]) -> Path:
    """Where a clean result is kept. It is the same for every clone of the project."""
    inputs = "\n".join([settings, command, *(f"{path} {content_hash(path)}" for path in files)])
    return CLEAN_RESULTS / hashlib.sha256(inputs.replace(str(ROOT), "").encode()).hexdigest()


def changed_last(sources: list[Path], count: int) -> list[Path]:
    """What is not committed comes first. A header counts for the source of its own name."""
    git = ("git", "-C", ROOT, "-c", "core.quotePath=false")
    names = output_of(*git, "ls-files", "--modified", "--others", "--exclude-standard", "--", "*.[ch]pp")
    names += output_of(*git, "log", "--format=", "--name-only", "--", "*.[ch]pp")
    newest_first = dict.fromkeys((ROOT / name).with_suffix(".cpp") for name in names.splitlines() if name)
    return [source for source in newest_first if source in sources][:count]


def check(build: Path, source: Path, result: Path) -> str:
    """Returns the findings, which are empty for a clean file."""
    command: list[str | Path] = ["clang-tidy", "-p", build, "--quiet", source]
    done = subprocess.run(command, check=False, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != 0:
        return done.stdout or f"clang-tidy ended with status {done.returncode}\n"
    result.touch()
    return ""


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run lint", description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("files", type=Path, nargs="*", help="check only these files and folders")
    parser.add_argument("--all", action="store_true", help="also check the files that were clean before")
    parser.add_argument("--newest", type=int, metavar="N", help="check only the N files that changed last")
    args = parser.parse_args()

    settings = output_of("clang-tidy", "--version") + "".join(
        path.read_text() for path in [ROOT / ".clang-tidy", *sorted((ROOT / "src").rglob(".clang-tidy"))]
    )
    read = files_read(args.build)
    commands = (args.build / "compile_commands.json").read_text()
    units = {Path(unit["file"]): unit["command"] for unit in json.loads(commands)}
    wanted = [path.resolve() for path in args.files] or [ROOT]
    results = {
        source: result_path(settings, command, read[source])
        for source, command in units.items()
        if not source.is_relative_to(args.build.resolve()) and any(map(source.is_relative_to, wanted))
    }
    chosen = list(results) if args.newest is None else changed_last(list(results), args.newest)
    # The heaviest first, so that no core is left with one of them at the end.
    due = sorted((s for s in chosen if args.all or not results[s].exists()), key=lambda s: -len(read[s]))

    CLEAN_RESULTS.mkdir(parents=True, exist_ok=True)
    failures = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = {pool.submit(check, args.build, source, results[source]): source for source in due}
        for count, job in enumerate(as_completed(jobs), 1):
            print(f"[{count}/{len(due)}] {jobs[job].relative_to(ROOT)}\n{job.result()}", end="", flush=True)
            failures += bool(job.result())
    print(f"clang-tidy: {len(due)} checked, {len(chosen) - len(due)} unchanged, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
