lamina_need_catch()
lamina_need_cli11()

# Every *_test.cpp goes into one program. The headers cost seconds in each translation unit, so the files are compiled
# together in a few units.
set(LAMINA_TEST_UNITS 3 CACHE STRING "The number of translation units that the test files are compiled in")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
list(LENGTH sources count)
math(EXPR files_per_unit "(${count} + ${LAMINA_TEST_UNITS} - 1) / ${LAMINA_TEST_UNITS}")

lamina_add_program(lamina_tests support/main.cpp ${sources})
set_target_properties(lamina_tests_files PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${files_per_unit})
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(lamina_tests_files PROPERTIES LAMINA_OPTIMISATION -O0)
target_include_directories(lamina_tests_files PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(lamina_tests_files PRIVATE LAMINA_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_link_libraries(lamina_tests_files PRIVATE lamina_example Catch2::Catch2)
target_link_libraries(lamina_tests PRIVATE Catch2::Catch2)
add_test(NAME unit COMMAND lamina_tests)

add_subdirectory(link)
include(readme.cmake)
include(extending.cmake)

# Each example runs once, with the arguments in its smoke.args if it has one.
foreach(example IN LISTS LAMINA_EXAMPLES)
  file(GLOB arguments_file CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/${example}/smoke.args)
  set(arguments "")
  if(arguments_file)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${arguments_file})
    file(READ ${arguments_file} arguments)
    separate_arguments(arguments UNIX_COMMAND "${arguments}")
  endif()
  if(NOT "--out" IN_LIST arguments)
    list(APPEND arguments --out smoke/${example})
  endif()
  add_test(NAME example.${example} COMMAND ${example} ${arguments})
  set_tests_properties(example.${example} PROPERTIES LABELS example)
endforeach()

# All that ctest runs.
get_directory_property(link_targets DIRECTORY link BUILDSYSTEM_TARGETS)
add_custom_target(lamina_test_programs)
add_dependencies(lamina_test_programs lamina_tests readme extending ${link_targets} ${LAMINA_EXAMPLES})
