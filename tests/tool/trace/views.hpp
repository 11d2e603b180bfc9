// A trace, in each of its forms.
#pragma once

#include "harness/observe.hpp"
#include "tool/output/files.hpp"

namespace lab {

// A column per thread. Short-lived threads take turns in theirs, or stage 3 would need hundreds.
struct Lanes {
  Lanes(const Trace& trace, std::size_t first_row, std::size_t end_row);

  Words titles;
  std::map<std::size_t, std::size_t> of_thread;
};

// lanes.cpp
std::string label_of(const Trace& trace, const Row& row);
std::string time_of(const Trace& trace, const Row& row);
std::string race_mark(const Row& row);
// At most `most` rows: from the start, or around the first race or spin if that is further on.
std::pair<std::size_t, std::size_t> rows_to_show(const Trace& trace, std::size_t most);
void print_rows(const Trace& trace, std::size_t first_row, std::size_t end_row);
void print_race_rows(const Trace& trace);
std::string describe(const CallCounts& counts);

// timeline.cpp
constexpr std::size_t most_timeline_rows = 600;
std::string to_svg(const Trace& trace, const std::string& title);

// perfetto.cpp
std::string to_perfetto(const Trace& trace);

}  // namespace lab
