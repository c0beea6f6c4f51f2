// Our declarations of CANN's version query, graph capture (libascendcl) and profiler
// (libmsprofiler).
#pragma once

#include "cann/acl.h"

using aclmdlRI = void*;

struct aclprofConfig;
struct aclprofAicoreEvents;

constexpr aclError ACL_ERROR_PROF_ALREADY_RUN = 100042;
constexpr aclError ACL_ERROR_PROF_NOT_RUN = 100043;
constexpr aclError ACL_ERROR_RT_STREAM_CAPTURED = 107027;
constexpr aclError ACL_ERROR_RT_STREAM_NOT_CAPTURED = 107029;
constexpr aclError ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT = 107030;
constexpr aclError ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED = 507903;

constexpr uint32_t ACL_EVENT_TIME_LINE = 0x8;

constexpr uint64_t ACL_PROF_ACL_API = 0x1;
constexpr uint64_t ACL_PROF_TASK_TIME = 0x2;
constexpr uint64_t ACL_PROF_AICORE_METRICS = 0x4;
constexpr uint64_t ACL_PROF_AICPU = 0x8;
constexpr uint64_t ACL_PROF_HCCL_TRACE = 0x20;

enum aclCANNPackageName { ACL_PKG_NAME_CANN = 0 };
enum aclprofAicoreMetrics { ACL_AICORE_PIPE_UTILIZATION = 1, ACL_AICORE_NONE = 0xFF };

enum aclmdlRICaptureMode {
  ACL_MODEL_RI_CAPTURE_MODE_GLOBAL = 0,
  ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL = 1,
  ACL_MODEL_RI_CAPTURE_MODE_RELAXED = 2,
};

enum aclmdlRICaptureStatus {
  ACL_MODEL_RI_CAPTURE_STATUS_NONE = 0,
  ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE = 1,
  ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED = 2,
};

struct aclCANNPackageVersion {
  char version[128];
  char majorVersion[64];
  char minorVersion[64];
  char releaseVersion[64];
  char patchVersion[64];
  char reserved[128];
};

#pragma GCC visibility push(default)
extern "C" {

aclError aclsysGetCANNVersion(aclCANNPackageName name, aclCANNPackageVersion* version);
aclError aclrtEventElapsedTime(float* ms, aclrtEvent startEvent, aclrtEvent endEvent);

aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode mode);
aclError aclmdlRICaptureGetInfo(aclrtStream stream, aclmdlRICaptureStatus* status,
                                aclmdlRI* modelRI);
aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI* modelRI);
aclError aclmdlRIExecuteAsync(aclmdlRI modelRI, aclrtStream stream);
aclError aclmdlRIDestroy(aclmdlRI modelRI);

aclError aclprofInit(const char* profilerResultPath, size_t length);
aclError aclprofFinalize();
aclprofConfig* aclprofCreateConfig(uint32_t* deviceIdList, uint32_t deviceNums,
                                   aclprofAicoreMetrics aicoreMetrics,
                                   const aclprofAicoreEvents* aicoreEvents,
                                   uint64_t dataTypeConfig);
aclError aclprofDestroyConfig(const aclprofConfig* profilerConfig);
aclError aclprofStart(const aclprofConfig* profilerConfig);
aclError aclprofStop(const aclprofConfig* profilerConfig);

}  // extern "C"
#pragma GCC visibility pop
