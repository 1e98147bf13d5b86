// Real kernels, which tools/reference-kernels makes and keeps outside the checkout.
#pragma once

#include <string>
#include <string_view>

namespace piggy::test {

// The path of a file such as "small/vmlinux" or "debian/armhf.Image"; the tool lists them all.
// Throws if it is not there.
std::string kernel_path(std::string_view name);

// The release in the banner of such a file, which must not be compressed: "6.1.0-9-armmp".
std::string release_of(std::string_view name);

}  // namespace piggy::test
