// The device's attributes: each one's name after "cudaDevAttr" and after "CU_DEVICE_ATTRIBUTE_", its
// documented code, and its value, where `it` is the cudaDeviceProp.
#pragma once

// clang-format off
#define __KL_ATTRIBUTES(X) \
  X(MaxThreadsPerBlock, MAX_THREADS_PER_BLOCK, 1, it.maxThreadsPerBlock) \
  X(MaxBlockDimX, MAX_BLOCK_DIM_X, 2, it.maxThreadsDim[0]) \
  X(MaxBlockDimY, MAX_BLOCK_DIM_Y, 3, it.maxThreadsDim[1]) \
  X(MaxBlockDimZ, MAX_BLOCK_DIM_Z, 4, it.maxThreadsDim[2]) \
  X(MaxGridDimX, MAX_GRID_DIM_X, 5, it.maxGridSize[0]) \
  X(MaxGridDimY, MAX_GRID_DIM_Y, 6, it.maxGridSize[1]) \
  X(MaxGridDimZ, MAX_GRID_DIM_Z, 7, it.maxGridSize[2]) \
  X(MaxSharedMemoryPerBlock, MAX_SHARED_MEMORY_PER_BLOCK, 8, it.sharedMemPerBlock) \
  X(TotalConstantMemory, TOTAL_CONSTANT_MEMORY, 9, it.totalConstMem) \
  X(WarpSize, WARP_SIZE, 10, it.warpSize) \
  X(MaxPitch, MAX_PITCH, 11, it.memPitch) \
  X(MaxRegistersPerBlock, MAX_REGISTERS_PER_BLOCK, 12, it.regsPerBlock) \
  X(ClockRate, CLOCK_RATE, 13, it.clockRate) \
  X(TextureAlignment, TEXTURE_ALIGNMENT, 14, it.textureAlignment) \
  X(GpuOverlap, GPU_OVERLAP, 15, it.deviceOverlap) \
  X(MultiProcessorCount, MULTIPROCESSOR_COUNT, 16, it.multiProcessorCount) \
  X(KernelExecTimeout, KERNEL_EXEC_TIMEOUT, 17, it.kernelExecTimeoutEnabled) \
  X(Integrated, INTEGRATED, 18, it.integrated) \
  X(CanMapHostMemory, CAN_MAP_HOST_MEMORY, 19, it.canMapHostMemory) \
  X(ComputeMode, COMPUTE_MODE, 20, it.computeMode) \
  X(MaxTexture1DWidth, MAXIMUM_TEXTURE1D_WIDTH, 21, it.maxTexture1D) \
  X(MaxTexture2DWidth, MAXIMUM_TEXTURE2D_WIDTH, 22, it.maxTexture2D[0]) \
  X(MaxTexture2DHeight, MAXIMUM_TEXTURE2D_HEIGHT, 23, it.maxTexture2D[1]) \
  X(MaxTexture3DWidth, MAXIMUM_TEXTURE3D_WIDTH, 24, it.maxTexture3D[0]) \
  X(MaxTexture3DHeight, MAXIMUM_TEXTURE3D_HEIGHT, 25, it.maxTexture3D[1]) \
  X(MaxTexture3DDepth, MAXIMUM_TEXTURE3D_DEPTH, 26, it.maxTexture3D[2]) \
  X(MaxTexture2DLayeredWidth, MAXIMUM_TEXTURE2D_LAYERED_WIDTH, 27, it.maxTexture2DLayered[0]) \
  X(MaxTexture2DLayeredHeight, MAXIMUM_TEXTURE2D_LAYERED_HEIGHT, 28, it.maxTexture2DLayered[1]) \
  X(MaxTexture2DLayeredLayers, MAXIMUM_TEXTURE2D_LAYERED_LAYERS, 29, it.maxTexture2DLayered[2]) \
  X(SurfaceAlignment, SURFACE_ALIGNMENT, 30, it.surfaceAlignment) \
  X(ConcurrentKernels, CONCURRENT_KERNELS, 31, it.concurrentKernels) \
  X(EccEnabled, ECC_ENABLED, 32, it.ECCEnabled) \
  X(PciBusId, PCI_BUS_ID, 33, it.pciBusID) \
  X(PciDeviceId, PCI_DEVICE_ID, 34, it.pciDeviceID) \
  X(TccDriver, TCC_DRIVER, 35, it.tccDriver) \
  X(MemoryClockRate, MEMORY_CLOCK_RATE, 36, it.memoryClockRate) \
  X(GlobalMemoryBusWidth, GLOBAL_MEMORY_BUS_WIDTH, 37, it.memoryBusWidth) \
  X(L2CacheSize, L2_CACHE_SIZE, 38, it.l2CacheSize) \
  X(MaxThreadsPerMultiProcessor, MAX_THREADS_PER_MULTIPROCESSOR, 39, it.maxThreadsPerMultiProcessor) \
  X(AsyncEngineCount, ASYNC_ENGINE_COUNT, 40, it.asyncEngineCount) \
  X(UnifiedAddressing, UNIFIED_ADDRESSING, 41, it.unifiedAddressing) \
  X(MaxTexture1DLayeredWidth, MAXIMUM_TEXTURE1D_LAYERED_WIDTH, 42, it.maxTexture1DLayered[0]) \
  X(MaxTexture1DLayeredLayers, MAXIMUM_TEXTURE1D_LAYERED_LAYERS, 43, it.maxTexture1DLayered[1]) \
  X(PciDomainId, PCI_DOMAIN_ID, 50, it.pciDomainID) \
  X(TexturePitchAlignment, TEXTURE_PITCH_ALIGNMENT, 51, it.texturePitchAlignment) \
  X(ComputeCapabilityMajor, COMPUTE_CAPABILITY_MAJOR, 75, it.major) \
  X(ComputeCapabilityMinor, COMPUTE_CAPABILITY_MINOR, 76, it.minor) \
  X(MaxSharedMemoryPerMultiprocessor, MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 81, it.sharedMemPerMultiprocessor) \
  X(MaxRegistersPerMultiprocessor, MAX_REGISTERS_PER_MULTIPROCESSOR, 82, it.regsPerMultiprocessor) \
  X(ManagedMemory, MANAGED_MEMORY, 83, it.managedMemory) \
  X(HostNativeAtomicSupported, HOST_NATIVE_ATOMIC_SUPPORTED, 86, it.hostNativeAtomicSupported) \
  X(PageableMemoryAccess, PAGEABLE_MEMORY_ACCESS, 88, it.pageableMemoryAccess) \
  X(ConcurrentManagedAccess, CONCURRENT_MANAGED_ACCESS, 89, it.concurrentManagedAccess) \
  X(ComputePreemptionSupported, COMPUTE_PREEMPTION_SUPPORTED, 90, it.computePreemptionSupported) \
  X(CooperativeLaunch, COOPERATIVE_LAUNCH, 95, it.cooperativeLaunch) \
  X(CooperativeMultiDeviceLaunch, COOPERATIVE_MULTI_DEVICE_LAUNCH, 96, it.cooperativeMultiDeviceLaunch) \
  X(MaxSharedMemoryPerBlockOptin, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97, it.sharedMemPerBlockOptin) \
  X(Reserved102, VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 102, 1) \
  X(Reserved103, HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED, 103, 1) \
  X(MaxBlocksPerMultiprocessor, MAX_BLOCKS_PER_MULTIPROCESSOR, 106, it.maxBlocksPerMultiProcessor) \
  X(Reserved107, GENERIC_COMPRESSION_SUPPORTED, 107, 0) \
  X(MemoryPoolsSupported, MEMORY_POOLS_SUPPORTED, 115, it.memoryPoolsSupported) \
  X(MemoryPoolSupportedHandleTypes, MEMPOOL_SUPPORTED_HANDLE_TYPES, 119, 0)
// clang-format on
