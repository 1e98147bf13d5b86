#include "job/nest/info.h"

#include "image/kernel/kernel.h"
#include "job/nest/open.h"

namespace piggy::job {
namespace {

using image::Part;
using image::Role;

// Warns about what is well formed, and still will not boot.
void review_part(const Part& part, Diagnostics& diagnostics) {
  if (const auto* fit = part.as<image::fit::Fit>()) image::fit::review(*fit, diagnostics);
  for (const image::Checksum& sum : part.checksums) {
    if (sum.verdict == image::Checksum::Verdict::good) continue;
    if (part.kind == image::Kind::android) {
      diagnostics.warn("the Android header's id is not the digest of the sections",
                       "the image is damaged, or its vendor has another formula for the id");
    } else if (part.kind == image::Kind::android_section) {
      diagnostics.warn("the image is damaged, or was changed after it was signed for AVB",
                       "a locked device refuses it until avbtool add_hash_footer signs it again");
    }
  }
  const auto* zimage = part.as<image::ZImageFacts>();
  const Part* trailer = part.child(Role::trailer);
  if (zimage != nullptr && trailer != nullptr && trailer->bytes.find("/dts-v1/")) {
    diagnostics.warn("the source of a device tree is appended to the zImage, not a DTB",
                     "compile it with dtc -O dtb, and append that");
  }
  if (zimage != nullptr && part.child(Role::appended_dtb) != nullptr &&
      zimage->finds_own_address.has_value() && !zimage->reads_appended_dtb) {
    diagnostics.warn("a device tree is appended, but the zImage's stub does not look for one",
                     "give it with piggy repack --dtb");
  }
  for (const Part& child : part.children) review_part(child, diagnostics);
}

}  // namespace

InfoResult inspect(const InfoRequest& request, Diagnostics& diagnostics) {
  InfoResult result = {open_image(request.input)};
  for (Diagnostic& fault : image::faults_of(result.root)) {
    fault.message.insert(0, request.input.path() + ": ");
    diagnostics.add(std::move(fault));
  }
  review_part(result.root, diagnostics);
  // So it is with a loader that a kernel follows, if the codec has left the banner as it was.
  if (result.root.kind == image::Kind::arm_image && !image::starts_as_linux(result.root.bytes)) {
    diagnostics.warn("it has a kernel's banner, but not a kernel's first instructions",
                     "if it is a dump, piggy info --scan finds the images in it");
  }
  result.signatures = verify_signatures(result.root, request.key, diagnostics);
  return result;
}

std::vector<image::Find> scan(const InputFile& input, unsigned threads, Diagnostics& diagnostics) {
  const ByteView file = input.window();
  image::Scan found = within(input.path(), [&] { return image::scan(file, threads); });
  if (!found.stop && found.finds.empty()) {
    found.stop = {Severity::error,
                  "no image was found",
                  {},
                  "an encrypted image or a raw 32-bit Image cannot be found; a dump of NAND flash "
                  "must be without its spare bytes"};
  }
  if (found.stop) {
    found.stop->message.insert(0, input.path() + ": ");
    diagnostics.add(*found.stop);
  }
  return std::move(found.finds);
}

}  // namespace piggy::job
