// The leaves of recurrent.hpp: all of a cell's gates in one pass, a vector of units at a time.

/// One vector from each row, with zeros in the lanes from `count` on.
inline void pack_vectors(Target /*target*/, Index rows, Index count, Rows<const Real> from, Rows<Real> to) {
  const Part part = first_lanes(std::min<Index>(count, lanes));
  for (Index i = 0; i < rows; ++i) store(to[i], load(from[i], part));
}

/// From the output gate in `output` to h. In a loop of its own, since it must wait for all the other gates.
LAMINA_INLINE void squash_cells(const recurrent::Step<Real>& step) {
  for (Index row = 0; row < step.rows; ++row) {
    for (Index unit = step.own.first; unit < step.own.last; unit += lanes) {
      const Part part = first_lanes(std::min<Index>(step.own.last - unit, lanes));
      Real* h = step.output[row] + unit;
      store(h, load(h, part) * hyperbolic_tangent(load(step.memory[row] + unit, part)), part);
    }
  }
}

template <recurrent::Cell Kind>
void take_step(Target /*target*/, const recurrent::Step<Real> step) {
  constexpr int count = recurrent::gates_of(Kind);
  for (Index row = 0; row < step.rows; ++row) {
    const Real* sums = step.sums[row];
    for (Index unit = step.own.first; unit < step.own.last; unit += lanes, sums += Index{count} * lanes) {
      const Part part = first_lanes(std::min<Index>(step.own.last - unit, lanes));
      Real* gates = step.gates[row] + unit;
      Vec x[count];
      Vec h[count];
      LAMINA_UNROLL for (int g = 0; g < count; ++g) {
        x[g] = load(gates + g * step.units, part);
        h[g] = load(sums + Index{g} * lanes) + load(step.bias + g * step.units + unit, part);
      }
      const Vec before = load(step.before[row] + unit, part);
      x[0] = logistic(x[0] + h[0]);
      x[1] = logistic(x[1] + h[1]);
      if constexpr (Kind == recurrent::Cell::lstm) {
        x[2] = hyperbolic_tangent(x[2] + h[2]);
        x[3] = logistic(x[3] + h[3]);
        store(step.memory[row] + unit, multiply_add(x[1], before, x[0] * x[2]), part);
        store(step.output[row] + unit, x[3], part);
      } else {
        x[2] = hyperbolic_tangent(multiply_add(x[0], h[2], x[2]));
        if (step.keeps) store(step.memory[row] + unit, h[2], part);
        store(step.output[row] + unit, multiply_add(x[1], before - x[2], x[2]), part);
      }
      if (!step.keeps) continue;
      LAMINA_UNROLL for (int g = 0; g < count; ++g) store(gates + g * step.units, x[g], part);
    }
  }
  if constexpr (Kind == recurrent::Cell::lstm) squash_cells(step);
}

template <recurrent::Cell Kind>
void take_step_back(Target /*target*/, const recurrent::StepBack<Real> step) {
  constexpr int count = recurrent::gates_of(Kind);
  for (Index row = 0; row < step.rows; ++row) {
    for (Index unit = step.own.first; unit < step.own.last; unit += lanes) {
      const Part part = first_lanes(std::min<Index>(step.own.last - unit, lanes));
      Vec gate[count];
      Vec delta[count];
      LAMINA_UNROLL for (int g = 0; g < count; ++g) gate[g] = load(step.gates[row] + g * step.units + unit, part);
      const Vec before = load(step.before[row] + unit, part);
      const Vec memory = load(step.memory[row] + unit, part);
      const Vec carry = load(step.carry[row] + unit, part);
      Vec dh = load(step.output_delta[row] + unit, part) + load(step.sums[row] + (unit - step.own.first), part);
      if constexpr (Kind == recurrent::Cell::lstm) {
        const Vec squashed = hyperbolic_tangent(memory);
        const Vec dc = multiply_add(dh * gate[3], 1 - squashed * squashed, carry);
        delta[0] = dc * gate[2] * gate[0] * (1 - gate[0]);
        delta[1] = dc * before * gate[1] * (1 - gate[1]);
        delta[2] = dc * gate[0] * (1 - gate[2] * gate[2]);
        delta[3] = dh * squashed * gate[3] * (1 - gate[3]);
        store(step.carry[row] + unit, dc * gate[1], part);
      } else {
        dh += carry;
        delta[2] = dh * (1 - gate[1]) * (1 - gate[2] * gate[2]);
        delta[1] = dh * (before - gate[2]) * gate[1] * (1 - gate[1]);
        delta[0] = delta[2] * memory * gate[0] * (1 - gate[0]);
        store(step.carry[row] + unit, dh * gate[1], part);
        LAMINA_UNROLL for (int g = 0; g < count; ++g) {
          store(step.hidden_part[row] + g * step.units + unit, g == 2 ? delta[g] * gate[0] : delta[g], part);
        }
      }
      LAMINA_UNROLL for (int g = 0; g < count; ++g) store(step.input_part[row] + g * step.units + unit, delta[g], part);
    }
  }
}
