#pragma once

#include <string>
#include <thread>

#include "io/file.hpp"

namespace kinfill::job {

/// One process's lock on an output, held in a file for as long as this object lives.
///
/// File locks are unreliable on clusters, so the file names the host, the process and the Slurm
/// job, and has a counter that ticks every second for the benefit of other hosts.
class OutputLock {
 public:
  /// Takes over from a dead owner. Throws InputError, naming `output`, if the owner is alive.
  OutputLock(io::Path file, const io::Path& output);
  OutputLock(const OutputLock&) = delete;
  OutputLock& operator=(const OutputLock&) = delete;
  ~OutputLock();

  /// What the file starts with, which no other process's lock does.
  [[nodiscard]] const std::string& identity() const { return identity_; }
  /// False if this process was suspended for so long that another took over.
  [[nodiscard]] bool is_held() const;

 private:
  io::Path file_;
  std::string identity_;
  std::jthread ticker_;
};

}  // namespace kinfill::job
