"""Where the `kernelwalk` command starts."""

import os


def main() -> None:
    # Before numpy loads. Its threads gain nothing on arrays of this size, and every worker of a
    # server would start one for each core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from kernelwalk import cli

    cli.main()


if __name__ == "__main__":
    main()
