#include "support/command_test.h"

#include <fcntl.h>

#include "weir/lab/testbed/machine.h"

namespace weir::test {

void require_lab() {
  const std::optional<std::string> obstacle = lab::machine_obstacle();
  if (!obstacle) return;
  if (std::getenv("WEIR_REQUIRE_LAB") != nullptr) FAIL() << "no lab can run here: " << *obstacle;
  GTEST_SKIP() << "no lab can run here: " << *obstacle;
}

CommandTest::CommandTest() { std::filesystem::create_directory(path("tmp")); }

std::string CommandTest::write(const std::string& name, const std::string& content) const {
  std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
  os::write_file(path(name), content);
  return path(name);
}

std::unique_ptr<os::Process> CommandTest::start(Arguments arguments) const {
  const auto create = [&](const char* name) {
    return os::Fd(::open(path(name).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  };
  const os::Fd output = create("stdout");
  const os::Fd errors = create("stderr");
  return std::make_unique<os::Process>(
      os::Command{.arguments = std::move(arguments),
                  .environment = {{"TMPDIR", path("tmp")},
                                  {"SCRATCH", path("")},
                                  {"WEIR_STATE_DIR", path("labs")},
                                  {"WEIR", binary_path("bin/weir")}},
                  .output = output.get(),
                  .errors = errors.get()});
}

Outcome CommandTest::finish(const os::Process& process) const {
  const int status = process.wait(os::Deadline(std::chrono::minutes(5)), "the command under test");
  return {status, text_of(path("stdout")), text_of(path("stderr"))};
}

Outcome CommandTest::shell(const std::string& script) const {
  return finish(*start({"/bin/sh", "-c", "cd \"$SCRATCH\" && " + script}));
}

Outcome CommandTest::weir(Arguments arguments) const {
  arguments.insert(arguments.begin(), binary_path("bin/weir"));
  return finish(*start(std::move(arguments)));
}

void CommandTest::make_certificates() const {
  ASSERT_EQ(shell(R"(set -e
    make() { name=$1; shift; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 \
      -subj /CN=$name -keyout $name.key -out $name.pem "$@"; }
    make authority; make stranger; make client -CA authority.pem -CAkey authority.key
    make server -CA authority.pem -CAkey authority.key -addext subjectAltName=IP:127.0.0.1)")
                .status,
            0);
}

Arguments CommandTest::command_line(const Arguments& command, const std::string& yaml,
                                    const Arguments& extra) const {
  Arguments arguments{binary_path("bin/weir")};
  arguments.insert(arguments.end(), command.begin(), command.end());
  arguments.insert(arguments.end(), {write("s.yaml", yaml), "-o", path("out")});
  arguments.insert(arguments.end(), extra.begin(), extra.end());
  return arguments;
}

Outcome CommandTest::run(const Arguments& command, const std::string& yaml,
                         const Arguments& extra) const {
  return finish(*start(command_line(command, yaml, extra)));
}

nlohmann::json CommandTest::notes(const std::string& folder) const {
  return nlohmann::json::parse(text_of(path(folder + "/run.json")));
}

double CommandTest::figure(const std::string& name, const std::string& folder) const {
  const formats::Metrics metrics(text_of(path(folder + "/result.json")), folder);
  return metrics.value(metrics.full_name(name).value()).value();
}

}  // namespace weir::test
