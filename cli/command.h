#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "ndops/error.h"
#include "ndops/tensor.h"

// A command is a class and one object of it, in a file of its own:
//
//   class Hello : public Command {
//    public:
//     Hello() : Command({.name = "hello", .summary = "Greet someone"}) {}
//     std::vector<Option> options() override { return {{"NAME", &name_, "Whom to greet"}}; }
//     Status run() override { ... }
//    private:
//     std::string name_;
//   } hello;
namespace ndops::cli {

/// The exit status. Any exception but `UsageError` is printed and gives `failed`.
enum class Status { done = 0, failed = 1, usage = 2 };

/// A command line that makes no sense, whatever the files hold.
struct UsageError : std::runtime_error {
  using runtime_error::runtime_error;
};

/// For a `check` that can fail only because of what was typed.
template <class Check>
auto as_usage(const Check& check, const std::string& prefix = "") {
  try {
    return check();
  } catch (const Error& error) {
    throw UsageError(prefix + error.what());
  }
}

struct Option {
  /// "--json", "-o,--output", or a positional argument such as "PATH".
  const char* name;
  /// A bool is a flag; a vector takes all further positionals, or a repeated option's values.
  std::variant<bool*, int64_t*, double*, std::string*, std::vector<std::string>*> value;
  const char* help;
  const char* value_name = "";  ///< For help: the "FILE" of "-o FILE".
  bool required = false;
};

class Command {
 public:
  struct Info {
    const char* name;
    const char* summary;
    const char* details = "";      ///< Ends the command's help: notes and examples.
    bool takes_device = false;     ///< `--device` sets `device`, which then exists.
    bool takes_threads = false;    ///< `--threads` is in force during `run`.
    bool takes_manifests = false;  ///< `--manifests` is in force during `run`.
  };

  /// Registers the command.
  explicit Command(const Info& info) : info(info) { all().push_back(this); }
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  virtual ~Command() = default;

  virtual std::vector<Option> options() = 0;
  virtual Status run() = 0;

  static std::vector<Command*>& all() {
    static std::vector<Command*> commands;
    return commands;
  }

  const Info info;
  Device device;
};

}  // namespace ndops::cli
