/* Fills two gaps of Debian's Wine that Rust programs run into. It is built as bcryptprimitives.dll, which they all load. */

#include <windows.h>
#include <ntsecapi.h>

/* Wine 8 has no such function, and Rust takes its random numbers from it. */
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE buffer, SIZE_T length) {
    return RtlGenRandom(buffer, (ULONG)length);
}

/* Rust unlocks a file twice, and expects Windows' error for the second time. Wine gives another, so codex.exe stops. */
static BOOL WINAPI unlock_as_windows_does(HANDLE file, DWORD start_low, DWORD start_high, DWORD low, DWORD high) {
    BOOL is_unlocked = UnlockFile(file, start_low, start_high, low, high);
    if (!is_unlocked && GetLastError() == ERROR_LOCK_VIOLATION) {
        SetLastError(ERROR_NOT_LOCKED);
    }
    return is_unlocked;
}

/* Makes the running program call `replacement` where it imports `name`. */
static void replace_import(const char *name, void *replacement) {
    BYTE *program = (BYTE *)GetModuleHandleW(NULL);
    IMAGE_NT_HEADERS *headers = (IMAGE_NT_HEADERS *)(program + ((IMAGE_DOS_HEADER *)program)->e_lfanew);
    DWORD imports = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;

    for (IMAGE_IMPORT_DESCRIPTOR *library = (void *)(program + imports); library->Name; library++) {
        IMAGE_THUNK_DATA *import = (void *)(program + library->OriginalFirstThunk);
        void **slot = (void *)(program + library->FirstThunk);
        for (; import->u1.AddressOfData; import++, slot++) {
            if (IMAGE_SNAP_BY_ORDINAL(import->u1.Ordinal)) {
                continue;
            }
            IMAGE_IMPORT_BY_NAME *named = (void *)(program + import->u1.AddressOfData);
            if (lstrcmpA((char *)named->Name, name) == 0) {
                DWORD protection;
                VirtualProtect(slot, sizeof *slot, PAGE_READWRITE, &protection);
                *slot = replacement;
                VirtualProtect(slot, sizeof *slot, protection, &protection);
            }
        }
    }
}

BOOL WINAPI DllMain(HINSTANCE library, DWORD reason, void *reserved) {
    if (reason == DLL_PROCESS_ATTACH) {
        replace_import("UnlockFile", unlock_as_windows_does);
    }
    return TRUE;
}
