"""Reads the manual's pages: their commands, their inline code, their links and their headings."""

import re
import shlex
from pathlib import Path

from tests.conftest import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def blocks(text: str, *languages: str) -> list[str]:
    return [body for language, body in BLOCK.findall(text) if language in languages]


def files(text: str) -> dict[str, str]:
    """The blocks whose first line is a comment with a file's name, by that name."""
    return {name[1]: body for _, body in BLOCK.findall(text) if (name := re.match(r"# (\w+\.\w+)\n", body))}


def commands(text: str) -> list[list[str]]:
    """Each command of the shell blocks, as its words."""
    lines = "".join(blocks(text, "sh")).replace("\\\n", " ").splitlines()
    return [words for line in lines for part in line.split(" && ") if (words := shlex.split(part, comments=True))]


def arguments_of(words: list[str]) -> list[str] | None:
    """What follows the program, if this command starts it: alone, with variables set, or under mpirun."""
    for at, word in enumerate(words):
        if re.fullmatch(r"([^=]*/)?fieldloom", word) and (at == 0 or words[0] == "mpirun" or "=" in words[at - 1]):
            return words[at + 1 :]
    return None


def inline_code(text: str) -> list[list[str]]:
    return [span.split() for span in re.findall(r"`([^`]+)`", BLOCK.sub("", text)) if span.strip()]


def links(text: str) -> list[str]:
    return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]+`", "", BLOCK.sub("", text)))


def anchors(text: str) -> set[str]:
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", text), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(text: str, page: Path) -> list[str]:
    broken = []
    for link in links(text):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if "://" not in link and not (target.exists() and (not anchor or anchor in anchors(target.read_text()))):
            broken.append(link)
    return broken
