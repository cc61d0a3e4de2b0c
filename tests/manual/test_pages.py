"""The manual names only commands, options and pages that exist."""

import re

import pytest

from tests.conftest import ROOT
from tests.manual import pages
from tools.manual.helps import read_manual
from tools.manual.pages import markdown

OPTION = re.compile(r"(?<![\w-])--([a-z][a-z-]*)")
OTHERS_OPTIONS = ["bind-to"]  # Of other programs, where a page shows one alone.


@pytest.fixture(scope="module")
def manual(program):
    return read_manual(program)


def missing_commands(text: str, manual) -> list[str]:
    options = {name: {option.name for option in manual.options_of(name)} for name in manual.commands}
    every_option = set().union(*options.values(), ["version"], OTHERS_OPTIONS)
    # The development tools' options stand alone in the pages too.
    for script in [ROOT / "run", *ROOT.glob("bench/*.py"), *ROOT.glob("tools/*.py")]:
        every_option |= set(OPTION.findall(script.read_text()))
    jobs = re.findall(r"^run_(\w+)\(\)", (ROOT / "run").read_text(), re.MULTILINE)

    missing = []
    for words in pages.commands(text) + pages.inline_code(text):
        arguments = pages.arguments_of(words)
        if words[0] == "./run":
            if words[1:] and words[1] not in [*jobs, "--help", "JOB"]:
                missing.append(f"./run {words[1]}")
            continue
        if arguments is None and (words[0] in options or words[0].startswith("--")):
            arguments = words
        if not arguments:
            continue
        if arguments[0].islower() and not arguments[0].startswith("-") and arguments[0] not in options:
            missing.append(arguments[0])
        known = options.get(arguments[0], every_option)
        missing += [f"--{name}" for name in OPTION.findall(" ".join(arguments)) if name not in known]
    return missing


@pytest.mark.parametrize("page", pages.PAGES, ids=lambda page: page.name)
def test_a_page_names_only_what_exists(page, manual):
    assert missing_commands(page.read_text(), manual) == []
    assert pages.broken_links(page.read_text(), page) == []


def test_the_readme_lists_every_page():
    listed = {ROOT / link.partition("#")[0] for link in pages.links((ROOT / "README.md").read_text())}
    assert set(pages.PAGES) - listed == {ROOT / "README.md"}


def test_a_stale_page_is_caught(manual):
    text = "```sh\nfieldloom new a && fieldloom wtach a\nfieldloom sync a b --samples 4\n./run ship\n```\n"
    text += "`trace --loudness 3`, `--colour`, `--size WxH`, [a](gone.md), [b](commands.md#gone), [c](commands.md#sync)"
    assert missing_commands(text, manual) == ["wtach", "--samples", "./run ship", "--loudness", "--colour"]
    assert pages.broken_links(text, ROOT / "docs/sync.md") == ["gone.md", "commands.md#gone"]


def test_the_reference_is_current(manual):
    assert (ROOT / "docs/commands.md").read_text() == markdown(manual), "cp build/release/manual/commands.md docs"
