// Numbers for the names of actions and people.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "lamina/io/folders.hpp"

namespace examples::action {

/// The place of a name in a list, to which it is added if it is new. Letter case does not count, or Anna would train
/// the net that is tested on anna.
inline int enrol(std::vector<std::string>& names, const std::string& name) {
  const auto place = std::ranges::find(names, lamina::detail::folded(name), lamina::detail::folded) - names.begin();
  if (place == std::ssize(names)) names.push_back(name);
  return static_cast<int>(place);
}

}  // namespace examples::action
