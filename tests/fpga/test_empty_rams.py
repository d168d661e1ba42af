"""The one private field of Amaranth's that the export sets."""

from support import textbook

from assocore.fpga import verilog
from assocore.spec.config import core_config


def test_emptying_the_rams_spares_their_zeros_and_changes_no_text(monkeypatch):
    config, strip, lengths = core_config(textbook()), verilog.without_ram_contents, []

    def measured(text):
        lengths.append(len(text))
        return strip(text)

    monkeypatch.setattr(verilog, "without_ram_contents", measured)
    quick = verilog._rtlil(config, "mem")
    monkeypatch.delattr(verilog._EmptyRams, "get_memory")
    assert verilog._rtlil(config, "mem") == quick
    assert lengths[0] < lengths[1]
