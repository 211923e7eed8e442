// Threaded matrix products, and the three passes of a dense layer.
#pragma once

#include "lamina/kernels/product.hpp"

#define LAMINA_LEAVES "lamina/kernels/simd/dense.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

/// Computes a product whose offsets are all strided, then the epilogue, in blocks of C shared among the threads.
template <class T>
void matmul(Workspace& workspace, const Product<T>& whole, const Epilogue<T>& epilogue = {}) {
  constexpr Index most_rows = 288;         // with most_values, keeps a block of C in the second-level cache
  constexpr Index most_values = 96 << 10;  //
  const Index panel = panel_of<T>();
  const Index vectors = divide_up(whole.columns, lanes_of<T>());
  const int workers = workspace.threads_for((whole.rows + 2) * whole.depth * vectors / 2);

  Index row_blocks = divide_up(whole.rows, most_rows);
  Index column_blocks = divide_up(std::min(whole.rows, most_rows) * whole.columns, most_values);
  // Each block of rows packs B again, so columns are cut first.
  while (row_blocks * column_blocks % workers != 0 && row_blocks * column_blocks < Index{8} * workers) {
    const Index panels = divide_up(whole.columns, panel);
    const bool even = panels % (column_blocks + 1) == 0 || panels > 4 * column_blocks || whole.rows < 24 * row_blocks;
    if (row_blocks == 1 && column_blocks < panels && even) {
      ++column_blocks;
    } else if (whole.rows >= 8 * (row_blocks + 1)) {
      ++row_blocks;
    } else {
      break;
    }
  }

  run_tasks(row_blocks * column_blocks, workers, [&](Index task, int /*worker*/) {
    const Range rows = share(whole.rows, row_blocks, task / column_blocks, 2);
    const Range columns = share(whole.columns, column_blocks, task % column_blocks, panel);
    if (rows.size() == 0 || columns.size() == 0) return;
    const Index position = whole.c_rows[rows.first] + columns.first;
    Product<T> block = whole;
    block.rows = rows.size();
    block.columns = columns.size();
    block.a += whole.a_rows[rows.first];
    block.b += columns.first * whole.b_columns;
    block.c += position;
    Lookahead lookahead;
    if (row_blocks > 4 && column_blocks == 1 && whole.a_depth.stride == 1) {  // a tall A streams from memory
      lookahead.add(whole.a, whole.a_rows[rows.last], rows.size() * whole.a_rows.stride);
      for (const T* next : {static_cast<const T*>(whole.c), epilogue.gate, epilogue.addend}) {
        lookahead.add(next, whole.c_rows[rows.last], rows.size() * whole.c_rows.stride);
      }
      block.lookahead = lookahead.over(rows.size() * whole.depth * vectors);
    }
    multiply(block, epilogue.from(position, columns.first));
  });
}

/// y = x W, where x is rows x inputs and W is inputs x outputs.
struct DenseSizes {
  Index rows;
  Index inputs;
  Index outputs;
};

template <class T>
void dense_output(Workspace& workspace, const DenseSizes& sizes, const T* x, const T* weights, T* y,
                  const Epilogue<T>& epilogue = {}) {
  if (sizes.rows == 1 && sizes.outputs >= 128 && sizes.inputs * sizes.outputs > 1 << 19) {
    const int workers = workspace.threads_for(sizes.inputs * sizes.outputs / 8);
    return run_tasks(workers, workers, [&](Index task, int /*worker*/) {
      const Range own = share(sizes.outputs, workers, task, 16);
      const Rows<T> part{y + own.first, sizes.outputs};
      dispatch<T>([&](auto target) {
        multiply_row(target, sizes.inputs, own.size(), x, {weights + own.first, sizes.outputs}, part.data);
        copy_block(target, 1, own.size(), part, part, epilogue.from(own.first, own.first));
      });
    });
  }
  matmul<T>(workspace,
            {.rows = sizes.rows,
             .columns = sizes.outputs,
             .depth = sizes.inputs,
             .a = x,
             .a_rows = strided(sizes.inputs),
             .a_depth = strided(1),
             .b = weights,
             .b_depth = sizes.outputs,
             .c = y,
             .c_rows = strided(sizes.outputs)},
            epilogue);
}

/// dx = dy Wᵀ.
template <class T>
void dense_input_delta(Workspace& workspace, const DenseSizes& sizes, const T* dy, const T* weights, T* dx,
                       const Epilogue<T>& epilogue = {}) {
  matmul<T>(workspace,
            {.rows = sizes.rows,
             .columns = sizes.inputs,
             .depth = sizes.outputs,
             .a = dy,
             .a_rows = strided(sizes.outputs),
             .a_depth = strided(1),
             .b = weights,
             .b_depth = 1,
             .b_columns = sizes.outputs,
             .c = dx,
             .c_rows = strided(sizes.inputs)},
            epilogue);
}

/// A weight gradient xᵀ dy that has not been multiplied out.
template <class T>
struct GradientFactors {
  DenseSizes sizes{};
  const T* x = nullptr;
  const T* dy = nullptr;
  Workspace* workspace = nullptr;

  /// The product for one block of the gradient, from some rows of x and dy.
  Product<T> block(Range inputs, Range outputs, Range rows, Rows<T> to) const {
    return {.rows = inputs.size(),
            .columns = outputs.size(),
            .depth = rows.size(),
            .a = x + rows.first * sizes.inputs + inputs.first,
            .a_rows = strided(1),
            .a_depth = strided(sizes.inputs),
            .b = dy + rows.first * sizes.outputs + outputs.first,
            .b_depth = sizes.outputs,
            .c = to.data,
            .c_rows = strided(to.stride)};
  }
};

/// dW = xᵀ dy, and the column sums of dy for the bias.
template <class T>
void dense_gradient(Workspace& workspace, const DenseSizes& sizes, const T* x, const T* dy, Sink<T> weights,
                    Sink<T> bias = {}) {
  const auto product = [&](Range rows, Sink<T> sink) {
    Product<T> result = GradientFactors<T>{sizes, x, dy}.block({0, sizes.inputs}, {0, sizes.outputs}, rows,
                                                               {sink.values, sizes.outputs});
    result.accumulate = sink.accumulate;
    return result;
  };
  const Index size = sizes.inputs * sizes.outputs;
  const Index per_row = sizes.inputs * divide_up(sizes.outputs, lanes_of<T>());
  const int parts = workspace.threads_for(sizes.rows * per_row / 2);
  if (sizes.rows < Index{128} * parts || size > 1 << 16) {
    column_sums(workspace, sizes.rows, sizes.outputs, dy, bias);
    return matmul(workspace, product({0, sizes.rows}, weights));
  }

  // Few weights and many rows: each thread sums its own rows, a band at a time while it fetches the next.
  const Arena::Scope scope(workspace.scratch);
  const PartialSums<T> partial_weights(workspace, parts, size, weights);
  const PartialSums<T> partial_bias(workspace, parts, sizes.outputs, bias);
  const Index height = std::clamp<Index>((8 << 10) / (sizes.inputs + sizes.outputs), 64, 256);
  run_tasks(parts, parts, [&](Index part, int /*worker*/) {
    const Range own = share(sizes.rows, parts, part);
    Sink<T> sink = partial_weights[part];
    Sink<T> bias_sink = partial_bias[part];
    for (Index first = own.first; first < own.last; first += height, sink.accumulate = bias_sink.accumulate = true) {
      const Range band{first, std::min(own.last, first + height)};
      const Index next = std::min(height, own.last - band.last);
      Lookahead lookahead;
      lookahead.add(x, band.last * sizes.inputs, next * sizes.inputs);
      lookahead.add(dy, band.last * sizes.outputs, next * sizes.outputs);
      Product<T> sum = product(band, sink);
      sum.lookahead = lookahead.over(band.size() * per_row);
      multiply(sum);
      if (bias.values == nullptr) continue;
      dispatch<T>(
          [&](auto target) { sum_block(target, band.size(), sizes.outputs, {sum.b, sizes.outputs}, bias_sink); });
    }
  });
  partial_weights.finish(workspace);
  partial_bias.finish(workspace);
}

}  // namespace lamina::kernels
