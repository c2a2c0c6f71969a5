// The compiled part of the Python package. kinfill/_core.pyi describes it.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>
#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <vector>

#include "kinfill/imputer.hpp"
#include "method/option_table.hpp"

namespace kinfill {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

template <class Cell>
using Array = nb::ndarray<Cell, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

template <class Cell>
Rows<Cell> rows_of(const Array<Cell>& array) {
  return {array.data(), array.shape(0), array.shape(1)};
}

/// Once Python is exiting, it ends a daemon thread that asks for the GIL, by unwinding it. That
/// would abort the process from a destructor, so the thread waits here for the end instead.
[[gnu::noinline]] void take_gil(PyThreadState* state) {
  struct BlockIfUnwinding {
    bool returned = false;
    ~BlockIfUnwinding() {
      while (!returned) pause();  // NOLINT(bugprone-infinite-loop)
    }
  } guard;
  PyEval_RestoreThread(state);
  guard.returned = true;
}

/// While it lives, other Python threads run, and this one has `count` OpenMP threads.
class Working {
 public:
  explicit Working(int count) : before_(omp_get_max_threads()), state_(PyEval_SaveThread()) {
    omp_set_num_threads(count);
  }
  Working(const Working&) = delete;
  Working& operator=(const Working&) = delete;
  ~Working() {
    omp_set_num_threads(before_);
    take_gil(state_);
  }

  template <class Call>
  void in_python(const Call& call) const {
    take_gil(state_);
    const std::unique_ptr<PyThreadState, void (*)(PyThreadState*)> held(
        state_, [](PyThreadState*) { PyEval_SaveThread(); });
    call();
  }

 private:
  int before_;
  PyThreadState* state_;
};

struct Fitted {
  Array<const double> train;  ///< Keeps the cells alive.
  Imputer imputer;
};

Imputer fit(TableView train, const Options& options, Device device, int threads) {
  const Working working(threads);
  return Imputer(train, options, device);
}

void transform(const Fitted& fitted, const Array<double>& table, int threads,
               const std::optional<nb::callable>& filled) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kBetweenLooks{50};  // Taking the GIL may mean a wait.
  const Working working(threads);
  Hooks hooks;
  hooks.poll = [&, next = Clock::now() + kBetweenLooks]() mutable {
    if (Clock::now() < next) return;
    working.in_python([] {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    });
    next = Clock::now() + kBetweenLooks;
  };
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

std::span<const std::string_view> choices_of(std::string_view name) {
  return name == "device" ? device_names() : option_named(name).choices;
}

std::uint64_t place_of(std::string_view name, std::string_view choice) {
  const auto choices = choices_of(name);
  const auto found = std::ranges::find(choices, choice);
  if (found == choices.end()) throw InputError("no such " + std::string(name));
  return static_cast<std::uint64_t>(found - choices.begin());
}

Options options_from(const nb::dict& given) {
  Options options;
  for (const auto& [name, value] : given) {
    const OptionSpec& option = option_named(nb::cast<std::string_view>(name));
    if (option.is_real()) {
      option.member.set(options, nb::cast<double>(value));
    } else if (option.choices.empty()) {
      option.member.set(options, nb::cast<std::uint64_t>(value));
    } else {
      option.member.set(options, place_of(option.name, nb::cast<std::string_view>(value)));
    }
  }
  return options;
}

}  // namespace
}  // namespace kinfill

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace kinfill;
  module.attr("__version__") = KINFILL_VERSION;
  nb::set_leak_warnings(false);  // Daemon threads may still hold imputers at exit.
  nb::register_exception_translator([](const std::exception_ptr& exception, void* /*unused*/) {
    try {
      std::rethrow_exception(exception);
    } catch (const InputError& error) {
      PyErr_SetString(PyExc_ValueError, error.what());
    }
  });
  module.def("choices", [](std::string_view name) {
    return std::vector(choices_of(name).begin(), choices_of(name).end());
  });
  module.def("default_threads", omp_get_max_threads);
  nb::class_<Fitted>(module, "Imputer")
      .def(
          "__init__",
          [](Fitted* self, const Array<const double>& train, int threads, const nb::dict& options,
             std::string_view device) {
            const auto chosen = static_cast<Device>(place_of("device", device));
            new (self) Fitted{train, fit(rows_of(train), options_from(options), chosen, threads)};
          },
          "train"_a.noconvert(), "threads"_a, "options"_a, "device"_a)
      .def("transform", &transform, "table"_a.noconvert(), "threads"_a, "filled"_a.none());
}
