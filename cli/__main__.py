"""Where the ``assocore`` script and ``python -m assocore.cli`` start."""

import signal


def start() -> None:
    # During the imports and after the command, Ctrl-C has nothing to tidy and needs no traceback.
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from assocore.cli.main import main

    main()


if __name__ == "__main__":
    start()
