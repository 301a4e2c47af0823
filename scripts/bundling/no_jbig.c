// Debian's libtiff needs JBIG-KIT, which is under the GPL. A wheel has this in its place, so that libtiff
// loads and refuses that one compression. Kernlink never writes it.
#include <stddef.h>

enum { failed = 1 };

const char* jbg_strerror(void) { return "Kernlink's wheel has no JBIG decoder; build from source for one"; }
int jbg_newlen(void) { return failed; }
int jbg_dec_in(void) { return failed; }
void* jbg_dec_getimage(void) { return NULL; }
unsigned long jbg_dec_getsize(void) { return 0; }
void jbg_dec_init(void) {}
void jbg_dec_free(void) {}
void jbg_enc_init(void) {}
void jbg_enc_out(void) {}
void jbg_enc_free(void) {}
