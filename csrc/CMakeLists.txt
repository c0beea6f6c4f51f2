# The plugin: a shim that Paddle finds, and the library that the shim opens.
add_shared(paddle_npu paddle_custom_device shim/shim.cc)
target_compile_definitions(paddle_npu PRIVATE "NPU_PADDLE_BUILD=\"${paddle_version} (${paddle_commit})\"")

add_library(paddle INTERFACE)
target_include_directories(paddle SYSTEM INTERFACE ${paddle}/include ${paddle}/include/third_party)
target_compile_definitions(paddle INTERFACE PADDLE_WITH_CUSTOM_DEVICE NDEBUG)
if(paddle_version VERSION_GREATER_EQUAL 3.3)
  target_compile_definitions(paddle INTERFACE NPU_PADDLE_HAS_GRAPHS)
else()
  set_property(SOURCE distributed/environment.cc PROPERTY COMPILE_DEFINITIONS NPU_PADDLE_NEEDS_XCCL_BACKEND)
endif()
target_link_libraries(paddle INTERFACE ${paddle}/libs/libphi_core.so ${paddle}/libs/libcommon.so)

# Kernels only arrange launches, and thunks only forward, so optimising them buys nothing.
glob(kernel_sources kernels/*.cc detours/*.cc distributed/*.cc custom_ops/*.cc)
glob(core_sources runtime/*.cc launch/*.cc)
add_objects(kernels -O1 ${kernel_sources} ${formula_sources} ${generated}/aclnn.cc)
add_objects(thunks -Og ${generated}/thunks.cc)
add_objects(core -O2 ${core_sources} cann/loader.cc plugin.cc)
# Every eager call passes through these, so they are compiled as one unit and inline each other.
set(per_call call dense descriptors launch operands output registry)
list(TRANSFORM per_call REPLACE ".+" "launch/\\0.cc")
set_source_files_properties(${per_call} PROPERTIES UNITY_GROUP per_call)
set_target_properties(core PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(objects kernels thunks core)
  target_link_libraries(${objects} PRIVATE paddle)
  target_compile_options(${objects} PRIVATE -fvisibility=default) # See exports.map.
endforeach()

add_shared(paddle_npu_core paddle_npu_plugin/lib)
target_link_libraries(paddle_npu_core PRIVATE kernels thunks core cann_types aclnn_rows paddle)
target_link_options(paddle_npu_core PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

set(kernel_apis ${NPU_OUTPUT_ROOT}/paddle_npu_plugin/lib/kernel_apis.json)
add_custom_command(
  OUTPUT ${kernel_apis}
  COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tools/kernel_apis.py ${CMAKE_READELF} ${kernel_apis}
          "$<FILTER:$<TARGET_OBJECTS:kernels>,EXCLUDE,/aclnn\\.cc>"
          "$<FILTER:$<TARGET_OBJECTS:core>,INCLUDE,/tensor\\.cc>"
  DEPENDS paddle_npu_core ${PROJECT_SOURCE_DIR}/tools/kernel_apis.py
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(list_kernel_apis ALL DEPENDS ${kernel_apis})
