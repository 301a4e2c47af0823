#include "base/spare_shapes.hpp"

#include <algorithm>
#include <array>

namespace kernlink {
namespace {

struct SpareShapes {
  std::array<Shape, 32> shapes;
  std::size_t count = 0;
};

/// Null before the thread first drops a shape, and again once it is ending.
constinit thread_local SpareShapes* spare_shapes = nullptr;

struct SpareShapesOwner {
  SpareShapesOwner() { spare_shapes = &own; }
  ~SpareShapesOwner() { spare_shapes = nullptr; }

  SpareShapes own;
};

}  // namespace

Shape spare_shape(std::size_t rank) {
  if (rank == 0) return {};
  SpareShapes* spares = spare_shapes;
  if (spares != nullptr && spares->count > 0) return std::move(spares->shapes[--spares->count]);
  Shape shape;
  shape.reserve(std::max<std::size_t>(rank, 3));
  return shape;
}

void add_to_spares(Shape&& shape) noexcept {
  SpareShapes* spares = spare_shapes;
  if (spares == nullptr) {
    thread_local SpareShapesOwner owner;
  } else if (spares->count < spares->shapes.size()) {
    shape.clear();
    spares->shapes[spares->count++] = std::move(shape);
  }
}

}  // namespace kernlink
