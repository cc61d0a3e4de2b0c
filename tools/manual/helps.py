"""Reads the program's own --help, as core/command_line.cpp lays it out."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Option:
    name: str
    letter: str
    value: str
    help: str

    @property
    def spelling(self) -> str:
        letter = self.letter and f"-{self.letter}, "
        return f"{letter}--{self.name} {self.value}".strip()


@dataclass(frozen=True)
class Page:
    words: str  # What comes between `fieldloom` and `--help`.
    summary: str
    usage: str
    options: list[Option]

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
                options = {option.name: option for option in page.options} | options
        return [options[name] for name in sorted(options)]


OPTION = re.compile(r"  (?:-(?P<letter>\w), )?--(?P<name>[\w-]+)(?: (?P<value>\S+))?  +(?P<help>.*)")


def read_option(line: str) -> Option:
    match = OPTION.fullmatch(line)
    if not match:
        raise ValueError(f"this line of a --help is no option: {line!r}")
    return Option(**match.groupdict(""))


def read_page(words: str, text: str) -> Page:
    summary, rest = text.split("\nUsage: ", 1)
    usage, options = rest.split("\n\nOptions:\n")
    return Page(words, summary, usage, [read_option(line) for line in options.splitlines()])


def read_manual(program: Path) -> Manual:
    def said(words: str) -> str:
        return subprocess.run([program, *words.split()], check=True, stdout=subprocess.PIPE, text=True).stdout

    _, listing, notes = said("--help").split("\n\n")
    commands = dict(re.findall(r"^  (\w+) +(.*)", listing, re.MULTILINE))
    other_forms = re.findall(r"'fieldloom ([a-z]+ \S+) --help'", notes)
    forms = sorted([*commands, *other_forms], key=lambda words: list(commands).index(words.split()[0]))
    pages = [read_page(words, said(f"{words} --help")) for words in forms]
    return Manual(said("--version").split()[1], commands, notes.strip(), pages)
