# How Lamina's own tests, examples and benchmarks are compiled. None of this reaches a project that uses Lamina.
if(NOT LAMINA_IO)
  message(FATAL_ERROR "Lamina's tests, examples and benchmarks need LAMINA_IO=ON")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_library(lamina_program INTERFACE)
target_link_libraries(lamina_program INTERFACE lamina::io)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # Without a build type it is plain -O2: what a user gets with no special flags is what is tested and timed.
  target_compile_options(lamina_program INTERFACE $<$<CONFIG:>:-O2> -Wall -Wextra -Wpedantic -Wconversion -Wshadow
                                                  $<$<BOOL:${LAMINA_WERROR}>:-Werror>)
endif()

# A source file option, for code whose speed does not matter or that must stay out of line.
set(LAMINA_NO_OPTIMISATION $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O0>)
