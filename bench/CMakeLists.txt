lamina_need_benchmark()
lamina_need_cli11()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(lamina_bench ${sources})
target_include_directories(lamina_bench PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(lamina_bench PRIVATE LAMINA_WORKLOADS="${CMAKE_CURRENT_SOURCE_DIR}/workloads"
                                                LAMINA_LAYER_ROWS="${CMAKE_CURRENT_SOURCE_DIR}/layers")
target_link_libraries(lamina_bench PRIVATE lamina_program lamina::precompiled benchmark::benchmark_main)

# Lamina's side of the comparison with other libraries.
add_executable(time_model peers/time_model.cpp)
target_include_directories(time_model PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(time_model PRIVATE lamina_program CLI11::CLI11)

add_executable(time_stats peers/time_stats.cpp)
target_link_libraries(time_stats PRIVATE lamina_program)
