#include "board.h"

__attribute__((section(".test1"))) void test1(void) { print("test 1\n"); }
__attribute__((section(".test2"))) void test2(void) { print("test 2\n"); }
__attribute__((section(".test3"))) void test3(void) { print("test 3\n"); }
__attribute__((section(".test4"))) void test4(void) { print("test 4\n"); }
