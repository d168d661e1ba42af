"""Where the ``assocore`` script and ``python -m assocore.cli`` start."""

import gc
import signal

# Imports make many objects and free few. With Python's 700, collecting takes a tenth of a start.
_OBJECTS_PER_COLLECTION = 50_000


def start() -> None:
    # During the imports and after the command, Ctrl-C has nothing to tidy and needs no traceback.
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    from assocore.cli.main import main

    main()


if __name__ == "__main__":
    start()
