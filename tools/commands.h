/* The commands of the `gpucore` tool. Each takes its own name as argv[0], and returns the exit status. */
#ifndef TOOLS_COMMANDS_H
#define TOOLS_COMMANDS_H

enum { EXIT_USAGE = 2 };

int run_devices(int argc, char **argv);
int run_selftest(int argc, char **argv);
int run_check(int argc, char **argv);
int run_translate(int argc, char **argv);
int run_tune(int argc, char **argv);
int run_calibrate(int argc, char **argv);
int run_predict(int argc, char **argv);
int run_precompile(int argc, char **argv);

#endif
