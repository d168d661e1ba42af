"""Running the examples of the manual's pages."""

import doctest
import re
import shlex


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def check_session(page, assocore):
    """Run each command of the page's console blocks, and count them.

    Each must print what the page shows, where ``...`` stands for any text.
    """
    runs = re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", "".join(blocks(page, "console")))
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    for command, shown in runs:
        program, *arguments = shlex.split(command)
        assert program == "assocore"
        printed = assocore(*arguments, status=int("FAIL:" in shown)).stdout
        assert doctest.OutputChecker().check_output(shown, printed, flags), f"{command}\n{printed}"
    return len(runs)
