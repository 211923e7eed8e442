// The leaves of nearest.hpp.

inline Real squared_distance_of(Target /*target*/, Index count, const Real* a, const Real* b) {
  Vec sum{};
  for (Index i = 0; i < count; i += lanes) {
    const Part part = first_lanes(count - i);
    const Vec difference = load(a + i, part) - load(b + i, part);
    sum = multiply_add(difference, difference, sum);
  }
  return first_lane(sum_of_lanes(sum));
}

inline void find_minima(Target /*target*/, Index rows, Index columns, const Real* values, Real* minima,
                        int* positions) {
  const Vec first_columns = convert<Vec>(lane_numbers());
  const Vec last_column = splat(static_cast<Real>(columns - 1));
  for (Index i = 0; i < rows; ++i, values += columns) {
    Vec least = load(values);
    Vec where = first_columns;
    Vec column = first_columns;
    for (Index j = lanes; j < columns; j += lanes) {
      const Vec value = load(values + j);
      column += constant(lanes);
      where = value < least ? column : where;
      least = minimum(value, least);
    }
    const Vec overall = -largest_lane(-least);
    minima[i] = first_lane(overall);
    positions[i] = static_cast<int>(-first_lane(largest_lane(-(least == overall ? where : last_column))));
  }
}
