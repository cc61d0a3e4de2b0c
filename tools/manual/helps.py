"""Reads the program's own --help, in both of its layouts: core/command_line.hpp's and CLI11's."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Option:
    """Or an argument, which has no name."""

    name: str
    letter: str
    value: str
    help: str

    @property
    def spelling(self) -> str:
        names = ", ".join(filter(None, [self.letter and f"-{self.letter}", self.name and f"--{self.name}"]))
        return f"{names} {self.value}".strip()


@dataclass(frozen=True)
class Page:
    words: str  # What comes between `fieldloom` and `--help`.
    summary: str
    usage: str
    entries: list[Option]

    @property
    def command(self) -> str:
        return self.words.split()[0]


@dataclass(frozen=True)
class Manual:
    version: str
    commands: dict[str, str]  # The launcher's summary of each.
    notes: str
    pages: list[Page]

    def options_of(self, command: str) -> list[Option]:
        """Of all its pages. Where two have the same option, the first one's."""
        options: dict[str, Option] = {}
        for page in self.pages:
            if page.command == command:
                options = {entry.name: entry for entry in page.entries if entry.name} | options
        return [options[name] for name in sorted(options)]


ENTRY = re.compile(
    r"(?:(?:-(?P<letter>\w), ?)?--(?P<name>[\w-]+)|\w+)(?P<value> [^ ]+)??(?P<many> \.\.\.)?(?P<required> REQUIRED)?"
    r"(?: Needs: (?P<needs>\S+))?(?: Excludes: (?P<excludes>\S+))?(?:  +(?P<help>.*))?"
)


def read_entry(line: str) -> Option:
    match = ENTRY.fullmatch(line)
    if not match:
        raise ValueError(f"this line of a --help is neither an option nor an argument: {line!r}")
    letter, name, value, many, required, needs, excludes, text = (group or "" for group in match.groups())
    remarks = [name and required and "Required", needs and f"Needs {needs}", excludes and f"Not with {excludes}"]
    return Option(name, letter, value.strip() + many.strip(), ". ".join(filter(None, [text, *remarks])))


def read_page(words: str, text: str) -> Page:
    summary, rest = text.split("\nUsage: ", 1)
    usage, *lines = re.sub(r"\n {6,}", "  ", rest).splitlines()  # CLI11 wraps after a long option.
    entries = [read_entry(line.strip()) for line in lines if line.startswith("  ")]
    if "[OPTIONS]" in usage:  # CLI11 names the argument here, and says what it is only below.
        argument = f"[{entries[0].value}]" if usage.endswith("]") else entries[0].value
        usage = f"fieldloom {words} {argument} [OPTION...]"
    return Page(words, summary, usage, entries)


def read_manual(program: Path) -> Manual:
    def said(words: str) -> str:
        return subprocess.run([program, *words.split()], check=True, stdout=subprocess.PIPE, text=True).stdout

    _, listing, notes = said("--help").split("\n\n")
    commands = dict(re.findall(r"^  (\w+) +(.*)", listing, re.MULTILINE))
    other_forms = re.findall(r"'fieldloom ([a-z]+ \S+) --help'", notes)
    forms = sorted([*commands, *other_forms], key=lambda words: list(commands).index(words.split()[0]))
    pages = [read_page(words, said(f"{words} --help")) for words in forms]
    return Manual(said("--version").split()[1], commands, notes.strip(), pages)
