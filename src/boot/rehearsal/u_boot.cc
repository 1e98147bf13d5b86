// What U-Boot's bootz, booti and bootm do before they jump, in their order: place the kernel, then
// the ramdisk, then the tree. Nothing is moved out of the way first. A plain loader only loads.
#include <fmt/core.h>

#include "base/text.h"
#include "boot/rehearsal/steps.h"
#include "boot/rehearsal/u_boot_memory.h"

namespace piggy::boot {
namespace {

constexpr Address kTreePadding = 0x3000;  // CONFIG_SYS_FDT_PAD, which it takes to be free
constexpr Address kUsualTreeEdits = 512;  // memory, initrd and version, but not the command line

class Boot {
 public:
  Boot(const Subject& subject, const Layout& layout, Memory& memory)
      : subject_(subject),
        layout_(layout),
        scenario_(memory.scenario()),
        memory_(memory),
        own_(memory),
        payload_name_(subject.stub ? kZImage : kImage) {}

  std::optional<Entry> run() {
    load_files();
    std::optional<Entry> entry = Entry{layout_.file.value_or(0), Knob::file, layout_.is_in_flash};
    if (subject_.container) {
      entry = bootm(*subject_.container);
    } else if (scenario_.u_boot) {
      entry = subject_.is_arm64 ? booti(*entry) : bootz(*entry);
    }
    if (entry && scenario_.edits_tree) {
      place_initrd();
      place_tree();
    }
    if (has_moved_) memory_.end_stage("placed");
    if (subject_.container) memory_.release(subject_.container->name);
    for (const Loadable& loadable : loadables()) memory_.release(loadable.name);
    return entry;
  }

 private:
  bool is_from(Release release) const { return scenario_.u_boot >= release; }

  std::span<const Loadable> loadables() const {
    if (!subject_.container) return {};
    return subject_.container->loadables;
  }

  std::optional<uint64_t> variable(const char* name) const {
    if (!scenario_.loader.environment) return std::nullopt;
    const std::optional<uint64_t> value = scenario_.loader.environment->number(name);
    return value ? std::optional(*value & all_ones()) : std::nullopt;
  }
  Address all_ones() const { return subject_.is_arm64 ? UINT64_MAX : UINT32_MAX; }

  std::nullopt_t refuse(Knob knob, std::string message, const std::vector<Region>& evidence = {},
                        std::string help = {}) {
    memory_.report(Severity::error, knob, std::move(message), evidence, std::move(help));
    return std::nullopt;
  }

  Range in_file(ByteView part) const {
    if (!layout_.file) return {};
    return Range::sized(stub::sum(*layout_.file, part.origin()), part.size());
  }

  void load(const Region& region) {
    own_.write(region);
    if (is_from(kRemembersFiles)) own_.reserve(region.range);
  }

  void load_files() {
    if (layout_.file) {
      // A plain loader that takes a compressed Image unpacks it as it loads.
      const bool is_unpacked = subject_.is_compressed && !scenario_.u_boot;
      const Region file = {
          subject_.container ? subject_.container->name : payload_name_,
          Range::sized(*layout_.file, is_unpacked ? subject_.payload.size() : subject_.file_size),
          Knob::file};
      layout_.is_in_flash ? memory_.keep_in_flash(file) : load(file);
    }
    load({kTree, layout_.tree, Knob::tree});
    load({kInitrd, layout_.initrd, Knob::initrd});
    for (const Loadable& loadable : loadables()) {
      load({loadable.name, Range::sized(loadable.load, loadable.size)});
    }
    memory_.end_stage("loaded");
  }

  // A plain copy may overlap its source. A decoder is safe only if it never catches up with its
  // input.
  void check_unpacking(const std::string& name, const Range& stream, const Region& output) {
    if (!stream.overlaps(output.range)) return;
    const bool catches_up = output.range.end >= stream.end || output.range.start >= stream.start;
    memory_.report(
        catches_up ? Severity::error : Severity::warning, Knob::file,
        fmt::format("the {} {} over itself", name, catches_up ? "unpacks" : "may unpack"),
        {output, {"its compressed data", stream}});
  }

  // Both commands reserve this much, and compare it with the two other files.
  void claim(const char* command, const Range& claimed, Knob knob) {
    own_.reserve(claimed);
    check_reservable({payload_name_, claimed, knob});
    if (!is_from(kRefusesOverlaps)) return;
    for (const char* name : {kTree, kInitrd}) {
      const Region* part = memory_.find(name);
      if (part == nullptr || part->is_overwritten) continue;
      // The older test is off by one for the tree.
      const bool touches = part->knob == Knob::tree && !is_from(kBootmAlignsImage) &&
                           part->range.end == claimed.start;
      if (!touches && !part->range.overlaps(claimed)) continue;
      refuse(part->knob,
             fmt::format("U-Boot's {} refuses the {}, which {} the size in the {}'s header",
                         command, name, touches ? "touches" : "lies within", payload_name_),
             {*part, {"claimed by the header", claimed}});
    }
  }

  void check_reservable(const Region& region) {
    const Range* reserved = memory_.board().reserved.overlapping(region.range);
    if (reserved == nullptr || scenario_.loader.release < kRefusesReservedMemory) return;
    refuse(region.knob, fmt::format("U-Boot refuses to run the {} in reserved memory", region.name),
           {region, {"reserved", *reserved}});
  }

  std::optional<Entry> bootz(const Entry& entry) {
    if (subject_.stub && subject_.stub_offset == 0) {
      claim("bootz", Range::sized(entry.address, subject_.stub->size), entry.knob);
    } else if (scenario_.loader.kind == Loader::Kind::u_boot) {
      return refuse(Knob::none, "U-Boot's bootz takes only a file that starts with a zImage", {},
                    "wrap this one with piggy uimage, and start it with bootm");
    }
    return entry;
  }

  Address aligned_place(Address address, bool may_stay) const {
    const Address offset = subject_.text_offset.value_or(0);
    const Address base = may_stay && subject_.header.runs_anywhere
                             ? address - stub::lower(address, offset)
                             : memory_.ram().begin()->start;
    return stub::sum(stub::round_up(base, 2 * kMiB), offset);
  }

  // The copy is as long as the header says, bss and all.
  Entry align_arm64(const Entry& entry) {
    const Address aligned =
        aligned_place(entry.address, !entry.is_in_flash && is_from(kBootiLeavesImage));
    if (aligned == entry.address) return entry;
    memory_.release(payload_name_);
    const Address size = std::max<Address>(subject_.header.size, subject_.payload.size());
    own_.write({std::string("moved ") + payload_name_, Range::sized(aligned, size), entry.knob});
    memory_.release(std::string("moved ") + payload_name_);
    memory_.keep({payload_name_, Range::sized(aligned, subject_.payload.size()), entry.knob});
    has_moved_ = true;
    return {aligned, entry.knob};
  }

  // It is unpacked to a place of the environment's, and copied back.
  bool unpack_for_booti(const Entry& entry) {
    if (!subject_.is_codec_for_u_boot) {
      refuse(Knob::none, "U-Boot's booti unpacks none of xz, armz and lz4's legacy container", {},
             "make the file with piggy compress --for u-boot");
      return false;
    }
    if (scenario_.loader.environment) {
      const std::optional<Address> place = variable("kernel_comp_addr_r");
      if (!place || variable("kernel_comp_size").value_or(0) < subject_.file_size ||
          variable("kernel_comp_size") < subject_.payload.size() / 10) {
        refuse(Knob::none, "U-Boot's booti is not set up to unpack this Image", {},
               "set kernel_comp_addr_r to free RAM, and kernel_comp_size to at least the size of "
               "the file and a tenth of the Image");
        return false;
      }
      constexpr const char* kName = "Image at kernel_comp_addr_r";
      own_.write({kName, Range::sized(*place, subject_.payload.size())});
      memory_.release(kName);
    }
    memory_.release(payload_name_);
    own_.write({payload_name_, Range::sized(entry.address, subject_.payload.size()), entry.knob});
    has_moved_ = true;
    return true;
  }

  std::optional<Entry> booti(const Entry& loaded) {
    if (subject_.is_compressed && !unpack_for_booti(loaded)) return std::nullopt;
    const Entry entry = align_arm64(loaded);
    if (entry.address != loaded.address && !loaded.is_in_flash &&
        scenario_.loader.kind == Loader::Kind::unknown) {
      // Many boards load at 0x80000 and count on booti; the middle of a page looks like a slip.
      const bool is_usual = loaded.address % stub::kPageSize == 0;
      memory_.report(is_usual ? Severity::warning : Severity::error, entry.knob,
                     fmt::format("an arm64 Image cannot run at {:#x}; U-Boot's booti moves it to "
                                 "{:#x}, but other loaders do not",
                                 loaded.address, entry.address));
    }
    claim("booti", Range::sized(entry.address, subject_.header.size), entry.knob);
    return entry;
  }

  void check_length(const Container& container) {
    const uint64_t size = subject_.payload.size();
    const std::optional<uint64_t> given = scenario_.loader.bootm_length;
    const uint64_t limit = given.value_or(subject_.is_arm64 ? 64 * kMiB : 8 * kMiB);
    if (size <= limit) return;
    memory_.report(given ? Severity::error : Severity::warning, Knob::none,
                   fmt::format("the kernel {} {} bytes, and U-Boot stops at {}{}",
                               container.is_compressed ? "unpacks to" : "to be copied has",
                               with_commas(size), human_size(limit), given ? "" : " by default"),
                   {},
                   given ? "raise its CONFIG_SYS_BOOTM_LEN"
                         : "give its CONFIG_SYS_BOOTM_LEN with --bootm-len");
  }

  // The buffer's size is guessed from the stream's, and at first nothing held the decoder to it.
  std::optional<Entry> allocate_buffer(const Container& container) {
    constexpr const char* kHelp = "give the kernel a load address, and the type kernel";
    if (!is_from(kBootmAlignsImage)) {
      return refuse(Knob::none, "U-Boot cannot start a compressed kernel_noload", {}, kHelp);
    }
    const Address factor = is_from(kBoundsNoloadBuffer) ? 8 : 4;
    const Address size = align_up(factor * container.data.size(), kMiB);
    if (subject_.payload.size() > size) {
      return refuse(Knob::none,
                    fmt::format("the kernel unpacks to {}, but U-Boot's buffer for this "
                                "kernel_noload has {}",
                                human_size(subject_.payload.size()), human_size(size)),
                    {}, kHelp);
    }
    const Range buffer = own_.allocate(size, 2 * kMiB);
    if (buffer.empty()) return refuse(Knob::none, "U-Boot finds no room to unpack the kernel");
    return Entry{buffer.start};
  }

  std::optional<Entry> choose_load_address(const Container& container) {
    if (layout_.load) return Entry{*layout_.load, Knob::load};
    if (!container.has_addresses && !is_from(kBoundsNoloadBuffer)) {
      return refuse(Knob::none, "U-Boot wants a load and an entry even of a kernel_noload", {},
                    "add load = <0> and entry = <0> to the image");
    }
    if (container.is_compressed) return allocate_buffer(container);
    const Address data = in_file(container.data).start;
    if (subject_.is_arm64 && is_from(kNoloadGoesToStartOfRam) && !is_from(kBootmAlignsImage)) {
      return Entry{aligned_place(data, false), Knob::file};
    }
    return Entry{data, Knob::file, layout_.is_in_flash};
  }

  // From here on, all that is needed of the file is what still lies in it.
  void keep_companions(const Container& container) {
    memory_.release(container.name);
    const Range tree = in_file(container.tree.bytes);
    const bool is_in_heap =
        container.tree.is_compressed ||
        (tree.start % 8 != 0 && container.name == "FIT" && is_from(kAlignsFitsTree));
    if (layout_.tree.empty() && !is_in_heap) memory_.keep({kTree, tree, Knob::file});
    if (layout_.initrd.empty())
      memory_.keep({kInitrd, in_file(container.ramdisk.bytes), Knob::file});
  }

  std::optional<Entry> bootm(const Container& container) {
    if (!scenario_.u_boot) {
      return refuse(Knob::none, fmt::format("a plain loader does not open a {}", container.name),
                    {}, "check the kernel that piggy unpack takes out, or give --loader u-boot");
    }
    const std::optional<Entry> entry = choose_load_address(container);
    if (!entry) return std::nullopt;
    const Range data = in_file(container.data);
    const Region payload = {payload_name_, Range::sized(entry->address, subject_.payload.size()),
                            entry->knob};
    const bool stays = layout_.file && entry->address == data.start && !container.is_compressed;
    const bool covers_file =
        !stays && layout_.file &&
        payload.range.overlaps(Range::sized(*layout_.file, subject_.file_size));
    // U-Boot resets the board if the kernel covers any of a FIT.
    if (!covers_file || container.name != "FIT") keep_companions(container);
    if (stays) {
      memory_.keep(payload);
    } else {
      if (container.is_compressed && container.name != "FIT") {
        check_unpacking(container.name, data, payload);
      }
      if (layout_.load || !is_from(kBoundsNoloadBuffer)) check_length(container);
      own_.write(payload);
      has_moved_ = true;
    }
    // After a uImage has covered itself, the rest of this step is skipped.
    if (covers_file) return entry;
    // It is the load address that is reserved, not where the Image then goes.
    own_.reserve(payload.range);
    check_reservable(payload);
    if (subject_.is_arm64 && is_from(kBootmAlignsImage)) return align_arm64(*entry);
    return Entry{entry->address, entry->knob, stays && layout_.is_in_flash};
  }

  // Returns the part if it stays where it is. Otherwise it has been moved or forgotten.
  std::optional<Region> relocate(const char* name, const char* limit_name, Address padding) {
    const Region* found = memory_.find(name);
    if (found == nullptr) return std::nullopt;
    const Region part = *found;
    const std::optional<Address> limit = variable(limit_name);
    if (scenario_.loader.environment ? limit == all_ones() : part.knob != Knob::file) {
      own_.reserve(part.range);
      return part;
    }
    memory_.release(name);
    if (!scenario_.loader.environment) return std::nullopt;

    const Address ceiling = limit == 0 ? all_ones() : limit.value_or(own_.end_of_boot_map());
    const Range room = own_.allocate(part.range.size() + padding, stub::kPageSize, ceiling);
    if (room.empty()) {
      return refuse(Knob::environment, fmt::format("U-Boot finds no room for the {}", name));
    }
    const Address size = padding == 0 ? room.size() : size_of_edited_tree(room);
    own_.write({name, Range::sized(room.start, size), Knob::environment});
    has_moved_ = true;
    return std::nullopt;
  }

  void place_initrd() { relocate(kInitrd, "initrd_high", 0); }

  // U-Boot takes a tree's padding off, and lets it end at a page. Older ones then add some more.
  Address size_of_edited_tree(const Range& room) const {
    constexpr Address kForInitrd = 0x80;
    const Address content =
        scenario_.tree_content != 0 ? scenario_.tree_content : room.size() - kTreePadding;
    const Address end =
        stub::sum(room.start, content + kUsualTreeEdits + scenario_.command_line.size());
    return stub::round_up(end, stub::kPageSize) - room.start +
           (memory_.find(kInitrd) != nullptr ? kForInitrd : 0);
  }

  void place_tree() {
    const Region* source = memory_.find(kTree);
    const Address alignment = is_from(kAlignsFitsTree) ? 8 : 4;
    if (source != nullptr && source->range.start % alignment != 0 && source->knob == Knob::tree) {
      refuse(source->knob, fmt::format("the DTB is at {:#x}, but must be at a multiple of 8",
                                       source->range.start));
    }
    for (const Range& range : memory_.board().reserved) own_.reserve(range);
    std::optional<Region> tree = relocate(kTree, "fdt_high", kTreePadding);
    if (!tree || tree->is_overwritten) return;
    const Range room = Range::sized(tree->range.start, tree->range.size() + kTreePadding);
    const Range edited = Range::sized(room.start, size_of_edited_tree(room));
    constexpr const char* kGrowth = "room that U-Boot adds to the DTB";
    memory_.release(kTree);
    own_.write({kGrowth, {tree->range.end, edited.end}, tree->knob});
    memory_.release(kGrowth);
    memory_.keep({kTree, edited, tree->knob});
  }

  const Subject& subject_;
  const Layout& layout_;
  const Scenario& scenario_;
  Memory& memory_;
  UBootMemory own_;
  const char* payload_name_;
  bool has_moved_ = false;
};

}  // namespace

std::optional<Entry> run_loader(const Subject& subject, const Layout& layout, Memory& memory) {
  std::optional<Entry> entry = Boot(subject, layout, memory).run();
  if (!entry) return entry;
  // A load address has been reviewed with its container.
  if (entry->address % 4 != 0 && entry->knob == Knob::file) {
    memory.report(Severity::error, entry->knob,
                  fmt::format("ARM code cannot run at {:#x}", entry->address));
  }
  entry->address = stub::sum(entry->address, subject.stub_offset);
  return entry;
}

}  // namespace piggy::boot
