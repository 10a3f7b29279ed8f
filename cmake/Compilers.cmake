set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ${PROJECT_IS_TOP_LEVEL})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

string(COMPARE EQUAL "${CMAKE_SYSTEM_PROCESSOR}" aarch64 is_arm)

set(TENSORPREP_HAS_CUDA OFF)
if(TENSORPREP_CUDA)
  find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
endif()
if(TENSORPREP_CUDA AND CMAKE_CUDA_COMPILER)
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    set(for_every_gpu ON)
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real)
  endif()
  set(CMAKE_CUDA_RUNTIME_LIBRARY None) # Linked by name, so that C++ files get it too.
  # In this order the headers and the runtime are the compiler's own, also on a machine with several toolkits.
  enable_language(CUDA)
  find_package(CUDAToolkit 12.0 REQUIRED)
  if(for_every_gpu)
    # A binary for x.0 also runs on x.y, except on a Jetson. The PTX of the newest serves later GPUs.
    if(is_arm)
      list(APPEND CMAKE_CUDA_ARCHITECTURES 87-real)
    endif()
    if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
      list(APPEND CMAKE_CUDA_ARCHITECTURES 90-real 100-real 120)
    else()
      list(APPEND CMAKE_CUDA_ARCHITECTURES 90)
    endif()
  endif()
  set(CMAKE_CUDA_STANDARD 20)
  # Debian 12's CMake is one patch release short of knowing nvcc's flag.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set(TENSORPREP_HAS_CUDA ON)
  message(STATUS "tensorprep: CUDA ${CUDAToolkit_VERSION} for ${CMAKE_CUDA_ARCHITECTURES}")
else()
  message(STATUS "tensorprep: building for the CPU only (nvcc not found, or TENSORPREP_CUDA is off)")
endif()

# A fused multiply-add rounds once where the references round twice.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-semantic-interposition;-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--expt-relaxed-constexpr;-Xcompiler=-ffp-contract=off,-Wall,-Wextra,-Wno-missing-field-initializers>")
if(TENSORPREP_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Werror>"
                      "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings;-Xcompiler=-Werror>")
endif()
# Several loops rely on the vectoriser, whatever level a packager or an enclosing project chose.
add_compile_options($<$<AND:$<COMPILE_LANGUAGE:CXX>,$<NOT:$<CONFIG:Debug,Release>>>:-O3>)
if(is_arm)
  # The JPEG decoder and the horizontal resize need vectors of a fixed size. Every CPU with SVE also has NEON, which has them.
  add_compile_definitions("HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
elseif(TENSORPREP_SANITIZE)
  # Fewer SIMD targets keep this second build short.
  add_compile_definitions("HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3|HWY_AVX3_DL)")
endif()
if(TENSORPREP_SANITIZE)
  set(sanitizers address,undefined)
  if(TENSORPREP_SANITIZE STREQUAL "thread")
    set(sanitizers thread)
  endif()
  add_compile_options(-O1 -gline-tables-only -fsanitize=${sanitizers} -fno-sanitize-recover=all -w)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${sanitizers})
endif()

# For targets whose speed does not matter in a quick build. Every sanitized build is a quick one.
function(tensorprep_compile_quickly)
  foreach(target IN LISTS ARGN)
    if(TENSORPREP_QUICK)
      target_compile_options(${target} PRIVATE -O0)
    endif()
  endforeach()
endfunction()

# Most of the time goes into the same few headers, so a quick build compiles each folder of these targets as one
# file. Private names must then differ within a folder, which the image codecs' do not. The plain build compiles each
# file, so that it notices a missing include, and so that clang-tidy can use its commands.
function(tensorprep_compile_by_folder)
  if(NOT TENSORPREP_QUICK)
    return()
  endif()
  set_target_properties(${ARGN} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(target IN LISTS ARGN)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources EXCLUDE REGEX "^codecs/image/")
    foreach(source IN LISTS sources)
      cmake_path(GET source PARENT_PATH folder)
      string(MAKE_C_IDENTIFIER "in_${folder}" group)
      file(STRINGS ${source} includes_itself REGEX foreach_target)
      if(NOT includes_itself)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
      endif()
    endforeach()
  endforeach()
endfunction()

# The same saving, for files that are compiled one by one.
function(tensorprep_precompile_headers)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" ALSO)
  foreach(target IN LISTS arg_UNPARSED_ARGUMENTS)
    if(TENSORPREP_QUICK)
      target_precompile_headers(${target} PRIVATE <algorithm> <cmath> <deque> <filesystem> <functional> <map> <memory> <mutex>
        <optional> <set> <span> <string> <unordered_map> <vector> <fmt/format.h> ${arg_ALSO})
    endif()
  endforeach()
endfunction()
