#include "core/buffer.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <new>

#include "core/range.hpp"

namespace kinfill::detail {
namespace {

/// Below this, asking the system for pages would take longer than using them.
constexpr std::size_t kLeastMapped = 64 * 1024;
constexpr std::size_t kAlignment = 64;

}  // namespace

void Unmap::operator()(void* pages) const {
  bytes < kLeastMapped ? std::free(pages) : void(munmap(pages, bytes));
}

Pages map_pages(std::size_t bytes) {
  if (bytes == 0) return {nullptr, Unmap{0}};
  if (bytes < kLeastMapped) {
    void* small = std::aligned_alloc(kAlignment, round_up(bytes, kAlignment));
    if (small == nullptr) throw std::bad_alloc();
    return {std::memset(small, 0, bytes), Unmap{bytes}};
  }
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  madvise(pages, bytes, MADV_HUGEPAGE);
  return {pages, Unmap{bytes}};
}

void discard_pages(void* pages, std::size_t bytes) {
  if (bytes < kLeastMapped) return;
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  madvise(pages, bytes / page * page, MADV_DONTNEED);
}

}  // namespace kinfill::detail
