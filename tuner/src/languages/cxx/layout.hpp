// Prints, for a type, its size and then the offset, class and size of each number in it.
// The numbers of a struct are found by initialising it from objects that convert to any number.
#include <complex>
#include <cstdio>
#include <type_traits>
#include <utility>

namespace wakeline_layout {

template <class T> void print(std::size_t offset) {
    const char kind = std::is_same<T, bool>::value       ? 'b'
                      : std::is_floating_point<T>::value ? 'f'
                      : std::is_unsigned<T>::value       ? 'u'
                                                         : 'i';
    if (std::is_arithmetic<T>::value && sizeof(T) <= 8) std::printf(" %zu %c %zu", offset, kind, sizeof(T));
}

using Printer = void (*)(std::size_t);

// Converts to zero, or, if it has somewhere to report its type, to a value with a bit in each byte.
struct Field {
    Printer *report;
    template <class T, class = std::enable_if_t<std::is_scalar<T>::value>> operator T() const {
        T value{};
        if (report) {
            *report = print<T>;
            __builtin_memset(&value, 1, sizeof value);
        }
        return value;
    }
};

template <class T, std::size_t... I>
auto fits(std::index_sequence<I...>, int) -> decltype(T{(void(I), Field{})...}, std::true_type{});
template <class T, class I> std::false_type fits(I, long);

template <class T, std::size_t... I> void print_fields(std::index_sequence<I...>) {
    for (std::size_t field = 0; field < sizeof...(I); field++) {
        alignas(T) static unsigned char bytes[sizeof(T)];
        for (volatile unsigned char &byte : bytes) byte = 0;
        Printer printer = nullptr;
        new (bytes) T{Field{I == field ? &printer : nullptr}...};
        std::size_t offset = 0;
        while (offset < sizeof(T) && static_cast<volatile unsigned char *>(bytes)[offset] != 1) offset++;
        if (printer && offset < sizeof(T)) printer(offset);
    }
}

// Finds the largest number of fields, up to 256, by bisection.
template <class T, std::size_t Least, std::size_t Most> void print_struct() {
    constexpr std::size_t middle = (Least + Most + 1) / 2;
    if constexpr (Least == Most) {
        if constexpr (Least > 0) print_fields<T>(std::make_index_sequence<Least>{});
    } else if constexpr (decltype(fits<T>(std::make_index_sequence<middle>{}, 0))::value) {
        print_struct<T, middle, Most>();
    } else {
        print_struct<T, Least, middle - 1>();
    }
}

template <class T> void print_numbers(std::complex<T> *) {
    print<T>(0);
    print<T>(sizeof(T));
}

template <class T> void print_numbers(T *) {
    if constexpr (std::is_aggregate<T>::value) print_struct<T, 0, 256>();
    else print<T>(0);
}

template <class T> void describe() {
    std::printf("wakeline_layout %zu", sizeof(T));
    print_numbers(static_cast<std::remove_cv_t<T> *>(nullptr));
    std::printf("\n");
}

}  // namespace wakeline_layout
