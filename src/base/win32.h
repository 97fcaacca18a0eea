/* The few Win32 calls that the library makes. <windows.h> would bring its macros into the user's code, so they are
 * declared here, with the types that it gives them. */
#ifndef GPUCORE_BASE_WIN32_H
#define GPUCORE_BASE_WIN32_H
#ifdef _WIN32

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct HINSTANCE__;
struct _PROCESS_INFORMATION;
struct _RTL_SRWLOCK;
struct _SECURITY_ATTRIBUTES;
struct _STARTUPINFOA;
union _LARGE_INTEGER;

typedef intptr_t(__stdcall *gpucore_win32_procedure)();

#define GPUCORE_WIN32(result) __declspec(dllimport) result __stdcall
GPUCORE_WIN32(void) AcquireSRWLockExclusive(struct _RTL_SRWLOCK *);
GPUCORE_WIN32(void) ReleaseSRWLockExclusive(struct _RTL_SRWLOCK *);
GPUCORE_WIN32(struct HINSTANCE__ *) LoadLibraryExA(const char *, void *, unsigned long);
GPUCORE_WIN32(unsigned long) GetFullPathNameA(const char *, unsigned long, char *, char **);
GPUCORE_WIN32(unsigned long) GetLastError(void);
GPUCORE_WIN32(gpucore_win32_procedure) GetProcAddress(struct HINSTANCE__ *, const char *);
GPUCORE_WIN32(unsigned long) GetModuleFileNameA(struct HINSTANCE__ *, char *, unsigned long);
GPUCORE_WIN32(unsigned long) GetFileAttributesA(const char *);
GPUCORE_WIN32(unsigned long) GetFinalPathNameByHandleA(void *, char *, unsigned long, unsigned long);
GPUCORE_WIN32(int) DeleteFileA(const char *);
GPUCORE_WIN32(int) MoveFileExA(const char *, const char *, unsigned long);
GPUCORE_WIN32(int) QueryPerformanceCounter(union _LARGE_INTEGER *);
GPUCORE_WIN32(int) QueryPerformanceFrequency(union _LARGE_INTEGER *);
GPUCORE_WIN32(unsigned long) WaitForSingleObject(void *, unsigned long);
GPUCORE_WIN32(void) Sleep(unsigned long);
GPUCORE_WIN32(int) CloseHandle(void *);
GPUCORE_WIN32(int)
CreateProcessA(const char *, char *, struct _SECURITY_ATTRIBUTES *, struct _SECURITY_ATTRIBUTES *, int, unsigned long,
               void *, const char *, struct _STARTUPINFOA *, struct _PROCESS_INFORMATION *);

#ifdef __cplusplus
}
#endif

#endif
#endif
