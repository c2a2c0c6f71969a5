#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <omp.h>
#include <unistd.h>

#include <chrono>
#include <memory>

#include "kinfill/rows.hpp"

/// What the package's compiled classes share.
namespace kinfill::python {

namespace nb = nanobind;

template <class Cell>
using Array = nb::ndarray<Cell, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

template <class Cell>
Rows<Cell> rows_of(const Array<Cell>& array) {
  return {array.data(), array.shape(0), array.shape(1)};
}

/// Once Python is exiting, it ends a daemon thread that asks for the GIL, by unwinding it. That
/// would abort the process from a destructor, so the thread waits here for the end instead.
[[gnu::noinline]] inline void take_gil(PyThreadState* state) {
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

  /// Throws if a signal's handler does, as that of Ctrl-C will. It may be called very often.
  void obey_signals() {
    if (Clock::now() < next_look_) return;
    in_python([] {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    });
    next_look_ = Clock::now() + kBetweenLooks;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kBetweenLooks{50};  // Taking the GIL may mean a wait.

  Clock::time_point next_look_ = Clock::now() + kBetweenLooks;
  int before_;
  PyThreadState* state_;
};

}  // namespace kinfill::python
