#pragma once

#include <string_view>

/// What a column's name suggests that it holds.
namespace kinfill::schema {

/// "ID", "patient_id" or "PassengerId", but not "acid".
[[nodiscard]] bool is_called_id(std::string_view name);
/// "subject", "studentid" or "ID_REF": an identifier, unless it has only a few values.
[[nodiscard]] bool names_subject(std::string_view name);
/// "case_no" or "index", which a count or a price index may be called too.
[[nodiscard]] bool names_numbering(std::string_view name);
/// A time, an age, a depth or the like, which may well rise in even steps.
[[nodiscard]] bool names_quantity(std::string_view name);
/// Money or hours, of which many have none, and few have only a little.
[[nodiscard]] bool names_amount(std::string_view name);

}  // namespace kinfill::schema
