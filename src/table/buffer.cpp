#include "table/buffer.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <new>

namespace kinfill::detail {

void Unmap::operator()(void* pages) const { munmap(pages, bytes); }

Pages map_pages(std::size_t bytes) {
  if (bytes == 0) return {nullptr, Unmap{0}};
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  madvise(pages, bytes, MADV_HUGEPAGE);
  return {pages, Unmap{bytes}};
}

void discard_pages(void* pages, std::size_t bytes) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  madvise(pages, bytes / page * page, MADV_DONTNEED);
}

}  // namespace kinfill::detail
