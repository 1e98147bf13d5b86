// A member of an archive.
int helper(const char* text) { return text[0] + "first"[text[1] & 3]; }

__attribute__((weak)) void __aeabi_unwind_cpp_pr0(void) {}
__attribute__((weak)) void __aeabi_unwind_cpp_pr1(void) {}
