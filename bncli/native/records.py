"""A named tuple from Python, as kernels see it: a pointer to fields that do not change.

numba would pass every field of every array in it as an argument of its own, over a hundred for an
annealing chain, through each nested call. Most of the time to compile went into that.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_getattr_generic, models, register_model


class Record(types.Type):
    def __init__(self, declared: type, fields: dict[str, Any]) -> None:
        self.fields = fields
        super().__init__(f"{declared.__module__}.{declared.__name__}")


@register_model(Record)
class _RecordModel(models.PrimitiveModel):
    def __init__(self, manager: Any, record: Record) -> None:
        fields = [manager.lookup(field).get_value_type() for field in record.fields.values()]
        super().__init__(manager, record, ir.IntType(8).as_pointer())
        self.struct = ir.LiteralStructType(fields)


@infer_getattr
class _Fields(AttributeTemplate):
    key = Record

    def generic_resolve(self, record: Record, name: str) -> Any:
        return record.fields.get(name)


def make_record(context: Any, builder: Any, record: Record, values: list[Any]) -> Any:
    """It lives on the stack of the function being built."""
    struct = cgutils.alloca_once(builder, context.data_model_manager[record].struct)
    for place, value in enumerate(values):
        builder.store(value, cgutils.gep_inbounds(builder, struct, 0, place))
    return builder.bitcast(struct, ir.IntType(8).as_pointer())


@lower_getattr_generic(Record)
def _load_field(context: Any, builder: Any, record: Record, pointer: Any, name: str) -> Any:
    struct = builder.bitcast(pointer, context.data_model_manager[record].struct.as_pointer())
    field = builder.load(cgutils.gep_inbounds(builder, struct, 0, list(record.fields).index(name)))
    # Otherwise any store to an array might have changed it, and loops would load it again.
    field.set_metadata("invariant.load", builder.module.add_metadata([]))
    return field
