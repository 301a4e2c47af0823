#include <cstring>
#include <numeric>

#include "image_properties.hpp"
#include "kernlink/create.hpp"
#include "kernlink/detail/operations.hpp"
#include "traffic.hpp"

namespace kernlink::mpi {
namespace {

void require_rows(const Array& array, std::string_view name) {
  if (array.ndim() == 0) refuse("{}: an array of shape () has no rows to split", name);
}

void require_rank(const Group& group, int root, std::string_view name) {
  if (root < 0 || root >= group.size)
    refuse("{}: the root is {}, but the ranks are 0 to {}", name, root, group.size - 1);
}

/// `whole` on `root`, and on the others an array like it that has no rows.
Array whole_or_empty(Group& group, const Array& whole, int root) {
  struct Form {
    DType type = bool_;
    int ndim = 0;
    std::array<std::int64_t, 32> shape{};
  } form;
  std::optional<ImageProperties> image;
  if (group.rank == root) {
    require_rows(whole, "scatter");
    form = {whole.dtype(), whole.ndim()};
    image = whole.image();
    std::copy(whole.shape().begin() + 1, whole.shape().end(), form.shape.begin() + 1);
  }
  group.agree("scatter", fmt::format("the root {}", root));
  MPI_Bcast(&form, sizeof form, MPI_BYTE, root, group.handle);
  image = broadcast_image(group, image, root);
  if (group.rank == root) return whole;
  return detail::with_image(
      zeros({form.shape.begin(), form.shape.begin() + form.ndim}, {form.type, group.device}), image);
}

Array gathered(const SplitArray& array, std::optional<int> root) {
  Group& group = Group::of(array.communicator());
  return group.together("gather", [&] {
    if (root) require_rank(group, *root, "gather");
    const Traffic traffic(array, [&](int rank) {
      return std::vector{Rows{0, rank == root.value_or(rank) ? array.shape()[0] : 0}};
    });
    return traffic.fetch(array, "gather", root ? fmt::format(" for rank {}", *root) : " for all");
  });
}

}  // namespace

SplitArray::SplitArray(const Communicator& communicator, const Array& local) : communicator_(communicator) {
  Group& group = Group::of(communicator);
  std::vector<std::int64_t> starts(group.size + 1);
  local_ = group.together("split", [&] {
    require_rows(local, "SplitArray");
    group.agree("split", description_of(local));
    MPI_Allgather(local.shape().data(), 1, MPI_INT64_T, starts.data() + 1, 1, MPI_INT64_T, group.handle);
    return local.device() == communicator.device() ? local : local.to(communicator.device());
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  starts_ = std::make_shared<const std::vector<std::int64_t>>(std::move(starts));
}

Shape SplitArray::shape() const {
  Shape shape = local_.shape();
  shape[0] = starts_->back();
  return shape;
}

Rows SplitArray::rows_of(int rank) const {
  if (rank < 0 || rank >= communicator_.size())
    refuse("rows_of: the ranks are 0 to {}, not {}", communicator_.size() - 1, rank);
  return {(*starts_)[rank], (*starts_)[rank + 1] - (*starts_)[rank]};
}

SplitArray SplitArray::with_local(const Array& local) const {
  if (local.ndim() == 0 || local.shape()[0] != rows().count)
    refuse("with_local: this rank has {} rows, but the array has shape ({})", rows().count,
           fmt::join(local.shape(), ", "));
  SplitArray result = *this;
  result.local_ = local;
  return result;
}

SplitArray scatter(const Communicator& communicator, const Array& whole, int root) {
  Group& group = Group::of(communicator);
  const Array all_or_none = group.together("scatter", [&] {
    require_rank(group, root, "scatter");
    return whole_or_empty(group, whole, root);
  });
  const SplitArray on_root(communicator, all_or_none);
  return {communicator, group.together("scatter", [&] {
            const Traffic traffic(on_root, [&](int rank) {
              return std::vector{even_share(on_root.shape()[0], rank, group.size)};
            });
            return traffic.fetch(on_root, "scatter", "");
          })};
}

Array gather(const SplitArray& array) { return gathered(array, {}); }
Array gather(const SplitArray& array, int root) { return gathered(array, root); }

}  // namespace kernlink::mpi
