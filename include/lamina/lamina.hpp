// Lamina: layers, models and training. It needs Eigen alone. For files and images, add lamina/io.hpp.
#pragma once

#include "lamina/layers/activations.hpp"
#include "lamina/layers/batch_norm.hpp"
#include "lamina/layers/branches.hpp"
#include "lamina/layers/conv.hpp"
#include "lamina/layers/conv_transpose.hpp"
#include "lamina/layers/dense.hpp"
#include "lamina/layers/dropout.hpp"
#include "lamina/layers/flatten.hpp"
#include "lamina/layers/hidden_state_conv.hpp"
#include "lamina/layers/pool.hpp"
#include "lamina/layers/sequence.hpp"
#include "lamina/model/model.hpp"
#include "lamina/train/age_steps.hpp"
#include "lamina/train/gradient_check.hpp"
#include "lamina/train/sgd.hpp"
#include "lamina/train/trainer.hpp"
