#pragma once

#include <string>

// The defaults are the sizes of a layer of Qwen3-0.6B.
struct Shape {
  int hidden = 1024;
  int heads = 16;
  int kv_heads = 8;  // each serves heads / kv_heads query heads
  int head_size = 128;
  int intermediate = 3072;
  int layers = 2;
  int prompt = 128;  // tokens, all in one pass
  int decode = 32;   // tokens, one in each pass
};

struct Options {
  Shape shape;
  int stages = 1;
  double tolerance = 1e-4;
  std::string output_path;
};

// Exits after --help, and with status 2 after wrong usage.
Options parse_options(int argc, char** argv);
