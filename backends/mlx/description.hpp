#pragma once

namespace act::detail {

inline constexpr const char* mlx_description = "stored dictionary, compiled MLX products: the GPU of Apple silicon";

}  // namespace act::detail
