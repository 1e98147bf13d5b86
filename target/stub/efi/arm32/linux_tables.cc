#include "stub/efi/arm32/linux_tables.h"

namespace piggy::stub::efi {
namespace {

constexpr Guid kGlobalVariables = {
    0x8be4df61, 0x93ca, 0x11d2, {0xaa, 0x0d, 0x00, 0xe0, 0x98, 0x03, 0x2b, 0x8c}};
constexpr Guid kShimVariables = {
    0x605dab50, 0xe046, 0x4300, {0xab, 0xb6, 0x3d, 0xd8, 0x10, 0xdd, 0x8b, 0x23}};
constexpr Guid kConsoleDevice = {
    0xd3b36f2c, 0xd551, 0x11d4, {0x9a, 0x46, 0x00, 0x90, 0x27, 0x3f, 0xc1, 0x4d}};

struct Reservations {
  static constexpr Guid kName = {
      0x888eb0c6, 0x8ede, 0x4ff5, {0xa8, 0xf0, 0x9a, 0xee, 0x5c, 0xb9, 0x77, 0xc2}};
  uint32_t capacity, count;
  uint64_t next;
};

struct Seed {
  static constexpr Guid kName = {
      0x1ce1e5bc, 0x7ceb, 0x42f2, {0x81, 0xe5, 0x8a, 0xad, 0xf1, 0x80, 0xf5, 0x7b}};
  uint32_t size;
  uint8_t bytes[32];
};

// Linux's screen_info.
struct Screen {
  static constexpr Guid kName = {
      0xe03fc20a, 0x85dc, 0x406e, {0xb9, 0x0e, 0x4a, 0xb5, 0x02, 0x37, 0x1d, 0x95}};
  struct Channel {
    uint8_t bits, position;
  };
  uint8_t for_text[15];
  uint8_t kind;
  uint16_t font_height, width, height, depth;
  uint32_t address, size, unused;
  uint16_t line_size;
  Channel channels[4];
  uint16_t for_vesa[2], pages, attributes;
  uint16_t capabilities[2], high_address[2];
  uint8_t more[130];  // newer kernels read the monitor's description from here
};
static_assert(offsetof(Screen, channels) == 0x26 && offsetof(Screen, high_address) == 0x3a);

template <class Table>
void install(const Firmware& firmware, const Table& table) {
  void* copy = nullptr;
  if (firmware.boot().allocate_pool(MemoryType::reclaimable, sizeof table, &copy) != kSuccess) {
    return;
  }
  __builtin_memcpy(copy, &table, sizeof table);
  firmware.boot().install_table(&Table::kName, copy);
}

void install_seed(const Firmware& firmware) {
  auto* const random = firmware.any<RandomNumbers>();
  // A loader's seed holds what it has saved from earlier runs.
  if (random == nullptr || firmware.table(Seed::kName) != nullptr) return;
  Seed seed = {sizeof seed.bytes};
  if (random->get(random, nullptr, seed.size, seed.bytes) == kSuccess) install(firmware, seed);
  for (volatile uint8_t& byte : seed.bytes) byte = 0;
}

// The console's frame buffer, or else the first.
const Graphics::Mode* find_frame_buffer(const Firmware& firmware) {
  constexpr uint32_t kByProtocol = 2;
  Handle* handles = nullptr;
  size_t count = 0;
  if (firmware.boot().locate_handles(kByProtocol, &Graphics::kName, nullptr, &count, &handles) !=
      kSuccess) {
    return nullptr;
  }
  const Graphics::Mode* found = nullptr;
  for (size_t i = 0; i < count; ++i) {
    const auto* const graphics = firmware.protocol<Graphics>(handles[i]);
    if (graphics == nullptr || graphics->mode->picture->pixels >= Graphics::Pixels::no_frame_buffer)
      continue;
    void* nothing = nullptr;
    const bool is_console =
        firmware.boot().handle_protocol(handles[i], &kConsoleDevice, &nothing) == kSuccess;
    if (found == nullptr || is_console) found = graphics->mode;
    if (is_console) break;
  }
  firmware.boot().free_pool(static_cast<void*>(handles));
  return found;
}

uint32_t mask_of(const Graphics::Picture& picture, uint32_t channel) {
  if (picture.pixels == Graphics::Pixels::masked) return picture.masks[channel];
  const bool is_swapped = picture.pixels == Graphics::Pixels::bgr && channel % 2 == 0;
  return 0xffU << 8 * (is_swapped ? 2 - channel : channel);
}

void install_screen(const Firmware& firmware) {
  const Graphics::Mode* const mode = find_frame_buffer(firmware);
  if (mode == nullptr) return;
  const Graphics::Picture& picture = *mode->picture;
  constexpr uint8_t kEfiFrameBuffer = 0x70;
  constexpr uint16_t kNeedsNoQuirks = 1;
  constexpr uint16_t kHasHighAddress = 2;
  const auto high = static_cast<uint32_t>(mode->frame_buffer >> 32);
  Screen screen = {
      .kind = kEfiFrameBuffer,
      .width = static_cast<uint16_t>(picture.width),
      .height = static_cast<uint16_t>(picture.height),
      .address = static_cast<uint32_t>(mode->frame_buffer),
      .pages = 1,
      .capabilities = {high != 0 ? uint16_t{kNeedsNoQuirks | kHasHighAddress} : kNeedsNoQuirks},
      .high_address = {static_cast<uint16_t>(high), static_cast<uint16_t>(high >> 16)}};
  for (uint32_t i = 0; i < 4; ++i) {
    Screen::Channel& channel = screen.channels[i];
    for (uint32_t mask = mask_of(picture, i); mask != 0; mask >>= 1) {
      ++((mask & 1) != 0 ? channel.bits : channel.position);
    }
    screen.depth += channel.bits;
  }
  screen.line_size = static_cast<uint16_t>(picture.pixels_a_line * screen.depth / 8);
  screen.size = screen.line_size * picture.height;
  install(firmware, screen);
}

struct Switch {
  Status status;
  uint32_t attributes;
  uint8_t value;
};

Switch read_switch(const Firmware& firmware, const char16_t* name, const Guid& vendor) {
  Switch read = {};
  size_t size = sizeof read.value;
  read.status =
      firmware.system().runtime->get_variable(name, &vendor, &read.attributes, &size, &read.value);
  return read;
}

}  // namespace

SecureBoot secure_boot_of(const Firmware& firmware) {
  const Switch secure = read_switch(firmware, u"SecureBoot", kGlobalVariables);
  if (secure.status != kSuccess && secure.status != kNotFound) return SecureBoot::unknown;
  if (secure.value == 0 || read_switch(firmware, u"SetupMode", kGlobalVariables).value == 1) {
    return SecureBoot::off;
  }
  // The owner may have told shim to check nothing. It repeats that in a variable that is not
  // stored; a stored one could come from any program that Linux has run.
  constexpr uint32_t kIsStored = 1;
  const Switch unchecked = read_switch(firmware, u"MokSBStateRT", kShimVariables);
  const bool is_waived = unchecked.status == kSuccess && (unchecked.attributes & kIsStored) == 0 &&
                         unchecked.value == 1;
  return is_waived ? SecureBoot::off : SecureBoot::on;
}

void install_linux_tables(const Firmware& firmware) {
  install(firmware, Reservations{});
  install_seed(firmware);
  install_screen(firmware);
}

}  // namespace piggy::stub::efi
