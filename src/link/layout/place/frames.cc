#include "link/layout/place/frames.h"

#include <algorithm>
#include <map>
#include <string>

#include "link/input/referent.h"

namespace piggy::link {
namespace {

constexpr std::string_view kFramesName = ".eh_frame";
// A record starts with its length, the distance back to its common record, and its code's address.
constexpr uint32_t kWord = 4;
constexpr uint32_t kCodeField = 8;

bool is_end_mark(const FrameRecord& record) { return record.bytes.size() == kWord; }

// Rewrites the sections of one list, which lie back to back.
class FrameEditor {
 public:
  FrameEditor(const SymbolTable& symbols, const Inputs& inputs, uint32_t alignment, Edits& edits)
      : symbols_(symbols), inputs_(inputs), alignment_(alignment), edits_(edits) {}

  // After this, no record can point back to those that came before.
  void forget() { commons_.clear(); }

  void edit(SectionId id, bool is_last) {
    const std::vector<FrameRecord> records = frame_records(inputs_, id);
    const InputSection& section = inputs_.sections[id];
    if (records.empty() || has_inner_label(id)) return section.size == 0 ? void() : forget();

    std::vector<bool> stays(records.size());
    for (size_t index = 0; index < records.size(); ++index) {
      const FrameRecord& record = records[index];
      if (is_end_mark(record)) stays[index] = is_last;
      if (describes_live_code(record)) stays[index] = stays[record.common] = true;
    }
    std::vector<uint32_t> places(records.size());
    for (size_t index = 0; index < records.size(); ++index) {
      const FrameRecord& record = records[index];
      if (!stays[index]) continue;
      const uint32_t place = start_ + content_.size();
      if (record.common == kNone && !is_end_mark(record)) {
        places[index] = commons_.try_emplace(key_of(record), place).first->second;
        if (places[index] != place) continue;
      }
      copy(record);
      if (record.common != kNone) set_word(latest_ + kWord, place + kWord - places[record.common]);
    }
    if (!is_last) pad();
    store(id);
  }

 private:
  bool has_inner_label(SectionId id) const {
    const ObjectFile& file = inputs_.files[inputs_.sections[id].file];
    for (uint32_t index = 1; index < file.symbols.size(); ++index) {
      const SymbolEntry& symbol = file.symbols[index];
      if (symbol.value != 0 && file.section_of(index) == id &&
          !arm::is_mapping_symbol(file.name_of(symbol))) {
        return true;
      }
    }
    return false;
  }

  bool describes_live_code(const FrameRecord& record) const {
    if (record.common == kNone) return false;
    if (record.code == kNone) return true;
    if (inputs_.sections[record.code].size == 0) return false;
    const SymbolId global = referent_of(inputs_, symbols_, record.relocations[0].symbol).global;
    return inputs_.sections[record.code].is_live() &&
           (global == kNone || symbols_[global].section == record.code);
  }

  // Equal for records with the same bytes and the same personality routine.
  std::string key_of(const FrameRecord& record) const {
    std::string key(record.bytes.text());
    for (const Relocation relocation : record.relocations) {
      key += bytes_of(identity_of(inputs_, symbols_, relocation.symbol)).text();
    }
    return key;
  }

  void copy(const FrameRecord& record) {
    latest_ = content_.size();
    append(content_, record.bytes);
    for (Relocation relocation : record.relocations) {
      relocation.offset += latest_ - record.offset;
      relocations_.push_back(relocation);
    }
  }

  // Zeros between two sections would end the list, so the last record takes them in.
  void pad() {
    if (content_.empty()) return;
    pad_to_multiple(content_, alignment_);
    set_word(latest_, content_.size() - latest_ - kWord);
  }

  void set_word(uint32_t offset, uint32_t value) {
    overwrite(content_, offset, bytes_of(Le32(value)));
  }

  void store(SectionId id) {
    start_ += content_.size();
    edits_.rewrites.push_back({id, std::exchange(content_, {}), std::exchange(relocations_, {})});
  }

  const SymbolTable& symbols_;
  const Inputs& inputs_;
  uint32_t alignment_;
  Edits& edits_;
  std::map<std::string, uint32_t> commons_;  // where each is, counted from the start of the list
  uint32_t start_ = 0;                       // the same for the section that is being rewritten
  Bytes content_;
  std::vector<Relocation> relocations_;
  uint32_t latest_ = 0;  // the offset of the last record in content_
};

}  // namespace

std::vector<FrameRecord> frame_records(const Inputs& inputs, SectionId id) {
  const InputSection& section = inputs.sections[id];
  if (section.name != kFramesName || section.fate == Fate::dropped) return {};
  Relocations rest = inputs.relocations_of(section);
  for (size_t index = 1; index < rest.size(); ++index) {
    if (rest[index].offset < rest[index - 1].offset) return {};
  }
  std::vector<FrameRecord> records;
  for (uint32_t offset = 0; offset < section.content.size();) {
    if (!section.content.holds(offset, kWord)) return {};
    const uint64_t size = uint64_t{kWord} + section.content.read<Le32>(offset);
    if (size % kWord != 0 || !section.content.holds(offset, size)) return {};
    size_t count = 0;
    for (; count < rest.size() && rest[count].offset < offset + size; ++count) {
      if (rest[count].offset < offset + kCodeField || rest[count].offset > offset + size - kWord) {
        return {};
      }
    }
    FrameRecord record{offset, section.content.slice(offset, size), rest.slice(0, count)};
    rest = rest.from(count);

    if (const uint32_t back = is_end_mark(record) ? 0 : record.bytes.read<Le32>(kWord).value()) {
      const uint32_t place = offset + kWord - back;
      const auto common = std::ranges::lower_bound(records, place, {}, &FrameRecord::offset);
      if (common == records.end() || common->offset != place || common->common != kNone ||
          is_end_mark(*common) || count == 0 ||
          record.relocations[0].offset != offset + kCodeField) {
        return {};
      }
      record.common = common - records.begin();
      record.code = inputs.files[section.file].section_of(record.relocations[0].symbol.index);
    }
    records.push_back(record);
    offset += size;
  }
  return records;
}

Edits edit_frames(const Placement& placement, const Inputs& inputs, const SymbolTable& symbols,
                  bool is_partial) {
  Edits edits;
  for (const PlacedSection& output : placement.sections) {
    if (output.name != kFramesName) continue;
    SectionId last = kNone;
    output.for_each_list([&](const InputList& list) {
      for (const SectionId id : list.sections) last = inputs.sections[id].is_live() ? id : last;
    });
    const bool may_have_gaps = output.statement != nullptr && output.statement->input_alignment;
    output.for_each_list([&](const InputList& list) {
      FrameEditor editor(symbols, inputs, output.alignment, edits);
      for (const SectionId id : list.sections) {
        if (!inputs.sections[id].is_live()) continue;
        if (may_have_gaps || is_partial) editor.forget();
        editor.edit(id, id == last);
      }
    });
  }
  return edits;
}

}  // namespace piggy::link
