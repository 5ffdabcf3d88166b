#pragma once

/** Of the functions that the addon exports, as major.minor. A minor only adds. */
constexpr char kAbi[] = "1.0";

extern const char kBuildTime[];
