// The options of an SVM.
#pragma once

#include <cstdint>

#include "lamina/core/finite.hpp"
#include "lamina/core/shape.hpp"

namespace lamina {

enum class SVMKernel {
  rbf,     ///< exp(-gamma |x - y|²)
  linear,  ///< x·y
};

/// How machines of two sides decide among many classes. All but one_against_all have a machine per pair of classes.
enum class SVMScheme {
  vote,             ///< the class that wins the most pairs, as in LIBSVM and scikit-learn's SVC
  one_against_all,  ///< a machine per class; the largest value wins
  tournament,       ///< bottom-up: neighbours in the order of labels meet, winners go on, and an odd last one has a bye
  dag,              ///< top-down: the first and the last remaining class meet, and the loser drops out
};

/// Both solve the same problem.
enum class SVMSolver {
  automatic,           ///< coordinate descent for linear machines of over 1,000 samples, which outnumber the features
  smo,                 ///< sequential minimal optimisation, on cached rows of the kernel matrix
  coordinate_descent,  ///< on the dual, keeping w; for the linear kernel only
};

struct SVMOptions {
  SVMKernel kernel = SVMKernel::rbf;
  SVMScheme scheme = SVMScheme::vote;
  /// The cost of a sample inside the margin.
  double c = 1;
  /// 0 takes 1 / (features x the variance of all values).
  double gamma = 0;
  SVMSolver solver = SVMSolver::automatic;
  /// How far the margins may be from optimal. 0 takes 0.001 for SMO and 0.1 for coordinate descent.
  double tolerance = 0;
  /// Per machine. 0 takes ten million, or a thousand per sample if that is more.
  Index max_steps = 0;
  /// For rows of the kernel matrix, over all threads.
  double cache_megabytes = 200;
  /// Of the order in which coordinate descent visits the samples.
  std::uint64_t seed = 0;
};

namespace detail {

inline bool is_pairwise(SVMScheme scheme) { return scheme != SVMScheme::one_against_all; }

/// The place of classes a < b in the order (0, 1), (0, 2), ..., (1, 2), ...
inline Index pair_number(Index a, Index b, Index classes) { return a * (2 * classes - a - 3) / 2 + b - 1; }

inline void check_options(const SVMOptions& options) {
  require(options.c > 0 && is_finite(options.c), "SVM: expected a finite c above 0, found ", options.c);
  require(options.gamma >= 0 && is_finite(static_cast<float>(options.gamma)),
          "SVM: expected a finite gamma of at least 0, found ", options.gamma);
  require(options.tolerance >= 0 && options.tolerance < 2, "SVM: expected a tolerance from 0 to below 2, found ",
          options.tolerance);
  require(options.max_steps >= 0 && options.cache_megabytes >= 0,
          "SVM: expected max_steps and cache_megabytes of at least 0, found ", options.max_steps, " and ",
          options.cache_megabytes);
  require(options.solver != SVMSolver::coordinate_descent || options.kernel == SVMKernel::linear,
          "SVM: coordinate descent needs the linear kernel");
}

}  // namespace detail
}  // namespace lamina
