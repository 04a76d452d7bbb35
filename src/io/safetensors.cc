#include "io/safetensors.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <numeric>
#include <tuple>
#include <utility>

#include "core/fail.h"
#include "io/file.h"
#include "io/formats.h"
#include "io/json.h"

namespace ndops::io {
namespace {

using Kind = JsonEvent::Kind;

constexpr int64_t kLengthBytes = 8;

constexpr std::pair<std::string_view, DType> kTypes[] = {
    {"BOOL", DType::bool_},          {"I8", DType::int8},
    {"I16", DType::int16},           {"I32", DType::int32},
    {"I64", DType::int64},           {"U8", DType::uint8},
    {"U16", DType::uint16},          {"U32", DType::uint32},
    {"U64", DType::uint64},          {"F16", DType::float16},
    {"BF16", DType::bfloat16},       {"F32", DType::float32},
    {"F64", DType::float64},         {"F8_E4M3", DType::float8_e4m3fn},
    {"F8_E5M2", DType::float8_e5m2}, {"F8_E8M0", DType::float8_e8m0},
    {"F4", DType::float4_e2m1},      {"C64", DType::complex64},
};

std::optional<DType> find_type(std::string_view type) {
  for (const auto& [spelling, dtype] : kTypes) {
    if (spelling == type) return dtype;
  }
  return {};
}

std::string_view spell_type(DType dtype) {
  for (const auto& [spelling, known] : kTypes) {
    if (known == dtype) return spelling;
  }
  fail(Error::Kind::dtype, "safetensors has no {}", name(dtype));
}

/// Names are copied and quoted in messages, where escapes make them several times as long.
void check_name(std::string_view name, std::string_view path) {
  constexpr size_t kMaxNameBytes = 64 << 10;
  if (name.size() <= kMaxNameBytes) return;
  fail(Error::Kind::file, "{}: the name that starts with {:?} has {} bytes; the limit is {}", path,
       name.substr(0, 40), name.size(), kMaxNameBytes);
}

/// Collects the entries of {"NAME": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}, ...}.
class HeaderReader {
 public:
  explicit HeaderReader(std::string_view path) : path_(path) {}

  void operator()(const JsonEvent& event) {
    if (event.keys.empty()) {
      if (event.kind == Kind::object || event.kind == Kind::end) return;
      fail(Error::Kind::file, "{}: the header is not a JSON object", path_);
    }
    if (event.keys[0] == "__metadata__") return;
    if (event.keys.size() > 1) return read_field(event);
    if (event.kind == Kind::end) return finish_entry();
    check_name(event.keys[0], path_);
    entry_ = {.name = event.keys[0]};
    shape_ = offsets_ = std::nullopt;
    if (event.kind != Kind::object) refuse("is not a JSON object");
  }

  std::vector<StoredTensor> tensors;

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    fail(Error::Kind::file, "{}: tensor {:?} {}", path_, entry_.name, cause);
  }

  void read_field(const JsonEvent& event) {
    const std::string& field = event.keys[1];
    if (field == "dtype") {
      if (event.kind != Kind::string) refuse("has a dtype that is not a string");
      check_name(event.string, path_);
      entry_.type = event.string;
    } else if (field == "shape" || field == "data_offsets") {
      std::optional<Dims>& list = field == "shape" ? shape_ : offsets_;
      if (event.keys.size() == 2 && event.kind == Kind::array) {
        list.emplace();
      } else if (event.keys.size() == 3 && event.kind == Kind::count) {
        if (list->size() == kMaxRank) {
          refuse(fmt::format("has more than {} numbers in its {}", kMaxRank, field));
        }
        list->push_back(event.count);
      } else if (event.kind != Kind::end) {
        refuse(fmt::format("needs a list of integers from 0 to 2^63 - 1 as its {}", field));
      }
    }
  }

  void finish_entry() {
    if (entry_.type.empty()) refuse("has no dtype");
    if (!shape_) refuse("has no shape");
    if (!offsets_ || offsets_->size() != 2 || (*offsets_)[0] > (*offsets_)[1]) {
      refuse("needs a start and a later end as its data_offsets");
    }
    entry_.shape.assign(shape_->begin(), shape_->end());
    entry_.begin = (*offsets_)[0];
    entry_.end = (*offsets_)[1];
    const int64_t size = checked_count(fmt::format("{}: tensor {:?}", path_, entry_.name), *shape_);
    if (const auto dtype = find_type(entry_.type)) {
      if (size * bits(*dtype) % 8 != 0) refuse("is F4 with an odd number of elements");
      if (const int64_t needed = size * bits(*dtype) / 8; needed != entry_.end - entry_.begin) {
        refuse(fmt::format("is {} {}, which takes {} bytes, but its data_offsets span {}",
                           entry_.type, to_string(*shape_), needed, entry_.end - entry_.begin));
      }
    }
    check_tensor_count(tensors.size() + 1, path_);
    tensors.push_back(std::move(entry_));
  }

  std::string_view path_;
  StoredTensor entry_;
  std::optional<Dims> shape_, offsets_;
};

}  // namespace

DType StoredTensor::dtype() const {
  if (const auto dtype = find_type(type)) return *dtype;
  fail(Error::Kind::dtype, "tensor {:?} is {:?}, a type that ndops does not have", name,
       type.substr(0, 40));
}

void check_tensor_count(size_t count, std::string_view path) {
  if (count <= kMaxCheckpointTensors) return;
  fail(Error::Kind::file, "{} has more than {} tensors, which is the limit", path,
       kMaxCheckpointTensors);
}

int64_t safetensors_header_size(std::string_view start, int64_t file_size, std::string_view path) {
  // The header's length can look like any signature, so one counts only if no JSON follows.
  const bool has_json = start.size() > kLengthBytes && start[kLengthBytes] == '{';
  if (const auto other = recognise(start); other && !has_json) {
    fail(Error::Kind::file, "{} is not a safetensors file: it is {}", path, *other);
  }
  if (file_size < kLengthBytes) {
    fail(Error::Kind::file, "{} is cut short: it has only {} bytes", path, file_size);
  }
  uint64_t length = 0;
  std::memcpy(&length, start.data(), kLengthBytes);
  if (length > kMaxHeaderBytes) {
    fail(Error::Kind::file,
         "{} is not a safetensors file: it starts with {:?}, which means a header of {} bytes; the "
         "limit is {}",
         path, start.substr(0, kLengthBytes), length, kMaxHeaderBytes);
  }
  const int64_t size = kLengthBytes + length;
  if (size > file_size) {
    fail(Error::Kind::file, "{} is cut short: its header takes {} bytes, but it has {}", path, size,
         file_size);
  }
  return size;
}

std::vector<StoredTensor> parse_safetensors_header(std::string_view header, int64_t file_size,
                                                   std::string_view path) {
  HeaderReader reader(path);
  walk_json(header.substr(kLengthBytes), fmt::format("{}: the header", path), std::ref(reader));
  std::vector<StoredTensor> tensors = std::move(reader.tensors);
  std::ranges::sort(tensors, {}, [](const auto& t) { return std::tie(t.begin, t.end, t.name); });

  const int64_t start = header.size(), available = file_size - start;
  int64_t position = 0;
  for (StoredTensor& tensor : tensors) {
    if (tensor.begin != position) {
      fail(Error::Kind::file, "{}: tensor {:?} {}: it starts at offset {}, not {}", path,
           tensor.name, tensor.begin < position ? "overlaps another" : "follows a gap",
           tensor.begin, position);
    }
    if (tensor.end > available) {
      fail(Error::Kind::file, "{} is cut short: tensor {:?} ends at offset {}, but the data at {}",
           path, tensor.name, tensor.end, available);
    }
    position = tensor.end;
    tensor.begin += start;
    tensor.end += start;
  }
  if (position != available) {
    fail(Error::Kind::file, "{} is too long: {} bytes follow its last tensor", path,
         available - position);
  }
  return tensors;
}

void parse_shard_index(std::string_view text, std::string_view path,
                       const std::function<void(std::string_view, std::string_view)>& visit) {
  size_t count = 0;
  walk_json(text, path, [&](const JsonEvent& event) {
    if (event.keys.size() != 2 || event.keys[0] != "weight_map") return;
    check_name(event.keys[1], path);
    check_name(event.string, path);
    const std::filesystem::path shard = event.string;
    if (shard.empty() || shard.is_absolute() || std::count(shard.begin(), shard.end(), "..") != 0 ||
        event.string.find('\0') != std::string_view::npos) {
      fail(Error::Kind::file, "{}: tensor {:?} needs a file in the index's folder, not {:?}", path,
           event.keys[1], event.string);
    }
    check_tensor_count(++count, path);
    visit(event.keys[1], event.string);
  });
  if (count == 0) fail(Error::Kind::file, "{} is not a shard index: it has no weight_map", path);
}

SafetensorsOutput::SafetensorsOutput(const std::string& path, size_t count,
                                     const std::function<Entry(size_t)>& entry) {
  check_output_name(path, ".safetensors", "end the name in .safetensors");
  for (size_t i = 0; i < count; ++i) places_.push_back({.dtype = entry(i).dtype});
  // The format allows no gaps, so the widest types go first to keep every tensor aligned.
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) { return -bits(places_[i].dtype); });

  std::string header = std::string(kLengthBytes, '\0') + '{';
  int64_t position = 0;
  for (const size_t i : order) {
    const auto [tensor, dtype, shape] = entry(i);
    if (bits(dtype) == 4 && ndops::count(shape) % 2 != 0) {
      fail(Error::Kind::value, "tensor {:?}: safetensors needs an even number of float4", tensor);
    }
    const int64_t end = position + byte_count(dtype, shape);
    header += fmt::format(R"({}{}:{{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})",
                          i == order[0] ? "" : ",", json_string(tensor), spell_type(dtype),
                          fmt::join(shape, ","), position, end);
    places_[i] = {std::exchange(position, end), ndops::count(shape), dtype};
  }
  header += '}';
  header.resize((header.size() + 63) / 64 * 64, ' ');
  const uint64_t length = header.size() - kLengthBytes;
  std::memcpy(header.data(), &length, kLengthBytes);

  for (Place& place : places_) place.offset += header.size();
  file_.emplace(path, header.size() + position);
  file_->write(0, header);
}

int64_t SafetensorsOutput::locate(size_t index, int64_t first, int64_t size) const {
  const Place& place = places_.at(index);
  const int width = bits(place.dtype);
  if (first < 0 || first > place.size - size || (first | size) * width % 8 != 0) {
    fail(Error::Kind::value, "{} elements from number {} are not whole bytes of a tensor of {}",
         size, first, place.size);
  }
  return place.offset + first * width / 8;
}

// Mapping each part would cost a fault on a huge page, far more than writing a small one.
void SafetensorsOutput::write(size_t index, int64_t first, const View& part) {
  const DType dtype = places_.at(index).dtype;
  if (part.dtype != dtype || part.offset != 0 || !part.is_row_major() || part.device.is_cuda()) {
    fail(Error::Kind::value, "expected row-major {} on the CPU, with no offset", name(dtype));
  }
  file_->write(locate(index, first, part.size()),
               {static_cast<const char*>(part.data), static_cast<size_t>(part.nbytes())});
}

Tensor SafetensorsOutput::read(size_t index, int64_t first, Ints shape) {
  return file_->read(locate(index, first, count(shape)), places_.at(index).dtype, shape);
}

}  // namespace ndops::io
