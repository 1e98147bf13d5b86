#include "cli/products.h"

#include <fmt/core.h>

#include "base/text.h"

namespace piggy::cli {

Json::Fields facts_of(const image::Kernel& kernel) {
  return {{"release", kernel.release},
          {"cpu", image::name_of(kernel.cpu)},
          {"instruction_set", compress::name_of(kernel.code)},
          {"size", kernel.image.size()},
          {"text_offset", fmt::format("{:#x}", kernel.text_offset)},
          {"bss_size", kernel.bss_size},
          {"efi_entry", kernel.had_efi_entry}};
}

std::vector<Product> products_of(const job::MadeZImage& zimage) {
  std::string packing(compress::name_of(zimage.codec));
  if (zimage.filter != compress::Filter::none) {
    packing += fmt::format(" with the {} filter", compress::name_of(zimage.filter));
  }
  const job::Output& file = zimage.outputs.front();
  std::vector<Product> products = {
      {file.path,
       file.size(),
       fmt::format("{}, {} of the Image", packing, percentage(file.size(), zimage.image_size)),
       {{"codec", compress::name_of(zimage.codec)},
        {"filter", compress::name_of(zimage.filter)},
        {"check", zimage.checks_payload},
        {"efi_entry", zimage.has_efi_entry},
        {"stub_size", zimage.stub_size},
        {"payload_size", zimage.payload_size}}}};
  if (zimage.outputs.size() > 1) {
    products.push_back(
        {zimage.outputs[1].path, zimage.outputs[1].size(), "the stub, with symbols"});
  }
  return products;
}

std::vector<Product> products_of(const job::MadeUImage& uimage) {
  using image::uimage::Compression;
  using image::uimage::Type;
  const image::uimage::Header& header = uimage.header;
  const std::string name = header.name.substr(0, image::uimage::kMaxNameSize);
  std::string summary = fmt::format("\"{}\", {} {}", name, name_of(header.architecture).word,
                                    name_of(header.type).word);
  if (header.compression != Compression::none) {
    summary += fmt::format(", {}", name_of(header.compression).word);
  }
  if (header.type == Type::kernel || header.load != 0) {
    summary += fmt::format(", loads at {:#010x}", header.load);
  }
  if (header.entry != header.load) summary += fmt::format(", entry {:#010x}", header.entry);
  return {{uimage.output.path,
           uimage.output.size(),
           summary,
           {{"name", name},
            {"os", name_of(header.os).word},
            {"arch", name_of(header.architecture).word},
            {"type", name_of(header.type).word},
            {"compression", name_of(header.compression).word},
            {"load_address", fmt::format("{:#x}", header.load)},
            {"entry", fmt::format("{:#x}", header.entry)},
            {"time", header.time}}}};
}

std::vector<Product> products_of(const job::MadeFit& fit) {
  std::string summary = fmt::format("\"{}\", {}, {}", fit.description, fit.architecture, fit.type);
  if (fit.compression != "none") summary += ", " + fit.compression;
  if (fit.type == "kernel") summary += fmt::format(", loads at {:#010x}", fit.load);
  Json::List list;
  for (const auto& [name, description] : fit.configurations) {
    list.emplace_back(Json::Fields{{"name", name}, {"description", description}});
  }
  if (list.size() > 1) summary += fmt::format(", conf-1 to conf-{}", list.size());
  Json signature;
  if (!fit.algorithm.empty()) {
    summary += fmt::format(", signed {}:{}", fit.algorithm, fit.key_name);
    signature = Json::Fields{{"algorithm", fit.algorithm}, {"key_name", fit.key_name}};
  }
  std::vector<Product> products = {{fit.outputs[0].path,
                                    fit.outputs[0].size(),
                                    summary,
                                    {{"arch", fit.architecture},
                                     {"type", fit.type},
                                     {"compression", fit.compression},
                                     {"load_address", fmt::format("{:#x}", fit.load)},
                                     {"entry", fmt::format("{:#x}", fit.entry)},
                                     {"configurations", list},
                                     {"signature", signature}}}};
  if (fit.outputs.size() > 1) {
    products.push_back({fit.outputs[1].path, fit.outputs[1].size(), "requires " + fit.key_node});
  }
  return products;
}

void report_signatures(const job::SignatureVerdicts& verdicts, Report& report) {
  if (!verdicts) return;
  Json::List list;
  for (const job::SignatureVerdict& each : *verdicts) {
    std::string verdict = each.is_verified ? "verified" : "NOT verified";
    if (!each.key_name.empty()) verdict += " with " + each.key_name;
    report.text += printable(fmt::format("{}: {}, {}", each.node, each.algorithm, verdict)) + "\n";
    list.emplace_back(Json::Fields{
        {"node", each.node}, {"algorithm", each.algorithm}, {"verified", each.is_verified}});
  }
  report.fields.emplace_back("signatures", std::move(list));
}

}  // namespace piggy::cli
