/* What Microsoft's static libraries give a Rust program, for linking without them. */

#include <windows.h>

typedef void (*Initializer)(void);

int _configure_narrow_argv(int mode);
int _initialize_narrow_environment(void);
int _crt_atexit(Initializer);
void _initterm(const Initializer *first, const Initializer *last);

#define IN_SECTION(name) __attribute__((section(name), used))

/* The linker sorts the parts of a section by the letters after the dollar sign. */
IN_SECTION(".CRT$XCA") static const Initializer first_initializer = 0;
IN_SECTION(".CRT$XCZ") static const Initializer last_initializer = 0;

#if defined(PART_PROGRAM)

int main(int count, char **arguments);

void mainCRTStartup(void) {
    _configure_narrow_argv(1);
    _initialize_narrow_environment();
    _initterm(&first_initializer, &last_initializer);
    exit(main(__argc, __argv));
}

#elif defined(PART_LIBRARY)

BOOL _DllMainCRTStartup(HINSTANCE library, DWORD reason, void *reserved) {
    if (reason == DLL_PROCESS_ATTACH) {
        _initialize_narrow_environment();
        _initterm(&first_initializer, &last_initializer);
    }
    return TRUE;
}

#else

IN_SECTION(".CRT$XLA") const PIMAGE_TLS_CALLBACK before_thread_callbacks = 0;
IN_SECTION(".CRT$XLZ") const PIMAGE_TLS_CALLBACK after_thread_callbacks = 0;
IN_SECTION(".tls") char first_thread_local = 0;
IN_SECTION(".tls$ZZZ") char last_thread_local = 0;

ULONG _tls_index;
const IMAGE_TLS_DIRECTORY _tls_used = {
    .StartAddressOfRawData = (ULONG_PTR)&first_thread_local,
    .EndAddressOfRawData = (ULONG_PTR)&last_thread_local,
    .AddressOfIndex = (ULONG_PTR)&_tls_index,
    .AddressOfCallBacks = (ULONG_PTR)(&before_thread_callbacks + 1),
};

int atexit(Initializer function) { return _crt_atexit(function); }

int _fltused;
ULONG_PTR __security_cookie;

/* The check of the stack's cookie must keep every register, and a panic's type needs only an address. */
__asm__(".text\n"
        ".globl __security_check_cookie, __GSHandlerCheck, __chkstk, \"??_7type_info@@6B@\"\n"
        "__security_check_cookie: ret\n"
        "__GSHandlerCheck: mov $1, %eax; ret\n"
        "__chkstk: jmp ___chkstk_ms\n"
        "\"??_7type_info@@6B@\": .quad 0\n");

#endif
