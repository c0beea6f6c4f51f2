# The emulator, in the shape of a CANN installation.
set(lib64 paddle_npu_plugin/emulator/lib64)
set(CMAKE_INSTALL_RPATH "$ORIGIN;$ORIGIN/../../../paddle/libs")
if(NPU_OUTPUT_ROOT STREQUAL PROJECT_SOURCE_DIR)
  list(APPEND CMAKE_INSTALL_RPATH ${paddle}/libs)
endif()

glob(runtime_sources runtime/*.cc)
add_shared(ascendcl ${lib64} ${runtime_sources})
target_link_libraries(ascendcl PRIVATE cann_types)

glob(opbase_sources opbase/*.cc)
add_shared(nnopbase ${lib64} ${opbase_sources})
target_link_libraries(nnopbase PRIVATE ascendcl cann_types)

add_shared(msprofiler ${lib64} profiler/profiler.cc)
target_link_libraries(msprofiler PRIVATE ascendcl cann_types)

glob(hccl_sources hccl/*.cc)
add_shared(hccl ${lib64} ${hccl_sources})
target_link_libraries(hccl PRIVATE ascendcl cann_types)

# Signed overflow wraps, as on the chip. Without errno and traps, loops over libm vectorise.
glob(engine_sources engine/*.cc)
add_objects(operators "-O2;-ftree-vectorize;-fvect-cost-model=dynamic" ${engine_sources} ${emulated_ops})
target_compile_options(operators PRIVATE -fwrapv -fno-math-errno -fno-trapping-math -fopenmp
                                         --param=vect-epilogues-nomask=0)
add_objects(entries -Og ${generated}/emulator_entries.cc)
add_shared(opapi ${lib64})
target_link_libraries(opapi PRIVATE operators entries cann_types aclnn_rows nnopbase ascendcl m)

# Paddle's own oneDNN and OpenMP: a second copy of either could not share its process.
if(onednn_headers)
  target_include_directories(operators SYSTEM PRIVATE ${onednn_headers})
  target_compile_definitions(operators PRIVATE EMU_ONEDNN)
  target_link_libraries(opapi PRIVATE ${paddle}/libs/libdnnl.so.3 ${paddle}/libs/libiomp5.so)
else()
  target_link_options(opapi PRIVATE -fopenmp)
endif()
