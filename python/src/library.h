#pragma once

#include "gil.h"
#include "ndops/catalogue.h"
#include "ndops/team.h"

// What the operators need from an array library: a view of its arrays, and new ones for results.
namespace ndops::python {

class Library;
class Adapter;

/// An array argument. It keeps the viewed memory alive.
struct Operand : View {
  Operand() {}  // NOLINT(modernize-use-equals-default): see Dims.

  PyObject* source = nullptr;  ///< The caller's object.
  const Library* library = nullptr;
  /// A copy that is viewed instead, where the bytes of `source` are not plain values.
  nb::object plain;
  nb::object capsule;
  uint64_t number;  ///< The memory that is viewed, where `source` is a plain number.
  /// On a GPU: the library whose stream and allocator the array follows, and that stream.
  const Adapter* home = nullptr;
  void* stream = nullptr;
};

/// A new array, and the view through which a call fills it.
struct Result : View {
  Result() {}  // NOLINT(modernize-use-equals-default): see Dims.

  nb::object array;
  bool is_index = false;  ///< As in `Output`.
};

/// A checked call that waits for places to put its results.
struct Job {
  const Call& call;
  const Operator& op;
  std::span<const Operand> inputs;
  const Operand& leader;  ///< The input whose library gets the results.
  bool large;             ///< Worth releasing the GIL for.

  Team team() const;

  template <class Work>
  void unlocked(const Work& work) const {
    if (!large) return work();
    const TeamScope scope(team());
    const ReleasedGil released;
    work();
  }
};

class Library {
 public:
  enum class Kind : uint8_t {
    number,    ///< Python's int and float, which have no dtype.
    guest,     ///< Arrays that leave the type of the result to any other operand.
    array,     ///< Arrays whose type the result takes.
    deferred,  ///< Dask arrays and traced tensors, which have no values yet.
  };

  constexpr explicit Library(Kind kind) : kind(kind) {}

  /// Fills in `x` from `x.source`.
  virtual void import(Operand& x) const = 0;
  /// Makes an array for result number `index`. It is an `ndops.Tensor` unless a library knows
  /// better.
  virtual void allocate(const Job& job, size_t index, Result& result) const;
  /// What the caller gets, once that array is filled.
  virtual nb::object finish(const Job&, Result& result) const { return std::move(result.array); }
  /// Come before and after a write to an `out` that this library imported.
  virtual void check_out(const Job&, const Operand&) const {}
  virtual void written(const Operand&) const {}
  /// The library's own threads, if calls on its arrays should run on those.
  virtual Team team() const { return nullptr; }

  const Kind kind;

 protected:
  ~Library() = default;
};

inline Team Job::team() const { return leader.library->team(); }

/// A library that a class of ndops/_adapters.py describes.
class Adapter : public Library {
 public:
  explicit Adapter(nb::handle description, Kind kind = Kind::array)
      : Library(kind), description_(description) {}
  virtual ~Adapter() = default;

  void import(Operand& x) const override;
  nb::object finish(const Job& job, Result& result) const override;

  /// The library's current stream on a GPU.
  virtual void* stream(Device device) const;
  /// Uninitialised row-major elements on a GPU, from the library's allocator if it has one.
  Tensor allocate_on_gpu(DType dtype, Ints shape, Device device) const;
  /// Keeps the GPU memory of `x` from being reused before the work queued so far has run.
  virtual void retain(const Operand& x) const;

  nb::handle description() const { return description_; }

 private:
  nb::handle description_;  ///< Never freed, like the adapter itself.
};

/// A type that no library has is an error.
const Library& library_of(PyTypeObject* type);

/// Refuses an `out` that overlaps itself. A call checks only the view that it writes, which is of
/// a copy where `out.plain` is set. `strides` and `item_size` are in one unit.
void check_original(const Job& job, const Operand& out, Ints strides, int64_t item_size);

/// Imports `source` as an array.
void import(PyObject* source, Operand& x);

void init_numpy();
PyTypeObject* ndarray_type();
/// ml_dtypes gives each float4 element a byte, so a selection between its arrays only copies bytes.
/// Runs one that way, into `out` if it is set; or returns nothing if the job is not one.
nb::object select_float4_bytes(const Job& job, const Operand* out);
const Library& numpy_arrays();
const Library& numpy_scalars();
const Library& tensors();
/// A CPU tensor as an `ndops.Tensor`.
nb::object to_python(Tensor&& tensor);
const Adapter* new_torch_adapter(nb::handle description);

}  // namespace ndops::python
