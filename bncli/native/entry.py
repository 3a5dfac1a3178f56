"""A kernel's entry from Python: a C function from a tuple of arguments to the result.

It checks and unpacks the arguments in machine code, which takes nanoseconds where ctypes would
take a microsecond for each array. It uses Python's stable ABI, and the layout of arrays that
numpy 2 fixes for all extensions.
"""

from typing import Any, get_args, get_origin

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from bncli.native.lowering import call
from bncli.native.records import Record, make_record
from bncli.native.target import NDARRAY

_BYTE, _INT, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_POINTER, _DOUBLE = _BYTE.as_pointer(), ir.DoubleType()
_HEAD = ir.ArrayType(_BYTE, object.__basicsize__)
# PyArrayObject: data, nd, dimensions, strides, base, descr, flags.
_ARRAY = ir.LiteralStructType([_HEAD, _POINTER, _INT, *[_POINTER] * 4, _INT])
_DATA, _AXES, _SHAPE, _DTYPE, _FLAGS = 1, 2, 3, 6, 7
# PyArray_Descr: typeobj, kind, type, byteorder, former flags, type_num, flags, elsize.
_DESCR = ir.LiteralStructType([_HEAD, _POINTER, *[_BYTE] * 4, _INT, _WORD, _WORD])
_KIND, _BYTE_ORDER, _ITEM_SIZE = 2, 4, 8
_BEHAVED = 0x501  # C-ordered, aligned and writable
_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean, None: types.none}


def numba_type(declared: Any) -> Any:
    if hasattr(declared, "_fields"):
        return Record(declared, {name: numba_type(part) for name, part in _parts(declared).items()})
    if get_origin(declared) is tuple:
        return types.Tuple([numba_type(part) for part in get_args(declared)])
    if hasattr(declared, "__metadata__"):
        dtype, axes = declared.__metadata__
        return types.Array(numba.from_dtype(np.dtype(dtype)), axes, "C")
    if declared not in _SCALARS:
        raise TypeError(f"a kernel cannot take {declared}: see bncli.native.arrays")
    return _SCALARS[declared]


def _parts(declared: Any) -> dict[str, Any]:
    if hasattr(declared, "_fields"):
        return declared.__annotations__
    return {str(place): part for place, part in enumerate(get_args(declared))}


def entry_point(dispatcher: Any, name: str) -> tuple[Any, str]:
    """The `cfunc` of a kernel, by its annotations, and the symbol of the kernel itself."""
    parameters = dict(dispatcher.py_func.__annotations__)
    signature = numba_type(parameters.pop("return"))(*map(numba_type, parameters.values()))
    dispatcher.compile(signature)
    compiled = dispatcher.overloads[signature.args]

    def build(context: Any, builder: Any, _: Any, given: Any) -> Any:
        context.add_linking_libs([compiled.library])
        python = _Python(context, builder, name)
        arguments = python.unpack_all(given[0], parameters, "")
        thread = call(builder, "PyEval_SaveThread", _POINTER, [])
        status, result = context.call_internal_no_propagate(
            builder, compiled.fndesc, signature, arguments
        )
        call(builder, "PyEval_RestoreThread", ir.VoidType(), [thread])
        python.require(builder.not_(status.is_error), "an index is out of range", "IndexError")
        return python.pack(result, signature.return_type)

    run = intrinsic(lambda typing, arguments: (types.voidptr(types.voidptr), build))
    entry = numba.cfunc("voidptr(voidptr)", _nrt=False)(lambda arguments: run(arguments))
    return entry, compiled.fndesc.mangled_name


class _Python:
    """Emits the conversions between Python objects and numba's values."""

    def __init__(self, context: Any, builder: Any, name: str) -> None:
        self._context, self._builder, self._name = context, builder, name
        self._suits = _define_array_check(builder.module)

    def require(self, condition: Any, complaint: str, exception: str = "TypeError") -> None:
        builder = self._builder
        with builder.if_then(builder.not_(condition), likely=False):
            text = self._context.insert_const_string(builder.module, f"{self._name}: {complaint}")
            kind = builder.load(_global(builder, f"PyExc_{exception}"))
            call(builder, "PyErr_SetString", ir.VoidType(), [kind, text])
            self._context.call_conv.return_value(builder, _POINTER(None))

    def unpack_all(self, given: Any, parts: dict[str, Any], place: str) -> list[Any]:
        builder, count = self._builder, _WORD(len(parts))
        whole = f"{place.rstrip('.') or 'the arguments'} must be a tuple of {len(parts)}"
        self.require(self._equal(call(builder, "PyTuple_Size", _WORD, [given]), count), whole)
        return [
            self._unpack(call(builder, "PyTuple_GetItem", _POINTER, [given, _WORD(i)]), *part)
            for i, part in enumerate((parts[name], place + name) for name in parts)
        ]

    def _unpack(self, given: Any, declared: Any, place: str) -> Any:
        builder, wanted = self._builder, numba_type(declared)
        if isinstance(wanted, Record | types.BaseTuple):
            parts = self.unpack_all(given, _parts(declared), f"{place}.")
            if isinstance(wanted, Record):
                return make_record(self._context, builder, wanted, parts)
            return self._context.make_tuple(builder, wanted, parts)
        if isinstance(wanted, types.Array):
            return self._unpack_array(given, wanted, place)
        if declared is float:
            value = call(builder, "PyFloat_AsDouble", _DOUBLE, [given])
        elif declared is int:
            value = call(builder, "PyLong_AsLongLong", _WORD, [given])
        else:
            value = self._equal(call(builder, "PyObject_IsTrue", _INT, [given]), _INT(1))
        converted = cgutils.is_null(builder, call(builder, "PyErr_Occurred", _POINTER, []))
        self.require(converted, f"{place} must be of type {wanted}")
        return value

    def _unpack_array(self, given: Any, wanted: Any, place: str) -> Any:
        builder, dtype = self._builder, np.dtype(str(wanted.dtype))
        complaint = f"{place} must be a writable, C-ordered, {wanted.ndim}-D array of {dtype}"
        facts = [_WORD(fact) for fact in (wanted.ndim, ord(dtype.kind), dtype.itemsize)]
        self.require(builder.call(self._suits, [given, *facts]), complaint)
        return self._view(given, wanted, dtype.itemsize)

    def _view(self, given: Any, wanted: Any, item_size: int) -> Any:
        builder = self._builder
        lengths = builder.bitcast(_field(builder, given, _ARRAY, _SHAPE), _WORD.as_pointer())
        shape = [builder.load(builder.gep(lengths, [_INT(axis)])) for axis in range(wanted.ndim)]
        strides = [_WORD(item_size)]
        for length in reversed(shape[1:]):
            strides.insert(0, builder.mul(strides[0], length))
        array = self._context.make_array(wanted)(self._context, builder)
        data = builder.bitcast(_field(builder, given, _ARRAY, _DATA), array.data.type)
        populate_array(array, data, shape, strides, _WORD(item_size), None)
        return array._getvalue()

    def pack(self, value: Any, kind: Any) -> Any:
        """A new reference to the value as a Python object."""
        builder = self._builder
        if isinstance(kind, types.BaseTuple):
            packed = call(builder, "PyTuple_New", _POINTER, [_WORD(len(kind))])
            for i, part in enumerate(kind):
                item = self.pack(builder.extract_value(value, i), part)
                call(builder, "PyTuple_SetItem", _INT, [packed, _WORD(i), item])
            return packed
        if kind == types.none:
            none = builder.bitcast(_global(builder, "_Py_NoneStruct"), _POINTER)
            call(builder, "Py_IncRef", ir.VoidType(), [none])
            return none
        if kind == types.boolean:
            return call(builder, "PyBool_FromLong", _POINTER, [builder.zext(value, _WORD)])
        maker = "PyFloat_FromDouble" if kind == types.float64 else "PyLong_FromLongLong"
        return call(builder, maker, _POINTER, [value])

    def _equal(self, left: Any, right: Any) -> Any:
        return self._builder.icmp_signed("==", left, right)


def _define_array_check(module: Any) -> Any:
    """A function of an object, and of the axes, kind and item size that it must have."""
    shape = ir.FunctionType(ir.IntType(1), [_POINTER, _WORD, _WORD, _WORD])
    function = ir.Function(module, shape, "bncli_array_suits")
    function.attributes.add("noinline")  # a kernel may take forty arrays
    builder, (given, axes, kind, size) = ir.IRBuilder(function.append_basic_block()), function.args
    ndarray = builder.bitcast(_global(builder, NDARRAY), _POINTER)
    is_array = call(builder, "PyObject_IsInstance", _INT, [given, ndarray])
    with builder.if_then(builder.icmp_signed("!=", is_array, _INT(1))):
        builder.ret(cgutils.false_bit)
    descr, suits = _field(builder, given, _ARRAY, _DTYPE), cgutils.true_bit
    for found, test, expected in [
        (
            builder.and_(_field(builder, given, _ARRAY, _FLAGS), _INT(_BEHAVED)),
            "==",
            _WORD(_BEHAVED),
        ),
        (_field(builder, given, _ARRAY, _AXES), "==", axes),
        (_field(builder, descr, _DESCR, _KIND), "==", kind),
        (_field(builder, descr, _DESCR, _ITEM_SIZE), "==", size),
        (_field(builder, descr, _DESCR, _BYTE_ORDER), "!=", _WORD(ord(">"))),
    ]:
        suits = builder.and_(suits, builder.icmp_signed(test, builder.zext(found, _WORD), expected))
    builder.ret(suits)
    return function


def _field(builder: Any, address: Any, layout: Any, index: int) -> Any:
    struct = builder.bitcast(address, layout.as_pointer())
    return builder.load(builder.gep(struct, [_INT(0), _INT(index)]))


def _global(builder: Any, name: str) -> Any:
    return builder.module.globals.get(name) or ir.GlobalVariable(builder.module, _POINTER, name)
