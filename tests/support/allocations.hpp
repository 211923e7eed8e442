// Counts the program's allocations, on all threads.
#pragma once

namespace support {

long allocations_so_far();

/// The allocations in a call of `work` that follows a few others, in which buffers may grow.
template <class Work>
long steady_allocations(const Work& work) {
  for (int i = 0; i < 3; ++i) work();
  const long before = allocations_so_far();
  work();
  return allocations_so_far() - before;
}

}  // namespace support
