# Each lamina_need_*() provides one dependency's target: the enclosing project's, else the installed package's, else
# that of a pinned release, which is fetched.
include(FetchContent)

# Fetches a header-only library, whose own build files stay unused, as `target`.
function(lamina_fetch_headers target name repository revision include_directory)
  message(STATUS "Fetching ${name} ${revision}, which is not installed")
  FetchContent_Declare(${name} GIT_REPOSITORY ${repository} GIT_TAG ${revision} SOURCE_SUBDIR headers-only)
  FetchContent_MakeAvailable(${name})
  add_library(${target} INTERFACE IMPORTED GLOBAL)
  target_include_directories(${target} INTERFACE ${${name}_SOURCE_DIR}/${include_directory})
endfunction()

# Fetches a library that is built along with our programs.
function(lamina_fetch_project name repository revision)
  message(STATUS "Fetching ${name} ${revision}, which is not installed")
  FetchContent_Declare(${name} GIT_REPOSITORY ${repository} GIT_TAG ${revision} GIT_SHALLOW ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
  endif()
  FetchContent_MakeAvailable(${name})
endfunction()

macro(lamina_find target)
  if(NOT TARGET ${target})
    find_package(${ARGN} QUIET)
  endif()
endmacro()

function(lamina_need_eigen)
  # Eigen's version file accepts one major version at a time.
  lamina_find(Eigen3::Eigen Eigen3 5 CONFIG)
  lamina_find(Eigen3::Eigen Eigen3 3.4 CONFIG)
  if(NOT TARGET Eigen3::Eigen)
    lamina_fetch_headers(Eigen3::Eigen eigen https://gitlab.com/libeigen/eigen.git 5.0.1 .)
  endif()
endfunction()

function(lamina_need_json)
  lamina_find(nlohmann_json::nlohmann_json nlohmann_json 3.11 CONFIG)
  if(NOT TARGET nlohmann_json::nlohmann_json)
    lamina_fetch_headers(nlohmann_json::nlohmann_json json https://github.com/nlohmann/json.git v3.12.0 include)
  endif()
endfunction()

function(lamina_need_stb)
  if(TARGET stb::headers)
    return()
  endif()
  find_path(LAMINA_STB_DIRECTORY stb_image.h PATH_SUFFIXES stb DOC "The folder that holds stb_image.h")
  if(LAMINA_STB_DIRECTORY)
    add_library(stb::headers INTERFACE IMPORTED)
    target_include_directories(stb::headers INTERFACE ${LAMINA_STB_DIRECTORY})
  else()
    # stb makes no releases.
    lamina_fetch_headers(stb::headers stb https://github.com/nothings/stb.git
                         5736b15f7ea0ffb08dd38af21067c314d6a3aae9 .)
  endif()
endfunction()

function(lamina_need_cli11)
  lamina_find(CLI11::CLI11 CLI11 CONFIG)
  if(NOT TARGET CLI11::CLI11)
    lamina_fetch_headers(CLI11::CLI11 cli11 https://github.com/CLIUtils/CLI11.git v2.7.2 include)
  endif()
endfunction()

function(lamina_need_catch)
  lamina_find(Catch2::Catch2 Catch2 CONFIG)
  if(NOT TARGET Catch2::Catch2)
    lamina_fetch_project(catch2 https://github.com/catchorg/Catch2.git v3.16.0)
  endif()
endfunction()

function(lamina_need_benchmark)
  lamina_find(benchmark::benchmark benchmark CONFIG)
  if(NOT TARGET benchmark::benchmark)
    set(BENCHMARK_ENABLE_TESTING OFF)
    set(BENCHMARK_ENABLE_INSTALL OFF)
    set(BENCHMARK_ENABLE_WERROR OFF)
    lamina_fetch_project(benchmark https://github.com/google/benchmark.git v1.9.5)
  endif()
endfunction()
