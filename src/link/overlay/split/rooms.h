// The pieces of the section, and the RAM that a split of them takes.
//
// Veneers for range lie with their callers, so they count. How many there are depends on the split.
#pragma once

#include "link/overlay/split/search.h"
#include "link/overlay/split/staying.h"

namespace piggy::link::overlay {

class Pieces {
 public:
  // `leaving` are the inputs that go to another output section.
  Pieces(const Subject& subject, const Staying& staying, const std::vector<SectionId>& leaving);

  const std::vector<Piece>& all() const { return pieces_; }
  // kNone if it is not being split.
  uint32_t of(SectionId id) const { return piece_of_[id]; }

  Rooms measure(const Partition& partition) const;

 private:
  // The bytes that a call takes, if it goes to the manager and if it goes straight to its callee.
  struct Exit {
    const Call* call = nullptr;
    uint32_t callee = 0;  // any number that tells callees apart
    uint8_t by_manager = 0, straight = 0;
  };

  void add_exit(const Call& call, uint32_t manager);

  const Subject& subject_;
  const std::vector<FunctionId> loaders_;
  std::vector<Piece> pieces_;
  std::vector<uint32_t> piece_of_;  // by section
  std::vector<Exit> exits_;
  uint32_t scripts_own_ = 0;  // what the script puts between the inputs
};

}  // namespace piggy::link::overlay
