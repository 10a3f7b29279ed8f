# Each row is a name and the Debian package that has it. All are looked for before any is missed, so that one
# message says what to install.
set(cmake_packages fmt:libfmt-dev hwy:libhwy-dev TBB:libtbb-dev)
# These rows begin with the name of their imported target.
set(pkg_config_modules "")
if(TENSORPREP_ENGINE)
  list(APPEND cmake_packages FastFloat:libfast-float-dev JPEG:libjpeg-dev nlohmann_json:nlohmann-json3-dev
    PkgConfig:pkg-config simdjson:libsimdjson-dev ZLIB:zlib1g-dev)
  list(APPEND pkg_config_modules archive:libarchive:libarchive-dev deflate:libdeflate:libdeflate-dev
    isal:libisal:libisal-dev lzf:liblzf:liblzf-dev spng:spng:libspng-dev stb:stb:libstb-dev
    tiff:libtiff-4>=4.5:libtiff-dev webp:libwebp:libwebp-dev yaml:yaml-cpp:libyaml-cpp-dev)
endif()
if(TENSORPREP_PROGRAM)
  list(APPEND cmake_packages CLI11:libcli11-dev)
  list(APPEND pkg_config_modules nettle:nettle:nettle-dev toml:tomlplusplus:libtomlplusplus-dev)
endif()

find_package(Threads REQUIRED)
set(missing "")
if(SKBUILD)
  # pip often runs in a conda environment, which has some of these libraries and would mix them with the system's.
  set(CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH OFF)
endif()
foreach(row IN LISTS cmake_packages)
  string(REPLACE ":" ";" row "${row}")
  list(POP_FRONT row name debian_package)
  find_package(${name} QUIET)
  if(NOT ${name}_FOUND)
    list(APPEND missing ${debian_package})
  endif()
endforeach()
foreach(row IN LISTS pkg_config_modules)
  string(REPLACE ":" ";" row "${row}")
  list(POP_FRONT row target name debian_package)
  if(PkgConfig_FOUND)
    pkg_check_modules(${target} QUIET IMPORTED_TARGET ${name})
  endif()
  if(NOT ${target}_FOUND)
    list(APPEND missing ${debian_package})
  endif()
endforeach()
if(SKBUILD)
  unset(CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH)
endif()
if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "tensorprep cannot be built without some libraries that are missing or too old. On Debian or Ubuntu:\n"
                      "  apt-get install ${missing}\n"
                      "docs/install.md covers other systems.")
endif()
