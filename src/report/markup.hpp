#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace kinfill::report {

/// Text as it must stand in HTML or SVG, in an element or an attribute, to stay text.
[[nodiscard]] std::string escape(std::string_view text);

/// The same, with its middle left out if it has more than `most` characters.
[[nodiscard]] std::string escape(std::string_view text, std::size_t most);

/// A drawing, in its own units, that scales to its container.
class Drawing {
 public:
  Drawing(double width, double height, std::string_view description);

  void box(double x, double y, double width, double height, std::string_view attributes);
  void path(std::string_view steps, std::string_view attributes);
  void dot(double x, double y, double radius, std::string_view attributes);
  /// `markup` is already escaped. `anchor` is start, middle or end.
  void label(double x, double y, std::string_view markup, std::string_view anchor = "start",
             std::string_view attributes = {});
  /// The same, rising to the right from that point.
  void slanted_label(double x, double y, std::string_view markup);

  [[nodiscard]] std::string finish() && { return std::move(svg_) + "</svg>"; }

 private:
  std::string svg_;
};

}  // namespace kinfill::report
