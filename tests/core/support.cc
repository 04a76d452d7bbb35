#include "support.h"

#include <pthread.h>
#include <sys/mman.h>

#include <cmath>
#include <cstdlib>
#include <numeric>

namespace ndops::test {
namespace {

double setting(const char* name, double fallback) {
  const char* text = std::getenv(name);
  return text == nullptr ? fallback : std::stod(text);
}

const testing::TestInfo& running_test() {
  return *testing::UnitTest::GetInstance()->current_test_info();
}

std::string_view group_of(const Operator& op) {
  if (op.family == Operator::Family::selection) return "Selections";
  if (op.family == Operator::Family::reduction) {
    return op.info.outputs[0].is_index ? "Searches" : "Reductions";
  }
  if (op.has(Param::Kind::dtype)) return "Casts";
  if (op.num_conditions > 0 || op.result_dtype(DType::int8) == DType::bool_) return "Conditions";
  const std::string_view function = op.info.function;
  if (function == "neg" || function == "abs") return "Signs";
  if (function == "maximum" || function == "minimum" || function == "clip") return "Extrema";
  return "Arithmetic";
}

/// `signatures` has those of each operator side by side.
std::vector<verify::Signature> in_turns(const std::vector<verify::Signature>& signatures,
                                        int count) {
  std::vector<std::vector<verify::Signature>> by_operator;
  for (const verify::Signature& signature : signatures) {
    if (by_operator.empty() || by_operator.back()[0].op != signature.op) by_operator.emplace_back();
    by_operator.back().push_back(signature);
  }
  std::vector<verify::Signature> drawn(count);
  size_t turn = next_seed();
  for (verify::Signature& signature : drawn) {
    const size_t round = turn / by_operator.size(), op = turn++ % by_operator.size();
    // A prime step visits them all, and mixes the dtypes when there are few rounds.
    signature = by_operator[op][(round + 5 * op) * 1009 % by_operator[op].size()];
  }
  return drawn;
}

}  // namespace

int scaled(int count) {
  return static_cast<int>(std::ceil(count * setting("NDOPS_TEST_SCALE", 1)));
}

uint64_t next_seed() {
  static const testing::TestInfo* owner = nullptr;
  static uint64_t seed = 0;
  if (owner != &running_test()) {
    owner = &running_test();
    seed = static_cast<uint64_t>(setting("NDOPS_TEST_SEED", 0));
    for (const char* c = owner->name(); *c != 0; ++c) seed = verify::Random(seed + *c).bits() >> 24;
  }
  return seed++;
}

testing::AssertionResult passes(const Case& c, std::span<const int> thread_counts,
                                const verify::Allocator& allocator) {
  // A crash cannot describe its case, so this variable has each described before it runs.
  static const bool kTrace = std::getenv("NDOPS_TEST_TRACE") != nullptr;
  if (kTrace) std::fprintf(stderr, "%s\n", describe(c).c_str());
  const std::string fault = verify::check_all_targets(c, thread_counts, allocator);
  if (fault.empty()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << describe(c) << ": " << fault;
}

bool has_seen_enough() { return running_test().result()->total_part_count() >= 5; }

const Operator& op_named(std::string_view name) { return *find_operator(name); }

bool takes(std::string_view op, DType dtype) {
  return op_named(op).result_dtype(dtype).has_value();
}

std::vector<std::string_view> operators_on(size_t operands, DType dtype,
                                           std::optional<DType> result) {
  std::vector<std::string_view> names;
  for (const Operator* op : catalogue()) {
    if (op->family != Operator::Family::elementwise || op->num_conditions > 0) continue;
    if (op->num_inputs != operands || op->info.params.size() != operands) continue;
    const std::optional<DType> gives = op->result_dtype(dtype);
    if (gives && (!result || gives == result)) names.push_back(op->info.name);
  }
  return names;
}

std::vector<verify::Signature> draw_signatures(std::string_view group, int count) {
  std::vector<verify::Signature> signatures = verify::all_signatures();
  std::erase_if(signatures,
                [&](const auto& signature) { return group_of(*signature.op) != group; });
  return in_turns(signatures, count);
}

std::vector<verify::Signature> draw_mixed_signatures(int count) {
  return in_turns(verify::mixed_signatures(), count);
}

SmallLayout::SmallLayout(verify::Random& random) {
  const int64_t longest = random.pick({30, 60});
  for (int64_t axis = random.between(1, 5); axis > 0; --axis) {
    shape.push_back(random.between(1, 5));
    strides.push_back(random.between(-longest, longest));
  }
  List places = verify::sums_over(shape, [&](size_t k, int64_t i) { return i * strides[k]; });
  std::ranges::sort(places);
  overlaps_itself = std::ranges::adjacent_find(places) != places.end();
}

std::vector<DType> dtypes_up_to(int width) {
  std::vector<DType> dtypes(all_dtypes().begin(), all_dtypes().end());
  std::erase_if(dtypes, [&](DType dtype) { return bits(dtype) > width; });
  return dtypes;
}

Array every_code(DType dtype) {
  const int64_t n = dtype == DType::bool_ ? 2 : int64_t{1} << bits(dtype);
  Array x{dtype, {n}, std::vector<Code>(n)};
  std::iota(x.codes.begin(), x.codes.end(), 0);
  return x;
}

Array array_of(DType dtype, const std::vector<Value>& values) {
  Array array{dtype, {std::ssize(values) / verify::parts(dtype)}, {}};
  for (Value value : values) array.codes.push_back(verify::code_of(real_part(dtype), value));
  return array;
}

Tensor tensor_of(const Array& array) {
  Tensor tensor(array.dtype, array.shape);
  scatter(array, {array.dtype, array.shape, verify::dense_strides(array.shape)},
          static_cast<uint8_t*>(tensor.data));
  return tensor;
}

Array read(const View& view) {
  const verify::Operand operand{view.dtype, List(view.shape.begin(), view.shape.end()),
                                List(view.strides.begin(), view.strides.end()), view.offset};
  return gather(operand, static_cast<const uint8_t*>(view.data));
}

std::vector<Value> values_of(const Array& array) {
  std::vector<Value> values(array.codes.size());
  std::ranges::transform(array.codes, values.begin(),
                         [&](Code code) { return verify::value_of(real_part(array.dtype), code); });
  return values;
}

testing::AssertionResult holds(const View& view, const std::vector<Value>& values) {
  const std::vector<Code> codes = read(view).codes;
  if (codes.size() != values.size()) {
    return testing::AssertionFailure() << codes.size() << " values, not " << values.size();
  }
  for (size_t i = 0; i < codes.size(); ++i) {
    const Value got = verify::value_of(real_part(view.dtype), codes[i]);
    if (verify::is_below(got, values[i]) || verify::is_below(values[i], got)) {
      return testing::AssertionFailure()
             << name(view.dtype) << " value " << i << " is " << got << ", not " << values[i];
    }
  }
  return testing::AssertionSuccess();
}

Tensor reserve_zeros(DType dtype, Ints shape) {
  const size_t bytes = (count(shape) * bits(dtype) + 7) / 8;
  void* const data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data == MAP_FAILED) throw std::bad_alloc();
  return {View(data, dtype, shape),
          std::shared_ptr<void>(data, [bytes](void* memory) { munmap(memory, bytes); })};
}

testing::AssertionResult refuses(const std::function<void()>& action, Error::Kind kind,
                                 std::initializer_list<std::string_view> words) {
  try {
    action();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (error.kind() != kind) return testing::AssertionFailure() << "wrong kind: " << message;
    for (std::string_view word : words) {
      if (message.find(word) != std::string_view::npos) continue;
      return testing::AssertionFailure() << "no '" << word << "' in: " << message;
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "no error";
}

void on_stack_of(size_t bytes, std::function<void()> body) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::max<size_t>(bytes, PTHREAD_STACK_MIN));
  pthread_attr_setguardsize(&attributes, 1 << 20);  // So that no large frame steps over it.
  const auto start = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_t thread;
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &body), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

void on_each_target(const std::function<void()>& body) {
  const std::string_view before = simd_target();
  for (std::string_view target : simd_targets()) {
    SCOPED_TRACE(target);
    set_simd_target(target);
    body();
  }
  set_simd_target(before);
}

}  // namespace ndops::test
