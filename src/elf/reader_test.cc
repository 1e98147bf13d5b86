#include "elf/reader.h"

#include <gmock/gmock.h>

#include <random>

#include "base/error.h"
#include "elf/attributes.h"
#include "support/scratch.h"

namespace piggy::elf {
namespace {

Bytes link_program(const std::string& tools, const std::string& order) {
  const test::Scratch scratch;
  scratch.write("a.s", tools.starts_with("arm") ? ".cpu cortex-a7\n" : "");
  scratch.write("b.s", ".globl start\nstart: nop\n.data\nvalue: .word 1\n.bss\n.space 32\n");
  scratch.write("a.ld",
                "ENTRY(start) SECTIONS { .text 0x1000 : { *(.text) }"
                " .data 0x8000 : AT(0x1100) { *(.data) } .bss : { *(.bss) } }");
  scratch.must(tools + "as " + order + " a.s b.s -o a.o && " + tools + "ld -n " + order +
               " -T a.ld a.o -o a");
  return scratch.read("a");
}

TEST(Elf, ReadsAllFourLayouts) {
  for (const std::string tools : {"arm-linux-gnueabihf-", "aarch64-linux-gnu-"}) {
    for (const std::string order : {"-EL", "-EB"}) {
      SCOPED_TRACE(tools + order);
      const Bytes bytes = link_program(tools, order);
      const File file = read_elf(bytes);
      EXPECT_EQ(file.machine, file.is_64_bit ? Machine::aarch64 : Machine::arm);
      EXPECT_EQ(file.order, order == "-EL" ? std::endian::little : std::endian::big);
      EXPECT_EQ(file.entry, 0x1000U);
      ASSERT_NE(file.section(".data"), nullptr);
      EXPECT_EQ(file.section(".data")->address, 0x8000U);
      EXPECT_EQ(file.section(".data")->load_address, 0x1100U);
      EXPECT_TRUE(file.section(".bss")->content.empty());
      EXPECT_EQ(value_of(read_symbols(file), "value"), 0x8000U);
      EXPECT_EQ(value_of(read_symbols(file), "absent"), std::nullopt);
      if (file.is_64_bit) continue;
      EXPECT_EQ(read_attributes(file).number(Tag::cpu_arch), kArchV7);
      EXPECT_EQ(read_attributes(file).texts.at(Tag::cpu_name), "Cortex-A7");
    }
  }
}

TEST(Elf, RefusesAFileCutAtAnyLength) {
  const Bytes bytes = link_program("arm-linux-gnueabihf-", "-EL");
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(read_elf(ByteView(bytes.data(), size)), Error) << size;
  }
}

TEST(Elf, ReadsOrRefusesDamagedFiles) {
  const Bytes bytes = link_program("arm-linux-gnueabihf-", "-EL");
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 5000; ++round) {
    Bytes damaged = bytes;
    for (int count = 0; count < 3; ++count) damaged[random() % damaged.size()] = random();
    try {
      const File file = read_elf(damaged);
      read_symbols(file);
      read_attributes(file);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(500), testing::Lt(5000)));
}

}  // namespace
}  // namespace piggy::elf
