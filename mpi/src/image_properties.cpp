#include "image_properties.hpp"

#include <algorithm>
#include <type_traits>

namespace kernlink::mpi {
namespace {

/// Gives every rank the root's value of each field in turn. Each length goes first, so all ranks make the
/// same calls.
class FieldBroadcast {
 public:
  FieldBroadcast(const Group& group, int root) : group_(group), root_(root) {}

  template <class... Fields>
  void operator()(Fields&... fields) const {
    (send(fields), ...);
  }

 private:
  template <class T>
    requires std::is_trivially_copyable_v<T>
  void send(T& value) const {
    MPI_Bcast(&value, sizeof value, MPI_BYTE, root_, group_.handle);
  }
  void send(std::string& bytes) const {
    send_length(bytes);
    constexpr std::size_t most = 1 << 30;
    for (std::size_t done = 0; done < bytes.size(); done += most)
      MPI_Bcast(&bytes[done], static_cast<int>(std::min(most, bytes.size() - done)), MPI_BYTE, root_,
                group_.handle);
  }
  template <class T>
  void send(std::vector<T>& items) const {
    send_length(items);
    for (T& item : items) send(item);
  }
  void send(std::pair<std::string, std::string>& note) const { (*this)(note.first, note.second); }
  void send(ImageNotes& notes) const {
    std::vector<std::pair<std::string, std::string>> list(notes.begin(), notes.end());
    send(list);
    notes = {list.begin(), list.end()};
  }
  void send(ImageAxis& axis) const { (*this)(axis.name, axis.spacing, axis.unit); }
  void send(ImageChannel& channel) const { (*this)(channel.name, channel.notes); }

  template <class Sequence>
  void send_length(Sequence& sequence) const {
    std::size_t length = sequence.size();
    send(length);
    sequence.resize(length);
  }

  const Group& group_;
  const int root_;
};

}  // namespace

std::optional<ImageProperties> broadcast_image(const Group& group,
                                               const std::optional<ImageProperties>& image, int root) {
  const FieldBroadcast broadcast(group, root);
  bool is_image = image.has_value(), has_metadata = image && image->metadata;
  broadcast(is_image, has_metadata);
  if (!is_image) return {};
  ImageProperties all = image.value_or(ImageProperties());
  broadcast(all.page_axis, all.channel_axis, all.color_space, all.alpha, all.depth, all.range,
            all.signed_samples, all.counts, all.axes);
  if (!has_metadata) return all;
  ImageMetadata metadata = all.metadata ? *all.metadata : ImageMetadata();
  broadcast(metadata.icc_profile, metadata.exif, metadata.channels, metadata.notes);
  all.metadata = std::make_shared<const ImageMetadata>(std::move(metadata));
  return all;
}

}  // namespace kernlink::mpi
