"""Write the command-line reference, the man page and the shells' completions, from the program's own --help."""

import argparse
import gzip
from pathlib import Path

from tools.manual import completions, pages
from tools.manual.helps import read_manual


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m tools.manual", description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("out", type=Path, help="a folder")
    args = parser.parse_args()

    manual = read_manual(args.program)
    args.out.mkdir(parents=True, exist_ok=True)
    (args.out / "fieldloom.1.gz").write_bytes(gzip.compress(pages.man_page(manual).encode(), mtime=0))
    for shell in (completions.bash, completions.zsh, completions.fish):
        (args.out / f"fieldloom.{shell.__name__}").write_text(shell(manual))
    (args.out / "commands.md").write_text(pages.markdown(manual))  # Last, since the build goes by its date.


if __name__ == "__main__":
    main()
