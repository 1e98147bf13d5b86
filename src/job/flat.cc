#include "job/flat.h"

namespace piggy::job {

FlatResult write_flat(const FlatRequest& request, Diagnostics& diagnostics) {
  const ByteView input = request.input.bytes();
  image::FlatOptions options = request.options;
  options.title = request.output;
  const image::Flat flat = within(request.input.path(), [&] {
    return image::flatten(elf::read_elf(input), options, diagnostics);
  });
  write_pieces(request.output, flat.pieces);
  return {end_of(flat.pieces), flat.load_address};
}

}  // namespace piggy::job
