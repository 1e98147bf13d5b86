#pragma once

namespace piggy::cli {

int run_objcopy(int argc, char** argv);

}  // namespace piggy::cli
