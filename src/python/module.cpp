// The compiled part of the Python package. kinfill/_core.pyi describes it.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>
#include <omp.h>

#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "kinfill/imputer.hpp"
#include "method/option_table.hpp"
#include "python/bindings.hpp"
#include "python/working.hpp"

namespace kinfill::python {
namespace {

using namespace nb::literals;

struct Fitted {
  Array<const double> train;  ///< Keeps the cells alive.
  Imputer imputer;
};

Imputer fit(TableView train, const Options& options, int threads) {
  const Working working(threads);
  return Imputer(train, options);
}

void transform(const Fitted& fitted, const Array<double>& table, int threads,
               const std::optional<nb::callable>& filled) {
  Working working(threads);
  Hooks hooks;
  hooks.poll = [&] { working.obey_signals(); };
  if (filled) {
    hooks.filled = [&](std::size_t row, std::size_t column, std::span<const Neighbor> neighbors) {
      std::vector<double> distances;
      std::vector<double> values;
      for (const Neighbor& neighbor : neighbors) {
        distances.push_back(neighbor.distance);
        values.push_back(neighbor.value);
      }
      working.in_python([&] { (*filled)(row, column, distances, values); });
    };
  }
  fitted.imputer.transform(rows_of(table), hooks);
}

[[noreturn]] void refuse(const OptionSpec& option, nb::handle value) {
  std::string wanted = option.is_real() ? "a number" : "a whole number";
  if (!option.choices.empty()) wanted = fmt::format("'{}'", fmt::join(option.choices, "' or '"));
  throw InputError(
      fmt::format("{} must be {}, not {}", option.name, wanted, nb::repr(value).c_str()));
}

}  // namespace

Options options_from(const nb::dict& given) {
  Options options;
  for (const auto& [name, value] : given) {
    const OptionSpec& option = option_named(nb::cast<std::string_view>(name));
    double real = 0;  // Through a double, so that a float32 keeps its value.
    if (option.is_real() && nb::try_cast(value, real)) {
      option.member.set(options, real);
    } else if (option.is_switch) {
      option.member.set(options, std::uint64_t{static_cast<bool>(nb::bool_(value))});
    } else if (!option.parse(nb::str(value).c_str(), options)) {
      refuse(option, value);
    }
  }
  return options;
}

}  // namespace kinfill::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace kinfill;
  using namespace kinfill::python;
  module.attr("__version__") = KINFILL_VERSION;
  nb::set_leak_warnings(false);  // Daemon threads may still hold imputers at exit.
  nb::register_exception_translator([](const std::exception_ptr& exception, void* /*unused*/) {
    try {
      std::rethrow_exception(exception);
    } catch (const InputError& error) {
      PyErr_SetString(PyExc_ValueError, error.what());
    } catch (const std::system_error& error) {
      PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code().value(), error.what()).ptr());
    }
  });
  module.def("choices", [](std::string_view name) {
    return std::vector(option_named(name).choices.begin(), option_named(name).choices.end());
  });
  module.def("default_threads", omp_get_max_threads);
  module.def("option_names", [] {
    std::vector<std::string_view> names;
    for (const OptionSpec& option : option_table()) names.push_back(option.name);
    return names;
  });
  bind_model(module);
  nb::class_<Fitted>(module, "Imputer")
      .def(
          "__init__",
          [](Fitted* self, const Array<const double>& train, int threads, const nb::dict& options) {
            new (self) Fitted{train, fit(rows_of(train), options_from(options), threads)};
          },
          "train"_a.noconvert(), "threads"_a, "options"_a)
      .def("transform", &transform, "table"_a.noconvert(), "threads"_a, "filled"_a.none());
}
