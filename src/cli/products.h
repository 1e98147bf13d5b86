// What several commands say of the results of their jobs.
#pragma once

#include <vector>

#include "cli/report.h"
#include "job/u_boot/fit.h"
#include "job/u_boot/keys.h"
#include "job/zimage/zimage.h"

namespace piggy::cli {

Json::Fields facts_of(const image::Kernel& kernel);

std::vector<Product> products_of(const job::MadeZImage& zimage);
std::vector<Product> products_of(const job::MadeUImage& uimage);
std::vector<Product> products_of(const job::MadeFit& fit);

void report_signatures(const job::SignatureVerdicts& verdicts, Report& report);

}  // namespace piggy::cli
