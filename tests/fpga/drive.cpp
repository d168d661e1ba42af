// The bus functions of drive.c, on a Verilated core.
#include <cstdlib>

#include "Vcore.h"
#include MODEL_HEADER

static void tick(Vcore &core) {
    static int cycles = 0;
    if (++cycles > 1000000) std::abort();
    core.aclk = 0;
    core.eval();
    core.aclk = 1;
    core.eval();
}

// Raises `ours` until an edge at which `theirs` is high too, and returns `data` from before it.
static uint32_t handshake(Vcore &core, CData &ours, const CData &theirs, const IData &data) {
    ours = 1;
    while (!theirs) tick(core);
    uint32_t value = data;
    tick(core);
    ours = 0;
    return value;
}

extern "C" {
void firmware(void *context, int count, char **probes);

uint32_t bus_read(void *context, uint32_t offset) {
    Vcore &core = *static_cast<Vcore *>(context);
    core.s_axi_araddr = offset;
    handshake(core, core.s_axi_arvalid, core.s_axi_arready, core.s_axi_rdata);
    return handshake(core, core.s_axi_rready, core.s_axi_rvalid, core.s_axi_rdata);
}

void bus_write(void *context, uint32_t offset, uint32_t value) {
    Vcore &core = *static_cast<Vcore *>(context);
    core.s_axi_awaddr = offset;
    core.s_axi_wdata = value;
    core.s_axi_wstrb = 15;
    core.s_axi_awvalid = core.s_axi_wvalid = 1;
    while (core.s_axi_awvalid || core.s_axi_wvalid) {
        bool address_taken = core.s_axi_awready, value_taken = core.s_axi_wready;
        tick(core);
        if (address_taken) core.s_axi_awvalid = 0;
        if (value_taken) core.s_axi_wvalid = 0;
    }
    handshake(core, core.s_axi_bready, core.s_axi_bvalid, core.s_axi_rdata);
}

#ifdef HAS_IRQ
// The interrupt line, a cycle later.
int core_irq(void *context) {
    Vcore &core = *static_cast<Vcore *>(context);
    tick(core);
    return core.irq;
}
#endif

int bus_exchange(void *context, const uint32_t *probe, size_t probe_words, uint32_t *result,
                 size_t result_words) {
    Vcore &core = *static_cast<Vcore *>(context);
    core.m_axis_tready = 1;
    for (size_t sent = 0, taken = 0; taken < result_words; tick(core)) {
        if ((core.s_axis_tvalid = sent < probe_words)) {
            core.s_axis_tdata = probe[sent];
            core.s_axis_tlast = sent + 1 == probe_words;
            sent += core.s_axis_tready;
        }
        if (core.m_axis_tvalid) {
            result[taken++] = core.m_axis_tdata;
            if (core.m_axis_tlast != (taken == result_words)) std::abort();
        }
    }
    core.s_axis_tvalid = core.m_axis_tready = 0;
    return 0;
}
}

int main(int count, char **arguments) {
    Vcore core;
    core.aresetn = 0;
    tick(core);
    core.aresetn = 1;
    firmware(&core, count - 1, arguments + 1);
    core.final();
}
