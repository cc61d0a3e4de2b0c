"""The command-line reference, as Markdown and as a man page."""

import re

from tools.manual.helps import Manual, Page


def entries_of(page: Page) -> list[tuple[str, str]]:
    return [(option.spelling, option.help) for option in page.options if option.name != "help"]


def markdown(manual: Manual) -> str:
    def row(*cells: str) -> str:
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"

    lines = ["# Commands", "", "<!-- Made from each command's --help: cp build/release/manual/commands.md docs -->", ""]
    lines += [re.sub(r"'(fieldloom [^']*)'", r"`\1`", manual.notes), "", row("Command", "Does"), "|---|---|"]
    lines += [row(f"[`{name}`](#{name})", summary) for name, summary in manual.commands.items()]
    for page in manual.pages:
        lines += ["", f"## {page.words}", "", f"`{page.usage}`", "", page.summary]
        if entries := entries_of(page):
            lines += ["", row("Option", "Meaning"), "|---|---|"]
            lines += [row(f"`{spelling}`", text) for spelling, text in entries]
    return "\n".join(lines) + "\n"


def man_page(manual: Manual) -> str:
    def roff(text: str) -> str:
        escaped = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq").replace('"', r"\(dq")
        breakable = re.sub(r",(?=\S)", r",\\:", escaped)
        return re.sub(r"(?m)^\.", r"\\&.", breakable)

    lines = [f'.TH FIELDLOOM 1 "" "Fieldloom {manual.version}"', ".nh", ".ad l"]
    lines += [".SH NAME", r"fieldloom \- sync, mix and film microphones and cameras; trace curved light"]
    lines += [".SH SYNOPSIS", ".B fieldloom", "COMMAND [OPTION...]", ".SH DESCRIPTION", roff(manual.notes)]
    for name, summary in manual.commands.items():
        lines += [".TP 11", f".B {name}", roff(summary)]
    lines.append(".SH COMMANDS")
    for page in manual.pages:
        lines += [f".SS {roff(page.usage)}", roff(page.summary)]
        for spelling, text in entries_of(page):
            lines += [".TP", f".B {roff(spelling)}", roff(text)]
    lines += [".SH FILES", "Under the prefix that holds bin/fieldloom:"]
    lines += [".TP", ".I share/doc/fieldloom", "The manual, which starts at README.md"]
    lines += [".TP", ".I share/fieldloom/examples", "Scenes, rigs, patches and programs that use the SDK"]
    return "\n".join(lines) + "\n"
