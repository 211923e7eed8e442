// Lamina: layers, models and training. It needs Eigen alone. For files and images, add lamina/io.hpp.
#pragma once

#include "lamina/layers/catalogue.hpp"
#include "lamina/model/ensemble.hpp"
#include "lamina/model/model.hpp"
#include "lamina/model/stream.hpp"
#include "lamina/train/adam.hpp"
#include "lamina/train/age_steps.hpp"
#include "lamina/train/cross_entropy.hpp"
#include "lamina/train/gradient_check.hpp"
#include "lamina/train/levenberg_marquardt.hpp"
#include "lamina/train/metrics.hpp"
#include "lamina/train/penalties.hpp"
#include "lamina/train/plateau.hpp"
#include "lamina/train/regression_losses.hpp"
#include "lamina/train/rmsprop.hpp"
#include "lamina/train/schedules.hpp"
#include "lamina/train/sgd.hpp"
#include "lamina/train/standardize.hpp"
#include "lamina/train/trainer.hpp"
#include "lamina/train/triplet.hpp"
#include "lamina/train/weighted_sum.hpp"

#ifdef LAMINA_PRECOMPILED
#include "lamina/precompiled/instances.hpp"
#endif
