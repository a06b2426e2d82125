#pragma once

#include "weir/json/json.h"
#include "weir/lab/hosts/container_options.h"

namespace weir::lab {

// Whether a container has this top-level folder to itself, and so does not see its root's.
bool is_private_to_container(const std::filesystem::path& top_level);

// The OCI bundles of one lab's hosts. Their root is a folder of empty mount points, onto which the
// chosen root's folders are bound read-only; so that root is never written to, even by runc.
class OciBundles {
 public:
  OciBundles(std::filesystem::path folder, const ContainerOptions& options,
             const std::filesystem::path& hosts_file);

  // Returns the bundle's folder.
  std::filesystem::path write(const std::string& host, const std::filesystem::path& network) const;

 private:
  std::filesystem::path folder_;
  Json mounts_ = Json::array();
};

}  // namespace weir::lab
