// Instruction sets: which ones the kernels are compiled for, and which one runs.
#pragma once

#include <atomic>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "lamina/core/error.hpp"

// Compilers without GCC's vector types get the same kernels with one lane per "vector".
#if !defined(__GNUC__) && !defined(LAMINA_PLAIN_LANES)
#define LAMINA_PLAIN_LANES
#endif
#if defined(__x86_64__) && !defined(LAMINA_PLAIN_LANES)
#define LAMINA_X86_TARGETS
#endif

namespace lamina {

/// `baseline` is what the program was built for, used 16 bytes at a time: SSE2 or NEON. `double` always runs on it.
enum class Isa { baseline, avx2, avx512 };

inline std::string_view to_string(Isa isa) {
  return isa == Isa::avx512 ? "avx512" : isa == Isa::avx2 ? "avx2" : "baseline";
}

/// What this CPU runs, fastest last.
inline std::vector<Isa> supported_isas() {
  std::vector<Isa> isas{Isa::baseline};
#ifdef LAMINA_X86_TARGETS
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) isas.push_back(Isa::avx2);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl")) {
    isas.push_back(Isa::avx512);
  }
#endif
  return isas;
}

namespace detail {

inline Isa supported_isa(std::string_view asker, std::string_view name) {
  std::string names;
  for (const Isa isa : supported_isas()) {
    if (to_string(isa) == name) return isa;
    names += text(names.empty() ? "" : ", ", to_string(isa));
  }
  fail(asker, ": expected an instruction set of this CPU (", names, "), found \"", name, '"');
}

inline std::atomic<int> chosen_isa{-1};

[[gnu::cold, gnu::noinline]] inline Isa choose_default_isa() {
  const char* name = std::getenv("LAMINA_ISA");
  const Isa isa = name == nullptr || *name == '\0' ? supported_isas().back() : supported_isa("LAMINA_ISA", name);
  chosen_isa = static_cast<int>(isa);
  return isa;
}

}  // namespace detail

/// The instruction set in use: by default LAMINA_ISA, or else the fastest that the CPU has.
inline Isa isa() {
  const int chosen = detail::chosen_isa.load(std::memory_order_relaxed);
  return chosen < 0 ? detail::choose_default_isa() : static_cast<Isa>(chosen);
}

/// Throws if the CPU lacks it. No model may be running meanwhile.
inline void set_isa(Isa isa) {
  detail::chosen_isa = static_cast<int>(detail::supported_isa("set_isa", to_string(isa)));
}

}  // namespace lamina
