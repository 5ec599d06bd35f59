// The least that a program does to compile a file with NVRTC: nvrtc_main FILE.cu [OPTION] > FILE.ptx
#include <nvrtc.h>
#include <stdio.h>

int main(int count, char **arguments) {
    static char source[1 << 16], ptx[1 << 20];
    const char *options[] = {"--gpu-architecture=compute_90", "--no-cache", arguments[count - 1]};
    nvrtcProgram program;
    FILE *file = count == 2 || count == 3 ? fopen(arguments[1], "r") : NULL;
    return !file || !fread(source, 1, sizeof source - 1, file) ||
           nvrtcCreateProgram(&program, source, arguments[1], 0, NULL, NULL) ||
           nvrtcCompileProgram(program, count, options) || nvrtcGetPTX(program, ptx) || puts(ptx) < 0;
}
