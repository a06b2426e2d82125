#include "weir/formats/text/encoding.h"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <boost/locale/utf.hpp>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <memory>

#include "weir/core/error.h"

namespace weir::formats {
namespace {

constexpr const char* kUtf16 = "UTF-16";

bool is_utf8(std::string_view bytes) {
  namespace utf = boost::locale::utf;
  for (const char* at = bytes.begin(); at != bytes.end();) {
    const utf::code_point point = utf::utf_traits<char>::decode(at, bytes.end());
    if (point == utf::illegal || point == utf::incomplete) return false;
  }
  return true;
}

std::string encoding_of(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) return kUtf16;
  const char* named = std::getenv("WEIR_ENCODING");
  return named != nullptr && *named != '\0' ? named : "UTF-8";
}

// A scenario gives a meaning to two bytes beyond ASCII, the micro sign of a time and the no-break
// space. Latin-1 and Windows-1250 to 1258 agree on both.
std::string_view substitute_for(std::string_view rest) {
  if (rest.starts_with("\xb5s")) return "\u00b5";
  return rest.starts_with('\xa0') ? " " : kUndecodable;
}

std::string decode(std::string& bytes, const std::string& encoding) {
  iconv_t opened = ::iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(opened) == -1) {
    throw InputError(fmt::format(
        "cannot read the encoding '{}'; set WEIR_ENCODING to one that `iconv -l` lists", encoding));
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, ::iconv_close);
  std::string text;
  std::array<char, 4096> chunk{};
  char* in = bytes.data();
  for (size_t left = bytes.size(); left > 0;) {
    char* out = chunk.data();
    size_t room = chunk.size();
    const bool is_stuck = ::iconv(opened, &in, &left, &out, &room) == SIZE_MAX && errno != E2BIG;
    text.append(chunk.data(), out);
    if (!is_stuck) continue;
    const size_t unit = std::min<size_t>(left, encoding == kUtf16 ? 2 : 1);
    text += unit == 1 ? substitute_for({in, left}) : kUndecodable;
    in += unit;
    left -= unit;
  }
  // Some converters hold a last letter back, in case an accent follows.
  char* out = chunk.data();
  size_t room = chunk.size();
  ::iconv(opened, nullptr, nullptr, &out, &room);
  return text.append(chunk.data(), out);
}

}  // namespace

std::string to_utf8(std::string bytes, const std::string& file) {
  bool is_text = is_utf8(bytes);
  if (!is_text) {
    bytes = decode(bytes, encoding_of(bytes));
    is_text = is_utf8(bytes);  // glibc passes code points beyond Unicode's last
  }
  if (!is_text || bytes.find('\0') != std::string::npos)
    throw InputError(file + ":1: this is not a text file; save it as UTF-8");
  return bytes;
}

void require_decoded(std::string_view text, const Location& start) {
  const size_t found = text.find(kUndecodable);
  if (found == std::string_view::npos) return;
  Location where = start;
  if (!where.on_command_line())
    where.line += static_cast<int>(std::ranges::count(text.substr(0, found), '\n'));
  where.fail(
      "this line has bytes that are not valid text; save the file as UTF-8, or name its encoding, "
      "as in WEIR_ENCODING=latin1");
}

}  // namespace weir::formats
