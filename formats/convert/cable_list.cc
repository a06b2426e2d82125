#include "weir/formats/convert/cable_list.h"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <boost/lexical_cast/try_lexical_convert.hpp>

#include "weir/formats/text/csv.h"

namespace weir::formats {

bool is_cable_list(const SourceFile& file) {
  return boost::icontains(std::string_view(file.text).substr(0, 4096), "StartDevice");
}

std::vector<Cable> read_cables(const SourceFile& file) {
  std::vector<Cable> cables;
  CsvRow heading;
  for_each_line(file, [&](std::string_view line, const Location& where) {
    if (line.find_first_not_of(" \t,;") == std::string_view::npos || line.starts_with('#')) return;
    if (heading.empty() && !boost::icontains(line, "StartDevice")) return;
    // Spreadsheets write semicolons or tabs too.
    std::string text(line);
    std::ranges::replace_if(text, boost::is_any_of(";\t"), ',');
    std::vector<CsvRow> rows = parse_csv(text + '\n');
    if (rows.empty()) where.fail("a quotation mark is not closed; close it");
    CsvRow& cells = rows.front();
    for (std::string& cell : cells) boost::trim(cell);
    if (heading.empty()) {
      heading = std::move(cells);
      return;
    }
    const auto cell = [&](std::string_view title) {
      const auto has_title = [&](const std::string& own) { return boost::iequals(own, title); };
      const auto place =
          static_cast<size_t>(std::ranges::find_if(heading, has_title) - heading.begin());
      return place < std::min(heading.size(), cells.size()) ? cells[place] : "";
    };
    // A spreadsheet may write it as 4E+05.
    double mbps = 0;
    if (!boost::conversion::try_lexical_convert(cell("BandWidth"), mbps) ||
        !(mbps >= 0 && mbps < 1e9))
      mbps = 0;
    const Cable& cable =
        cables.emplace_back(Cable{cell("StartDevice"), cell("StartPort"), cell("EndDevice"),
                                  cell("EndPort"), (1_Mbps).scaled(mbps), where});
    if (cable.device.empty() || cable.port.empty() || cable.far_device.empty() ||
        cable.far_port.empty())
      where.fail("a link needs StartDevice, StartPort, EndDevice and EndPort; fill in all four");
  });
  return cables;
}

}  // namespace weir::formats
