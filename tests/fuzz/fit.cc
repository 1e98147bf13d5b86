// Signed FITs, their keys, and what piggy-mkimage -F does with a FIT.
#include "fuzz/target.h"
#include "image/fit/make.h"
#include "image/fit/signature.h"

namespace piggy::fuzz {
namespace {

namespace fit = image::fit;

void run_verify(ByteView input) {
  static const Bytes keys = fixture("keys.dtb");
  static const Bytes original = fixture("signed.fit");
  static const fit::Trust trust = fit::read_trust(keys);
  attempt([&](Diagnostics& diagnostics) { fit::verify(input, trust, diagnostics); });
  fit::broken_signatures(input, original);
  fit::broken_signatures(original, input);
}

void run_keys(ByteView input) {
  static const Bytes original = fixture("signed.fit");
  const fit::Trust trust = fit::read_trust(input);
  attempt([&](Diagnostics& diagnostics) { fit::verify(original, trust, diagnostics); });
}

void run_make(ByteView input) {
  static const fit::Key key = fit::Key::read(fixture("dev.key"));
  fit::Tree tree = fit::read_with_data(input);
  attempt([&](Diagnostics& diagnostics) { fit::review_source(tree, diagnostics); });
  fit::fill_hashes(tree, 1);
  attempt([&](Diagnostics& diagnostics) {
    const fit::Signer signer = {[](const std::string&, const fit::Algorithm&) { return key; }};
    fit::Tree u_boot;
    for (const fit::Signed& each : fit::sign(tree, signer, diagnostics)) {
      fit::add_public_key(u_boot, each, true);
    }
  });
  fit::lay_out(tree, {});
  fit::lay_out(tree, {.is_external = true, .alignment = 512});
}

}  // namespace

std::vector<Target> fit_targets() {
  return {
      {"fit-verify", run_verify, 2000}, {"fit-keys", run_keys, 1000}, {"fit-make", run_make, 500}};
}

}  // namespace piggy::fuzz
