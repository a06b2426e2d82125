#include "weir/formats/sonic/card.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <map>
#include <tuple>

#include "weir/formats/sonic/keys.h"

namespace weir::formats::sonic {
namespace {

struct CardRows {
  std::string spelling;
  std::map<std::string, Json> of_local_ports;
};

// By name in lower case, since SONiC takes "Asic0" for "asic0".
std::map<std::string, CardRows> rows_by_card(const Json& tables) {
  const auto has_row = [&](const char* table, const std::string& key) {
    return tables.contains(table) && tables[table].contains(key);
  };
  const bool knows_ports =
      tables.contains("PORT") || tables.contains("PORT_QOS_MAP") || tables.contains("BUFFER_PG");
  std::map<std::string, CardRows> cards;
  for (const std::string table : {"QUEUE", "BUFFER_QUEUE"}) {
    if (!tables.contains(table)) continue;
    for (const auto& row : tables[table].items()) {
      const std::string card(card_of_key(row.key()));
      if (card.empty()) continue;
      const std::string rest = row.key().substr(card.size() + 1);
      const std::string port = rest.substr(0, rest.find('|'));
      CardRows& rows = cards[boost::to_lower_copy(card)];
      rows.spelling = card;
      if (!knows_ports || has_row("PORT", port) || has_row("PORT_QOS_MAP", port) ||
          has_row("BUFFER_PG", port + "|0"))
        rows.of_local_ports[table + rest] = row.value();
    }
  }
  return cards;
}

bool has_keys_of_cards(const Fragment& whole, const std::string& table) {
  return whole.has(table) && std::ranges::any_of(whole.tables.at(table), [](const auto& row) {
           return !card_of_key(row.first).empty();
         });
}

}  // namespace

Cards find_cards(const Fragment& whole) {
  if (!has_keys_of_cards(whole, "QUEUE") && !has_keys_of_cards(whole, "BUFFER_QUEUE")) return {};
  const std::map<std::string, CardRows> cards = rows_by_card(whole.json());
  const std::string host = boost::to_lower_copy(std::string(whole.metadata("hostname"))) + '|';
  const std::string asic = '|' + boost::to_lower_copy(std::string(whole.metadata("asic_name")));
  // A fragment has no names, but the card's own ports are those with maps and priority groups.
  const auto fit = [&](const auto& card) {
    return std::tuple(card.first.starts_with(host), card.first.ends_with(asic),
                      card.second.of_local_ports.size());
  };
  const auto& best = *std::ranges::max_element(cards, {}, fit);
  Cards found{best.second.spelling, best.first == host + asic.substr(1)};
  for (const auto& card : cards) {
    if (&card == &best) continue;
    if (fit(card) == fit(best) && card.second.of_local_ports != best.second.of_local_ports)
      whole.start.fail(fmt::format(
          "the queues of {} and {} differ, and nothing says which is this line card; add "
          "DEVICE_METADATA with its hostname and asic_name",
          in_quotes(found.own), in_quotes(card.second.spelling)));
    found.others.push_back(card.second.spelling);
  }
  return found;
}

}  // namespace weir::formats::sonic
