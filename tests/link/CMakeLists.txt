# Programs of several translation units. Unoptimised, so that inline functions stay out of line and the linker has to
# choose among their copies.
include(CheckCXXSourceRuns)
set(CMAKE_CXX_STANDARD 20)  # all that the headers may ask for
set_source_files_properties(maker.cpp user.cpp own_stb.cpp core_only.cpp lanes.cpp
                            PROPERTIES COMPILE_OPTIONS ${LAMINA_NO_OPTIMISATION})

function(lamina_link_unit name source)
  add_library(link_${name} OBJECT ${source})
  target_link_libraries(link_${name} PRIVATE lamina_program)
  target_compile_options(link_${name} PRIVATE ${ARGN})
endfunction()

# Links the units in the order given, and runs the result.
function(lamina_link_test name)
  list(TRANSFORM ARGN REPLACE "(.+)" "$<TARGET_OBJECTS:link_\\1>" OUTPUT_VARIABLE objects)
  add_executable(link_${name} ${objects})
  target_link_libraries(link_${name} PRIVATE lamina_program)
  add_test(NAME link.${name} COMMAND link_${name})
  set_tests_properties(link.${name} PROPERTIES LABELS link)
endfunction()

# With the headers that neither lamina.hpp nor io.hpp includes, both units hold the whole library.
file(GLOB opt_in CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/lamina/features/*.hpp)
list(TRANSFORM opt_in PREPEND "$<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:SHELL:-include \"")
list(TRANSFORM opt_in APPEND "\">")

lamina_link_unit(maker maker.cpp ${opt_in})
lamina_link_unit(user user.cpp ${opt_in})
lamina_link_unit(own_stb own_stb.cpp)
lamina_link_test(two_units maker user own_stb)

lamina_link_unit(core_only core_only.cpp)  # compiling it is the check

add_test(NAME link.misuse
         COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -DLAMINA_TEST_MISUSE
                 "-I$<JOIN:$<TARGET_PROPERTY:link_core_only,INCLUDE_DIRECTORIES>,;-I>"
                 ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp
         COMMAND_EXPAND_LISTS)
set_tests_properties(link.misuse PROPERTIES LABELS link PASS_REGULAR_EXPRESSION
                     "error[^\n]*lamina: a convolution has rank 1, 2 or 3.*error[^\n]*lamina: all layers of a model share")

check_cxx_source_runs("int main() { return __builtin_cpu_supports(\"avx2\") ? 0 : 1; }" LAMINA_CPU_HAS_AVX2)
if(LAMINA_CPU_HAS_AVX2)
  lamina_link_unit(avx2_user user.cpp ${opt_in} -mavx2)
  lamina_link_test(baseline_then_avx2 maker avx2_user own_stb)
  lamina_link_test(avx2_then_baseline avx2_user maker own_stb)
endif()

# The kernels with one lane give the results of those with vectors.
foreach(kind vector plain)
  add_executable(${kind}_lanes lanes.cpp)
  target_link_libraries(${kind}_lanes PRIVATE lamina_program)
  target_compile_definitions(${kind}_lanes PRIVATE LAMINA_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")
  add_test(NAME link.${kind}_lanes COMMAND ${kind}_lanes)
endforeach()
target_link_libraries(vector_lanes PRIVATE lamina::precompiled)
target_compile_definitions(plain_lanes PRIVATE LAMINA_PLAIN_LANES)
set_tests_properties(link.vector_lanes PROPERTIES LABELS link FIXTURES_SETUP lanes)
set_tests_properties(link.plain_lanes PROPERTIES LABELS link FIXTURES_REQUIRED lanes)
