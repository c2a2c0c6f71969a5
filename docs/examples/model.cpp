#include <cmath>
#include <iostream>
#include <kinfill/model.hpp>
#include <vector>

int main() {
  using kinfill::Role;
  std::vector<kinfill::Column> columns{{"height"}, {"kind", Role::category, {"cat", "horse"}}};
  const std::vector<double> train{25, 0, 30, 0, 150, 1, 160, 1};
  kinfill::Model({train.data(), 4, 2}, columns, {.options = {.neighbors = 2}}).save("pets.model");

  std::vector<double> table{140, NAN, NAN, 0};
  kinfill::Model("pets.model").transform({table.data(), 2, 2}, columns);
  std::cout << columns[1].levels[static_cast<std::size_t>(table[1])] << " and " << table[2] << "\n";
}
