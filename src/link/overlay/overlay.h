// Overlays that manage themselves. In a link that has the manager (runtime.h) there are three
// steps:
//
//   plan     once sections are placed: finds the overlays, checks the program and adds veneers
//   pack     once the layout has settled: compresses load images, which unsettles it again
//   finish   once it has been checked: fills in the veneers and the table
#pragma once

#include <functional>
#include <optional>

#include "link/overlay/analysis/members.h"
#include "link/overlay/runtime.h"
#include "link/overlay/summary.h"
#include "link/overlay/table.h"
#include "link/overlay/veneers.h"

namespace piggy::link::overlay {

using LayOut = std::function<Layout()>;

class Overlays {
 public:
  Overlays(const Options& options, const Runtime& runtime, Inputs& inputs, SymbolTable& symbols,
           Placement& placement, Diagnostics& diagnostics)
      : options_(options),
        runtime_(runtime),
        inputs_(inputs),
        symbols_(symbols),
        placement_(placement),
        diagnostics_(diagnostics) {}

  // `lay_out` must leave the relocations alone: they are about to change.
  void plan(const LayOut& lay_out, const std::optional<std::string>& entry);
  Layout pack(Layout layout, const LayOut& lay_out, const Render& render);
  // Returns the layout of the file, which has more sections than that of the program.
  Layout finish(const Layout& layout, const Render& render);

  Summary summarize(const Layout& layout) const;

 private:
  void route_calls(const Layout& layout, const std::optional<std::string>& entry);
  Layout pack_if_asked(Layout layout, const LayOut& lay_out, const Render& render);
  std::vector<Member*> members_to_pack(const Layout& layout);
  std::vector<SectionId> manager_sections(abi::OverlayCodec codec) const;
  uint32_t size_of(const std::vector<SectionId>& sections, bool in_flash) const;
  bool uses(std::string_view name) const {
    return used_symbols(runtime_, inputs_, symbols_)[symbols_.find(name)];
  }

  const Options& options_;
  const Runtime runtime_;
  Inputs& inputs_;
  SymbolTable& symbols_;
  Placement& placement_;
  Diagnostics& diagnostics_;

  Members members_;
  TableParts parts_;
  std::vector<Veneer> veneers_;
  std::vector<EvictingCall> evicting_calls_;
};

// For a link without the manager.
Summary summarize(const Layout& layout);

}  // namespace piggy::link::overlay
