#include "io/to_srgb.hpp"

#include <lcms2.h>

#include <new>

#include "base/shared_library.hpp"

namespace kernlink::io {
namespace {

struct LittleCms {
  SharedLibrary library{{bundled_or_system("liblcms2.so.2")}};

  KERNLINK_IMPORT(cmsCreateLab4Profile);
  KERNLINK_IMPORT(cmsCreate_sRGBProfile);
  KERNLINK_IMPORT(cmsOpenProfileFromMem);
  KERNLINK_IMPORT(cmsCloseProfile);
  KERNLINK_IMPORT(cmsCreateTransform);
  KERNLINK_IMPORT(cmsDeleteTransform);
  KERNLINK_IMPORT(cmsDoTransform);
};

const LittleCms& little_cms() {
  return opened<LittleCms, FileError>("Little CMS, which converts colours,", "liblcms2-2");
}

/// Closes `source`. Null if that is null, or is no use.
std::shared_ptr<void> transform_to_srgb(cmsHPROFILE source, cmsUInt32Number format, cmsUInt32Number flags) {
  const LittleCms& cms = little_cms();
  using Profile = std::unique_ptr<void, decltype(cms.cmsCloseProfile)>;
  const Profile from(source, cms.cmsCloseProfile), to(cms.cmsCreate_sRGBProfile(), cms.cmsCloseProfile);
  if (!from || !to) return nullptr;
  cmsHTRANSFORM transform =
      cms.cmsCreateTransform(from.get(), format, to.get(), TYPE_RGB_16, INTENT_RELATIVE_COLORIMETRIC, flags);
  if (transform == nullptr) return nullptr;
  return {transform, cms.cmsDeleteTransform};
}

}  // namespace

ToSrgb ToSrgb::from_lab() {
  ToSrgb conversion;
  // The table that optimising makes is wrong by several levels near the edge of sRGB's gamut.
  conversion.transform_ =
      transform_to_srgb(little_cms().cmsCreateLab4Profile(nullptr), TYPE_Lab_16, cmsFLAGS_NOOPTIMIZE);
  if (!conversion.transform_) throw std::bad_alloc();
  return conversion;
}

ToSrgb ToSrgb::from_cmyk(std::string_view profile) {
  ToSrgb conversion;
  if (is_profile_of(profile, "CMYK")) {
    conversion.transform_ =
        transform_to_srgb(little_cms().cmsOpenProfileFromMem(profile.data(), profile.size()), TYPE_CMYK_16,
                          cmsFLAGS_BLACKPOINTCOMPENSATION);
  }
  return conversion;
}

void ToSrgb::apply(const std::uint16_t* pixels, std::uint16_t* rgb, std::int64_t count) const {
  if (transform_) return little_cms().cmsDoTransform(transform_.get(), pixels, rgb, count);
  for (std::int64_t index = 0; index < count; ++index) {
    const std::uint32_t not_black = 65535 - pixels[4 * index + 3];
    for (int channel = 0; channel < 3; ++channel)
      rgb[3 * index + channel] = ((65535 - pixels[4 * index + channel]) * not_black + 32767) / 65535;
  }
}

}  // namespace kernlink::io
