// The motion-edge history image: where edges have moved lately, the more recently the brighter.
#pragma once

#include "lamina/features/gradients.hpp"

namespace lamina {

struct MotionHistoryOptions {
  /// The share of the history that is left after each frame.
  double decay = 0.8;
  CannyOptions edges{};
};

/// H_t = max(|I_t - I_(t-1)| edges(I_t), decay H_(t-1)), for a stream of grey frames, in constant memory.
class MotionEdgeHistory {
 public:
  explicit MotionEdgeHistory(const MotionHistoryOptions& options = {}) : options_(options) {
    require(options.decay >= 0 && options.decay <= 1, "MotionEdgeHistory: expected a decay from 0 to 1, found ",
            options.decay);
  }

  /// Takes the next frame and returns the history, in the frame's shape. After the first frame it is all zeros.
  const Tensor<float>& add(TensorView<const float> frame) {
    detail::require_grey("MotionEdgeHistory", frame);
    if (previous_.empty()) {
      history_ = Tensor<float>(frame.shape());
      previous_.resize(frame.shape());
    } else {
      require(frame.shape() == previous_.shape(), "MotionEdgeHistory: expected another frame of ", previous_.shape(),
              ", found ", frame.shape());
      const Tensor<float> edges = canny_edges(frame, options_.edges);
      const kernels::FlushDenormals flush;  // or a still scene would fade to denormals and stay there
      history_.array() = ((frame.array() - previous_.array()).abs() * edges.array())
                             .max(static_cast<float>(options_.decay) * history_.array());
    }
    previous_.array() = frame.array();
    return history_;
  }

 private:
  MotionHistoryOptions options_;
  Tensor<float> previous_;
  Tensor<float> history_;
};

/// The history at the end of a clip of frames x height x width x 1, as height x width x 1.
inline Tensor<float> motion_edge_history(TensorView<const float> clip, const MotionHistoryOptions& options = {}) {
  require(clip.shape().rank() == 4 && !clip.empty(),
          "motion_edge_history: expected a clip of frames x height x width x 1, found ", clip.shape());
  MotionEdgeHistory history(options);
  const Index last = clip.shape()[0] - 1;
  for (Index frame = 0; frame < last; ++frame) history.add(clip.sample(frame));
  return history.add(clip.sample(last));
}

}  // namespace lamina
