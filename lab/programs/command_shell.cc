#include "weir/lab/programs/command_shell.h"

#include <fmt/format.h>
#include <pwd.h>

#include <cstring>

#include "weir/core/error.h"
#include "weir/core/parse_number.h"
#include "weir/lab/state/verbs_library.h"
#include "weir/verbs/protocol.h"

namespace weir::lab {
namespace {

// One that cannot be read must not pass for root's.
uint32_t id_from_sudo(const char* variable) {
  const char* text = std::getenv(variable);
  const uint32_t id = parse_number<uint32_t>(text == nullptr ? "" : text).value_or(UINT32_MAX);
  if (id == UINT32_MAX)
    throw InputError(
        fmt::format("${} is not the number that sudo sets; unset it or mend it", variable));
  return id;
}

// Open MPI and UCX would otherwise pass over a device that they do not know, and use TCP without a
// word. The caller's own settings come first.
std::map<std::string, std::string> mpi_variables() {
  const std::string rsh = fmt::format("{}/weir-rsh", kVerbsFolderInHost);
  std::map<std::string, std::string> variables{{"OMPI_MCA_plm_rsh_agent", rsh},
                                               {"OMPI_MCA_plm_rsh_no_tree_spawn", "1"},
                                               {"OMPI_MCA_hwloc_base_binding_policy", "none"},
                                               {"OMPI_MCA_btl", "^openib,ofi,uct"},
                                               {"OMPI_MCA_pml_ucx_tls", "any"},
                                               {"OMPI_MCA_pml_ucx_devices", "any"},
                                               {"UCX_TLS", "rc_verbs,ud_verbs,self"},
                                               {"HYDRA_LAUNCHER_EXEC", rsh}};
  std::erase_if(variables, [](const auto& entry) { return std::getenv(entry.first.c_str()); });
  return variables;
}

std::map<std::string, std::string> variables_of(const ShellPlace& place, User user) {
  std::map<std::string, std::string> variables = verbs_variables(place.has_machines_root);
  for (auto& [name, value] : variables) {
    if (const char* given = std::getenv(name.c_str())) value += fmt::format(":{}", given);
  }
  variables.merge(mpi_variables());
  variables[verbs::kWorkloadVariable] = std::to_string(place.workload);
  variables["WEIR_HOST"] = place.host;
  variables["WEIR_HOST_NUMBER"] = std::to_string(place.host_number);
  if (const passwd* account = ::getpwuid(user.id); account != nullptr && user.id != ::getuid()) {
    variables["HOME"] = account->pw_dir;
    variables["USER"] = variables["LOGNAME"] = account->pw_name;
  }
  return variables;
}

}  // namespace

User invoking_user() {
  if (std::getenv("SUDO_UID") == nullptr) return {};
  return {id_from_sudo("SUDO_UID"), id_from_sudo("SUDO_GID")};
}

os::Command shell_in_host(const ShellPlace& place, User user, const std::string& script) {
  std::error_code gone;
  // The variables are set only inside, where the library is to be found, and after root is left.
  std::vector<std::string> arguments{
      os::need_program("nsenter", "util-linux"),
      fmt::format("--target={}", place.holder),
      "--net",
      "--mount",
      "--uts",
      "--ipc",
      fmt::format("--pid=/proc/{}/ns/pid_for_children", place.holder),
      fmt::format("--setuid={}", user.id),
      fmt::format("--setgid={}", user.group),
      "--",
      "/bin/sh",
      "-c",
      R"(cd "$0" 2>/dev/null; exec env "$@")",
      std::filesystem::current_path(gone)};
  for (const auto& [name, value] : variables_of(place, user))
    arguments.push_back(fmt::format("{}={}", name, value));
  arguments.insert(arguments.end(), {"/bin/sh", "-c", script});
  return {.arguments = std::move(arguments)};
}

}  // namespace weir::lab
