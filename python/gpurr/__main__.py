"""The `gpurr` command of the wheel, and `python -m gpurr`."""

import sys

from gpurr._command import become_command


def main() -> None:
    become_command(sys.argv[1:])


if __name__ == "__main__":
    main()
