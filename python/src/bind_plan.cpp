#include "python/src/binding.hpp"

#include <nanobind/ndarray.h>

#include <complex>

namespace act::python {
namespace {

using Array = nb::ndarray<nb::ro>;

SampleType sample_type_of(const Array& array) {
  if (array.dtype() == nb::dtype<float>()) return SampleType::float32;
  if (array.dtype() == nb::dtype<double>()) return SampleType::float64;
  const bool is_complex = array.dtype().code == static_cast<std::uint8_t>(nb::dlpack::dtype_code::Complex);
  if (is_complex && array.dtype().bits == 64) return SampleType::complex64;
  if (is_complex && array.dtype().bits == 128) return SampleType::complex128;
  throw nb::type_error("samples on a GPU must be float32, float64, complex64 or complex128");
}

/// nanobind's own check would copy an array that fails it, after the producer's stream was waited for.
void require_contiguous(const Array& array) {
  std::int64_t expected = 1;
  for (std::size_t axis = array.ndim(); axis-- > 0;) {
    if (array.shape(axis) > 1 && array.stride(axis) != expected) throw nb::value_error("the array is not contiguous");
    expected *= static_cast<std::int64_t>(array.shape(axis));
  }
}

/// Rows, and the hold on their memory.
struct HeldRows : Rows {
  HeldRows(Array held, std::vector<std::string> row_names, std::vector<std::string> row_units, double row_rate)
      : Rows{{}, std::move(row_names), std::move(row_units), row_rate}, array(std::move(held)) {
    if (array.size() == 0 || names.empty() || array.size() % names.size() != 0 || units.size() != names.size()) {
      throw nb::value_error("each row needs samples, a name and a unit");
    }
    require_contiguous(array);
    samples.data = array.data();
    samples.size = array.size();
    samples.type = sample_type_of(array);
    samples.device = array.device_type() == nb::device::cpu::value ? -1 : array.device_id();
  }

  Array array;
};

template <class Input, class Method>
HeldResult run(Transformer& transformer, Method method, const Input& input) {
  HeldResult result;
  run_interruptibly([&](const Checkpoint& checkpoint) { result = (transformer.*method)(input, checkpoint); });
  return result;
}

}  // namespace

void bind_plan(nb::module_& module) {
  const nb::class_<Rows> base(module, "RowsBase");
  nb::class_<HeldRows, Rows>(module, "Rows")
      .def(nb::init<Array, std::vector<std::string>, std::vector<std::string>, double>());

  nb::class_<Transformer>(module, "Transformer")
      .def("__init__", [](Transformer* self, const EncodedFlags& flags) { new (self) Transformer(decoded(flags)); })
      .def("transform_file",
           [](Transformer& self, const std::filesystem::path& path) {
             return run(self, &Transformer::transform_file, path.string());
           })
      .def("transform_rows",
           [](Transformer& self, const Rows& rows) {
             return run(self, rows.samples.device < 0 ? &Transformer::transform_rows : &Transformer::fit_in_place,
                        rows);
           })
      .def("fit_in_place",
           [](Transformer& self, const Rows& rows) { return run(self, &Transformer::fit_in_place, rows); });
}

}  // namespace act::python
