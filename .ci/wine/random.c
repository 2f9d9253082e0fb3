/* The one function of bcryptprimitives.dll that Rust needs. Wine 8 lacks that library. */

#include <windows.h>
#include <ntsecapi.h>

__declspec(dllexport) BOOL ProcessPrng(void *bytes, SIZE_T size) { return RtlGenRandom(bytes, size); }
