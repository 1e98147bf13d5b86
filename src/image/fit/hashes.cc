#include "image/fit/hashes.h"

#include <fmt/core.h>
#include <libdeflate.h>
#include <openssl/evp.h>

#include "base/error.h"
#include "base/parallel.h"
#include "image/checksum.h"

namespace piggy::image::fit {

std::optional<Bytes> hash(std::string_view algorithm, ByteView data) {
  if (algorithm == "crc16-ccitt") return bytes_of(Be16(crc16_ccitt(data))).copy();
  if (algorithm == "crc32") {
    return bytes_of(Be32(libdeflate_crc32(0, data.data(), data.size()))).copy();
  }
  for (const char* name : {"md5", "sha1", "sha256", "sha384", "sha512"}) {
    if (algorithm != name) continue;
    Bytes digest(EVP_MAX_MD_SIZE);
    size_t size = 0;
    if (EVP_Q_digest(nullptr, name, nullptr, data.data(), data.size(), digest.data(), &size) == 0) {
      throw Error(fmt::format("OpenSSL does not compute {}", name));
    }
    digest.resize(size);
    return digest;
  }
  return std::nullopt;
}

bool fill_hash(Node& node, ByteView data) {
  std::optional<Bytes> value = hash(algorithm_of(node), data);
  if (!value) return false;
  node.set("value", FileContent(std::move(*value)));
  return true;
}

void fill_hashes(Tree& tree, unsigned threads) {
  std::vector<std::pair<const Node*, Node*>> jobs;
  for (Node& image : images_of(tree).children) {
    for (Node& child : image.children) {
      if (is_hash(child)) jobs.emplace_back(&image, &child);
    }
  }
  parallel_for(jobs.size(), threads, [&](size_t index) {
    const auto [image, node] = jobs[index];
    if (!fill_hash(*node, data_of(*image))) {
      throw Error(fmt::format("/images/{}/{}: \"{}\" is not a hash algorithm", image->name,
                              node->name, algorithm_of(*node)),
                  "set algo to crc16-ccitt, crc32, md5, sha1, sha256, sha384 or sha512");
    }
  });
}

}  // namespace piggy::image::fit
