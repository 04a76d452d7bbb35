#pragma once

#include "ndops/catalogue.h"
#include "ndops/cuda.h"
#include "ndops/error.h"
#include "ndops/fuse.h"
#include "ndops/io.h"
#include "ndops/manifest.h"
#include "ndops/manifest_tools.h"
#include "ndops/ops.h"
#include "ndops/runtime.h"
#include "ndops/scalar.h"
#include "ndops/shape.h"
#include "ndops/tensor.h"
