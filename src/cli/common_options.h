// Options that several commands have.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "boot/timing/cores.h"
#include "cli/options.h"
#include "compress/codecs.h"
#include "job/u_boot/fit.h"

namespace piggy::cli {

Option input_operand(std::string name, Field field, std::string help);
// --offset and --length. They must come after the option that names the input.
Options part_options(job::InputFile& input);
Options part_options(std::vector<job::InputFile>& inputs);  // of the first
Option output_option(std::string& path, std::string help);
Option best_option(bool& best);
Option configuration_option(std::optional<std::string>& name);
Option trusted_key_option(job::InputFile& key);

// Their names, as "a, b or c".
std::string codecs_that(bool (*qualifies)(const compress::CodecFacts&));
// The choices and the help list every codec. `store` gets a name.
Option codec_option(std::function<void(const Value&)> store);
// --codec and --best, for a `payload` that U-Boot unpacks.
Options packing_options(job::Packing& packing, std::string_view payload);

// --core and --mhz
Options core_options(const boot::Core*& core, std::optional<unsigned>& mhz);

// --load, --entry and --name
Options header_options(job::HeaderSettings& settings);
// `prefix` goes before the names: in `build`, --dtb and --initrd belong to the zImage.
Options fit_options(job::FitSettings& settings, const std::string& prefix);

}  // namespace piggy::cli
