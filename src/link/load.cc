// From a command line to Loaded: the user's files, and then the linker's own sections.
#include "link/lto/optimise.h"
#include "link/output/build_id.h"
#include "link/output/comment.h"
#include "link/phases.h"

namespace piggy::link {
namespace {

// The manager's files must be the last.
Loaded finish_with_runtime(Loader&& loader, const Options& options, const FileReader& read) {
  if (options.relocatable || !overlay::wants_runtime(options.overlays, loader.so_far().symbols)) {
    return {std::move(loader).finish()};
  }
  if (options.position_independent) {
    throw UsageError("the overlay manager cannot go with -pie",
                     "link for the address at which the program runs");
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

Loaded load_objects(const Options& options, const FileReader& read, lto::Compiler* compiler,
                    Diagnostics& diagnostics) {
  const Diagnostics at_first = diagnostics;
  const auto admit = [&](Object object, const script::Script& script) {
    return lto::admit(std::move(object), script, options, compiler);
  };
  Loader loader(options, read, admit, diagnostics);
  lto::optimise(loader, options, compiler, at_first, diagnostics);
  arm::GatewayPlan plan;
  if (!options.relocatable && !diagnostics.has_errors())
    plan = arm::plan_gateways(loader.so_far(), options, read, diagnostics);
  if (plan.object) loader.add(std::move(*plan.object));

  Loaded loaded = finish_with_runtime(std::move(loader), options, read);
  loaded.gateways = std::move(plan.gateways);
  return loaded;
}

void dissolve_groups(Inputs& inputs) {
  for (ObjectFile& file : inputs.files) file.groups.clear();
  for (InputSection& section : inputs.sections) section.next_in_group = kNone;
}

}  // namespace

Loaded load(const Options& options, const FileReader& read, lto::Compiler* compiler,
            Diagnostics& diagnostics) {
  Loaded loaded = load_objects(options, read, compiler, diagnostics);
  Inputs& inputs = loaded.inputs;
  if (options.relocatable && (options.dissolve_groups || loaded.script->force_group_allocation))
    dissolve_groups(inputs);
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
  if (!options.relocatable) inputs.apply(loaded.makers->got.create(inputs, loaded.symbols));
  if (auto& moving = loaded.makers->moving) inputs.apply(moving->create(inputs, loaded.symbols));
  loaded.comment_probe = inputs.add(comment_probe(own));
  return loaded;
}

}  // namespace piggy::link
