"""Prints C++ that compiles only if the package's ctypes declarations agree with the headers."""

import ctypes
import importlib
import re

_library = importlib.import_module("midword._library")

# A type's shape is its size and its kind, which is what a call depends on. A list of shapes
# matches a function's result and arguments.
PRELUDE = """
#include <midword/midword.h>
#include <type_traits>
template <class T> constexpr size_t shape() {
    if constexpr (std::is_void_v<T>) return 0;
    else return 8 * sizeof(T) + (std::is_pointer_v<T> ? 1 : std::is_floating_point_v<T> ? 2
                                 : std::is_class_v<T> || std::is_array_v<T> ? 3 : 4);
}
template <size_t... Shapes> struct shapes {};
template <class R, class... A> shapes<shape<R>(), shape<A>()...> signature(R (*)(A...));
int main() {}
"""


def shape(kind):
    if kind is None:
        return 0
    if issubclass(kind, ctypes.Structure | ctypes.Array):
        return 8 * ctypes.sizeof(kind) + 3
    code = kind._type_ if issubclass(kind, ctypes._SimpleCData) else "P"
    return 8 * ctypes.sizeof(kind) + (1 if code in "Pz" else 2 if code in "fd" else 4)


def check_signature(function, kinds):
    wanted = ", ".join(str(shape(kind)) for kind in kinds)
    print(f"static_assert(std::is_same_v<decltype(signature({function})), shapes<{wanted}>>);")


def check_struct(mirror):
    name = "mw" + re.sub("([A-Z])", r"_\1", mirror.__name__).lower()
    for field, kind in mirror._fields_:
        print(f"static_assert(offsetof({name}, {field}) == {getattr(mirror, field).offset});")
        print(f"static_assert(shape<decltype({name}::{field})>() == {shape(kind)});")
        if hasattr(kind, "_argtypes_"):
            check_signature(f"{name}().{field}", [kind._restype_, *kind._argtypes_])
    if mirror is not _library.Query:  # only its start is mirrored
        print(f"static_assert(sizeof({name}) == {ctypes.sizeof(mirror)});")


print(PRELUDE)
for value in vars(_library).values():
    if isinstance(value, type) and issubclass(value, ctypes.Structure):
        check_struct(value)
for function, kinds in (_library.SIGNATURES | _library.MODEL_SIGNATURES).items():
    check_signature(f"mw_{function}", kinds)
check_signature("mw_hook()", [_library.Hook._restype_, *_library.Hook._argtypes_])
check_signature("mw_compiler()", [_library.Compile._restype_, *_library.Compile._argtypes_])
for question in _library.Question:
    print(f"static_assert(MW_{question.name} == {question.value});")
print(f"static_assert(MW_RUNNING == {_library.RUNNING} && MW_NO_TOKEN == {_library.NO_TOKEN});")
