// Quantiles of any number of samples, in fixed memory.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace lab {

// A median, with the quartiles on either side of it.
struct Figure {
  double median = 0;
  double low = 0;
  double high = 0;
};

// For values from 0.0001 to ten billion, to within 0.1%.
class Histogram {
 public:
  void add(double value) {
    const double position = std::round(std::log(std::max(value, least) / least) / step);
    ++counts_[std::min(static_cast<std::size_t>(position), counts_.size() - 1)];
    ++size_;
  }

  std::uint64_t size() const { return size_; }

  // The smallest sample with that share of the samples at or below it; 0 if there is none.
  double quantile(double share) const {
    const double rank = std::max(1.0, std::ceil(std::min(share, 1.0) * static_cast<double>(size_)));
    std::uint64_t seen = 0;
    for (std::size_t index = 0; index < counts_.size(); ++index) {
      seen += counts_[index];
      if (static_cast<double>(seen) >= rank)
        return least * std::exp(step * static_cast<double>(index));
    }
    return 0;
  }

  Figure figure() const { return {quantile(0.5), quantile(0.25), quantile(0.75)}; }

  // Half the width of the median's 95% confidence interval, as a share of the median.
  double uncertainty() const {
    if (size_ == 0) return 0;
    const double reach = 0.98 / std::sqrt(static_cast<double>(size_));
    return (quantile(0.5 + reach) - quantile(0.5 - reach)) / 2 / quantile(0.5);
  }

 private:
  static constexpr double least = 1e-4;
  static constexpr double step = 0.002;

  std::vector<std::uint64_t> counts_ = std::vector<std::uint64_t>(16200);
  std::uint64_t size_ = 0;
};

}  // namespace lab
