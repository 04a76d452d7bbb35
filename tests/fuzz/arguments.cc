#include "command.h"
#include "fuzz.h"
#include "operands.h"
#include "text.h"
#include "values.h"

using namespace ndops;

namespace {

using Words = std::vector<std::string>;

void parse_call(const Words& words) {
  const cli::Operands operands(cli::parse_operator(words[0]), std::span(words).subspan(1));
}

void parse_list(const Words& words) {
  const auto list = cli::parse_list("list", words[0]);
  fuzz::require(cli::parse_list("list", to_string(list)) == list, "a printed list reads back");
}

void parse_device(const Words& words) {
  const Device device = cli::parse_device(words[0]);
  fuzz::require(cli::parse_device(to_string(device)) == device, "a printed device reads back");
}

void print(const Words& words) {
  const std::string shown = printable(words[0]);
  const auto is_control = [](unsigned char byte) { return byte < ' ' || byte == 0x7F; };
  fuzz::require(std::ranges::none_of(shown, is_control), "no control character is printed");
  // Only invalid UTF-8 makes a replacement character.
  const auto replaced = [](const std::string& text) { return text.find("\uFFFD") != text.npos; };
  fuzz::require(replaced(shown) || !replaced(cli::json_string(shown)), "printed text is UTF-8");
}

}  // namespace

// Each line is one word of a command line, from the operator on.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto lines = split(fuzz::as_text(data, size), '\n');
  const Words words(lines.begin(), lines.end());
  for (const auto use : {parse_call, parse_list, parse_device, print}) {
    try {
      use(words);
    } catch (const cli::UsageError& error) {
      fuzz::require(*error.what() != '\0', "an error has a message");
    }
  }
  return 0;
}
