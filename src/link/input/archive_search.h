// Takes from archives the members that the link wants, in GNU ld's order.
//
// That order comes of walking an archive's index again and again until a walk takes nothing, and a
// group's archives likewise. Done so, a chain of members that runs against the index costs a walk
// for each. Here a symbol that becomes wanted flags the entries that offer it, and a walk jumps
// from one flag to the next.
#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "link/input/library.h"
#include "link/input/resolve.h"

namespace piggy::link {

class ArchiveSearch {
 public:
  ArchiveSearch(Resolver& resolver, Inputs& inputs, const SymbolTable& symbols)
      : resolver_(resolver), inputs_(inputs), symbols_(symbols) {}

  // The library must stay where it is.
  void search(Library& library);
  void take_all(Library& library, unsigned threads);

  // As if all that have been searched were one group.
  void search_again();

  void start_group();
  void end_group();

  // The first archive that has the symbol and did not supply it; null if there is none.
  const Library* offering(std::string_view name) const;

 private:
  // An archive that has been searched. Shelves are numbered in that order.
  struct Shelf {
    Library* library = nullptr;
    std::set<uint32_t> flagged = {};  // entries of its index
  };
  struct Offer {
    uint32_t shelf = 0;
    uint32_t entry = 0;
    uint32_t next = kNone;  // an earlier offer of the same name
  };
  struct Group {
    struct Item {
      uint32_t index = 0;  // of a shelf or of an inner group
      bool is_group = false;
    };
    std::vector<Item> items;
    // For each shelf, the items that are it or hold it.
    std::unordered_map<uint32_t, std::vector<uint32_t>> places;
  };

  uint32_t shelve(Library& library);
  void flag(uint32_t shelf, uint32_t entry);
  void flag_what_is_newly_wanted();
  void walk(uint32_t shelf);
  void walk(const Group& group);
  void consider(Library& library, const Library::Entry& entry);
  bool initialises(const Library& library, const Library::Entry& entry);
  void take(Library& library, uint32_t member, Object object);

  Resolver& resolver_;
  Inputs& inputs_;
  const SymbolTable& symbols_;

  std::vector<Shelf> shelves_;
  std::unordered_map<const Library*, uint32_t> shelf_of_;
  SymbolTable offered_names_;
  std::vector<uint32_t> last_offer_;  // by the id in offered_names_
  std::vector<Offer> offers_;
  std::vector<uint32_t> woken_;  // a shelf is appended whenever it gets its first flag

  std::vector<Group> groups_;
  std::vector<uint32_t> open_groups_;
  // The variables that a member gives a value, once a common symbol has asked.
  std::map<std::pair<const Library*, uint32_t>, std::unordered_set<std::string>> variables_;
};

}  // namespace piggy::link
