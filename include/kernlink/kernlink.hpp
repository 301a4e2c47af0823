#pragma once

#include "kernlink/array.hpp"
#include "kernlink/create.hpp"
#include "kernlink/device.hpp"
#include "kernlink/dtype.hpp"
#include "kernlink/error.hpp"
#include "kernlink/functions.hpp"
#include "kernlink/host_array.hpp"
#include "kernlink/image.hpp"
#include "kernlink/io.hpp"
#include "kernlink/kernel.hpp"
#include "kernlink/scalar.hpp"
#include "kernlink/sharing.hpp"
