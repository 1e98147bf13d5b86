// The tables and protocols of the UEFI specification, as far as the stub uses them.
#pragma once

#include "stub/range.h"

namespace piggy::stub::efi {

using Handle = void*;
using Status = uintptr_t;

constexpr Status kSuccess = 0;
constexpr Status kErrorBit = ~(UINTPTR_MAX >> 1);
constexpr Status kLoadError = kErrorBit | 1;
constexpr Status kBufferTooSmall = kErrorBit | 5;
constexpr Status kOutOfResources = kErrorBit | 9;
constexpr Status kNotFound = kErrorBit | 14;

struct Guid {
  uint32_t first;
  uint16_t second, third;
  uint8_t rest[8];
};

enum class MemoryType : uint32_t {
  loader_code = 1,
  loader_data = 2,
  free = 7,
  reclaimable = 9,  // by ACPI's name; Linux leaves it alone
};
enum class Placement : uint32_t { anywhere, at_most, exactly };

enum MemoryAttribute : uint64_t {
  kWriteBack = 0x8,
  kNoExecution = 0x4000,
  kReadOnly = 0x20000,
  kUsedAtRuntime = uint64_t{1} << 63,
};

struct Region {
  MemoryType type;
  uint64_t start;
  uint64_t virtual_start;
  uint64_t pages;
  uint64_t attributes;
};

struct DevicePath {
  uint8_t type, subtype;
  uint16_t size;
};

using TableHeader = uint32_t[6];
using Unused = void*;

struct BootServices {
  TableHeader header;
  Unused priorities[2];
  Status (*allocate_pages)(Placement, MemoryType, size_t pages, uint64_t* address);
  Status (*free_pages)(uint64_t address, size_t pages);
  Status (*get_memory_map)(size_t* size, void* map, size_t* key, size_t* stride, uint32_t* version);
  Status (*allocate_pool)(MemoryType, size_t size, void** memory);
  Status (*free_pool)(void* memory);
  Unused events[6];
  Status (*install_protocol)(Handle*, const Guid*, uint32_t kind, void* protocol);
  Status (*reinstall_protocol)(Handle, const Guid*, void* old_protocol, void* protocol);
  Status (*uninstall_protocol)(Handle, const Guid*, void* protocol);
  Status (*handle_protocol)(Handle, const Guid*, void** protocol);
  Unused searches[3];
  Status (*locate_device_path)(const Guid*, const DevicePath**, Handle*);
  Status (*install_table)(const Guid*, void* table);
  Unused images[4];
  Status (*exit_boot_services)(Handle image, size_t key);
  Unused timers_and_drivers[9];
  Status (*locate_handles)(uint32_t how, const Guid*, void* key, size_t* count, Handle** handles);
  Status (*locate_protocol)(const Guid*, void* registration, void** protocol);
};

struct RuntimeServices {
  TableHeader header;
  Unused clock[4];
  Status (*set_virtual_addresses)(size_t size, size_t stride, uint32_t version, void* map);
  Unused convert_pointer;
  Status (*get_variable)(const char16_t* name, const Guid* vendor, uint32_t* attributes,
                         size_t* size, void* value);
};

struct TextOutput {
  Unused reset;
  Status (*write)(TextOutput*, const char16_t* text);
};

struct ConfigurationTable {
  Guid name;
  void* table;
};

struct SystemTable {
  TableHeader header;
  Unused vendor;
  uint32_t revision;
  Unused input_and_output_handles[3];
  TextOutput* output;
  Unused errors[2];
  RuntimeServices* runtime;
  BootServices* boot;
  size_t table_count;
  const ConfigurationTable* tables;
};

// Each protocol knows its name.

struct LoadedImage {
  static constexpr Guid kName = {
      0x5b1b31a1, 0x9562, 0x11d2, {0x8e, 0x3f, 0x00, 0xa0, 0xc9, 0x69, 0x72, 0x3b}};
  uint32_t revision;
  Unused parent_and_system[2];
  Handle device;
  Unused path[2];
  uint32_t options_size;
  const char16_t* options;
  void* start;
  uint64_t size;
};

struct File {
  uint64_t revision;
  Status (*open)(File* folder, File** file, const char16_t* path, uint64_t mode, uint64_t flags);
  Status (*close)(File*);
  Unused remove;
  Status (*read)(File*, size_t* size, void* to);
  Unused write;
  Status (*get_position)(File*, uint64_t* position);
  Status (*set_position)(File*, uint64_t position);
};

struct FileSystem {
  static constexpr Guid kName = {
      0x964e5b22, 0x6459, 0x11d2, {0x8e, 0x39, 0x00, 0xa0, 0xc9, 0x69, 0x72, 0x3b}};
  uint64_t revision;
  Status (*open_root)(FileSystem*, File** root);
};

struct LoadFile2 {
  static constexpr Guid kName = {
      0x4006c0c1, 0xfcb3, 0x403e, {0x99, 0x6d, 0x4a, 0x6c, 0x87, 0x24, 0xe0, 0x6d}};
  Status (*load)(LoadFile2*, const DevicePath*, bool to_boot, size_t* size, void* to);
};

struct MemoryAttributes {
  static constexpr Guid kName = {
      0xf4560cf6, 0x40ec, 0x4b4a, {0xa1, 0x92, 0xbf, 0x1d, 0x57, 0xd0, 0xb1, 0x89}};
  Unused get;
  Status (*set)(MemoryAttributes*, uint64_t start, uint64_t size, uint64_t attributes);
  Status (*clear)(MemoryAttributes*, uint64_t start, uint64_t size, uint64_t attributes);
};

struct RandomNumbers {
  static constexpr Guid kName = {
      0x3152bca5, 0xeade, 0x433d, {0x86, 0x2e, 0xc0, 0x1c, 0xdc, 0x29, 0x1f, 0x44}};
  Unused list_algorithms;
  Status (*get)(RandomNumbers*, const Guid* algorithm, size_t size, uint8_t* to);
};

struct Graphics {
  static constexpr Guid kName = {
      0x9042a9de, 0x23dc, 0x4a38, {0x96, 0xfb, 0x7a, 0xde, 0xd0, 0x80, 0x51, 0x6a}};
  enum class Pixels : uint32_t { rgb, bgr, masked, no_frame_buffer };
  struct Picture {
    uint32_t version, width, height;
    Pixels pixels;
    uint32_t masks[4];  // red, green, blue and unused
    uint32_t pixels_a_line;
  };
  struct Mode {
    uint32_t count, number;
    const Picture* picture;
    size_t picture_size;
    uint64_t frame_buffer;
  };
  Unused functions[3];
  const Mode* mode;
};

}  // namespace piggy::stub::efi
