"""The pins of the boards' designs."""

import re

from assocore.fpga.boards import BOARDS, board_design
from assocore.quant import Format
from assocore.spec.config import BamConfig


def test_the_ulx3s_drives_the_esp32s_gpio0_high_on_every_revision():
    config = BamConfig(n=4, p=4, format=Format(1, 0), lanes=1)
    rtlil, constraints = board_design(BOARDS["ulx3s"], config)
    buffer = re.search(r"(?ms)^module \\top\.esp32$.*?^end$", rtlil)[0]
    outputs = re.findall(r"output \d +\\(\w+)", buffer)
    sites = dict(re.findall(r'LOCATE COMP "(\w+)" SITE "(\w+)"', constraints))
    assert {sites[port] for port in outputs} == {"L2", "F1"}
    assert dict(re.findall(r"(?m)^connect \\(oe?)\S* (\S+)", buffer)) == {"o": "2'11", "oe": "1'1"}
