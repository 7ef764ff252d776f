#include "backends/mlx/description.hpp"
#include "backends/registry.hpp"

namespace act::detail {

BackendEntry mlx_entry() { return missing_entry("mlx", mlx_description, "this build has no MLX"); }

}  // namespace act::detail
