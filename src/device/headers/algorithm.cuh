// The part of <algorithm> that kernels use.
#pragma once

namespace std {

template <class _Type>
constexpr const _Type& min(const _Type& __a, const _Type& __b) {
  return __b < __a ? __b : __a;
}
template <class _Type>
constexpr const _Type& max(const _Type& __a, const _Type& __b) {
  return __a < __b ? __b : __a;
}
template <class _Type>
constexpr const _Type& clamp(const _Type& __value, const _Type& __low, const _Type& __high) {
  return __value < __low ? __low : __high < __value ? __high : __value;
}

}  // namespace std
