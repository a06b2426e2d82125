#pragma once

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include <memory>

#include "support/scenarios.h"
#include "weir/formats/results/metrics.h"
#include "weir/os/files.h"
#include "weir/os/process.h"

namespace weir::test {

using Arguments = std::vector<std::string>;

struct Outcome {
  int status;
  std::string output;
  std::string errors;
};

// Skips the test where no lab can run; or fails it, if WEIR_REQUIRE_LAB is set.
void require_lab();

// Drives real programs in a scratch folder, which has their TMPDIR and their labs in it. In a
// shell, $WEIR is the program.
class CommandTest : public ::testing::Test {
 protected:
  CommandTest();

  std::string path(const std::string& name) const { return scratch_.path() / name; }
  std::string write(const std::string& name, const std::string& content) const;

  std::unique_ptr<os::Process> start(Arguments arguments) const;
  Outcome finish(const os::Process& process) const;
  Outcome shell(const std::string& script) const;
  Outcome weir(Arguments arguments) const;
  // NAME.pem and NAME.key: "authority" has signed "client", and "server" for 127.0.0.1, but not
  // "stranger".
  void make_certificates() const;

  // `weir <command> s.yaml -o out <extra>`
  Arguments command_line(const Arguments& command, const std::string& yaml,
                         const Arguments& extra = {}) const;
  Outcome run(const Arguments& command, const std::string& yaml, const Arguments& extra = {}) const;

  // From the result.json in a folder of the scratch folder.
  double figure(const std::string& name, const std::string& folder = "out") const;
  nlohmann::json notes(const std::string& folder = "out") const;  // its run.json

 private:
  os::TemporaryFolder scratch_{"weir-test-"};
};

class LabTest : public CommandTest {
 protected:
  void SetUp() override { require_lab(); }
  Outcome lab(const std::string& yaml, const Arguments& extra = {}) const {
    return run({"lab", "run"}, yaml, extra);
  }
};

// For labs that stay up.
class LiveLabTest : public LabTest {
 protected:
  void TearDown() override { weir({"lab", "down", "--all"}); }
  // The lab is named "s".
  Outcome up(const std::string& yaml, const Arguments& extra = {}) const {
    return run({"lab", "up"}, yaml, extra);
  }
  Outcome on(const std::string& host, const std::string& script) const {
    return weir({"lab", "exec", host, "--", "sh", "-c", script});
  }
  nlohmann::json status() const {
    return nlohmann::json::parse(weir({"lab", "status", "--json"}).output).at(0);
  }
};

}  // namespace weir::test
