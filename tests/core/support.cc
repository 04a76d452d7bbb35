#include "support.h"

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

std::vector<verify::Signature> signatures_of(std::string_view op) {
  std::vector<verify::Signature> signatures = verify::all_signatures();
  std::erase_if(signatures, [&](const auto& signature) { return signature.op->info.name != op; });
  return signatures;
}

}  // namespace ndops::test
