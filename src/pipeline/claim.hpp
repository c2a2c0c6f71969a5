#pragma once

#include <string>
#include <thread>

#include "io/file.hpp"

namespace kinfill::pipeline {

/// One process's claim to an output, held in a file for as long as this object lives.
///
/// File locks are unreliable on clusters, so the file names the host, the process and the Slurm
/// job, and has a counter that ticks every second for the benefit of other hosts.
class Claim {
 public:
  /// Takes over from a dead owner. Throws InputError, naming `output`, if the owner is alive.
  Claim(io::Path file, const io::Path& output);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim();

  /// What the file starts with, which no other process's claim does.
  [[nodiscard]] const std::string& identity() const { return identity_; }
  /// False if this process was suspended for so long that another took over.
  [[nodiscard]] bool is_held() const;

 private:
  io::Path file_;
  std::string identity_;
  std::jthread ticker_;
};

}  // namespace kinfill::pipeline
