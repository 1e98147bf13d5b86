// What the commands say of one part of a file, to people and to programs.
#pragma once

#include <string>
#include <vector>

#include "cli/report.h"
#include "image/nest/nest.h"

namespace piggy::cli {

struct PartFacts {
  std::string kind;                // one word for JSON: "uimage", "xz"
  std::string title;               // "uImage \"Linux-6.1\""
  std::vector<std::string> lines;  // not yet printable()
  Json::Fields fields;
};

PartFacts facts_of(const image::Part& part);

// The kind and the title of what a scan found in a stream.
PartFacts content_facts(image::Kind kind);

}  // namespace piggy::cli
