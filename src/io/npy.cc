#include "io/npy.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/fail.h"
#include "core/nibbles.h"
#include "io/formats.h"
#include "io/npy_header.h"
#include "ndops/io.h"

namespace ndops::io {
namespace {

/// float4 takes a byte, as in ml_dtypes.
int item_bytes(DType dtype) { return (bits(dtype) + 7) / 8; }

bool numpy_has(DType t) {
  return t == DType::bool_ || is_integer(t) || t == DType::float16 || t == DType::float32 ||
         t == DType::float64 || t == DType::complex64 || t == DType::complex128;
}

std::string code(char kind, DType t) { return kind + std::to_string(item_bytes(t)); }

/// "f4" and the like. ml_dtypes also saves "f1" and "c4", which NumPy itself cannot load.
std::string typed_code(DType t) {
  if (t == DType::bool_) return code('b', t);
  if (is_integer(t)) return code(is_signed_integer(t) ? 'i' : 'u', t);
  if (is_complex(t)) return code('c', t);
  return numpy_has(t) || t == DType::float8_e5m2 ? code('f', t) : "";
}

/// NumPy's other spellings that mean one type on every system. "l" and "int" do not.
constexpr std::pair<std::string_view, std::string_view> kSpellings[] = {
    {"?", "b1"},      {"b", "i1"},        {"B", "u1"},         {"h", "i2"},
    {"H", "u2"},      {"i", "i4"},        {"I", "u4"},         {"q", "i8"},
    {"Q", "u8"},      {"e", "f2"},        {"f", "f4"},         {"d", "f8"},
    {"F", "c8"},      {"D", "c16"},       {"float", "f8"},     {"complex", "c16"},
    {"byte", "i1"},   {"ubyte", "u1"},    {"ushort", "u2"},    {"intc", "i4"},
    {"uintc", "u4"},  {"longlong", "i8"}, {"ulonglong", "u8"}, {"csingle", "c8"},
    {"cfloat", "c16"}};

DType resolve_dtype(std::string_view descr, std::string_view path, std::optional<DType> asked) {
  std::string_view found = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  for (const auto& [spelling, typed] : kSpellings) {
    if (found == spelling) found = typed;
  }
  if (found == "l" || found == "L" || found == "int" || found == "uint" || found == "long") {
    fail(Error::Kind::file,
         "{} holds NumPy's type {:?}, whose width depends on the system that wrote it; save it as "
         "int32 or int64",
         path, descr);
  }
  if (found == "V1" || found == "V2" || found == "V4") {
    if (asked && found == code('V', *asked)) return *asked;
    const char* example = found == "V1"   ? "float8_e4m3fn"
                          : found == "V2" ? "bfloat16"
                                          : "complex32";
    fail(Error::Kind::file, "{} holds {}-byte elements of no stated type{}; name it, as in {}:{}",
         path, found[1], asked ? fmt::format(", which cannot be {}", name(*asked)) : "", path,
         example);
  }
  for (const DType dtype : all_dtypes()) {
    if (found.empty() || (found != typed_code(dtype) && find_dtype(found) != dtype)) continue;
    if (!asked || asked == dtype) return dtype;
    if (is_integer(dtype) && !numpy_has(*asked) && bits(*asked) == bits(dtype)) return *asked;
    const bool maybe_packed = is_integer(dtype) && bits(dtype) == 8 && bits(*asked) == 4;
    fail(Error::Kind::file, "{} holds {}, not {}; {}", path, name(dtype), name(*asked),
         maybe_packed ? "save packed float4 as a raw file, or unpacked as ml_dtypes does"
                      : "Cast converts it");
  }
  fail(Error::Kind::file, "{} holds NumPy's type {:?}; expected bool, integer, float or complex",
       path, descr.substr(0, 40));
}

template <class Word>
void swap_words(const char* __restrict from, char* __restrict to, int64_t bytes) {
  for (int64_t i = 0; i < bytes; i += sizeof(Word)) {
    Word word;
    std::memcpy(&word, from + i, sizeof word);
    word = __builtin_bswap64(word) >> (64 - 8 * sizeof word);
    std::memcpy(to + i, &word, sizeof word);
  }
}

Tensor from_big_endian(const char* data, DType dtype, Ints shape) {
  Tensor result(dtype, shape);
  const int width = bits(real_part(dtype));
  const auto swap = width == 16   ? swap_words<uint16_t>
                    : width == 32 ? swap_words<uint32_t>
                                  : swap_words<uint64_t>;
  swap(data, static_cast<char*>(result.data), result.nbytes());
  return result;
}

Tensor pack_float4(const char* __restrict codes, DType dtype, Ints shape, std::string_view path) {
  Tensor result(dtype, shape);
  char* __restrict packed = static_cast<char*>(result.data);
  const int64_t size = result.size();
  char seen = 0;
  for (int64_t i = 0; i < size / 2; ++i) {
    seen |= codes[2 * i] | codes[2 * i + 1];
    packed[i] = codes[2 * i] | codes[2 * i + 1] << 4;
  }
  if (size % 2 != 0) seen |= packed[size / 2] = codes[size - 1];
  if ((seen & 0xF0) != 0) {
    fail(Error::Kind::file, "{} has bytes above 15, so it is not {} at one element a byte", path,
         name(dtype));
  }
  return result;
}

}  // namespace

Tensor decode_npy(const Mapping& file, std::string_view path, std::optional<DType> asked) {
  const NpyHeader header = parse_npy_header(file.bytes(), path);
  const DType dtype = resolve_dtype(header.descr, path, asked);
  const int64_t needed = checked_count(path, header.shape) * item_bytes(dtype);
  if (needed < file.size - header.size &&
      file.bytes().substr(header.size + needed).starts_with(kNpyMagic)) {
    fail(Error::Kind::file, "{} holds several arrays, one after another; save each in its own file",
         path);
  }
  check_size(path, file.size - header.size, needed, dtype, header.shape);

  // Fortran order is row-major order with the axes reversed.
  Dims stored = header.shape;
  if (header.fortran_order) std::ranges::reverse(stored);
  const char* data = file.data + header.size;
  const bool swapped = header.descr.starts_with('>') && bits(dtype) > 8;
  Tensor result = bits(dtype) == 4 ? pack_float4(data, dtype, stored, path)
                  : swapped        ? from_big_endian(data, dtype, stored)
                                   : file.tensor(header.size, dtype, stored);
  if (header.fortran_order) std::ranges::reverse(result.strides);
  result.shape = header.shape;
  result.read_only = true;
  return result;
}

Tensor read_npy(const std::string& path, std::optional<DType> dtype) {
  return decode_npy(InputFile(path).map(), path, dtype);
}

TensorOutput::TensorOutput(const std::string& path, DType dtype, Ints shape) {
  check_output_name(path, ".npy", "end the name in .npy, or in .bin for raw elements");
  std::string header;
  DType stored = dtype;
  if (is_npy_name(path)) {
    const bool ordered = numpy_has(dtype) && bits(dtype) > 8;
    const std::string type = numpy_has(dtype) ? typed_code(dtype) : code('V', dtype);
    header = format_npy_header((ordered ? '<' : '|') + type, shape);
    if (bits(dtype) == 4) stored = DType::uint8;
  }
  const int64_t size = std::ssize(header) + byte_count(stored, shape);
  // The header goes through the mapping too: a `write` would leave the first MiBs in small pages.
  const Tensor bytes = file_.emplace(path, size).map(0, DType::uint8, {size});
  void* const first = std::ranges::copy(header, static_cast<char*>(bytes.data)).out;
  elements_ = Tensor(View(first, stored, shape), bytes.owner());
  if (stored != dtype) unpacked_ = std::exchange(elements_, Tensor(dtype, shape));
}

void TensorOutput::commit() {
  if (unpacked_) unpack_nibbles(elements_.data, unpacked_->data, elements_.size());
  elements_ = {};
  unpacked_.reset();
  file_->commit();
}

}  // namespace ndops::io
