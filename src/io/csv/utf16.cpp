#include "io/csv/utf16.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <cerrno>
#include <system_error>

#include "kinfill/error.hpp"

namespace kinfill::io::csv {
namespace {

class Converter {
 public:
  Converter(const char* from, const char* to) : state_(iconv_open(to, from)) {
    if (reinterpret_cast<std::intptr_t>(state_) == -1)
      throw std::system_error(errno, std::generic_category(), "cannot convert UTF-16");
  }
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() { iconv_close(state_); }

  /// Takes characters from the front of `text`, up to any that is invalid or cut short.
  std::string convert(std::string_view& text) {
    std::string converted(2 * text.size(), '\0');
    char* from = const_cast<char*>(text.data());  // iconv does not write to it.
    char* to = converted.data();
    std::size_t left = text.size();
    std::size_t room = converted.size();
    iconv(state_, &from, &left, &to, &room);
    text = {from, left};
    converted.resize(converted.size() - room);
    return converted;
  }

 private:
  iconv_t state_;
};

class Utf16Reader final : public SequentialSource {
 public:
  Utf16Reader(std::unique_ptr<ByteSource> source, const char* encoding, std::string label)
      : source_(std::move(source)), converter_(encoding, "UTF-8"), label_(std::move(label)) {}

 private:
  void rewind() override {
    offset_ = 0;
    input_.clear();
  }

  std::string_view next_block() override {
    const std::size_t kept = input_.size();
    input_.resize(kBlockBytes);
    const std::size_t added = source_->read(offset_, std::span(input_).subspan(kept));
    offset_ += added;
    std::string_view rest(input_.data(), kept + added);
    block_ = converter_.convert(rest);
    if (block_.empty() && !rest.empty()) {
      throw InputError(fmt::format("{} starts as UTF-16, but is not so from byte {} on", label_,
                                   offset_ - rest.size()));
    }
    input_ = std::string(rest);
    return block_;
  }

  std::unique_ptr<ByteSource> source_;
  Converter converter_;
  std::string label_;
  std::uint64_t offset_ = 0;
  std::string input_;  ///< What has been read, but not converted.
  std::string block_;
};

}  // namespace

const char* utf16_marked_in(std::string_view text) {
  if (text.starts_with("\xFF\xFE")) return "UTF-16LE";
  return text.starts_with("\xFE\xFF") ? "UTF-16BE" : nullptr;
}

std::unique_ptr<ByteSource> decode_utf16(std::unique_ptr<ByteSource> source, const char* encoding,
                                         std::string label) {
  return std::make_unique<Utf16Reader>(std::move(source), encoding, std::move(label));
}

std::string encode_utf16(std::string_view text, const char* encoding) {
  std::string encoded = Converter("UTF-8", encoding).convert(text);
  if (text.empty()) return encoded;
  throw InputError(
      "a level of the training table is not UTF-8, so it cannot go into UTF-16 text; save that "
      "table as UTF-8");
}

}  // namespace kinfill::io::csv
