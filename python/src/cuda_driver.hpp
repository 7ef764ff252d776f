// The little of CUDA that Python needs beside the back end. It asks the driver, so it needs no toolkit to build.
#pragma once

namespace act::python {

/// 0 without a driver.
int gpu_count();

/// Waits for the legacy default stream, ahead of which DLPack's producer was asked to order its work. Throws Error.
void wait_for_default_stream(int device);

}  // namespace act::python
