#pragma once

// All of Ferrule. Each of these may also be included alone.

#include <ferrule/cublas/cublas.h>
#include <ferrule/cudnn/cudnn.h>
#include <ferrule/runtime/backend.h>
#include <ferrule/runtime/buffer.h>
#include <ferrule/runtime/error.h>
#include <ferrule/runtime/event.h>
#include <ferrule/runtime/stream.h>
