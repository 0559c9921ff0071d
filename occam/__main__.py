"""The `occam` command. Each job's process imports this again, so it imports nothing at its top."""


def main() -> None:
    from occam.cli.app import app

    app(prog_name="occam")


if __name__ == "__main__":
    main()
