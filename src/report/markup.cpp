#include "report/markup.hpp"

#include <fmt/format.h>

#include <vector>

namespace kinfill::report {

std::string escape(std::string_view text) {
  std::string markup;
  for (const char c : text) {
    const bool special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    markup += special ? fmt::format("&#{};", static_cast<int>(c))
                      : std::string(1, static_cast<unsigned char>(c) < ' ' ? ' ' : c);
  }
  return markup;
}

std::string escape(std::string_view text, std::size_t most) {
  std::vector<std::size_t> starts;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if ((text[i] & 0xC0) != 0x80) starts.push_back(i);
  }
  if (starts.size() <= most) return escape(text);
  return escape(text.substr(0, starts[most / 3])) + "&hellip;" +
         escape(text.substr(starts[starts.size() - (most - most / 3 - 1)]));
}

Drawing::Drawing(double width, double height, std::string_view description)
    : svg_(fmt::format(R"(<svg viewBox="0 0 {:.0f} {:.0f}" role="img" aria-label="{}">)", width,
                       height, escape(description))) {}

void Drawing::box(double x, double y, double width, double height, std::string_view attributes) {
  svg_ += fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" {}/>)", x, y,
                      width, height, attributes);
}

void Drawing::path(std::string_view steps, std::string_view attributes) {
  if (!steps.empty()) svg_ += fmt::format(R"(<path d="{}" {}/>)", steps, attributes);
}

void Drawing::dot(double x, double y, double radius, std::string_view attributes) {
  svg_ += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" {}/>)", x, y, radius, attributes);
}

void Drawing::label(double x, double y, std::string_view markup, std::string_view anchor,
                    std::string_view attributes) {
  svg_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" {}>{}</text>)", x, y, anchor,
                      attributes, markup);
}

void Drawing::slanted_label(double x, double y, std::string_view markup) {
  label(x, y, markup, "start", fmt::format(R"x(transform="rotate(-50 {:.1f} {:.1f})")x", x, y));
}

}  // namespace kinfill::report
