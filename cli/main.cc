#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <system_error>

#include "command.h"
#include "ndops/cuda.h"
#include "ndops/error.h"
#include "ndops/io.h"
#include "ndops/manifest.h"
#include "ndops/runtime.h"
#include "text.h"
#include "values.h"

namespace ndops::cli {
namespace {

/// The options that several commands take.
struct Shared {
  std::string device = "cpu";
  int threads = 0;
  std::vector<std::string> manifests;
};

void add_option(CLI::App& app, const Option& option) {
  const auto add = [&]<class T>(T* value) {
    if constexpr (std::is_same_v<T, bool>) {
      return app.add_flag(option.name, *value, option.help);
    } else {
      return app.add_option(option.name, *value, option.help)->type_name(option.value_name);
    }
  };
  CLI::Option* added = std::visit(add, option.value)->required(option.required);
  // An unset shell variable must not pass for an option that was left out.
  const auto refuse_empty = [](const std::string& text) { return text.empty() ? "no value" : ""; };
  if (added->nonpositional()) added->allow_extra_args(false)->check(refuse_empty);
}

void add_command(CLI::App& parent, Command& command, Shared& shared) {
  CLI::App& app = *parent.add_subcommand(command.info.name, command.info.summary);
  app.footer(command.info.details);
  for (const Option& option : command.options()) add_option(app, option);
  if (command.info.takes_manifests) {
    add_option(app, {"--manifests", &shared.manifests,
                     "Run only what this manifest, or folder of them, has a kernel for", "PATH"});
  }
  if (command.info.takes_device) {
    add_option(app, {"--device", &shared.device, "cpu (the default), cuda or cuda:N", "DEVICE"});
  }
  if (command.info.takes_threads) {
    app.add_option("--threads", shared.threads,
                   "CPU threads; the default is one per usable core, up to OMP_NUM_THREADS")
        ->type_name("N")
        ->check(CLI::Range(1, 1024).description(""));
  }
}

Status run(Command& command, const Shared& shared) {
  command.device = parse_device(shared.device);
  if (command.device.is_cuda() && command.device.index >= cuda::device_count()) {
    throw Error(Error::Kind::device,
                fmt::format("cannot use {}: {}", to_string(command.device), cuda::describe()));
  }
  if (shared.threads != 0) set_num_threads(shared.threads);
  if (!shared.manifests.empty()) set_manifests(Manifests::load(shared.manifests));
  return command.run();
}

std::string describe_build() {
  return fmt::format("ndops {}\nSIMD:    {}\nthreads: {}\nCUDA:    {}", version(), simd_target(),
                     get_num_threads(), cuda::describe());
}

Status dispatch(int argc, char** argv) {
  CLI::App app("Ascend's tensor operators on CPUs and GPUs, at the speed of memory.", "ndops");
  app.footer("Exit status: 0 done, 1 a failure or finding, 2 wrong usage.");
  app.set_version_flag("--version", describe_build,
                       "Print the version, SIMD target, thread count and CUDA state");
  app.require_subcommand(0, 1);
  Shared shared;
  for (Command* command : Command::all()) add_command(app, *command, shared);
  if (argc > 1 && argv[1][0] != '-' && std::ranges::none_of(Command::all(), [&](Command* command) {
        return std::string_view(argv[1]) == command->info.name;
      })) {
    throw UsageError(fmt::format("unknown command '{}'; `ndops --help` lists them", argv[1]));
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return Status::done;
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{}\nSee --help.", error.what()));
  }
  for (Command* command : Command::all()) {
    if (app.got_subcommand(command->info.name)) return run(*command, shared);
  }
  fmt::print(stderr, "{}", app.help());
  return Status::usage;
}

void end_by_signal(int number) {
  io::discard_unfinished_outputs();
  if (number == SIGBUS) {
    constexpr std::string_view kCause =
        "ndops: a file in use was cut short, or its disk is full or failing\n";
    [[maybe_unused]] const ssize_t sent = write(STDERR_FILENO, kCause.data(), kCause.size());
    _exit(static_cast<int>(Status::failed));
  }
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void handle_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGBUS}) {
    // What the parent ignores, as nohup does, stays ignored.
    if (std::signal(number, end_by_signal) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  std::signal(SIGXFSZ, SIG_IGN);  // Past `ulimit -f`, a write then fails with a cause.
}

Status report(const char* message, Status status) {
  std::fputs("ndops: ", stderr);
  for (const std::string_view line : split(message, '\n')) {
    std::fprintf(stderr, "%s\n", printable(line).c_str());
  }
  return status;
}

Status guarded_dispatch(int argc, char** argv) {
  try {
    const Status status = dispatch(argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    }
    return status;
  } catch (const UsageError& error) {
    return report(error.what(), Status::usage);
  } catch (const std::bad_alloc&) {
    return report("out of memory", Status::failed);
  } catch (const std::exception& error) {
    return report(error.what(), Status::failed);
  }
}

}  // namespace
}  // namespace ndops::cli

int main(int argc, char** argv) {
  ndops::cli::handle_signals();
  return static_cast<int>(ndops::cli::guarded_dispatch(argc, argv));
}
