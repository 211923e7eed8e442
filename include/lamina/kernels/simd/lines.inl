// The leaves of lines.hpp.

/// Calls step(Target, operation, position, column, part) on a range that starts with a line. The last may be short.
template <class Operation>
void each_line(Target target, const Operation operation, Range range, Index width, bool streams) {
  const Flow flow = start_flow(streams);
  for (Index first = range.first; first < range.last; first += width) {
    const Index columns = std::min(width, range.last - first);
    Index j = 0;
    for (; j + lanes <= columns; j += lanes) step(target, operation, first + j, j, flow);
    if (j < columns) step(target, operation, first + j, j, first_lanes(columns - j));
  }
  end_flow(flow);
}
