// The QEMU 7.2 plug-in behind tools/cachemeter. It passes every data access through the caches of
// each model and every jump through a branch predictor, and prints the counts at the kernel's
// entry.
//
// Its arguments are entry=HEX, passes=N (the visits to the entry that come before the kernel's),
// and model=NAME for each model.
#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <deque>

#include "boot/timing/caches.h"

// Debian ships no header for plug-ins, so these are the calls that are used.
extern "C" {
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*)(uint64_t, void*));
void qemu_plugin_register_vcpu_tb_exec_cb(void* block, void (*)(unsigned, void*), int flags,
                                          void* data);
void qemu_plugin_register_vcpu_mem_cb(void* instruction,
                                      void (*)(unsigned, uint32_t, uint64_t, void*), int flags,
                                      int kinds, void* data);
size_t qemu_plugin_tb_n_insns(const void* block);
uint64_t qemu_plugin_tb_vaddr(const void* block);
void* qemu_plugin_tb_get_insn(const void* block, size_t index);
uint64_t qemu_plugin_insn_vaddr(const void* instruction);
size_t qemu_plugin_insn_size(const void* instruction);
bool qemu_plugin_mem_is_store(uint32_t access);
}

namespace piggy::boot {
namespace {

// Instructions that run in a row.
struct Block {
  uint64_t start = 0, end = 0, instructions = 0;
};

// Guesses each block's successor from its address and the last few jumps.
class Predictor {
 public:
  bool foresees(uint64_t from, uint64_t to) {
    Guess& guess = guesses_[((from >> 1) ^ (history_ & 0x3f) << 6) % kGuesses];
    history_ = history_ << 1 ^ __builtin_parityll(to);
    if (guess.next == to) {
      if (guess.confidence < 2) ++guess.confidence;
      return true;
    }
    if (guess.confidence == 0) {
      guess.next = to;
    } else {
      --guess.confidence;
    }
    return false;
  }

 private:
  static constexpr size_t kGuesses = 4096;
  struct Guess {
    uint64_t next = 0;
    int confidence = 0;
  };
  Guess guesses_[kGuesses];
  uint64_t history_ = 0;
};

struct ModelledCore {
  const CycleModel* model;
  Caches caches;
};

// QEMU's callbacks have no place for a context.
struct {
  uint64_t entry = 0, passes = 0;
  std::vector<ModelledCore> cores;
  std::deque<Block> blocks;
  Block last;
  Predictor predictor;
  Execution run;
} meter;

[[noreturn]] void report() {
  const Execution& run = meter.run;
  for (const auto& [model, caches] : meter.cores) {
    const Misses& misses = caches.misses();
    const Cycles cycles = model->cycles(run, misses);
    std::printf(R"({"cycles": %.0f, "instructions": %.0f, "mispredictions": %.0f, )"
                R"("l2_hits": %.0f, "streamed_lines": %.0f, "scattered_lines": %.0f, )"
                R"("written_lines": %.0f, "accesses": %.0f, "taken_branches": %.0f, )"
                R"("waiting_cycles": %.0f, "model": "%s"})"
                "\n",
                cycles.total(), run.instructions, run.mispredictions, misses.l2_hits,
                misses.streamed_lines, misses.scattered_lines, misses.written_lines, run.accesses,
                run.taken_branches, cycles.waiting, model->name.data());
  }
  _exit(std::fflush(stdout) == 0 ? 0 : 1);
}

void on_access(unsigned /*cpu*/, uint32_t access, uint64_t address, void* /*data*/) {
  const bool is_store = qemu_plugin_mem_is_store(access);
  ++meter.run.accesses;
  for (ModelledCore& core : meter.cores) core.caches.access(address, is_store);
}

void on_block(unsigned /*cpu*/, void* data) {
  const Block& block = *static_cast<const Block*>(data);
  if (block.start == meter.entry && meter.passes-- == 0) report();
  meter.run.instructions += static_cast<double>(block.instructions);
  if (block.start != meter.last.end) ++meter.run.taken_branches;
  if (!meter.predictor.foresees(meter.last.start, block.start)) ++meter.run.mispredictions;
  meter.last = block;
}

void on_translation(uint64_t /*id*/, void* translated) {
  constexpr int kLoadsAndStores = 3;
  Block& block = meter.blocks.emplace_back();
  block.start = qemu_plugin_tb_vaddr(translated);
  block.instructions = qemu_plugin_tb_n_insns(translated);
  qemu_plugin_register_vcpu_tb_exec_cb(translated, on_block, 0, &block);
  for (size_t index = 0; index < block.instructions; ++index) {
    void* instruction = qemu_plugin_tb_get_insn(translated, index);
    qemu_plugin_register_vcpu_mem_cb(instruction, on_access, 0, kLoadsAndStores, nullptr);
    block.end = qemu_plugin_insn_vaddr(instruction) + qemu_plugin_insn_size(instruction);
  }
}

bool take_argument(const char* argument) {
  constexpr std::string_view kModel = "model=";
  const std::string_view text = argument;
  for (const CycleModel* model : kCycleModels) {
    if (!text.starts_with(kModel) || text.substr(kModel.size()) != model->name) continue;
    meter.cores.push_back({model, Caches(model->caches)});
    return true;
  }
  return std::sscanf(argument, "entry=%" SCNx64, &meter.entry) == 1 ||
         std::sscanf(argument, "passes=%" SCNu64, &meter.passes) == 1;
}

}  // namespace
}  // namespace piggy::boot

extern "C" {

int qemu_plugin_version = 1;

int qemu_plugin_install(uint64_t id, const void* /*info*/, int count, char** arguments) {
  for (int index = 0; index < count; ++index) {
    if (!piggy::boot::take_argument(arguments[index])) return 1;
  }
  qemu_plugin_register_vcpu_tb_trans_cb(id, piggy::boot::on_translation);
  return 0;
}
}
