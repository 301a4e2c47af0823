#include "io/resolution.hpp"

#include "base/image_properties.hpp"

namespace kernlink::io {
namespace {

double metres_in(Resolution::Unit unit) { return unit == Resolution::Unit::inch ? 0.0254 : 0.01; }

}  // namespace

std::optional<Resolution> Resolution::of(const ImageAxis& down, const ImageAxis& across) {
  if (down.spacing <= 0 || across.spacing <= 0) return {};
  const auto own = unit_of_length(across.unit);
  const Unit unit = own && own->symbol == "in" ? Unit::inch : Unit::centimetre;
  const auto height = spacing_in(down, metres_in(unit)), width = spacing_in(across, metres_in(unit));
  if (height && width) return Resolution{1 / *height, 1 / *width, unit};
  if (down.unit != across.unit) return {};
  return Resolution{1 / down.spacing, 1 / across.spacing, Unit::none};
}

std::optional<Resolution> Resolution::of(const ImageProperties& image) {
  const std::vector<ImageAxis> axes = axes_of(image);
  return of(axes[*find_axis(image, 'Y')], axes[*find_axis(image, 'X')]);
}

std::optional<Resolution> Resolution::of(const TiffFields& fields) {
  const auto number = [&](int tag, double otherwise) {
    return fields.contains(tag) ? fields.at(tag).number() : otherwise;
  };
  Resolution resolution{number(TIFFTAG_YRESOLUTION, 0), number(TIFFTAG_XRESOLUTION, 0), Unit::none};
  if (!(resolution.down > 0 && resolution.across > 0)) return {};
  const double code = number(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
  if (code == RESUNIT_INCH) resolution.unit = Unit::inch;
  if (code == RESUNIT_CENTIMETER) resolution.unit = Unit::centimetre;
  return resolution;
}

Resolution Resolution::in(Unit other) const {
  const double factor = metres_in(other) / metres_in(unit);
  return {down * factor, across * factor, other};
}

std::array<ImageAxis, 2> Resolution::axes() const {
  // Writers that know no resolution put 1 and 1.
  if (unit == Unit::none && down == 1 && across == 1) return {{{'Y'}, {'X'}}};
  std::string name;
  if (unit == Unit::inch) name = "inch";
  if (unit == Unit::centimetre) name = "cm";
  return {{{'Y', 1 / down, name}, {'X', 1 / across, name}}};
}

void Resolution::apply_to(ImageProperties& image) const {
  const auto [height, width] = axes();
  set_axes(image, {height, width});
}

TiffFields Resolution::fields() const {
  return {{TIFFTAG_XRESOLUTION, TiffField::of_fraction(across)},
          {TIFFTAG_YRESOLUTION, TiffField::of_fraction(down)},
          {TIFFTAG_RESOLUTIONUNIT, TiffField::of_short(static_cast<int>(unit))}};
}

}  // namespace kernlink::io
