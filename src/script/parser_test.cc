#include "script/parser.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/scratch.h"

namespace piggy::script {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Script parsed(const std::string& text) {
  Script script;
  parse(script, {"a.ld", text});
  return script;
}

std::string error_in(const std::string& text) {
  return test::error_of([&] { parsed(text); });
}

std::string expression(const std::string& text) {
  return to_string(std::get<Assignment>(parsed("x = " + text + ";").statements[0]).value);
}

OutputSection section(const std::string& text) {
  return std::get<OutputSection>(parsed("SECTIONS { " + text + " }").statements[0]);
}

std::string description(const std::string& text) {
  return to_string(std::get<InputSections>(section(".a : { " + text + " }").commands[0]));
}

constexpr const char* kBoard = R"(/* Плата 板 */
OUTPUT_FORMAT("elf32-littlearm", "elf32-bigarm", "elf32-littlearm")
OUTPUT_ARCH(arm) ENTRY(Reset_Handler) SEARCH_DIR(.) EXTERN(a b, c)
GROUP(libc.a, -lm AS_NEEDED(x.a))
MEMORY {
  FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 64K
  RAM (w !rx) : org = 0x20000000 len = 1M
}
REGION_ALIAS("ROM", FLASH);
PHDRS { text PT_LOAD FILEHDR PHDRS FLAGS(5); note PT_NOTE AT(4); }
SECTIONS {
  .text : ALIGN(4) { KEEP(*(.vectors)) *(.text .text.*) LONG(0) . = ALIGN(8); } >ROM :text =0xff
  /DISCARD/ : { *(.note*) }
  OVERLAY 0x100 : NOCROSSREFS AT(0x200) { .ov-1 { *(.a) } .ov2 { *(.b) } =1 } >RAM
  ASSERT(. < 0x100, "too large")
}
NOCROSSREFS_TO(.text .ov2)
)";

TEST(ScriptParser, ReadsEveryCommand) {
  const Script script = parsed(kBoard);
  EXPECT_EQ(script.entry.value_or(Name{}).text, "Reset_Handler");
  EXPECT_THAT(script.externs, ElementsAre("a", "b", "c"));
  ASSERT_EQ(script.inputs.at(0).files.size(), 3);
  EXPECT_EQ(script.inputs[0].files[1].text, "-lm");
  EXPECT_EQ(script.regions.at(1).attributes, MemoryRegion::kData);
  EXPECT_EQ(script.regions[1].negated_attributes, MemoryRegion::kReadOnly | MemoryRegion::kCode);
  EXPECT_EQ(script.regions[1].length.number, 1 << 20);
  EXPECT_TRUE(script.segments.at(0).holds_file_header);
  EXPECT_TRUE(script.no_cross_references.at(0).only_to_first);

  ASSERT_EQ(script.statements.size(), 4);
  EXPECT_EQ(std::get<OutputSection>(script.statements[0]).commands.size(), 4);
  EXPECT_TRUE(std::get<OutputSection>(script.statements[1]).discards());
  const auto& overlay = std::get<Overlay>(script.statements[2]);
  EXPECT_EQ(overlay.members.size(), 2);
  EXPECT_EQ(to_string(overlay.load_symbols.at(1)),
            "PROVIDE (__load_stop_ov1 = (LOADADDR (.ov-1) + SIZEOF (.ov-1)))");
}

TEST(ScriptParser, OperatorsBindAsInC) {
  EXPECT_EQ(expression("a||b&&c|d^e&f==g<h<<i+j*-k"),
            "(a || (b && (c | (d ^ (e & (f == (g < (h << (i + (j * -k))))))))))");
  EXPECT_EQ(expression("a - b - c"), "((a - b) - c)");
  EXPECT_EQ(expression("a ? b : c ? d : e"), "(a ? b : (c ? d : e))");
  EXPECT_EQ(expression("size/2"), "(size / 0x2)");
  EXPECT_EQ(expression("ALIGN(\"a-b\", 4)"), "ALIGN (a-b, 0x4)");
}

TEST(ScriptParser, ReadsEverySpellingOfANumber) {
  for (const char* text : {"4096", "0x1000", "0X1000", "$1000", "1000h", "010000", "10000o", "4k",
                           "4K", "0x4K", "4096d", "1000000000000b"}) {
    EXPECT_EQ(expression(text), "0x1000") << text;
  }
  EXPECT_EQ(expression("0x1b"), "0x1b");
  EXPECT_EQ(expression("add"), "add");
  for (const char* text : {"08", "4KB", "0x1000UL", "0x10000000000000000"}) {
    EXPECT_THAT(error_in(std::string("x = ") + text + ";"), HasSubstr("is not a number")) << text;
  }
}

TEST(ScriptParser, ReadsInputDescriptions) {
  for (const char* text :
       {"*(.text .text.*)", "main.o", "*libc.a:*.o(COMMON)", ":a.o(.x)", "dir/*(.text.[a-c]?)",
        "EXCLUDE_FILE(a.o b.a:) *(.x)", "SORT_BY_NAME(*)(.x)",
        "*(SORT_BY_ALIGNMENT(SORT_BY_NAME(EXCLUDE_FILE(a.o) .x)) SORT_NONE(.y))"}) {
    EXPECT_EQ(description(text), text);
  }
}

TEST(ScriptParser, TellsAnAddressFromAType) {
  EXPECT_EQ(section(".a (NOLOAD) : {}").type, SectionType::no_load);
  EXPECT_FALSE(section(".a (NOLOAD) : {}").address);
  EXPECT_TRUE(section(".a (base) : {}").address);
  EXPECT_EQ(section(".a base (COPY) : {}").type, SectionType::not_allocated);
  EXPECT_TRUE(section(".a (READONLY (TYPE = SHT_NOTE)) : {}").elf_type);
}

TEST(ScriptParser, NeedsNoSpaces) {
  const OutputSection tight = section(".a:{x=.;.+=4;*(.b)}>RAM AT>ROM:text=0x00ff");
  EXPECT_EQ(tight.name, ".a");
  EXPECT_EQ(to_string(std::get<Assignment>(tight.commands.at(1))), ". = (. + 0x4)");
  EXPECT_EQ(tight.destination.load_region.value_or(Name{}).text, "ROM");
  EXPECT_THAT(tight.destination.fill.value_or(Fill{}).spelled_bytes, ElementsAre(0, 0xff));
}

TEST(ScriptParser, ReadsFilesAsEditorsSaveThem) {
  const Script script = parsed("\xef\xbb\xbf# 1 \"a.S\"\r\nx\xc2\xa0= 1;\r\ny = 2;\r\n\x1a");
  EXPECT_EQ(script.statements.size(), 2);
  EXPECT_THAT(error_in(std::string("\xff\xfex\0", 4)), HasSubstr("UTF-16"));
}

TEST(ScriptParser, PointsAtTheFault) {
  EXPECT_EQ(error_in("SECTIONS {\r\n\t/* é */ .a : { x = 1 }\r\n}"),
            "error: a.ld:2:23: expected ';' after the assignment, found '}'\n"
            "  /* é */ .a : { x = 1 }\n"
            "                       ^\n");
  EXPECT_THAT(error_in("x = 1; // one"), HasSubstr("a.ld:1:8: a linker script has no // comments"));
  EXPECT_THAT(error_in("\n /* open"), HasSubstr("a.ld:2:2: this comment has no end"));
  EXPECT_THAT(error_in("SECTIONS { .a : { *(.a) .b : { } }"), HasSubstr("inside another"));
  EXPECT_THAT(error_in("SECTIONS { .a : (NOLOAD) { } }"), HasSubstr("goes before the colon"));
  EXPECT_THAT(error_in("SECTIONS { .a : AT(1) { } AT>ROM }"), HasSubstr("both a load address"));
}

TEST(ScriptParser, ACutScriptIsAnErrorOrAShorterScript) {
  const std::string text = kBoard;
  for (size_t size = 0; size < text.size(); ++size) {
    const std::string cut = text.substr(0, size);
    const std::string error = error_in(cut);
    const bool is_open =
        std::count(cut.begin(), cut.end(), '{') > std::count(cut.begin(), cut.end(), '}');
    if (is_open || !error.empty()) {
      EXPECT_THAT(error, HasSubstr("error: a.ld:")) << cut;
    }
  }
}

TEST(ScriptParser, IncludesFromLibraryFoldersAnywhere) {
  const test::Scratch scratch;
  scratch.write("regions.ld", "RAM : o = 0, l = 1");
  scratch.write("inputs.ld", "*(.a)\n*(.b)");
  scratch.write("bad.ld", "\nx = ;");
  const std::vector<std::string> folders = {scratch.path()};
  Script script;
  parse(script,
        {"a.ld", "MEMORY { INCLUDE regions.ld } SECTIONS { .a : { INCLUDE \"inputs.ld\" } }"},
        folders);
  EXPECT_EQ(script.regions.size(), 1);
  EXPECT_EQ(std::get<OutputSection>(script.statements.at(0)).commands.size(), 2);
  EXPECT_THAT(test::error_of([&] { parse_file(script, "bad.ld", folders); }),
              HasSubstr("bad.ld:2:5: expected an expression"));
  EXPECT_THAT(error_in("INCLUDE absent.ld"), HasSubstr("a.ld:1:9: cannot find the script"));
}

TEST(ScriptParser, RefusesEndlessNesting) {
  const auto nested = [](int depth) {
    return "x = " + std::string(depth, '(') + "1" + std::string(depth, ')') + ";";
  };
  EXPECT_EQ(error_in(nested(kMaxNesting)), "");
  EXPECT_THAT(error_in(nested(kMaxNesting + 1)), HasSubstr("nested more than 256 deep"));
  EXPECT_THAT(error_in("x = " + std::string(1 << 20, '~')), HasSubstr("nested more than 256"));
  std::string sum = "x = 1";
  for (int i = 0; i < 100000; ++i) sum += "+1";
  EXPECT_THAT(error_in(sum), HasSubstr("more than 4096 operators"));

  const test::Scratch scratch;
  scratch.write("self.ld", "INCLUDE " + scratch.path("self.ld"));
  EXPECT_THAT(error_in("INCLUDE " + scratch.path("self.ld")), HasSubstr("nested more than 256"));
}

TEST(ScriptParser, ReadsADefinitionFromTheCommandLine) {
  Script script;
  parse_definition(script, "top=base+4K");
  EXPECT_EQ(to_string(std::get<Assignment>(script.statements.at(0))), "top = (base + 0x1000)");
  EXPECT_THAT(test::error_of([&] { parse_definition(script, "top"); }), HasSubstr("--defsym:1:1"));
}

}  // namespace
}  // namespace piggy::script
