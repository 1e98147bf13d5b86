// From a command line to Loaded: the user's files, and then the linker's own sections.
#include "link/arm/check/secure_entries.h"
#include "link/output/build_id.h"
#include "link/output/comment.h"
#include "link/phases.h"

namespace piggy::link {
namespace {

Loaded load_objects(const Options& options, const FileReader& read, Diagnostics& diagnostics) {
  Loader loader(options, read, diagnostics);
  if (!overlay::wants_runtime(options.overlays, loader.so_far().symbols)) {
    return {std::move(loader).finish()};
  }
  const arm::Processor processor = arm::processor_of(loader.so_far().inputs);
  for (Object& object : overlay::runtime_objects(processor.cortex)) loader.add(std::move(object));
  Loaded loaded{std::move(loader).finish()};
  loaded.runtime =
      overlay::adopt_runtime(options.overlays, processor, loaded.inputs, loaded.symbols);
  for (const std::string& path : options.overlays.profiles) {
    loaded.profiles.push_back(overlay::read_profile(path, read));
    loaded.inputs.paths.push_back(path);
  }
  return loaded;
}

}  // namespace

Loaded load(const Options& options, const FileReader& read, Diagnostics& diagnostics) {
  Loaded loaded = load_objects(options, read, diagnostics);
  Inputs& inputs = loaded.inputs;
  arm::refuse_secure_entries(inputs, loaded.symbols);
  loaded.attributes = arm::merge_attributes(inputs, options.arm, diagnostics);
  loaded.makers = std::make_unique<Makers>(loaded.attributes.core, options);

  const FileId own = inputs.synthetic_file();
  if (const Bytes& content = loaded.attributes.section; !content.empty()) {
    const SectionId id = inputs.add(arm::attributes_section(loaded.attributes, own));
    loaded.makers->fixed.emplace_back(id, content);
  }
  if (const Bytes note = build_id_note(options); !note.empty()) {
    loaded.build_id = inputs.add(build_id_section(note, own));
    loaded.makers->fixed.emplace_back(loaded.build_id, note);
  }
  inputs.apply(loaded.makers->got.create(inputs, loaded.symbols));
  loaded.comment_probe = inputs.add(comment_probe(own));
  return loaded;
}

}  // namespace piggy::link
