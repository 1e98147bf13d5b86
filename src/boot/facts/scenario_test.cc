#include "boot/facts/scenario.h"

#include <gtest/gtest.h>

namespace piggy::boot {
namespace {

std::vector<Scenario> scenarios_with(const Loader& loader, const Subject& subject = {}) {
  return scenarios_of(subject, loader, {{0x40000000, 0x44000000}}, {});
}

std::string loaders_in(const std::vector<Scenario>& scenarios) {
  std::string text;
  for (const Scenario& each : scenarios)
    text += each.u_boot ? to_string(*each.u_boot) + " " : "plain ";
  return text;
}

TEST(Scenarios, AreEveryLoaderThatTheUserLeavesOpen) {
  const std::string releases = "2020.10 2024.04 2025.01 2026.04 2026.10 ";
  EXPECT_EQ(loaders_in(scenarios_with({})), "plain " + releases);
  EXPECT_EQ(loaders_in(scenarios_with({}, {.container = Container{}})), releases);
  EXPECT_EQ(loaders_in(scenarios_with(loader_named("u-boot"))), releases);
  EXPECT_EQ(loaders_in(scenarios_with(loader_named("u-boot-2019.01"))), "2019.01 ");
  EXPECT_EQ(loaders_in(scenarios_with(loader_named("plain"))), "plain ");
}

TEST(Scenarios, OnlyUBootPassesItsBootargsOn) {
  Loader loader = {.environment = Environment()};
  loader.environment->set("bootargs=mem=32M");
  const std::vector<Scenario> all = scenarios_with(loader);
  EXPECT_EQ(all.front().command_line, "");
  EXPECT_FALSE(all.front().board.has_mem_option);
  EXPECT_EQ(all.back().command_line, "mem=32M");
  EXPECT_TRUE(all.back().board.has_mem_option);
}

TEST(Scenarios, NeighboursAreDescribedAsOneSpanOfReleases) {
  const std::vector<Scenario> all = scenarios_with({});
  ASSERT_EQ(all.size(), 6U);
  EXPECT_EQ(describe({&all[1], &all[2], &all[3], &all[4], &all[5]}, all), "U-Boot");
  EXPECT_EQ(describe({&all[2], &all[3]}, all), "U-Boot from 2024.04 before 2026.04");
  EXPECT_EQ(
      describe({&all[0], &all[1], &all[5]}, all),
      "a loader that passes the DTB on as it is, or U-Boot before 2024.04, or U-Boot from 2026.10");
}

}  // namespace
}  // namespace piggy::boot
