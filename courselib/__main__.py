"""`python -m courselib` is the `courselib` command."""

from courselib.classroom.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
