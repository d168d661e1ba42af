// Clocks a Verilated core for sim/direct.py, which holds all the logic.
//
// Commands come on stdin as 32-bit words: an operation, two arguments, a length, and that many
// words. WRITE, SAVE, RESTORE and UPSET have no answer. The others answer with the first failure
// since the last answer, a length, and that many words.
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "Vtop.h"
#include "verilated_syms.h"

enum { WRITE, READ, EXCHANGE, LIST, SAVE, RESTORE, UPSET };
enum { OK, TIMED_OUT, BUS_ERROR };
// Cycles that a register access may take.
constexpr uint64_t PATIENCE = 1 << 20;

static Vtop* core;
static uint32_t failure;
static uint64_t now;
static std::vector<uint32_t> answer;
// The variables that the build made public, their saved bytes, and the next upset.
static std::vector<const VerilatedVar*> variables;
static std::vector<std::string> saved;
static struct { uint32_t variable, bit, delay, armed; } upset;

static uint8_t* bytes(size_t variable) { return (uint8_t*)variables[variable]->datap(); }

static void tick() {
  core->aclk = 0, core->eval(), core->aclk = 1, core->eval();
  // A host that was killed leaves nobody to end a long batch.
  if (pollfd host{0, 0}; ++now % 65536 == 0 && poll(&host, 1, 0) > 0) _exit(1);
}

// The core's outputs are registers, so they can be read before the edge at which they count.
static void access(CData& valid, CData& ready, CData& done, CData& response) {
  valid = 1;
  for (uint64_t began = now; !done && !failure;) {
    bool taken = ready;
    tick();
    if (taken) valid = core->s_axi_wvalid = 0;
    if (now - began > PATIENCE) failure = TIMED_OUT;
  }
  valid = core->s_axi_wvalid = 0;
  if (response && !failure) failure = BUS_ERROR;
  if (&done == &core->s_axi_rvalid) answer.push_back(core->s_axi_rdata);
  tick();
}

// The last of the words is the watchdog's limit for one result, in units of 256 cycles.
// As a template, it can name TKEEP only where the core has it. The machine is little-endian.
template <class Core>
static void exchange(Core* core, std::vector<uint32_t>& words, size_t frame, uint64_t owed) {
  constexpr size_t BEAT = sizeof(core->s_axis_tdata);
  uint64_t progress = now, patience = uint64_t(words.back()) << 8;
  words.pop_back();
  uint32_t beat[(BEAT + 3) / 4];
  for (size_t sent = 0, got = 0, all = 4 * words.size(); answer.size() < 2 * owed && !failure;) {
    if ((core->s_axis_tvalid = sent < all) && core->s_axis_tready) {
      size_t size = std::min(BEAT, 4 * frame - sent % (4 * frame));
      memcpy((void*)&core->s_axis_tdata, (char*)words.data() + sent, size);
      core->s_axis_tlast = (sent += size) % (4 * frame) == 0;
      if constexpr (BEAT > 4) core->s_axis_tkeep = ~uint64_t(0) >> (64 - size);
    } else if (upset.armed && sent == all && !(upset.armed = upset.delay-- > 0))
      bytes(upset.variable)[upset.bit / 8] ^= 1 << upset.bit % 8, core->eval();
    if (core->m_axis_tvalid) {
      memcpy((char*)beat + got, &core->m_axis_tdata, BEAT);
      if constexpr (BEAT > 4) got = __builtin_popcountll(core->m_axis_tkeep);
      else got += BEAT;
      for (size_t at = 0; at < got / 4; at++)
        answer.insert(answer.end(), {core->m_axis_tlast && at + 1 == got / 4, beat[at]});
      got %= 4, progress = now;
    }
    if (now - progress > patience) failure = TIMED_OUT;
    tick();
  }
  core->s_axis_tvalid = upset.armed = 0;
}

int main(int count, char** arguments) {
  // Verilator prints its own errors on stdout.
  FILE* host = fdopen(dup(1), "wb");
  dup2(2, 1);
  VerilatedContext context;
  context.commandArgs(count, arguments);
  core = new Vtop(&context);
  std::string names;
  for (auto& [path, scope] : *context.scopeNameMap())
    if (scope->varsp())
      for (auto& [name, variable] : *scope->varsp()) {
        variables.push_back(&variable);
        size_t bits = variable.entBits(), bytes = variable.entSize();
        names += std::string(path) + " " + name;
        for (size_t number : {bits, variable.totalSize() / bytes, bytes})
          names += " " + std::to_string(number);
        names += "\n";
      }
  core->s_axi_awvalid = core->s_axi_wvalid = core->s_axi_arvalid = core->s_axis_tvalid = 0;
  core->s_axi_wstrb = 15, core->s_axi_bready = core->s_axi_rready = core->m_axis_tready = 1;
  for (core->aresetn = 0; now < 4;) tick();
  core->aresetn = 1;

  std::vector<uint32_t> words;
  for (uint32_t head[4]; fread(head, 4, 4, stdin) == 4;) {
    auto [operation, first, second, length] = head;
    words.resize(length);
    if (fread(words.data(), 4, length, stdin) != length) break;
    core->s_axi_awaddr = core->s_axi_araddr = operation <= READ ? first : 0;
    switch (operation) {
      case WRITE:
        for (uint32_t word : words) {
          core->s_axi_wdata = word, core->s_axi_wvalid = 1;
          access(core->s_axi_awvalid, core->s_axi_awready, core->s_axi_bvalid, core->s_axi_bresp);
        }
        continue;
      case SAVE:
        saved.clear();
        for (auto* each : variables) saved.emplace_back((char*)each->datap(), each->totalSize());
        continue;
      case RESTORE:
        for (size_t at = 0; at < saved.size(); at++) saved[at].copy((char*)bytes(at), -1);
        core->eval();
        continue;
      case UPSET: upset = {first, second, words[0], 1}; continue;
      case LIST: answer.assign(names.begin(), names.end()); break;
      case READ:
        while (second--)
          access(core->s_axi_arvalid, core->s_axi_arready, core->s_axi_rvalid, core->s_axi_rresp);
        break;
      case EXCHANGE: exchange(core, words, first, second);
    }
    uint32_t reply[] = {std::exchange(failure, OK), uint32_t(answer.size())};
    fwrite(reply, 4, 2, host), fwrite(answer.data(), 4, answer.size(), host), fflush(host);
    answer.clear();
  }
  _exit(0);
}
