#include "manifest/gate.h"

#include <array>
#include <cstdlib>
#include <forward_list>
#include <mutex>
#include <set>
#include <utility>

#include "core/fail.h"
#include "manifest/describe.h"
#include "manifest/match.h"

namespace ndops {

struct ManifestScope::State {
  std::optional<Manifests> manifests;
  std::shared_ptr<State> outer;  ///< Only the creating thread follows or changes this.
  std::atomic<bool> ended = false;
};

namespace manifest {

// One for each live scope, and one for the process until it is known to be unrestricted.
constinit std::atomic<int> restrictions = 1;

namespace {

/// The setting of the process. Each thread keeps a copy, so that a call takes no lock and a change
/// never frees manifests that a call is reading.
struct Setting {
  std::optional<Manifests> manifests;
  uint64_t version = 0;  ///< Zero until it is set, or read from the environment.
};
constinit std::mutex process_mutex;
Setting& process_setting() {
  // Never destroyed, as a static destructor may make calls; and not on the heap, for a first call.
  alignas(Setting) static std::byte storage[sizeof(Setting)];
  static Setting& setting = *new (storage) Setting;
  return setting;
}

constinit std::atomic<uint64_t> process_version = 0;

struct ThreadState {
  std::shared_ptr<ManifestScope::State> scope;
  Setting copy;

  void drop_ended_scopes() {
    while (scope && scope->ended.load(std::memory_order_relaxed)) scope = std::move(scope->outer);
  }
};

/// Static destructors run after those of the main thread; a call from one starts a fresh state.
ThreadState& this_thread() {
  thread_local ThreadState* state = nullptr;
  if (!state) {
    struct Reaper {
      ~Reaper() { delete std::exchange(state, nullptr); }
    };
    thread_local const Reaper reaper;
    state = new ThreadState;
  }
  return *state;
}

/// The caller holds `process_mutex`.
void store(std::optional<Manifests> manifests) {
  Setting& process = process_setting();
  const bool was_counted = process.version == 0 || process.manifests;
  process.manifests = std::move(manifests);
  process_version = ++process.version;
  restrictions += process.manifests.has_value() - was_counted;
}

std::optional<Manifests> from_environment() {
  const char* value = std::getenv("NDOPS_MANIFESTS");
  if (value == nullptr || *value == '\0') return std::nullopt;
  std::vector<std::string> paths;
  for (std::string_view path : split(value, ':')) {
    if (!path.empty()) paths.emplace_back(path);
  }
  if (paths.empty()) return std::nullopt;
  try {
    return Manifests::load(paths);
  } catch (const Error& error) {
    fail(error.kind(), "NDOPS_MANIFESTS: {}", error.what());
  }
}

/// While the environment names manifests that cannot be loaded, every call fails.
const std::optional<Manifests>& current() {
  ThreadState& thread = this_thread();
  thread.drop_ended_scopes();
  if (thread.scope) return thread.scope->manifests;
  if (thread.copy.version == 0 || thread.copy.version != process_version) {
    const std::lock_guard lock(process_mutex);
    if (process_version == 0) store(from_environment());
    thread.copy = process_setting();
  }
  return thread.copy.manifests;
}

[[noreturn]] void refuse_operator(const Operator& op, const Manifests& manifests) {
  constexpr size_t kMostListed = 10;
  std::set<std::string> names;
  for (const File& file : manifests.files()) names.insert(shown(file.op_type));
  fail(Error::Kind::no_kernel,
       "{0}: no manifest entry serves the call: the active manifests are for {1}, not {0}",
       op.info.name,
       names.empty() || names.size() > kMostListed
           ? std::to_string(names.size()) + " other operators"
           : join(std::vector(names.begin(), names.end()), " and "));
}

/// A call of the catalogue as the matcher sees it.
class CallQuery {
 public:
  CallQuery(const Operator& op, const Args& args, std::span<const Inferred> results)
      : op_(op), common_(results[0].operands) {
    for (const Param& param : op.info.params) add(param, args);
    for (size_t i = 0; i < results.size(); ++i) {
      outputs_.push_back({.name = op.info.outputs[i].name,
                          .dtype = dtype_set(results[i].dtype),
                          .rank = results[i].shape.size()});
    }
  }

  Query get() const { return {inputs_.all(), outputs_.all(), attrs_.all()}; }

  /// Gives the data inputs the dtype in which they meet. False if they all have it already.
  bool promote() {
    const auto data = std::span(inputs_.items).first(op_.num_inputs).subspan(op_.num_conditions);
    if (std::ranges::count(data, data[0].dtype, &Given::dtype) == std::ssize(data)) return false;
    for (Given& given : data) given.dtype = dtype_set(common_);
    return true;
  }

 private:
  template <class T, size_t kCapacity>
  struct List {
    std::array<T, kCapacity> items;
    size_t size = 0;

    void push_back(const T& item) { items.at(size++) = item; }
    std::span<const T> all() const { return {items.data(), size}; }
  };

  void add(const Param& param, const Args& args) {
    switch (param.kind) {
      case Param::Kind::tensor: {
        const View& view = *args.tensors[param.slot];
        const DType dtype = !view.is_number      ? view.dtype
                            : param.is_condition ? DType::bool_
                                                 : common_;
        return inputs_.push_back(
            {.name = param.name, .dtype = dtype_set(dtype), .rank = view.rank()});
      }
      case Param::Kind::indices:
        if (!param.required && !args.lists[param.slot]) return inputs_.push_back({param.name});
        // Plain lists are int64, but hold the same indices as int32 would.
        return inputs_.push_back({.name = param.name,
                                  .dtype = dtype_set(args.index_dtype.value_or(DType::int64)),
                                  .second_choice = args.index_dtype ? 0 : dtype_set(DType::int32)});
      case Param::Kind::flag:
        return attrs_.push_back(
            {.name = param.name, .value = args.flags[param.slot] ? "true" : "false"});
      case Param::Kind::list:
        return attrs_.push_back(
            {.name = param.name, .length = args.lists[param.slot].value_or(Ints()).size()});
      case Param::Kind::integer:
        return add_number(param, fmt::format("{}", args.integers[param.slot]));
      case Param::Kind::real:
        return add_number(param, fmt::format("{}", static_cast<float>(args.reals[param.slot])));
      case Param::Kind::dtype:  // The output's dtype says it.
        return;
    }
  }
  void add_number(const Param& param, std::string text) {
    attrs_.push_back({.name = param.name, .value = numbers_.emplace_front(std::move(text))});
  }

  const Operator& op_;
  const DType common_;
  List<Given, 3 + Args::kMaxLists> inputs_;
  List<Given, 2> outputs_;
  List<GivenAttr, Args::kMaxLists + Args::kMaxFlags + 2 * Args::kMaxNumbers> attrs_;
  std::forward_list<std::string> numbers_;
};

/// The active entries for an operator: those under its name, then those under its synonym.
class Entries {
 public:
  Entries(const Operator& op, const Index& index)
      : lists_{index.find(op.info.name),
               op.info.synonym.empty() ? nullptr : index.find(op.info.synonym)} {}

  bool have_a_file() const { return lists_[0] || lists_[1]; }

  const Candidate* best(const Query& query) const {
    Match best;
    for (const std::vector<Candidate>* list : lists_) {
      const Match match = list ? best_match(*list, query) : Match();
      if (match.candidate && (!best.candidate || match.score < best.score)) best = match;
    }
    return best.candidate;
  }

  std::vector<Candidate> all() const {
    std::vector<Candidate> candidates;
    for (const std::vector<Candidate>* list : lists_) {
      if (list) candidates.insert(candidates.end(), list->begin(), list->end());
    }
    return candidates;
  }

 private:
  const std::vector<Candidate>* lists_[2];
};

}  // namespace

bool restricts_this_thread() {
  // With no scope anywhere, the environment may settle it before this thread needs any state.
  if (process_version == 0 && restrictions == 1) {
    const std::lock_guard lock(process_mutex);
    if (process_version == 0) store(from_environment());
  }
  return restrictions != 0 && current().has_value();
}

bool describes(const Operator& op) {
  const std::optional<Manifests>& manifests = current();
  return manifests && Entries(op, manifests->index()).have_a_file();
}

std::string_view admit(const Operator& op, const Args& args, std::span<const Inferred> results) {
  const std::optional<Manifests>& manifests = current();
  if (!manifests) return {};
  const Entries entries(op, manifests->index());
  if (!entries.have_a_file()) refuse_operator(op, *manifests);
  CallQuery call(op, args, results);
  if (const Candidate* best = entries.best(call.get())) return best->entry->bin_filename;
  const bool is_mixed = call.promote();
  if (const Candidate* best = is_mixed ? entries.best(call.get()) : nullptr) {
    return best->entry->bin_filename;
  }
  std::string text = describe_miss(op.info.name, entries.all(), CallQuery(op, args, results).get());
  if (is_mixed) {
    text +=
        fmt::format("\nno entry serves the promoted dtype, {}, either", name(results[0].operands));
  }
  throw Error(Error::Kind::no_kernel, text);
}

}  // namespace manifest

void set_manifests(std::optional<Manifests> manifests) {
  const std::lock_guard lock(manifest::process_mutex);
  manifest::store(std::move(manifests));
}

std::optional<Manifests> get_manifests() { return manifest::current(); }

ManifestScope::ManifestScope(std::optional<Manifests> manifests)
    : state_(std::make_shared<State>()) {
  manifest::this_thread().drop_ended_scopes();
  state_->manifests = std::move(manifests);
  state_->outer = std::exchange(manifest::this_thread().scope, state_);
  ++manifest::restrictions;
}

ManifestScope::~ManifestScope() {
  state_->ended = true;
  manifest::this_thread().drop_ended_scopes();
  --manifest::restrictions;
}

}  // namespace ndops
