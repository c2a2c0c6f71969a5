#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

namespace kinfill {

namespace detail {
struct Unmap {
  std::size_t bytes = 0;
  void operator()(void* pages) const;
};
using Pages = std::unique_ptr<void, Unmap>;
Pages map_pages(std::size_t bytes);
void discard_pages(void* pages, std::size_t bytes);
}  // namespace detail

/// A zeroed array that, if it is large, has pages of its own.
///
/// Unlike a vector's, its pages cost nothing until a thread first writes them, are huge where the
/// system allows, and go back to the system at once, which the memory bound relies on.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(std::size_t size) : pages_(detail::map_pages(size * sizeof(T))) {}

  [[nodiscard]] std::size_t size() const {
    return pages_ ? pages_.get_deleter().bytes / sizeof(T) : 0;
  }
  [[nodiscard]] T* data() { return static_cast<T*>(pages_.get()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(pages_.get()); }
  [[nodiscard]] std::span<T> span() { return {data(), size()}; }
  [[nodiscard]] std::span<const T> span() const { return {data(), size()}; }
  T& operator[](std::size_t i) { return data()[i]; }
  const T& operator[](std::size_t i) const { return data()[i]; }

  /// Gives back the memory of the first `count` elements, whose values become unspecified.
  void discard_front(std::size_t count) { detail::discard_pages(data(), count * sizeof(T)); }

 private:
  detail::Pages pages_{nullptr, detail::Unmap{0}};
};

}  // namespace kinfill
