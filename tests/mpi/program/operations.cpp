// Every predefined operation on every type that has it, and user operations.
#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>
#include <functional>

#include "../mlx_stand_in.hpp"
#include "program.hpp"

namespace {

template <class T>
struct Located {
  T value;
  int index;
  bool operator==(const Located&) const = default;
};

// From -2 to 2, so that products are exact, and zeros and ties are common.
int small_number(int owner, int index) {
  return static_cast<int>((index * 7919U + 13) * (owner * 31U + 17) / 64 % 5) - 2;
}

template <class T>
T sample(int owner, int index) {
  const int number = small_number(owner, index);
  if constexpr (requires(T pair) { pair.index; }) {
    return {static_cast<decltype(T::value)>(number), (owner + index) % ranks};
  } else if constexpr (requires(T value) { value.imag(); }) {
    return T(number, small_number(owner + 1, index));
  } else {
    return static_cast<T>(number);
  }
}

template <class T>
void check_op(MPI_Datatype type, MPI_Op op, auto combine, int items = 1) {
  constexpr int count = 96;
  std::array<T, count> mine{};
  std::array<T, count> got{};
  for (int i = 0; i < count; ++i) mine[i] = sample<T>(rank, i);
  MPI_Allreduce(mine.data(), got.data(), count / items, type, op, MPI_COMM_WORLD);
  for (int i = 0; i < count; ++i) {
    T wanted = sample<T>(0, i);
    for (int owner = 1; owner < ranks; ++owner) wanted = T(combine(wanted, sample<T>(owner, i)));
    EXPECT(got[i] == wanted);
  }
}

// Its `name` may be null where Open MPI's releases differ.
void check_facts(MPI_Datatype type, const char* name, std::size_t size, std::size_t extent) {
  std::array<char, MPI_MAX_OBJECT_NAME> text{};
  int number = 0;
  MPI_Type_get_name(type, text.data(), &number);
  subject = text.data();
  EXPECT(name == nullptr || (subject == name && number == length_of(subject)));
  MPI_Count large = 0;
  MPI_Type_size(type, &number);
  MPI_Type_size_x(type, &large);
  EXPECT(number == static_cast<int>(size) && large == number);
  std::array<MPI_Aint, 2> bounds = {-1, -1};
  MPI_Type_get_extent(type, bounds.data(), &bounds[1]);
  EXPECT(bounds[0] == 0 && bounds[1] == static_cast<MPI_Aint>(extent));
}

// Unsigned, so that the reference wraps as the libraries do.
template <class T>
using Wide = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;

constexpr auto least = [](auto a, auto b) { return std::min(a, b); };
constexpr auto greatest = [](auto a, auto b) { return std::max(a, b); };

template <class T>
void check_type(MPI_Datatype type, const char* name) {
  check_facts(type, name, sizeof(T), sizeof(T));
  if constexpr (!std::is_same_v<T, bool>) {
    check_op<T>(type, MPI_SUM, std::plus<Wide<T>>());
    check_op<T>(type, MPI_PROD, std::multiplies<Wide<T>>());
  }
  if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) {
    check_op<T>(type, MPI_MIN, least);
    check_op<T>(type, MPI_MAX, greatest);
  }
  if constexpr (std::is_integral_v<T>) {
    check_op<T>(type, MPI_LAND, std::logical_and<bool>());
    check_op<T>(type, MPI_LOR, std::logical_or<bool>());
    check_op<T>(type, MPI_LXOR, std::not_equal_to<bool>());
  }
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
    check_op<T>(type, MPI_BAND, std::bit_and<T>());
    check_op<T>(type, MPI_BOR, std::bit_or<T>());
    check_op<T>(type, MPI_BXOR, std::bit_xor<T>());
  }
}

template <class T>
void check_pair(MPI_Datatype type, const char* name) {
  using Pair = Located<T>;
  check_facts(type, name, sizeof(T) + sizeof(int), sizeof(Pair));
  check_op<Pair>(type, MPI_MINLOC, [](Pair a, Pair b) {
    return std::pair(a.value, a.index) < std::pair(b.value, b.index) ? a : b;
  });
  check_op<Pair>(type, MPI_MAXLOC, [](Pair a, Pair b) {
    return std::pair(a.value, -a.index) > std::pair(b.value, -b.index) ? a : b;
  });
}

#define CHECK_TYPE(T, type) check_type<T>(type, #type)
#define CHECK_PAIR(T, type) check_pair<T>(type, #type)

void check_predefined() {
  CHECK_TYPE(signed char, MPI_SIGNED_CHAR);
  CHECK_TYPE(unsigned char, MPI_UNSIGNED_CHAR);
  CHECK_TYPE(short, MPI_SHORT);
  CHECK_TYPE(unsigned short, MPI_UNSIGNED_SHORT);
  CHECK_TYPE(int, MPI_INT);
  CHECK_TYPE(unsigned, MPI_UNSIGNED);
  CHECK_TYPE(long, MPI_LONG);
  CHECK_TYPE(long long, MPI_LONG_LONG_INT);
  CHECK_TYPE(unsigned long long, MPI_UNSIGNED_LONG_LONG);
  CHECK_TYPE(std::int8_t, MPI_INT8_T);
  CHECK_TYPE(std::uint8_t, MPI_UINT8_T);
  CHECK_TYPE(std::int16_t, MPI_INT16_T);
  CHECK_TYPE(std::uint16_t, MPI_UINT16_T);
  CHECK_TYPE(std::int32_t, MPI_INT32_T);
  CHECK_TYPE(std::uint32_t, MPI_UINT32_T);
  CHECK_TYPE(std::int64_t, MPI_INT64_T);
  CHECK_TYPE(std::uint64_t, MPI_UINT64_T);
  CHECK_TYPE(MPI_Aint, MPI_AINT);
  CHECK_TYPE(MPI_Count, MPI_COUNT);
  CHECK_TYPE(bool, MPI_C_BOOL);
  CHECK_TYPE(bool, MPI_CXX_BOOL);
  CHECK_TYPE(float, MPI_FLOAT);
  CHECK_TYPE(double, MPI_DOUBLE);
  CHECK_TYPE(long double, MPI_LONG_DOUBLE);
  check_type<std::complex<float>>(MPI_C_FLOAT_COMPLEX, nullptr);
  CHECK_TYPE(std::complex<double>, MPI_C_DOUBLE_COMPLEX);
  CHECK_TYPE(std::complex<long double>, MPI_C_LONG_DOUBLE_COMPLEX);
  CHECK_TYPE(std::complex<float>, MPI_CXX_FLOAT_COMPLEX);
  CHECK_TYPE(std::complex<double>, MPI_CXX_DOUBLE_COMPLEX);
  CHECK_TYPE(std::complex<long double>, MPI_CXX_LONG_DOUBLE_COMPLEX);
  CHECK_PAIR(short, MPI_SHORT_INT);
  CHECK_PAIR(int, MPI_2INT);
  CHECK_PAIR(long, MPI_LONG_INT);
  CHECK_PAIR(float, MPI_FLOAT_INT);
  CHECK_PAIR(double, MPI_DOUBLE_INT);
  CHECK_PAIR(long double, MPI_LONG_DOUBLE_INT);
  check_facts(MPI_CHAR, "MPI_CHAR", 1, 1);
  check_facts(MPI_PACKED, "MPI_PACKED", 1, 1);
  check_facts(MPI_WCHAR, "MPI_WCHAR", sizeof(wchar_t), sizeof(wchar_t));
  check_facts(MPI_BYTE, "MPI_BYTE", 1, 1);
  check_op<std::uint8_t>(MPI_BYTE, MPI_BXOR, std::bit_xor());
}

MPI_Datatype contiguous(int count, MPI_Datatype old) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(count, old, &type);
  MPI_Type_commit(&type);
  return type;
}

// A matrix [[a, b], [0, d]]. Its 12 bytes divide no chunk, and its product does not commute.
using Triangle = std::array<unsigned, 3>;

Triangle product(const Triangle& x, const Triangle& y) {
  return {x[0] * y[0], x[0] * y[1] + x[1] * y[2], x[2] * y[2]};
}

Triangle triangle(unsigned owner, unsigned index) { return {owner + 2, index, index + owner * 3}; }

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
void multiply(void* left, void* right, int* count, MPI_Datatype* type) {
  int size = 0;
  MPI_Type_size(*type, &size);
  EXPECT(size == sizeof(Triangle));
  for (int i = 0; i < *count; ++i) {
    Triangle& result = static_cast<Triangle*>(right)[i];
    result = product(static_cast<const Triangle*>(left)[i], result);
  }
}

// The datatype and the operation are freed while the call is pending.
void check_order(int count) {
  MPI_Datatype type = contiguous(3, MPI_UNSIGNED);
  MPI_Op op = MPI_OP_NULL;
  int commutes = -1;
  MPI_Op_create(multiply, 0, &op);
  MPI_Op_commutative(op, &commutes);
  EXPECT(commutes == 0);
  std::vector<Triangle> mine(count);
  std::vector<Triangle> got(count);
  for (int i = 0; i < count; ++i) mine[i] = triangle(rank, i);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(mine.data(), got.data(), count, type, op, MPI_COMM_WORLD, &request);
  MPI_Type_free(&type);
  MPI_Op_free(&op);
  EXPECT(type == MPI_DATATYPE_NULL && op == MPI_OP_NULL);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  for (int i = 0; i < count; ++i) {
    Triangle wanted = triangle(0, i);
    for (int owner = 1; owner < ranks; ++owner) wanted = product(wanted, triangle(owner, i));
    EXPECT(got[i] == wanted);
  }
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
void add_by_type(void* left, void* right, int* count, MPI_Datatype* type) {
  const auto add = [&]<class T>(T* sums) {
    for (int i = 0; i < *count; ++i) sums[i] += static_cast<const T*>(left)[i];
  };
  EXPECT(*type == MPI_INT || *type == MPI_DOUBLE);
  *type == MPI_INT ? add(static_cast<int*>(right)) : add(static_cast<double*>(right));
}

// Rounding once gives 258 for 256 + 1 + 1, and rounding at each step 256.
float bf16_sum(MPI_User_function* function, float first, float others) {
  MPI_Datatype type = contiguous(2, MPI_UINT8_T);
  MPI_Op op = MPI_OP_NULL;
  MPI_Op_create(function, 1, &op);
  std::uint16_t bits = stand_in::rounded(rank == 0 ? first : others);
  MPI_Allreduce(MPI_IN_PLACE, &bits, 1, type, op, MPI_COMM_WORLD);
  MPI_Op_free(&op);
  MPI_Type_free(&type);
  return stand_in::widened(bits);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
void sum_outside_mlx(void* left, void* right, int* count, MPI_Datatype* /*type*/) {
  stand_in::add(left, right, *count, stand_in::rounded);
}

}  // namespace

void check_operations() {
  check_predefined();
  subject = "user operations";
  check_order(1);
  check_order(30'001);
  MPI_Op op = MPI_OP_NULL;
  MPI_Op_create(add_by_type, 1, &op);
  check_op<int>(MPI_INT, op, std::plus());
  check_op<double>(MPI_DOUBLE, op, std::plus());
  MPI_Op_free(&op);

  MPI_Datatype pairs = contiguous(5, MPI_DOUBLE_INT);
  MPI_Datatype copy = MPI_DATATYPE_NULL;
  MPI_Type_dup(pairs, &copy);
  MPI_Type_free(&pairs);
  check_facts(copy, nullptr, 5 * (sizeof(double) + sizeof(int)), 5 * sizeof(Located<double>));
  MPI_Type_free(&copy);
}

// What MPI does not ask for, or Open MPI gets wrong. It needs three ranks.
void check_extensions() {
  // Open MPI 4.1 compares these two with the wrong sign.
  CHECK_TYPE(unsigned long, MPI_UNSIGNED_LONG);
  CHECK_TYPE(MPI_Offset, MPI_OFFSET);

  check_op<bool>(MPI_C_BOOL, MPI_SUM, std::logical_or());
  check_op<bool>(MPI_C_BOOL, MPI_MIN, std::logical_and());
  MPI_Datatype type = contiguous(3, MPI_INT);
  check_op<int>(type, MPI_MAX, greatest, 3);
  check_op<int>(type, MPI_BXOR, std::bit_xor(), 3);
  MPI_Type_free(&type);

  EXPECT(bf16_sum(stand_in::true_sum(), 256, 1) == 258);
  EXPECT(bf16_sum(sum_outside_mlx, 256, 1) == 256);
  EXPECT(bf16_sum(stand_in::truncating_sum(), 256, 1.5) == 256);

  // Every rank gets the same block, which the root keeps in place.
  const Ints ones(ranks, 1);
  const Ints zeros(ranks, 0);
  int value = rank + 7;
  MPI_Scatterv(&value, ones.data(), zeros.data(), MPI_INT, rank == 0 ? MPI_IN_PLACE : &value, 1,
               MPI_INT, 0, MPI_COMM_WORLD);
  EXPECT(value == 7);

  // More than the library keeps.
  for (int turn = 0; turn < 300; ++turn) check_order(2);
}
