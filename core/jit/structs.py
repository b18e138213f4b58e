"""C-like structs and pointers for kernels.

numba's arrays and structrefs count references atomically, wrap negative indices and compile slowly. A pointer is one
machine word and does none of that. Python owns all memory: a struct keeps alive whatever is assigned to its fields.
"""

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, get_args, get_origin, get_type_hints

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core.cgutils import get_or_insert_function, raw_memmove
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
    unbox,
)

Int32 = Annotated[int, np.int32]
UInt64 = Annotated[int, np.uint64]
ITEMS = "items"  # the memory of all arrays of numbers
BYTE, WORD = ir.IntType(8), ir.IntType(64)


class Pointer:
    """Annotates the address of an array. Kernels index it and add offsets to it; integers are read as int64."""

    dtype: ClassVar[np.dtype]

    if TYPE_CHECKING:  # from Python, a pointer field is set to an array and reads back as that array

        def __get__(self, owner: object, cls: type) -> Self: ...
        def __set__(self, owner: object, value: Any) -> None: ...
        def __getitem__(self, index: Any) -> Any: ...
        def __setitem__(self, index: int, value: Any) -> None: ...
        def __add__(self, offset: int) -> Self: ...
        def __len__(self) -> int: ...


class Floats(Pointer):
    dtype = np.dtype(np.float64)


class Longs(Pointer):
    dtype = np.dtype(np.int64)


class Ints(Pointer):
    dtype = np.dtype(np.int32)


class Shorts(Pointer):
    dtype = np.dtype(np.uint16)


class Bytes(Pointer):
    dtype = np.dtype(np.uint8)


class Struct(Pointer):
    """A record whose annotations are its fields. Kernels hold it by address, so it is also an array of itself."""

    _fields: ClassVar[dict[str, Any]]
    _numba_type_: ClassVar[types.Type]

    def __init_subclass__(cls) -> None:
        hints = get_type_hints(cls, include_extras=True)
        cls._fields = {name: hints[name] for name in cls.__annotations__}
        cls.dtype = np.dtype([(name, _storage(hint)) for name, hint in cls._fields.items()], align=True)
        cls._numba_type_ = PointerType(cls)

    def __init__(self, **fields: Any) -> None:
        memory = np.zeros(1, self.dtype)
        vars(self).update(_memory=memory, _address=memory.ctypes.data)
        for name, value in fields.items():
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        hint = self._fields[name]
        if isinstance(value, np.ndarray):
            if value.dtype != hint.dtype or not value.flags.c_contiguous:
                raise TypeError(f"{type(self).__name__}.{name} needs a contiguous array of {hint.dtype}.")
            vars(self)[name], value = value, value.ctypes.data
        elif hasattr(value, "_address"):
            vars(self)[name], value = value, value._address
        self._memory[name] = value

    def __getattr__(self, name: str) -> Any:
        if name not in self._fields:
            raise AttributeError(name)
        return self._memory[name].item()


class PointerType(types.Type):
    def __init__(self, target: type[Pointer]) -> None:
        self.target = target
        super().__init__(f"{target.__module__}.{target.__name__}")


def numba_type(hint: Any) -> types.Type:
    """The type in which a value with this annotation is stored or passed."""
    if hint is None or hint is type(None):
        return types.void
    if get_origin(hint) is tuple:
        return types.Tuple([numba_type(item) for item in get_args(hint)])
    if get_origin(hint) is Callable:
        arguments, result = get_args(hint)
        return types.FunctionType(numba_type(result)(*map(numba_type, arguments)))
    return PointerType(hint) if _is_pointer(hint) else from_dtype(_storage(hint))


def _is_pointer(hint: Any) -> bool:
    return isinstance(hint, type) and issubclass(hint, Pointer)


def _storage(hint: Any) -> np.dtype:
    if get_origin(hint) is Callable:
        return np.dtype((np.uintp, 3))  # numba's first-class function: see Kernel._address
    if get_origin(hint) is Annotated:
        return np.dtype(get_args(hint)[1])
    return np.dtype(np.uintp if _is_pointer(hint) else hint)


def _widened(stored: types.Type) -> types.Type:
    return types.int64 if isinstance(stored, types.Integer) and stored.bitwidth < 64 else stored


def tag(access: Any, memory: str) -> Any:
    """Tell LLVM that a load or store cannot touch memory of another name, so that fields stay in registers."""
    module = access.module
    kind = module.add_metadata([memory, module.add_metadata(["forestlab"]), WORD(0)])
    access.set_metadata("tbaa", module.add_metadata([kind, kind, WORD(0)]))
    return access


def _read(context: Any, builder: Any, address: Any, stored: types.Type, memory: str) -> Any:
    model = context.data_model_manager[stored]
    data = tag(builder.load(builder.bitcast(address, model.get_data_type().as_pointer())), memory)
    return context.cast(builder, model.from_data(builder, data), stored, _widened(stored))


def _write(context: Any, builder: Any, address: Any, stored: types.Type, memory: str, value: Any, given: Any) -> None:
    data = context.data_model_manager[stored].as_data(builder, context.cast(builder, value, given, stored))
    tag(builder.store(data, builder.bitcast(address, data.type.as_pointer())), memory)


@register_model(PointerType)
class _PointerModel(models.PrimitiveModel):
    def __init__(self, manager: Any, pointer: PointerType) -> None:
        super().__init__(manager, pointer, BYTE.as_pointer())


@unbox(PointerType)
def _unbox(pointer: PointerType, struct: Any, c: Any) -> NativeValue:
    number = c.pyapi.object_getattr_string(struct, "_address")
    address = c.pyapi.long_as_voidptr(number)
    c.pyapi.decref(number)
    return NativeValue(address)


@infer_getattr
class _Fields(AttributeTemplate):
    key = PointerType

    def generic_resolve(self, struct: PointerType, name: str) -> types.Type | None:
        fields = getattr(struct.target, "_fields", {})
        return _widened(numba_type(fields[name])) if name in fields else None


def _field(builder: Any, struct: Any, address: Any, name: str) -> tuple[Any, types.Type, str]:
    offset = struct.target.dtype.fields[name][1]
    stored = numba_type(struct.target._fields[name])
    return builder.gep(address, [WORD(offset)], inbounds=True), stored, f"{struct}.{name}"


@lower_getattr_generic(PointerType)
def _get_field(context: Any, builder: Any, struct: PointerType, address: Any, name: str) -> Any:
    return _read(context, builder, *_field(builder, struct, address, name))


@lower_setattr_generic(PointerType)
def _set_field(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    _write(context, builder, *_field(builder, signature.args[0], args[0], name), args[1], signature.args[1])


def _indexes(pointer: types.Type, index: types.Type) -> bool:
    return isinstance(pointer, PointerType) and isinstance(index, types.Integer)


def _item(pointer: PointerType) -> types.Type:
    return pointer if issubclass(pointer.target, Struct) else from_dtype(pointer.target.dtype)


@type_callable(operator.add)
def _type_offset(context: Any) -> Callable:
    return lambda pointer, index: pointer if _indexes(pointer, index) else None


@type_callable(operator.getitem)
def _type_get_item(context: Any) -> Callable:
    return lambda pointer, index: _widened(_item(pointer)) if _indexes(pointer, index) else None


@type_callable(operator.setitem)
def _type_set_item(context: Any) -> Callable:
    return lambda pointer, index, value: types.void if _indexes(pointer, index) else None


@lower_builtin(operator.add, PointerType, types.Integer)
def _offset(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    items = builder.bitcast(args[0], ir.ArrayType(BYTE, signature.args[0].target.dtype.itemsize).as_pointer())
    index = context.cast(builder, args[1], signature.args[1], types.int64)
    return builder.bitcast(builder.gep(items, [index], inbounds=True), BYTE.as_pointer())


@lower_builtin(operator.getitem, PointerType, types.Integer)
def _get_item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address, item = _offset(context, builder, signature, args), _item(signature.args[0])
    return address if isinstance(item, PointerType) else _read(context, builder, address, item, ITEMS)


@lower_builtin(operator.setitem, PointerType, types.Integer, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address, item = _offset(context, builder, signature, args), _item(signature.args[0])
    if isinstance(item, PointerType):
        raw_memmove(builder, address, args[2], WORD(item.target.dtype.itemsize), 1)
    else:
        _write(context, builder, address, item, ITEMS, args[2], signature.args[2])
    return context.get_dummy_value()


@intrinsic
def prefetch(typing: Any, pointer: PointerType) -> tuple:
    """Start to fetch memory that will be read soon."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> None:
        read, nearest_cache, data = (ir.IntType(32)(option) for option in (0, 3, 1))
        function = ir.FunctionType(ir.VoidType(), [args[0].type, read.type, read.type, read.type])
        builder.call(
            get_or_insert_function(builder.module, function, "llvm.prefetch.p0"), [args[0], read, nearest_cache, data]
        )

    return types.void(pointer), lower
