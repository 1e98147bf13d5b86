#include "link/output/groups.h"

#include <algorithm>

namespace piggy::link {

std::vector<OutputGroup> find_groups(const Addresses& addresses) {
  const Inputs& inputs = addresses.inputs();
  std::vector<OutputGroup> groups;
  for (FileId file = 0; file < inputs.files.size(); ++file) {
    for (const SectionGroup& each : inputs.files[file].groups) {
      OutputGroup group{{file, each.signature}, each.flags};
      inputs.for_each_member(each.member, [&](SectionId id) {
        if (inputs.sections[id].is_live())
          group.members.push_back(addresses.layout().inputs[id].output);
      });
      std::ranges::sort(group.members);
      if (!group.members.empty()) groups.push_back(std::move(group));
    }
  }
  return groups;
}

}  // namespace piggy::link
