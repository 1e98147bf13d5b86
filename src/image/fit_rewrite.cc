#include "image/fit_rewrite.h"

#include <fmt/core.h>
#include <libfdt.h>

#include <algorithm>

#include "base/limits.h"
#include "image/device_tree.h"

namespace piggy::image::fit {
namespace {

// libfdt moves nodes as it edits, so each is found again by its path.
class Editor {
 public:
  Editor(ByteView fit, size_t growth) : tree_(checked_tree(fit)) {
    if (tree_.size() + growth > INT32_MAX) {
      throw Error("the FIT's tree would be over its limit of 2 GiB",
                  "keep the data outside the tree");
    }
    tree_.resize(tree_.size() + growth);
    require(fdt_open_into(tree_.data(), tree_.data(), tree_.size()));
  }

  using Path = std::vector<std::string>;

  void set(const Path& path, const char* property, ByteView value) {
    require(fdt_setprop(tree_.data(), find(path), property, value.data(), value.size()));
  }
  void set_number(const Path& path, const char* property, uint64_t number) {
    if (number > UINT32_MAX) throw Error("the FIT would be over its limit of 4 GiB");
    set(path, property, bytes_of(Be32(number)));
  }
  void remove(const Path& path, const char* property) {
    const int result = fdt_delprop(tree_.data(), find(path), property);
    if (result != -FDT_ERR_NOTFOUND) require(result);
  }

  size_t packed_size() const {
    return fdt_off_dt_strings(tree_.data()) + fdt_size_dt_strings(tree_.data());
  }

  // Pads the tree to `size`.
  Bytes finish(size_t size) {
    tree_.resize(packed_size());
    tree_.resize(size);
    fdt_set_totalsize(tree_.data(), size);
    return std::move(tree_);
  }

 private:
  static int require(int result) {
    if (result < 0) throw Error(fmt::format("the FIT cannot be edited ({})", fdt_strerror(result)));
    return result;
  }

  // libfdt would take "kernel@1" for "kernel", if it came first.
  int find(const Path& path) const {
    int node = 0;
    for (const std::string& name : path) {
      node = require(fdt_subnode_offset(tree_.data(), node, name.c_str()));
      while (name != fdt_get_name(tree_.data(), node, nullptr)) {
        node = require(fdt_next_subnode(tree_.data(), node));
      }
    }
    return node;
  }

  Bytes tree_;
};

// Returns whether any had a value.
bool drop_values(Editor& editor, Editor::Path path, const std::vector<Signature>& signatures) {
  path.emplace_back();
  for (const Signature& signature : signatures) {
    path.back() = signature.node;
    for (const char* property : {"value", "hashed-nodes", "hashed-strings"})
      editor.remove(path, property);
  }
  return std::ranges::any_of(signatures, &Signature::has_value);
}

void drop_signatures(Editor& editor, const Fit& fit, const std::vector<NewData>& changes,
                     Diagnostics& diagnostics) {
  std::vector<std::string> changed;
  std::vector<std::string> lost;
  for (const NewData& change : changes) {
    const Image& image = fit.images[change.index];
    changed.push_back(image.name);
    if (drop_values(editor, {"images", image.name}, image.signatures)) {
      lost.push_back(fmt::format("of the image \"{}\"", image.name));
    }
  }
  for (const Configuration& each : fit.configurations) {
    const std::vector<std::string> names = each.images();
    if (std::ranges::find_first_of(names, changed) != names.end() &&
        drop_values(editor, {"configurations", each.name}, each.signatures)) {
      lost.push_back(fmt::format("of the configuration \"{}\"", each.name));
    }
  }
  if (lost.empty()) return;
  diagnostics.add({Severity::warning,
                   "the FIT's signatures are lost, so a U-Boot that checks them will refuse it",
                   lost, "sign it again: piggy-mkimage -F -k KEYS FILE"});
}

void update(Editor& editor, const Image& image, const NewData& change) {
  const Editor::Path path = {"images", image.name};
  if (image.storage == Storage::embedded) editor.set(path, "data", change.data);
  if (const std::optional<std::string>& label = change.compression) {
    editor.set(path, "compression", ByteView(*label + '\0'));
  }
  for (const Checksum& each : image.hashes) {
    const std::optional<Bytes> value = hash(each.algorithm, change.data);
    if (!value) {
      throw Error(fmt::format("the image \"{}\" has a hash that piggy cannot compute: \"{}\"",
                              image.name, each.algorithm),
                  "make the FIT again with its vendor's mkimage");
    }
    editor.set({"images", image.name, each.covers}, "value", *value);
  }
}

// The images outside the tree keep their order, and what alignment they all had. The first also
// keeps its place, unless the tree has grown into it.
Bytes finish_with_outside_data(Editor& editor, ByteView old, const Fit& fit,
                               const std::vector<NewData>& changes, std::vector<size_t> outside) {
  const auto offset_of = [&](size_t index) -> size_t {
    return fit.images[index].data.begin() - old.begin();
  };
  std::ranges::stable_sort(outside, {}, offset_of);
  size_t all_offsets = 64 * kKiB;
  for (const size_t index : outside) all_offsets |= offset_of(index);
  const size_t alignment = std::max<size_t>(4, all_offsets & -all_offsets);

  const size_t needed = editor.packed_size();
  const size_t tree_size = needed <= fit.tree_size ? fit.tree_size : align_up(needed, alignment);
  const size_t start = align_up(std::max(offset_of(outside[0]), tree_size), alignment);
  Bytes data;
  for (const size_t index : outside) {
    const Image& image = fit.images[index];
    const auto change = std::ranges::find(changes, index, &NewData::index);
    const ByteView bytes = change != changes.end() ? change->data : image.data;
    pad_to_multiple(data, alignment);
    const size_t position = start + data.size();
    const Editor::Path path = {"images", image.name};
    if (image.storage == Storage::at_position) {
      editor.set_number(path, "data-position", position);
    } else {
      editor.set_number(path, "data-offset", position - align_up(tree_size, 4));
    }
    editor.set_number(path, "data-size", bytes.size());
    append(data, bytes);
  }
  Bytes file = editor.finish(tree_size);
  file.resize(start);
  append(file, data);
  return file;
}

}  // namespace

Bytes rewrite(ByteView old, const Fit& fit, const std::vector<NewData>& changes,
              Diagnostics& diagnostics) {
  constexpr size_t kRoomForProperty = 128;
  size_t growth = 0;
  for (const NewData& change : changes) {
    const Image& image = fit.images[change.index];
    growth += (image.hashes.size() + 2) * kRoomForProperty;
    if (image.storage == Storage::embedded) growth += change.data.size();
  }
  Editor editor(old, growth);
  for (const NewData& change : changes) update(editor, fit.images[change.index], change);
  drop_signatures(editor, fit, changes, diagnostics);

  std::vector<size_t> outside;
  for (size_t index = 0; index < fit.images.size(); ++index) {
    if (fit.images[index].storage != Storage::embedded) outside.push_back(index);
  }
  if (outside.empty()) return editor.finish(editor.packed_size());
  return finish_with_outside_data(editor, old, fit, changes, std::move(outside));
}

}  // namespace piggy::image::fit
