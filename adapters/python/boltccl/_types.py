"""The types of arguments."""

from typing import Literal

# Anything with the buffer protocol or DLPack. Too few array libraries declare either for a
# narrower type to accept them all.
Array = object

Op = Literal["sum", "product", "min", "max", "average", "bitwise_and", "bitwise_or", "bitwise_xor"]
Compression = Literal["none", "bf16", "int8"]
ElementType = Literal[
    "bool",
    "int8",
    "uint8",
    "int16",
    "uint16",
    "int32",
    "uint32",
    "int64",
    "uint64",
    "float8_e4m3",
    "float8_e5m2",
    "float16",
    "bfloat16",
    "float32",
    "float64",
    "complex64",
]
