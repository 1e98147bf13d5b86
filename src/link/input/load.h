// Reads the scripts and the inputs of a link, and resolves its symbols.
//
// Order matters as it does to GNU ld: an archive gives only the members that define what is wanted
// at its place on the command line, and a group of archives is searched until it gives no more.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "link/arm/abi/default_script.h"
#include "link/input/files.h"
#include "link/input/inputs.h"
#include "link/input/object.h"
#include "link/input/symbols.h"
#include "link/options/options.h"
#include "script/script.h"

namespace piggy::link {

// For a symbol that stayed undefined, an archive that has it but was searched too early.
using MissedSymbols = std::map<SymbolId, std::string>;

struct Objects {
  std::unique_ptr<script::Script> script;
  Inputs inputs;
  SymbolTable symbols;
  MissedSymbols missed;
};

class Loader {
 public:
  using AdmitUnder = std::function<Object(Object, const script::Script&)>;

  // Reads all that the options and the scripts name.
  Loader(const Options& options, const FileReader& read, AdmitUnder admit,
         Diagnostics& diagnostics);
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;
  ~Loader();

  const Objects& so_far() const { return objects_; }
  bool is_assigned_by_script(SymbolId id) const;

  // For link-time optimisation. The link starts again with just these files, and symbols keep their
  // ids. No archive is to supply those that are `withheld`.
  void restart(const std::vector<InputFile>& files, std::span<const SymbolId> withheld);
  // Takes what is now wanted from all archives so far, and then from these: paths, or -lNAME.
  void search_again(const std::vector<std::string>& archives);

  // One of the linker's own, which comes after the user's.
  void add(Object object);
  // Gives the common symbols their room, and adds the file that owns the linker's sections.
  Objects finish() &&;

 private:
  class Reading;

  Objects objects_;
  std::unique_ptr<Reading> reading_;
};

DefaultScript default_script_for(const Options& options);

// The name given by -e or by ENTRY; it may be a number instead.
std::optional<std::string> entry_name(const Options& options, const script::Script& script);

}  // namespace piggy::link
