"""Where the `kernelwalk` command starts."""

import atexit
import gc
import os


def main() -> None:
    # Before numpy loads. Its threads gain nothing on arrays of this size, and every worker of a
    # server would start one for each core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Looking for pydantic's plugins reads every installed package's metadata.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # Imports make objects that last, and the collector would go through them again and again.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    from kernelwalk import cli

    cli.main()


if __name__ == "__main__":
    main()
