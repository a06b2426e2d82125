#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "weir/formats/keys/generated.h"
#include "weir/formats/keys/scenario.h"

namespace weir::formats::keys {
namespace {

using Schema = nlohmann::ordered_json;

// Without the addresses of its links, which count from docs/reference/.
std::string without_links(std::string text) {
  for (size_t middle = text.find("]("); middle != std::string::npos; middle = text.find("](")) {
    text.erase(middle, text.find(')', middle) + 1 - middle);
    text.erase(text.rfind('[', middle - 1), 1);
  }
  return text;
}

Schema reference_to(std::string_view title) { return {{"$ref", fmt::format("#/$defs/{}", title)}}; }

Schema any_of(Schema alternatives) { return {{"anyOf", std::move(alternatives)}}; }

Schema digits_then(std::string_view units, const Words& examples) {
  return {{"type", "string"},
          {"pattern", fmt::format("^ *[0-9.]+([eE][-+]?[0-9]+)? *({})$", units)},
          {"examples", examples}};
}

Schema with_bounds(Schema schema, const Type& type, const char* least, const char* most) {
  if (!type.least.empty()) schema[least] = Schema::parse(type.least);
  if (!type.most.empty()) schema[most] = Schema::parse(type.most);
  return schema;
}

// Only zero may go without a unit.
Schema quantity_schema(const Type& type, std::string_view title) {
  if (!type.is_quantity_from_zero()) return reference_to(title);
  return any_of(Schema::array({Schema{{"const", 0}}, reference_to(title)}));
}

Schema schema_of(const Type& type) {
  using Form = Type::Form;
  Schema schema;
  switch (type.form) {
    case Form::integer:
      return with_bounds({{"type", "integer"}}, type, "minimum", "maximum");
    case Form::number:
      schema = with_bounds({{"type", "number"}}, type, "minimum", "maximum");
      return any_of(Schema::array({schema, reference_to("number")}));
    case Form::time:
      return quantity_schema(type, "time");
    case Form::size:
      return quantity_schema(type, "size");
    case Form::rate:
      return quantity_schema(type, "rate");
    case Form::flag:
      return {{"enum", Schema::array({true, false, "on", "off", "yes", "no"})}};
    case Form::off:
      return {{"enum", Schema::array({false, "off", "no"})}};
    case Form::words:
      return {{"enum", type.words}};
    case Form::text:
      schema["type"] = "string";
      if (!type.pattern.empty()) schema["pattern"] = type.pattern;
      break;
    case Form::name:
      return {{"type", Schema::array({"string", "number"})}};
    case Form::scalar:
      return {{"type", Schema::array({"string", "number", "boolean"})}};
    case Form::list:
      schema = {{"type", "array"}, {"items", schema_of(type.parts.front())}};
      return with_bounds(schema, type, "minItems", "maxItems");
    case Form::map:
      schema = {{"type", "object"}, {"additionalProperties", schema_of(type.parts.front())}};
      if (!type.pattern.empty()) schema["propertyNames"]["pattern"] = type.pattern;
      break;
    case Form::mapping:
      return reference_to(type.section().title);
    case Form::either:
      for (const Type& part : type.parts) {
        const Schema one = schema_of(part);
        for (const Schema& each : one.value("anyOf", Schema::array({one})))
          schema["anyOf"].push_back(each);
      }
      break;
  }
  return schema;
}

Schema value_of(const Node& node) {
  if (node.is(Node::Kind::scalar))
    return Schema::accept(node.text) ? Schema::parse(node.text) : Schema(node.text);
  Schema value = node.is(Node::Kind::list) ? Schema::array() : Schema::object();
  for (const Node& child : node.children)
    (value.is_array() ? value.emplace_back() : value[child.key]) = value_of(child);
  return value;
}

Schema schema_of(const Row& row) {
  std::string help(row.help);
  // What the schema's own keywords cannot show.
  if (row.type.form == Type::Form::map || row.type.is_quantity() ||
      std::ranges::any_of(row.type.parts, &Type::is_quantity))
    help += ". Takes " + describe(row.type);
  if (!row.fallback.prose.empty()) help += ". Default: " + row.fallback.prose;
  Schema schema{{"description", without_links(help)}};
  schema.update(schema_of(row.type));
  if (row.fallback.kind == Default::Kind::recorded || row.fallback.kind == Default::Kind::implied)
    schema["default"] = value_of(parse_yaml(row.fallback.text, Location::of_argument("a default")));
  return schema;
}

// `common` is the section of which this is a kind, if it is one.
Schema schema_of(const Section& section, const Section* common = nullptr) {
  Schema schema{{"description", without_links(std::string(section.help))}, {"type", "object"}};
  if (section.kinds.empty()) schema["additionalProperties"] = false;
  for (const Row* row : section.rows) {
    if (row->fallback.kind == Default::Kind::required) schema["required"].push_back(row->name);
  }
  for (const std::string_view key : common != nullptr ? common->allowed : Words())
    schema["properties"][std::string(key)] = true;
  for (const Row* row : section.rows)
    schema["properties"][std::string(row->name)] = schema_of(*row);
  for (const Section* kind : section.kinds) {
    const Row& selector = *section.selector;
    Schema chosen;
    chosen["properties"][std::string(selector.name)]["enum"] = kind->kind_names;
    if (selector.fallback.kind == Default::Kind::required ||
        !kind->is_called(selector.fallback.text))
      chosen["required"].push_back(selector.name);
    schema["allOf"].push_back({{"if", chosen}, {"then", reference_to(kind->title)}});
  }
  return schema;
}

// One key to a line, so that a change to a row is a change to one line.
std::string laid_out(const Schema& value, const std::string& indent = "", bool is_leaf = false) {
  if (is_leaf) return value.dump();
  const std::string inner = indent + "  ";
  const bool has_keywords =
      value.is_object() && value.contains("type") && value["type"].is_string();
  std::vector<std::string> lines;
  for (const auto& item : value.items()) {
    const bool opens =
        has_keywords ? item.key() == "properties" || item.key() == "$defs" || item.key() == "allOf"
                     : item.value().contains("properties");
    const std::string label = value.is_object() ? Schema(item.key()).dump() + ": " : "";
    lines.push_back(fmt::format("{}{}{}", inner, label, laid_out(item.value(), inner, !opens)));
  }
  const std::string_view brackets = value.is_object() ? "{}" : "[]";
  return fmt::format("{}\n{}\n{}{}", brackets[0], fmt::join(lines, ",\n"), indent, brackets[1]);
}

std::string whole_schema(const Section& top, std::string_view title) {
  Schema definitions{
      {"number", digits_then("%?", {"20%"})},
      {"time", digits_then("[pnuµμmPNUM]?[sS]|[num]?sec", {"1us", "100us", "1ms"})},
      {"size", digits_then("([kKMGT]|[KMGT]i)?B|bytes", {"400KB", "8MB", "4MiB"})},
      {"rate", digits_then("[kKmMgGT]?bps|[MGT]b(it)?/s|[gGT]|Gbit|GbE", {"100Gbps", "400Gbps"})}};
  for (const Section* section : sections_from(top)) {
    const std::string name(section->title);
    if (section == &top || definitions.contains(name)) continue;
    definitions[name] = schema_of(*section);
    for (const Section* kind : section->kinds)
      definitions[std::string(kind->title)] = schema_of(*kind, section);
  }
  Schema schema{{"$schema", "https://json-schema.org/draft/2020-12/schema"},
                {"$comment", "Generated from formats/keys/ by ./dev generate"},
                {"title", title}};
  schema.update(schema_of(top));
  schema["$defs"] = std::move(definitions);
  return laid_out(schema) + '\n';
}

}  // namespace

std::string scenario_schema() {
  return whole_schema(of<ScenarioFile>(), "A Weir scenario, or a part of one");
}

std::string policy_schema() { return whole_schema(of<PolicyFile>(), "A Weir policy"); }

}  // namespace weir::formats::keys
