# How Lamina's own tests, examples and benchmarks are compiled. None of this reaches a project that uses Lamina.
if(NOT LAMINA_IO)
  message(FATAL_ERROR "Lamina's tests, examples and benchmarks need LAMINA_IO=ON")
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Lamina's tests, examples and benchmarks need GCC 16; ${CMAKE_CXX_COMPILER} is "
                      "${CMAKE_CXX_COMPILER_VERSION}")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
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
  # Catch2's and Google Benchmark's macros use __COUNTER__.
  target_compile_options(lamina_program INTERFACE $<$<CXX_COMPILER_ID:Clang>:-Wno-c2y-extensions>)
endif()

target_link_libraries(lamina_objects PRIVATE lamina_program)
set_target_properties(lamina_objects PROPERTIES CXX_STANDARD 23 CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF
                                                EXPORT_COMPILE_COMMANDS ON)

# Unoptimised and under the sanitizers, the tests' convolutions would take minutes.
set_source_files_properties(include/lamina/precompiled/convolution.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Sanitize>:-O1>)

# lamina_add_program(NAME SOURCES...): a program on the precompiled library. Its sources form the target NAME_files.
# They are mostly assertions, text and command lines, which are slow to optimise and gain nothing by it. The linker keeps
# the first copy of an inline function, so the library runs as users compile it.
# Unless there is a build type, they get the option in that target's property LAMINA_OPTIMISATION.
add_library(lamina_light INTERFACE)  # a target, so that its option follows lamina_program's
target_compile_options(lamina_light INTERFACE
                       $<$<AND:$<CONFIG:>,$<CXX_COMPILER_ID:GNU,Clang,AppleClang>>:$<TARGET_PROPERTY:LAMINA_OPTIMISATION>>)
function(lamina_add_program name)
  add_library(${name}_files OBJECT ${ARGN})
  target_link_libraries(${name}_files PUBLIC lamina_program lamina_light lamina_objects)
  set_target_properties(${name}_files PROPERTIES LAMINA_OPTIMISATION -O1)
  add_executable(${name} $<TARGET_OBJECTS:lamina_objects> $<TARGET_OBJECTS:${name}_files>)
  target_link_libraries(${name} PRIVATE lamina_program)
endfunction()

# A source file option, for code whose speed does not matter or that must stay out of line.
set(LAMINA_NO_OPTIMISATION $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O0>)
