#include "boot/rehearsal/remedy.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "boot/rehearsal/steps.h"

namespace piggy::boot {
namespace {

constexpr Knob kKnobs[] = {Knob::load, Knob::file, Knob::tree, Knob::initrd};
constexpr Address kSearchedInBank = kGiB;
constexpr Address kSearchedClosely = 128 * kMiB;

Layout turned(Layout layout, Knob knob, Address address) {
  if (knob == Knob::load) layout.load = address;
  if (knob == Knob::file) layout.file = address;
  if (knob == Knob::tree) layout.tree = Range::sized(address, layout.tree.size());
  if (knob == Knob::initrd) layout.initrd = Range::sized(address, layout.initrd.size());
  return layout;
}

Address address_of(const Layout& layout, Knob knob) {
  if (knob == Knob::load) return layout.load.value_or(0);
  if (knob == Knob::file) return layout.file.value_or(0);
  return knob == Knob::tree ? layout.tree.start : layout.initrd.start;
}

size_t count(const Trace& trace, Knob knob, Severity least) {
  return std::ranges::count_if(trace.findings, [&](const Finding& finding) {
    return finding.knob == knob && finding.diagnostic.severity >= least;
  });
}

// What to ask of a new address, from the most that can be hoped for.
enum class Aim { flawless, boots, boots_after_later_changes };

bool meets(Aim aim, Knob knob, const Trace& before, const Trace& after) {
  const Severity least = aim == Aim::flawless ? Severity::note : Severity::error;
  if (count(after, knob, least) != 0) return false;
  for (const Knob fixed : {Knob::none, Knob::environment}) {
    if (count(after, fixed, Severity::error) > count(before, fixed, Severity::error)) return false;
  }
  return std::ranges::all_of(kKnobs, [&](Knob other) {
    if (aim == Aim::boots_after_later_changes && other > knob) return true;
    return count(after, other, Severity::error) <= count(before, other, Severity::error) &&
           count(after, other, least) <= count(before, other, least);
  });
}

// The lowest round address that will do. Only the kernel itself is sent below its own end, since
// firmware often lives there unannounced.
std::optional<Address> search(const Subject& subject, const std::vector<Scenario>& scenarios,
                              const Layout& layout, Knob knob, Aim aim, const Trace& before) {
  const bool is_entry = knob == (layout.load ? Knob::load : Knob::file);
  const bool is_kernel = is_entry && (!subject.stub || subject.is_arm64);
  Address offset = is_kernel ? subject.text_offset.value_or(kUsualTextOffset) : 0;
  if (is_kernel && knob == Knob::file && subject.container)
    offset -= subject.container->data.origin();
  for (const Range& bank : scenarios.front().ram) {
    const Address end = stub::lower(bank.end, stub::sum(bank.start, kSearchedInBank));
    for (Address round = stub::round_up(bank.start, kMiB); round < end;
         round = stub::sum(round, round - bank.start < kSearchedClosely ? kMiB : 16 * kMiB)) {
      const Address address = round + offset;
      const Trace after = rehearse(subject, scenarios, turned(layout, knob, address));
      if ((is_kernel || address >= after.kernel.end) && meets(aim, knob, before, after))
        return address;
    }
  }
  return std::nullopt;
}

// In a device tree's source, <20008000> is decimal.
std::string slip_in(Address address, const Banks& ram) {
  const std::string digits = std::to_string(address);
  Address as_hex = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), as_hex, 16);
  if (ram.containing(address) != nullptr || ram.containing(as_hex) == nullptr) return "";
  return fmt::format("{:#x} is {} in decimal: was 0x{} meant? Or ", address, digits, digits);
}

std::string change_of(Knob knob, Address address, const Subject& subject) {
  if (knob == Knob::load) {
    return fmt::format("give the kernel the load and entry address {:#x}", address);
  }
  const std::string file = subject.container ? subject.container->name
                           : subject.stub    ? kZImage
                                             : kImage;
  return fmt::format("load the {} at {:#x}",
                     knob == Knob::file   ? file
                     : knob == Knob::tree ? kTree
                                          : kInitrd,
                     address);
}

}  // namespace

Remedies find_remedies(const Subject& subject, const std::vector<Scenario>& scenarios,
                       Layout layout) {
  Remedies remedies;
  // Errors come first, so that mending them never rests on following lesser advice. They come
  // twice, since a stub that halted hides what would have followed.
  for (const Severity least : {Severity::error, Severity::error, Severity::note}) {
    for (const Knob knob : kKnobs) {
      const Trace before = rehearse(subject, scenarios, layout);
      if (count(before, knob, least) == 0 || remedies.contains(knob)) continue;
      if (knob == Knob::file && layout.is_in_flash) continue;
      for (const Aim aim : {Aim::flawless, Aim::boots, Aim::boots_after_later_changes}) {
        if (aim != Aim::flawless && least != Severity::error) break;
        const std::optional<Address> address =
            search(subject, scenarios, layout, knob, aim, before);
        if (!address) continue;
        remedies[knob] = *address;
        layout = turned(layout, knob, *address);
        break;
      }
    }
  }
  return remedies;
}

std::string help_for(const Finding& finding, const Subject& subject,
                     const std::vector<Scenario>& scenarios, const Layout& layout,
                     const Remedies& remedies) {
  if (!finding.diagnostic.help.empty()) return finding.diagnostic.help;
  if (finding.knob == Knob::environment) {
    return "U-Boot chose the place; steer it with bootm_size, or with fdt_high and initrd_high";
  }
  if (remedies.contains(finding.knob)) {
    return slip_in(address_of(layout, finding.knob), scenarios.front().ram) +
           change_of(finding.knob, remedies.at(finding.knob), subject);
  }
  Layout mended = layout;
  std::string changes;
  for (const auto& [knob, address] : remedies) {
    mended = turned(mended, knob, address);
    changes += (changes.empty() ? "" : ", and ") + change_of(knob, address, subject);
  }
  const Severity severity = finding.diagnostic.severity;
  if (count(rehearse(subject, scenarios, mended), finding.knob, severity) == 0) return changes;
  if (severity != Severity::error) return "";
  return subject.fixed_address && finding.knob == Knob::none
             ? "the stub has a fixed kernel address; see that it was built for this board"
             : "no address in this RAM will do; see that --ram is right, or make the files smaller";
}

}  // namespace piggy::boot
