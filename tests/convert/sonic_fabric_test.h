#pragma once

#include "convert/switch_test.h"
#include "weir/benchmarks/sonic_fabric.h"

namespace weir::test {

// Its tests change `fabric`, a sound one of two rails: eight hosts, four leaves and two spines. On
// a leaf, Ethernet0 to 24 lead to hosts, and Ethernet32 to 56 to the spines in turn.
class SonicFabricTest : public SwitchTest {
 protected:
  using Configs = std::map<std::string, Json>;

  // Returns the folder.
  std::string saved(const Configs& configs, const std::string& folder = "configs") const {
    std::filesystem::remove_all(path(folder));
    std::filesystem::create_directory(path(folder));
    for (const auto& [name, config] : configs)
      write(fmt::format("{}/{}.json", folder, name), config.dump());
    return path(folder);
  }
  // Each as "severity rule on SWITCHES PORTS: fix".
  std::vector<std::string> found(const Arguments& extra = {}) const {
    Arguments arguments{saved(fabric)};
    arguments.insert(arguments.end(), extra.begin(), extra.end());
    const Json all = checked(arguments);
    for (const Json& input : all["inputs"]) EXPECT_EQ(input["valid"], true) << input;
    std::vector<std::string> lines;
    for (const Json& each : all["findings"]) {
      lines.push_back(fmt::format(
          "{} {} on {} {}: {}", each["severity"].get<std::string>(),
          each["rule"].get<std::string>(), fmt::join(each["switches"].get<Arguments>(), ","),
          fmt::join(each["ports"].get<Arguments>(), ","), each["fix"].get<std::string>()));
    }
    return lines;
  }
  // Takes the cabling out of the switches, and returns it as a list.
  std::string list_cables() {
    std::string list = "StartDevice,StartPort,EndDevice,EndPort,BandWidth\n";
    for (auto& [name, config] : fabric) {
      for (const auto& row :
           name.starts_with("leaf") ? config["DEVICE_NEIGHBOR"].items() : none_.items())
        list += fmt::format("{},{},{},{},400000\n", name, row.key(),
                            row.value()["name"].get<std::string>(),
                            row.value()["port"].get<std::string>());
      config.erase("DEVICE_NEIGHBOR");
    }
    return list;
  }

  Configs fabric = bench::make_sonic_fabric({});

 private:
  Json none_ = Json::object();
};

// On the 24 switches of the generator beside the samples.
class SharedFabricTest : public SampleTest {
 protected:
  std::string generate(const std::string& folder, const std::string& faults = "") const {
    const Outcome made = shell(fmt::format(
        "python3 -B {} {} {}", (samples / "../tools/make_fabric.py").string(), folder, faults));
    EXPECT_EQ(made.status, 0) << made.errors;
    return path(folder);
  }
};

}  // namespace weir::test
