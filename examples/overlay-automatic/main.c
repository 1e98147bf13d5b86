/* The script and the functions of overlay-classic, with --overlay-manager: a call is just a call.
 */
void test1(void), test2(void), test3(void), test4(void);

int main(void) {
  test1();
  test2();
  test3();
  test4();
  return 0;
}
