cmake_minimum_required(VERSION 3.24)
project(paddle_npu_plugin CXX)

set(PADDLE_ROOT "" CACHE PATH "The paddle package to build against; by default the installed one")
set(NPU_OUTPUT_ROOT ${PROJECT_SOURCE_DIR} CACHE PATH "The folder that holds the Python packages")
set(NPU_SANITIZE "" CACHE STRING "Passed to -fsanitize=, such as address,undefined")
option(NPU_WERROR "Treat warnings as errors" OFF)

find_package(Python 3.13 REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)
execute_process(
  COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tools/build_info.py ${PADDLE_ROOT}
  OUTPUT_VARIABLE build_info COMMAND_ERROR_IS_FATAL ANY)
list(POP_FRONT build_info paddle paddle_version paddle_commit onednn_headers)
if(NOT EXISTS ${PROJECT_SOURCE_DIR}/csrc/launch/signatures/paddle-${paddle_version}.txt)
  message(FATAL_ERROR "paddlepaddle ${paddle_version} is not supported; see csrc/launch/signatures")
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
add_compile_options(-Wall -Wextra -Wno-psabi -fno-semantic-interposition -fno-plt
                    $<$<BOOL:${NPU_WERROR}>:-Werror>)
# Paddle binds lazily, so an undefined symbol would end the process only when first called.
add_link_options(LINKER:--no-undefined LINKER:--gc-sections LINKER:-Bsymbolic-functions)
if(NPU_SANITIZE)
  add_compile_options(-fsanitize=${NPU_SANITIZE} -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=${NPU_SANITIZE})
endif()
include_directories(csrc ${PROJECT_BINARY_DIR})

function(glob variable)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# Generated sources
set(generated ${PROJECT_BINARY_DIR}/generated)
glob(formula_modules paddle_npu_plugin/formulas/*.py)
glob(generator_inputs tools/codegen/*.py csrc/launch/signatures/*.txt csrc/cann/*.json)
glob(emulated_ops csrc/emulator/ops/*.cc)
set(formula_sources ${formula_modules})
list(FILTER formula_sources EXCLUDE REGEX "/(__init__|language)\\.py$")
list(TRANSFORM formula_sources REPLACE ".*/(.*)\\.py$" "${generated}/formulas_\\1.cc")
set(generated_files aclnn_api.h aclnn_rows.cc aclnn.h aclnn.cc emulator_ops.h emulator_entries.cc
                    signatures.h thunks.cc)
list(TRANSFORM generated_files PREPEND ${generated}/)
add_custom_command(
  OUTPUT ${generated}/stamp
  BYPRODUCTS ${generated_files} ${formula_sources}
  COMMAND ${Python_EXECUTABLE} -m tools.codegen ${paddle_version} ${generated}
  COMMAND ${CMAKE_COMMAND} -E touch ${generated}/stamp
  DEPENDS ${formula_modules} ${generator_inputs} ${emulated_ops}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMENT "Generating C++")
add_custom_target(generate DEPENDS ${generated}/stamp)

function(add_objects name level)
  add_library(${name} OBJECT ${ARGN})
  add_dependencies(${name} generate)
  target_compile_options(${name} PRIVATE ${level} -fvisibility=hidden -ffunction-sections -fdata-sections)
endfunction()

function(add_shared name folder)
  add_library(${name} SHARED ${ARGN})
  add_dependencies(${name} generate)
  target_compile_options(${name} PRIVATE -O2)
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${NPU_OUTPUT_ROOT}/${folder})
endfunction()

# What the plugin and the emulator share: CANN's interface and its value types.
glob(cann_types csrc/cann/types/*.cc)
add_objects(cann_types -O2 ${cann_types})
add_objects(aclnn_rows -O0 ${generated}/aclnn_rows.cc)

add_subdirectory(csrc)
add_subdirectory(csrc/emulator)
