#include "version.h"

const char kBuildTime[] = __DATE__ " " __TIME__;
