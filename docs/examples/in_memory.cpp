#include <cmath>
#include <iostream>
#include <kinfill/imputer.hpp>
#include <vector>

int main() {
  const std::vector<double> train{1, 10, 2, 20, 9, 90};
  const kinfill::Imputer imputer({train.data(), 3, 2}, {.neighbors = 2});

  std::vector<double> rows{1.4, NAN, NAN, 70};
  const kinfill::Tally tally = imputer.transform({rows.data(), 2, 2});
  std::cout << tally.from_donors << " fills: " << rows[1] << " and " << rows[2] << "\n";
}
