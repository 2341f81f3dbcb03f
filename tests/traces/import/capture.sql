-- A small capture in the shape of an export of Nsight Systems, schema 3.24.
-- Process 100 gives GPU 0 three kernels, an upload and a fill. Process 200 gives GPU 1 one kernel, under the same
-- correlation id. A global id is pid << 24 | thread.
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
INSERT INTO StringIds VALUES
  (1, 'produce'), (2, 'consume'), (3, 'cudaLaunchKernel_v7000'), (4, 'cudaMemcpyAsync_v3020'),
  (5, 'cudaMemsetAsync_v3020'), (6, 'cudaEventRecord_v3020'), (7, 'cudaStreamWaitEvent_v3020'),
  (8, 'cudaStreamSynchronize_v3020'), (9, 'cudaGraphLaunch_v10000'), (10, 'decode'), (11, 'finish');

CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (
  start, "end", deviceId, greenContextId, streamId, correlationId, globalPid, demangledName, mangledName, launchType,
  registersPerThread, gridX, gridY, gridZ, blockX, blockY, blockZ, staticSharedMemory, dynamicSharedMemory,
  graphNodeId, graphId, clusterX, clusterY, clusterZ);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES
  (40000, 140000, 0, NULL, 7, 2, 100 << 24, 1, NULL, 1, 40, 8, 4, 1, 128, 1, 1, 1024, 2048, NULL, NULL, 2, 1, 1),
  (142000, 192000, 0, NULL, 13, 5, 100 << 24, 2, NULL, 2, 16, 16, 1, 1, 64, 1, 1, 0, 0, NULL, NULL, 0, 0, 0),
  (260000, 310000, 0, NULL, 7, 8, 100 << 24, 11, NULL, 1, 16, 16, 1, 1, 64, 1, 1, 0, 0, NULL, NULL, 0, 0, 0),
  (50000, 70000, 1, NULL, 7, 2, 200 << 24, 1, NULL, 1, 16, 16, 1, 1, 64, 1, 1, 0, 0, NULL, NULL, 0, 0, 0);

CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (
  start, "end", deviceId, streamId, correlationId, globalPid, bytes, copyKind, srcKind, dstKind, graphNodeId);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (10000, 38000, 0, 7, 1, 100 << 24, 1048576, 1, 1, 2, NULL);

CREATE TABLE CUPTI_ACTIVITY_KIND_MEMSET (start, "end", deviceId, streamId, correlationId, globalPid, bytes, graphNodeId);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMSET VALUES (194000, 196000, 0, 13, 6, 100 << 24, 4096, NULL);

CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, "end", globalTid, correlationId, nameId);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES
  (5000, 9000, 100 << 24 | 1, 1, 4), (12000, 16000, 100 << 24 | 1, 2, 3), (17000, 18000, 100 << 24 | 1, 3, 6),
  (19000, 20000, 100 << 24 | 1, 4, 7), (22000, 26000, 100 << 24 | 1, 5, 3), (27000, 30000, 100 << 24 | 1, 6, 5),
  (31000, 200000, 100 << 24 | 1, 7, 8), (255000, 259000, 100 << 24 | 1, 8, 3), (45000, 49000, 200 << 24 | 1, 2, 3);

CREATE TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT (deviceId, streamId, correlationId, globalPid, eventId);
INSERT INTO CUPTI_ACTIVITY_KIND_CUDA_EVENT VALUES (0, 7, 3, 100 << 24, 1);

CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION (
  start, "end", deviceId, streamId, correlationId, globalPid, syncType, eventId);
INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES
  (19200, 19800, 0, 13, 4, 100 << 24, 2, 1), (31200, 199000, 0, 13, 7, 100 << 24, 3, 4294967295);

CREATE TABLE NVTX_EVENTS (start, "end", eventType, text, textId, globalTid, domainId);
INSERT INTO NVTX_EVENTS VALUES
  (4000, 21000, 59, 'prefill', NULL, 100 << 24 | 1, 0), (21500, NULL, 60, NULL, 10, 100 << 24 | 2, 1),
  (1000, NULL, 75, 'server', NULL, 100 << 24 | 2, 1), (12000, NULL, 34, 'a mark', NULL, 100 << 24 | 1, 0),
  (4000, 300000, 59, 'an idle thread', NULL, 100 << 24 | 3, 0);

-- The table's ids are the other way round from CUDA's.
CREATE TABLE TARGET_INFO_GPU (id, cuDevice, name, smCount, computeMajor, computeMinor, totalMemory);
INSERT INTO TARGET_INFO_GPU VALUES
  (0, 1, 'NVIDIA GeForce RTX 3080', 68, 8, 6, 10000000000), (1, 0, 'NVIDIA H100 80GB HBM3', 132, 9, 0, 85000000000);
CREATE TABLE TARGET_INFO_CUDA_DEVICE (gpuId, cudaId, pid);
INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (1, 0, 100), (0, 1, 200);

CREATE TABLE TARGET_INFO_CUDA_STREAM (streamId, processId, priority, flag);
INSERT INTO TARGET_INFO_CUDA_STREAM VALUES (13, 100, 4294967294, 2);
CREATE TABLE TARGET_INFO_CUDA_CONTEXT_INFO (processId, contextId, nullStreamId, isGreenContext, numMultiprocessors);
INSERT INTO TARGET_INFO_CUDA_CONTEXT_INFO VALUES (100, 1, 7, 0, 0), (100, 2, 0, 1, 16);

CREATE TABLE TARGET_INFO_SYSTEM_ENV (name, value);
INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('CudaDriverVersion', '13010');
CREATE TABLE META_DATA_CAPTURE (name, value);
