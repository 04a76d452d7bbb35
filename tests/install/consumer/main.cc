#include <ndops/ndops.h>

#include <cstdio>

int main() {
  using namespace ndops;
  const float values[] = {1, -7, 3, -4, 5, 2};
  const View x(values, DType::float32, {2, 3});

  const auto largest = fuse([](const Expr& a) { return reduce_max(abs(a), {1}); });
  for (const Tensor& y : {largest(x), absmax(x, Block{1, 3})}) {
    const auto* rows = static_cast<const float*>(y.data);
    std::printf("%g %g\n", rows[0], rows[1]);
  }
  try {
    reduce_max(x, {2});
  } catch (const Error& error) {
    std::puts(error.kind() == Error::Kind::axis ? "bad axis" : error.what());
  }
}
