// Drives `miter.v` with a random host that knows nothing of the conformance test or the golden
// model. Arguments: the fault, the cycles to run, the streams' width, and 1 for a mailbox.
// It prints the first cycle in which the cores differ.
#include <cstdio>
#include <cstdlib>
#include <random>

#include "Vtop.h"

int main(int, char** argv) {
  Vtop miter;
  std::mt19937 dice(1);
  auto one_in = [&](uint32_t n) { return dice() % n == 0; };
  auto few_bits = [&] { return dice() & dice() & dice(); };
  const uint32_t CONTROL = 0x10, CURSOR = 0x24, DATA = 0x28, CLAIM = 0x84, RESULT_DATA = 0xA0;
  const uint32_t words = atoi(argv[3]) / 32, mailbox = atoi(argv[4]);
  uint32_t busy_bus = 1, busy_streams = 1, stalls = 2, sparse = 0;
  miter.fault = atoi(argv[1]);
  miter.brief = 0;
  for (long cycle = 0, end = atol(argv[2]); cycle < end; cycle++) {
    // The host's habits change now and then, so that it both loads stores and lets recalls run.
    if (one_in(500)) {
      busy_bus = 1 << dice() % 8, busy_streams = 1 << dice() % 5;
      stalls = 2 + dice() % 6, sparse = dice() % 4;
    }
    uint32_t address = DATA, value = sparse ? dice() : few_bits();
    if (one_in(12)) address = CURSOR, value = dice() & (one_in(8) ? ~0u : one_in(30) ? 0x4000000 : 0x3007007);
    if (one_in(30)) address = CONTROL, value = (1 + dice() % (one_in(8) ? 300 : 6)) | (dice() & 7 << 16);
    if (one_in(60)) address = dice() % (128 << mailbox), value |= 1, value &= 0xffff00ff;
    uint32_t asked = one_in(2) ? DATA : dice() % (one_in(4) ? 128 : 44);
    if (mailbox && one_in(3)) address = one_in(20) ? CLAIM + 4 * one_in(2) : 0x90 + 4 * one_in(2), value = dice();
    if (mailbox && one_in(2)) asked = one_in(4) ? 0x80 + dice() % 48 : RESULT_DATA;
    bool both = one_in(busy_bus);
    miter.aw_offer = (both || one_in(200)) << 8 | address;
    miter.w_offer = uint64_t(both || one_in(200)) << 36 | uint64_t(one_in(50) ? dice() % 16 : 15) << 32 | value;
    miter.ar_offer = one_in(4 * busy_bus) << 8 | asked;
    bool last = words ? !one_in(3) : one_in(7);
    uint32_t keep = last && words ? (16 << 4 * (dice() % words)) - 1 : 0xffff;
    if (one_in(8)) keep &= one_in(2) ? ~(1 << dice() % 16) : few_bits();
    miter.marks_offer = one_in(busy_streams) << 17 | last << 16 | keep;
    for (int word = 0; word < 4; word++) miter.data_offer[word] = dice();
    miter.bready = !one_in(stalls), miter.rready = !one_in(stalls), miter.tready = !one_in(stalls);
    miter.host_resetn = cycle > 3 && !one_in(3000);
    miter.aclk = 0, miter.eval();
    if (miter.differ) return printf("cycle %ld\n", cycle), 0;
    miter.aclk = 1, miter.eval();
  }
}
