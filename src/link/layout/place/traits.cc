#include "link/layout/place/traits.h"

namespace piggy::link {
namespace {

bool is_debug_name(std::string_view name) {
  return name.starts_with(".debug") || name.starts_with(".zdebug") || name.starts_with(".stab") ||
         name.starts_with(".line") || name.starts_with(".gnu.linkonce.wi.") || name == ".gdb_index";
}

}  // namespace

Traits traits_of(const InputSection& section) {
  const bool loaded = section.is_allocated() && section.has_content();
  Traits traits = 0;
  if (section.is_allocated()) traits |= trait::kAllocated;
  if (section.has_content()) traits |= trait::kContent;
  if (loaded) traits |= trait::kLoaded;
  if (!section.is_writable()) traits |= trait::kReadOnly;
  if (section.is_code()) traits |= trait::kCode;
  if (loaded && !section.is_code()) traits |= trait::kData;
  if (section.is_thread_local()) traits |= trait::kThreadLocal;
  if (!section.is_allocated() && is_debug_name(section.name)) traits |= trait::kDebug;
  return traits;
}

}  // namespace piggy::link
