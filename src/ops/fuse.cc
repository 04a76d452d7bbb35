#include "ops/family.h"
namespace ndops {
Expr Expr::apply(const Operator&, std::span<const Expr>, const Args&) { fail(Error::Kind::value, "fuse: not built"); }
}
