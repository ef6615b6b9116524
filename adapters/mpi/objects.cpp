// The objects whose addresses are Open MPI's predefined handles.
#include "mpi/elements.hpp"

namespace boltccl::mpi {

// Each is as large as Open MPI's own, or else the loader would warn as it copies one.
template <class T, std::size_t bytes>
struct Padded {
  T object{};
  std::array<std::byte, bytes - sizeof(T)> padding{};
};

using CommObject = Padded<Comm, 512>;
using DatatypeObject = Padded<Datatype, 512>;
using OpObject = Padded<Op, 2048>;
using HandlerObject = Padded<Handle, 1024>;
using SmallObject = Padded<Handle, 256>;

namespace {

template <class T>
constexpr DatatypeObject datatype_object(const char* name) {
  return {{{Mark::datatype}, name, &element_of<T>, 1, sizeof(T), size_without_padding<T>}};
}

constexpr OpObject op_object(const char* name, Operation operation) {
  return {{{Mark::op}, name, operation}};
}

}  // namespace

#define DATATYPE(symbol, name, T) \
  BOLTCCL_API constinit DatatypeObject ompi_mpi_##symbol = datatype_object<T>("MPI_" #name)
#define OP(symbol, name) \
  BOLTCCL_API constinit OpObject ompi_mpi_op_##symbol = op_object("MPI_" #name, Operation::symbol)

extern "C" {

BOLTCCL_API constinit CommObject ompi_mpi_comm_world = {{{Mark::world}}};
BOLTCCL_API constinit CommObject ompi_mpi_comm_self = {{{Mark::self}}};
BOLTCCL_API constinit SmallObject ompi_request_null = {{Mark::null_request}};
BOLTCCL_API constinit HandlerObject ompi_mpi_errors_are_fatal = {{Mark::fatal_handler}};
BOLTCCL_API constinit HandlerObject ompi_mpi_errors_abort = {{Mark::fatal_handler}};

DATATYPE(byte, BYTE, std::uint8_t);
DATATYPE(packed, PACKED, std::uint8_t);
DATATYPE(char, CHAR, char);
DATATYPE(wchar, WCHAR, wchar_t);
DATATYPE(signed_char, SIGNED_CHAR, signed char);
DATATYPE(unsigned_char, UNSIGNED_CHAR, unsigned char);
DATATYPE(short, SHORT, short);
DATATYPE(unsigned_short, UNSIGNED_SHORT, unsigned short);
DATATYPE(int, INT, int);
DATATYPE(unsigned, UNSIGNED, unsigned);
DATATYPE(long, LONG, long);
DATATYPE(unsigned_long, UNSIGNED_LONG, unsigned long);
DATATYPE(long_long_int, LONG_LONG_INT, long long);
DATATYPE(unsigned_long_long, UNSIGNED_LONG_LONG, unsigned long long);
DATATYPE(int8_t, INT8_T, std::int8_t);
DATATYPE(uint8_t, UINT8_T, std::uint8_t);
DATATYPE(int16_t, INT16_T, std::int16_t);
DATATYPE(uint16_t, UINT16_T, std::uint16_t);
DATATYPE(int32_t, INT32_T, std::int32_t);
DATATYPE(uint32_t, UINT32_T, std::uint32_t);
DATATYPE(int64_t, INT64_T, std::int64_t);
DATATYPE(uint64_t, UINT64_T, std::uint64_t);
DATATYPE(aint, AINT, Aint);
DATATYPE(offset, OFFSET, Offset);
DATATYPE(count, COUNT, Count);
DATATYPE(c_bool, C_BOOL, bool);
DATATYPE(cxx_bool, CXX_BOOL, bool);
DATATYPE(float, FLOAT, float);
DATATYPE(double, DOUBLE, double);
DATATYPE(long_double, LONG_DOUBLE, long double);
DATATYPE(c_complex, C_COMPLEX, std::complex<float>);
DATATYPE(c_float_complex, C_COMPLEX, std::complex<float>);
DATATYPE(c_double_complex, C_DOUBLE_COMPLEX, std::complex<double>);
DATATYPE(c_long_double_complex, C_LONG_DOUBLE_COMPLEX, std::complex<long double>);
DATATYPE(cxx_cplex, CXX_FLOAT_COMPLEX, std::complex<float>);
DATATYPE(cxx_dblcplex, CXX_DOUBLE_COMPLEX, std::complex<double>);
DATATYPE(cxx_ldblcplex, CXX_LONG_DOUBLE_COMPLEX, std::complex<long double>);
DATATYPE(short_int, SHORT_INT, Located<short>);
DATATYPE(2int, 2INT, Located<int>);
DATATYPE(long_int, LONG_INT, Located<long>);
DATATYPE(float_int, FLOAT_INT, Located<float>);
DATATYPE(double_int, DOUBLE_INT, Located<double>);
DATATYPE(longdbl_int, LONG_DOUBLE_INT, Located<long double>);

OP(sum, SUM);
OP(prod, PROD);
OP(min, MIN);
OP(max, MAX);
OP(land, LAND);
OP(lor, LOR);
OP(lxor, LXOR);
OP(band, BAND);
OP(bor, BOR);
OP(bxor, BXOR);
OP(minloc, MINLOC);
OP(maxloc, MAXLOC);

// A program that names any of the rest links, and a call that needs one refuses it.
// NOLINTBEGIN(readability-isolate-declaration)
BOLTCCL_API constinit CommObject ompi_mpi_comm_null;
BOLTCCL_API constinit OpObject ompi_mpi_op_null, ompi_mpi_op_no_op, ompi_mpi_op_replace;
BOLTCCL_API constinit HandlerObject ompi_mpi_errhandler_null, ompi_mpi_errors_return;
BOLTCCL_API constinit SmallObject ompi_message_no_proc, ompi_message_null, ompi_mpi_group_empty,
    ompi_mpi_group_null, ompi_mpi_info_env, ompi_mpi_info_null;
BOLTCCL_API constinit Padded<Handle, 1536> ompi_mpi_file_null;
BOLTCCL_API constinit Padded<Handle, 512> ompi_mpi_instance_null, ompi_mpi_win_null,
    ompi_mpi_datatype_null, ompi_mpi_lb, ompi_mpi_ub, ompi_mpi_short_float,
    ompi_mpi_c_short_float_complex, ompi_mpi_character, ompi_mpi_logical, ompi_mpi_logical1,
    ompi_mpi_logical2, ompi_mpi_logical4, ompi_mpi_logical8, ompi_mpi_integer, ompi_mpi_integer1,
    ompi_mpi_integer2, ompi_mpi_integer4, ompi_mpi_integer8, ompi_mpi_integer16, ompi_mpi_real,
    ompi_mpi_real2, ompi_mpi_real4, ompi_mpi_real8, ompi_mpi_real16, ompi_mpi_dblprec,
    ompi_mpi_cplex, ompi_mpi_complex4, ompi_mpi_complex8, ompi_mpi_complex16, ompi_mpi_complex32,
    ompi_mpi_dblcplex, ompi_mpi_ldblcplex, ompi_mpi_2integer, ompi_mpi_2real, ompi_mpi_2dblprec,
    ompi_mpi_2cplex, ompi_mpi_2dblcplex;
// NOLINTEND(readability-isolate-declaration)
}

Handle* null_comm() { return &ompi_mpi_comm_null.object; }
Handle* null_datatype() { return &ompi_mpi_datatype_null.object; }
Handle* null_op() { return &ompi_mpi_op_null.object; }
Handle* null_request() { return &ompi_request_null.object; }

}  // namespace boltccl::mpi
