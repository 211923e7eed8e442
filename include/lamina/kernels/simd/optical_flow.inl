// The leaves of optical_flow.hpp.

inline void flow_tensor_terms(Target /*target*/, const FlowPlanes<Real> planes) {
  for (Index i = 0; i < planes.size.pixels(); i += lanes) {
    const Part part = first_lanes(planes.size.pixels() - i);
    const Vec gx = load(planes.slope[0] + i, part);
    const Vec gy = load(planes.slope[1] + i, part);
    store(planes.terms[0] + i, gx * gx, part);
    store(planes.terms[1] + i, gx * gy, part);
    store(planes.terms[2] + i, gy * gy, part);
  }
}

/// The nearest value from `low` to `high`. A NaN gives `low`.
LAMINA_INLINE Vec confined(Vec x, Real low, Real high) { return minimum(maximum(x, splat(low)), splat(high)); }

/// A plane's values at points within it, bilinearly.
LAMINA_INLINE Vec sample_plane(const Real* plane, PlaneSize size, Vec x, Vec y) {
  const Ints column = convert<Ints>(minimum(x, splat(static_cast<Real>(size.width - 2))));
  const Ints row = convert<Ints>(minimum(y, splat(static_cast<Real>(size.height - 2))));
  const Ints corner = row * static_cast<Int>(size.width) + column;
  Int corners[lanes];
  std::memcpy(corners, &corner, sizeof corner);
  Real around[4][lanes];
  LAMINA_UNROLL for (int i = 0; i < lanes; ++i) {
    const Real* at = plane + corners[i];
    around[0][i] = at[0];
    around[1][i] = at[1];
    around[2][i] = at[size.width];
    around[3][i] = at[size.width + 1];
  }
  const Vec across = x - convert<Vec>(column);
  const Vec top = multiply_add(across, load(around[1]) - load(around[0]), load(around[0]));
  const Vec bottom = multiply_add(across, load(around[3]) - load(around[2]), load(around[2]));
  return multiply_add(y - convert<Vec>(row), bottom - top, top);
}

inline void flow_target_terms(Target /*target*/, const FlowPlanes<Real> planes) {
  const auto [height, width] = planes.size;
  for (Index row = 0; row < height; ++row) {
    for (Index column = 0; column < width; column += lanes) {
      const Part part = first_lanes(width - column);
      const Index i = row * width + column;
      const Vec u = load(planes.flow[0] + i, part);
      const Vec v = load(planes.flow[1] + i, part);
      const Vec x = convert<Vec>(lane_numbers() + static_cast<Int>(column)) + u;
      const Vec y = static_cast<Real>(row) + v;
      const Vec inner_x = confined(x, 0, static_cast<Real>(width - 1));
      const Vec inner_y = confined(y, 0, static_cast<Real>(height - 1));
      const Vec change = load(planes.from + i, part) - sample_plane(planes.to, planes.size, inner_x, inner_y);
      // A point that has left the picture says nothing against its flow.
      const Vec evidence = inner_x == x ? (inner_y == y ? change : Vec{}) : Vec{};
      const Vec gx = load(planes.slope[0] + i, part);
      const Vec gy = load(planes.slope[1] + i, part);
      const Vec along_slope = multiply_add(gx, u, multiply_add(gy, v, evidence));
      store(planes.terms[0] + i, gx * along_slope, part);
      store(planes.terms[1] + i, gy * along_slope, part);
    }
  }
}

inline void solve_flow(Target /*target*/, const FlowPlanes<Real> planes, Real damping) {
  for (Index i = 0; i < planes.size.pixels(); i += lanes) {
    const Part part = first_lanes(planes.size.pixels() - i);
    const Vec u = load(planes.flow[0] + i, part);
    const Vec v = load(planes.flow[1] + i, part);
    const Vec xx = load(planes.tensor[0] + i, part);
    const Vec xy = load(planes.tensor[1] + i, part);
    const Vec yy = load(planes.tensor[2] + i, part);
    const Vec rest_x = load(planes.target[0] + i, part) - multiply_add(xx, u, xy * v);
    const Vec rest_y = load(planes.target[1] + i, part) - multiply_add(xy, u, yy * v);
    // The share of the trace keeps the determinant clear of rounding errors along a straight edge of any contrast.
    const Vec extra = multiply_add(xx + yy, constant(1e-4), splat(damping));
    const Vec scale = 1 / ((xx + extra) * (yy + extra) - xy * xy);
    store(planes.flow[0] + i, u + confined(((yy + extra) * rest_x - xy * rest_y) * scale, -1, 1), part);
    store(planes.flow[1] + i, v + confined(((xx + extra) * rest_y - xy * rest_x) * scale, -1, 1), part);
  }
}
