#include "support.h"

#include <pthread.h>
#include <sys/mman.h>

#include <cmath>
#include <cstdlib>

namespace ndops::test {
namespace {

double setting(const char* name, double fallback) {
  const char* text = std::getenv(name);
  return text == nullptr ? fallback : std::stod(text);
}

const testing::TestInfo& running_test() {
  return *testing::UnitTest::GetInstance()->current_test_info();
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

std::vector<std::string_view> binary_operators(DType dtype) {
  std::vector<std::string_view> names;
  for (const Operator* op : catalogue()) {
    if (op->num_inputs == 2 && op->result_dtype(dtype)) names.push_back(op->info.name);
  }
  return names;
}

std::vector<verify::Signature> signatures_of(std::string_view op) {
  std::vector<verify::Signature> signatures = verify::all_signatures();
  std::erase_if(signatures, [&](const auto& signature) { return signature.op->info.name != op; });
  return signatures;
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
