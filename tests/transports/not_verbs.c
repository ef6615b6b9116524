/* A shared library that loads, and is no verbs library. */
int boltccl_not_verbs;
