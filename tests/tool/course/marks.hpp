// One submission's result.
#pragma once

#include <functional>

#include "tool/course/labs.hpp"

namespace lab {

struct Mark {
  std::string check;
  bool passed = false;
  double points = 0;  // on offer
  std::string explanation;

  double earned() const { return passed ? points : 0; }
};

struct Grade {
  std::string submission;
  std::string problem;  // that cost it every point
  std::vector<Mark> marks;

  double score() const;
  double out_of() const;
};

// Whatever the submission does, this returns, and leaves nothing running.
Grade grade(const Lab& lab, const std::string& submission,
            const std::function<void(const std::string&)>& progress);

std::string to_gradescope(const Grade& grade);
std::string to_gradebook(const std::vector<Grade>& grades);

}  // namespace lab
