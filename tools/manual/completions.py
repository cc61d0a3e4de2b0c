"""Completions for bash, zsh and fish: commands, options, and values where the help's name for them tells."""

import re
import shlex

from tools.manual.helps import Manual, Option


def choices(option: Option) -> str:
    return option.value.replace("|", " ") if re.fullmatch(r"[a-z0-9|]+", option.value) else ""


def takes_path(option: Option) -> bool:
    return bool(re.search(r"^(FILE|DIR)|\.[a-z]+$", option.value))


def bash(manual: Manual) -> str:
    lines = ["_fieldloom() {", "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD-1]} words"]
    lines += ['    case $COMP_CWORD:${COMP_WORDS[1]}:"$before":"$word" in']
    lines += [f"        1:*) words='{' '.join(manual.commands)} --help --version' ;;"]
    for command in manual.commands:
        options = manual.options_of(command)
        lines += [f"        *:{command}:--{o.name}:*) words='{choices(o)}' ;;" for o in options if choices(o)]
        lines += [f"        *:{command}:*:-*) words='{' '.join(f'--{o.name}' for o in options)}' ;;"]
    lines += ["    esac", '    mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$word")', "}"]
    return "\n".join([*lines, "complete -o default -F _fieldloom fieldloom", ""])


def zsh(manual: Manual) -> str:
    def specs(option: Option) -> list[str]:
        def escaped(text: str) -> str:
            return re.sub(r"([][:\\])", r"\\\1", text)

        action = f"({choices(option)})" if choices(option) else "_files" if takes_path(option) else " "
        value = f":{escaped(option.value)}:{action}" if option.value else ""
        names = [f"--{option.name}", *([f"-{option.letter}"] if option.letter else [])]
        return [shlex.quote(f"*{name}[{escaped(option.help)}]{value}") for name in names]

    lines = ["#compdef fieldloom", "", "if ((CURRENT == 2)); then", "    local -a listed=("]
    lines += [f"        {shlex.quote(f'{name}:{summary}')}" for name, summary in manual.commands.items()]
    lines += ["    )", "    _describe command listed", "    return", "fi"]
    lines += ["shift words", "((CURRENT--))", "case $words[1] in"]
    for command in manual.commands:
        every = [spec for option in manual.options_of(command) for spec in specs(option)]
        lines.append(" \\\n        ".join([f"    {command}) _arguments", *every, "'*:file:_files' ;;"]))
    return "\n".join([*lines, "esac", ""])


def fish(manual: Manual) -> str:
    lines = []
    for command, summary in manual.commands.items():
        lines.append(["-n", "__fish_use_subcommand", "-f", "-a", command, "-d", summary])
        for option in manual.options_of(command):
            words = ["-n", f"contains -- {command} (commandline -opc)[2]", "-l", option.name, "-d", option.help]
            words += ["-s", option.letter] if option.letter else []
            words += ["-r" if takes_path(option) else "-x"] if option.value else []
            lines.append(words + (["-a", choices(option)] if choices(option) else []))
    return "".join(f"complete -c fieldloom {shlex.join(words)}\n" for words in lines)
