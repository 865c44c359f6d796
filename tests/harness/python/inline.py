"""Runs a folder's __main__.py as an inline Automation API program, which needs no Python language host."""

import argparse
import runpy

from pulumi import automation


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operation", choices=["up", "expect-no-changes"])
    parser.add_argument("folder")
    parser.add_argument("stack")
    args = parser.parse_args()

    def program() -> None:
        runpy.run_path(args.folder, run_name="__main__")

    stack = automation.Stack.select(args.stack, automation.LocalWorkspace(work_dir=args.folder, program=program))
    if args.operation == "up":
        stack.up(color="never", on_output=print)
    else:
        stack.preview(color="never", on_output=print, diff=True, expect_no_changes=True)


if __name__ == "__main__":
    main()
