// The least that C++ can do with a Verilated core: load it, then clock it with probes on offer.
// It reads "writes.bin" (address, value) and "probes.bin", takes the words a probe and the words
// to wait for, and prints its CPU seconds. It looks at no result, and its time leaves out the load.
#include <ctime>
#include <fstream>
#include <vector>

#include "Vtop.h"

static std::vector<uint32_t> words_of(const char* name) {
  std::ifstream file(name, std::ios::binary);
  std::vector<uint32_t> words;
  for (uint32_t word; file.read((char*)&word, 4);) words.push_back(word);
  return words;
}

int main(int, char** arguments) {
  Vtop core;
  auto tick = [&] { core.aclk = 0, core.eval(), core.aclk = 1, core.eval(); };
  core.s_axi_wstrb = 15, core.s_axi_bready = core.m_axis_tready = 1;
  tick(), tick(), core.aresetn = 1;
  auto writes = words_of("writes.bin"), probes = words_of("probes.bin");
  for (size_t at = 0; at < writes.size(); at += 2) {
    core.s_axi_awaddr = writes[at], core.s_axi_wdata = writes[at + 1];
    for (core.s_axi_awvalid = core.s_axi_wvalid = 1; !core.s_axi_bvalid;) tick();
    core.s_axi_awvalid = core.s_axi_wvalid = 0, tick();
  }
  size_t frame = atol(arguments[1]), owed = atol(arguments[2]), sent = 0, cycles = 0;
  clock_t began = clock();
  for (; owed; tick(), cycles++) {
    if ((core.s_axis_tvalid = sent < probes.size()) && core.s_axis_tready)
      core.s_axis_tdata = probes[sent], core.s_axis_tlast = ++sent % frame == 0;
    owed -= core.m_axis_tvalid;
  }
  printf("%zu %f\n", cycles, double(clock() - began) / CLOCKS_PER_SEC);
}
