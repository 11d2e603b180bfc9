// How check, tour and trace show a cell of the matrix.
#pragma once

#include "harness/matrix.hpp"

namespace lab {

// One entry: the label, the verdict, and what was found. A shortfall is then explained.
void print_cell(const std::string& label, const Scenario& scenario, const Cell& cell,
                const std::string& rerun);

}  // namespace lab
