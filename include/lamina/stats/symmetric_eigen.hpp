// All eigenvalues of a symmetric matrix, and as many eigenvectors as are then asked for.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "lamina/core/tensor.hpp"
#include "lamina/kernels/symmetric.hpp"

namespace lamina::detail {

/// Householder reflections make the matrix tridiagonal, and shifted QR sweeps make that diagonal. Both are recorded and
/// played backwards on the wanted unit vectors alone, so k vectors cost O(n² k) and are orthogonal however the values
/// cluster. Eigen's solver forms all n vectors, with the build's baseline instructions.
template <Scalar T>
class SymmetricEigen {
 public:
  /// Reads the lower triangle of a finite matrix of n rows and at least n columns.
  SymmetricEigen(kernels::Workspace& workspace, Tensor<T> matrix)
      : size_(matrix.shape()[0]), reflectors_(std::move(matrix)), diagonal_({size_}), beside_({size_}) {
    const kernels::FlushDenormals flush;
    const T largest = reflectors_.array().abs().maxCoeff();
    const T scale = largest > 0 ? largest : 1;  // so that no square overflows or vanishes
    reflectors_.array() /= scale;
    tridiagonalise(workspace);
    diagonalise();
    diagonal_.array() *= static_cast<double>(scale);
    order_.resize(to_size(size_));
    std::iota(order_.begin(), order_.end(), 0);
    std::stable_sort(order_.begin(), order_.end(), [&](Index a, Index b) { return diagonal_[a] > diagonal_[b]; });
  }

  /// Value 0 is the largest.
  double value(Index rank) const { return diagonal_[order_[to_size(rank)]]; }

  /// The unit eigenvectors of the `count` largest values, as rows.
  Tensor<T> vectors(kernels::Workspace& workspace, Index count) const {
    const Index width = kernels::panel_of<T>();
    auto result = Tensor<T>::uninitialized({count, size_});
    kernels::run_tasks(divide_up(count, width), workspace.threads_for(size_ * size_), [&](Index task, int /*worker*/) {
      const Index first = task * width;
      const Index own = std::min(width, count - first);
      Tensor<T> strip({size_, width});
      for (Index j = 0; j < own; ++j) strip(order_[to_size(first + j)], j) = 1;
      const kernels::Rotation<T>* rotations = rotations_.data() + rotations_.size();
      for (std::size_t i = sweeps_.size(); i-- > 0;) {
        rotations -= sweeps_[i].size();
        kernels::unrotate_strip(sweeps_[i].size(), rotations, strip.data() + sweeps_[i].first * width);
      }
      for (Index i = 1; i < size_; ++i) kernels::reflect_strip(i, reflectors_.sample(i).data(), strip.data());
      result.slice(first, own).matrix() = strip.matrix().leftCols(own).transpose();
    });
    return result;
  }

 private:
  using Vector = Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, 1>>;

  /// Turns x into the u for which I - u uᵀ takes x to a multiple of its last axis, and returns that multiple.
  static double make_reflector(Vector x) {
    const double norm = x.template cast<double>().norm();
    if (norm < negligible) {
      x.setZero();
      return 0;
    }
    T& last = x[x.size() - 1];
    const double image = last > 0 ? -norm : norm;
    const double length = std::sqrt(norm * (norm + std::abs(static_cast<double>(last))));
    last -= static_cast<T>(image);
    x /= static_cast<T>(length);
    return image;
  }

  /// From the last row up. Each reflection A -= v wᵀ + w vᵀ waits for the next one's pass over the matrix.
  void tridiagonalise(kernels::Workspace& workspace) {
    const kernels::Rows<T> a{reflectors_.data(), reflectors_.shape()[1]};
    Tensor<T> v({size_});
    Tensor<T> w({size_});
    Tensor<T> p({size_});
    for (Index i = size_ - 1; i >= 0; --i) {
      Vector(a[i], i + 1) -= v[i] * Vector(w.data(), i + 1) + w[i] * Vector(v.data(), i + 1);
      diagonal_[i] = a[i][i];
      if (i == 0) break;
      const Vector u(a[i], i);
      beside_[i - 1] = make_reflector(u);
      kernels::update_symmetric<T>(workspace, i, {a, v.data(), w.data(), u.data(), p.data()});
      Vector(v.data(), i) = u;
      Vector(w.data(), i) = Vector(p.data(), i) - u.dot(Vector(p.data(), i)) / 2 * u;
    }
  }

  void diagonalise() {
    const auto coupled = [&](Index i) {
      return std::abs(beside_[i]) > epsilon / 2 * (std::abs(diagonal_[i]) + std::abs(diagonal_[i + 1])) + negligible;
    };
    for (Index last = size_ - 1; last > 0;) {
      Index first = last;
      while (first > 0 && coupled(first - 1)) --first;
      if (first > 0) beside_[first - 1] = 0;
      if (first == last) {
        --last;
      } else {
        require(std::ssize(sweeps_) < 30 * size_, "the eigenvalues of a matrix of size ", size_, " did not converge");
        sweep(first, last);
      }
    }
  }

  /// One implicit QR step on rows first to last, with Wilkinson's shift.
  void sweep(Index first, Index last) {
    double* d = diagonal_.data();
    double* e = beside_.data();
    const double half_gap = (d[last - 1] - d[last]) / 2;
    const double root = std::copysign(std::hypot(half_gap, e[last - 1]), half_gap);
    double x = d[first] - d[last] + e[last - 1] * e[last - 1] / (half_gap + root);
    double bulge = e[first];
    for (Index i = first; i < last; ++i) {
      const double length = std::sqrt(x * x + bulge * bulge);
      const double c = length > 0 ? x / length : 1;
      const double s = length > 0 ? bulge / length : 0;
      if (i > first) e[i - 1] = length;
      const double mixed = s * (d[i + 1] - d[i]) + 2 * c * e[i];
      d[i] += s * mixed;
      d[i + 1] -= s * mixed;
      x = e[i] = c * mixed - e[i];
      if (i + 1 < last) {
        bulge = s * e[i + 1];
        e[i + 1] *= c;
      }
      rotations_.push_back({static_cast<T>(c), static_cast<T>(s)});
    }
    sweeps_.push_back({first, last});
  }

  static constexpr double epsilon = std::numeric_limits<T>::epsilon();
  static constexpr double negligible = epsilon * epsilon;

  Index size_;
  Tensor<T> reflectors_;  // row i begins with the i values of one
  Tensor<double> diagonal_;
  Tensor<double> beside_;  // entry i couples rows i and i + 1
  std::vector<kernels::Rotation<T>> rotations_;
  std::vector<kernels::Range> sweeps_;
  std::vector<Index> order_;
};

}  // namespace lamina::detail
