"""Fixed-width vectors for numba kernels: one value per *lane*, and every operation acts on all lanes at once.

    WORDS = Vector(uint32, 8)
    words = load(WORDS, array, start)
    store(array, start, where(words > 9, words * 2, 0))

Operators work as in NumPy, except that a scalar takes the lane type and integers wrap. A comparison gives a *mask*.
Everything lowers to generic LLVM vectors, so one source serves AVX-512, AVX2 and NEON, with the same results.
Nothing checks bounds: `load`, `store` and `append` touch a whole vector, so arrays need room after their last item.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

Lanes: TypeAlias = Any  # a vector, inside a kernel
Pointer: TypeAlias = Any  # from `pointer` or `stack`: indexed like an array, but never from the end

signed: Any = np.int64  # makes any integer a plain one: in numba, unsigned and signed together give a float

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


class Vector(types.Type):
    """The numba type of `count` lanes of `dtype`."""

    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        self.is_float = isinstance(dtype, types.Float)
        self.is_signed = getattr(dtype, "signed", False)
        self.bits = getattr(dtype, "bitwidth", 1)
        self.suffix = f"v{count}{'f' if self.is_float else 'i'}{self.bits}"  # as in the names of LLVM's intrinsics
        super().__init__(f"Vector({dtype}, {count})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), vector.count))


class _Emitter:
    """LLVM's instruction builder, with the steps that several operations share."""

    def __init__(self, context: Any, builder: ir.IRBuilder) -> None:
        self.context, self.builder = context, builder

    def __getattr__(self, name: str) -> Any:
        return getattr(self.builder, name)

    def intrinsic(self, name: str, result: ir.Type, *values: ir.Value) -> ir.Value:
        prototype = ir.FunctionType(result, [value.type for value in values])
        return self.call(cgutils.get_or_insert_function(self.module, prototype, name), values)

    def pick(self, first: ir.Value, second: ir.Value, lanes: Any) -> ir.Value:
        return self.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT32, len(lanes)), list(lanes)))

    def spread(self, value: ir.Value, source: Any, vector: Vector) -> ir.Value:
        """A scalar in every lane, or a vector unchanged."""
        if isinstance(source, Vector):
            return value
        blank = ir.Constant(self.context.get_value_type(vector), None)
        first = self.insert_element(blank, self.context.cast(self.builder, value, source, vector.dtype), _INT32(0))
        return self.pick(first, blank, [0] * vector.count)

    def compare(self, symbol: str, vector: Vector, left: ir.Value, right: ir.Value) -> ir.Value:
        if vector.is_float:
            return self.fcmp_ordered(symbol, left, right)
        return (self.icmp_signed if vector.is_signed else self.icmp_unsigned)(symbol, left, right)

    def address(self, memory: ir.Value, kind: Any, index: ir.Value, item: ir.Type) -> ir.Value:
        start = self.context.make_array(kind)(self.context, self.builder, memory).data if _is_array(kind) else memory
        return self.bitcast(self.gep(start, [index]), item.as_pointer())

    def mask_bits(self, mask: ir.Value) -> ir.Value:
        return self.zext(self.bitcast(mask, ir.IntType(mask.type.count)), _INT64)


def _lowered(signature: Any, emit: Callable[..., Any]) -> tuple[Any, Callable[..., Any]]:
    """What a numba intrinsic returns: its signature, and `emit(emitter, *arguments)` to generate its code."""
    return signature, lambda context, builder, _, values: emit(_Emitter(context, builder), *values)


def _is_array(kind: Any) -> bool:
    return isinstance(kind, types.Array)


def _common(*operands: Any) -> Vector | None:
    """The one vector type among the operands. Mixing two is a typing error: convert one with `to`."""
    vectors = {operand for operand in operands if isinstance(operand, Vector)}
    return vectors.pop() if len(vectors) == 1 else None


# Operators


def _define(function: Any, emit: Callable[..., ir.Value], gives_mask: bool = False) -> None:
    class Typing(AbstractTemplate):
        key = function

        def generic(self, operands: Any, keywords: Any) -> Any:
            vector = _common(*operands)
            return vector and (Vector(types.boolean, vector.count) if gives_mask else vector)(*operands)

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        code, vector = _Emitter(context, builder), _common(*signature.args)
        assert vector
        return emit(code, vector, *(code.spread(*pair, vector) for pair in zip(values, signature.args, strict=True)))

    infer_global(function, types.Function(Typing))
    for operands in ((Vector,), (Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *operands)(lower)


def _define_arithmetic(name: str, for_integers: str, for_floats: str = "") -> None:
    for function in (getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")):
        _define(
            function, lambda code, lanes, *both: getattr(code, for_floats if lanes.is_float else for_integers)(*both)
        )


def _define_comparison(function: Any, symbol: str) -> None:
    _define(function, lambda code, vector, *both: code.compare(symbol, vector, *both), gives_mask=True)


_define_arithmetic("add", "add", "fadd")
_define_arithmetic("sub", "sub", "fsub")
_define_arithmetic("mul", "mul", "fmul")
_define_arithmetic("truediv", "", "fdiv")
_define_arithmetic("mod", "urem")
_define_arithmetic("and", "and_")
_define_arithmetic("or", "or_")
_define_arithmetic("xor", "xor")
_define_arithmetic("lshift", "shl")
_define_arithmetic("rshift", "lshr")
_define_comparison(operator.eq, "==")
_define_comparison(operator.ne, "!=")
_define_comparison(operator.lt, "<")
_define_comparison(operator.le, "<=")
_define_comparison(operator.gt, ">")
_define_comparison(operator.ge, ">=")
_define(operator.invert, lambda code, _, lanes: code.not_(lanes))
_define(operator.neg, lambda code, vector, lanes: code.fneg(lanes) if vector.is_float else code.neg(lanes))


# Lane by lane


def _lanewise(emit: Callable[..., ir.Value]) -> Any:
    def function(*operands: Lanes) -> Lanes:
        raise TypeError("only compiled code can call this")

    _define(function, emit)
    return function


def _llvm(name: str) -> Any:
    return _lanewise(lambda code, vector, lanes: code.intrinsic(f"llvm.{name}.{vector.suffix}", lanes.type, lanes))


minimum = _lanewise(lambda code, vector, *both: code.select(code.compare("<", vector, *both), *both))
maximum = _lanewise(lambda code, vector, *both: code.select(code.compare(">", vector, *both), *both))
popcount, floor, swap_bytes = _llvm("ctpop"), _llvm("floor"), _llvm("bswap")


@intrinsic
def where(typing: Any, mask: Vector, chosen: Any, other: Any) -> Any:
    """`chosen` in the lanes of the mask, `other` elsewhere. One of the two may be a scalar."""
    vector = _common(chosen, other)
    return vector and _lowered(
        vector(mask, chosen, other),
        lambda code, m, a, b: code.select(m, code.spread(a, chosen, vector), code.spread(b, other, vector)),
    )


@intrinsic
def branchless(typing: Any, condition: Any, chosen: Any, other: Any) -> Any:
    """`where` for plain integers. LLVM would turn a plain conditional into a jump, which is slow if hard to predict."""

    def emit(code: _Emitter, *operands: ir.Value) -> ir.Value:
        choice = code.select(*operands)
        choice.set_metadata("unpredictable", code.module.add_metadata([]))
        return choice

    return _lowered(types.int64(types.boolean, types.int64, types.int64), emit)


@intrinsic
def multiply_add(typing: Any, left: Any, right: Any, addend: Vector) -> Any:
    """`left * right + addend`, rounded once on every machine."""

    def emit(code: _Emitter, a: ir.Value, b: ir.Value, c: ir.Value) -> ir.Value:
        factors = code.spread(a, left, addend), code.spread(b, right, addend)
        return code.intrinsic(f"llvm.fma.{addend.suffix}", c.type, *factors, c)

    return _common(left, right, addend) and _lowered(addend(left, right, addend), emit)


@intrinsic
def multiply_pairs(typing: Any, left: Vector, right: Vector) -> Any:
    """Multiplies 16-bit lanes and adds each even product to the next, which gives half as many 32-bit lanes."""

    def emit(code: _Emitter, *factors: ir.Value) -> ir.Value:
        products = code.mul(*(code.sext(factor, ir.VectorType(_INT32, left.count)) for factor in factors))
        return code.add(*(code.pick(products, products, range(first, left.count, 2)) for first in (0, 1)))

    fits = left == right and left.dtype == types.int16
    return _lowered(Vector(types.int32, left.count // 2)(left, right), emit) if fits else None


@intrinsic
def to(typing: Any, kind: Any, source: Any) -> Any:
    """Copies a scalar into every lane, or converts each lane of a vector. A mask becomes 0 and 1."""
    target = kind.instance_type

    def emit(code: _Emitter, _: Any, value: ir.Value) -> ir.Value:
        result = code.context.get_value_type(target)
        if not isinstance(source, Vector) or value.type == result:
            return code.spread(value, source, target)
        if target.is_float:
            return (code.sitofp if source.is_signed else code.uitofp)(value, result)
        if source.is_float:
            return code.fptosi(value, result)
        return (code.trunc if source.bits > target.bits else code.sext if source.is_signed else code.zext)(
            value, result
        )

    return _lowered(target(kind, source), emit)


@intrinsic
def view(typing: Any, kind: Any, source: Vector) -> Any:
    """The same bits as another vector type, like NumPy's `view`."""
    target = kind.instance_type
    return _lowered(target(kind, source), lambda code, _, bits: code.bitcast(bits, code.context.get_value_type(target)))


@intrinsic
def as_bytes(typing: Any, source: Vector) -> Any:
    """`view` as bytes, for a function that serves any number of lanes."""
    target = Vector(types.uint8, source.count * source.bits // 8)
    return _lowered(target(source), lambda code, bits: code.bitcast(bits, code.context.get_value_type(target)))


@intrinsic
def view_like(typing: Any, model: Vector, source: Vector) -> Any:
    """`view` as the type of another vector."""
    return _lowered(model(model, source), lambda code, like, bits: code.bitcast(bits, like.type))


# Across lanes


@intrinsic
def some(typing: Any, mask: Vector) -> Any:
    """Whether the mask holds in any lane."""
    return _lowered(types.boolean(mask), lambda code, m: code.icmp_unsigned("!=", code.mask_bits(m), _INT64(0)))


@intrinsic
def count_true(typing: Any, mask: Vector) -> Any:
    return _lowered(types.int64(mask), lambda code, m: code.ctpop(code.mask_bits(m)))


@intrinsic
def mask_bits(typing: Any, mask: Vector) -> Any:
    """A number with a bit for each lane of the mask."""
    return _lowered(types.int64(mask), lambda code, m: code.mask_bits(m))


@intrinsic
def add_up(typing: Any, vector: Vector) -> Any:
    """The sum of float lanes, by adding halves: the same order on every machine."""

    def emit(code: _Emitter, lanes: ir.Value) -> ir.Value:
        while (half := lanes.type.count // 2) > 0:
            lanes = code.fadd(code.pick(lanes, lanes, range(half)), code.pick(lanes, lanes, range(half, 2 * half)))
        return code.extract_element(lanes, _INT32(0))

    return _lowered(vector.dtype(vector), emit)


@intrinsic
def union(typing: Any, vector: Vector) -> Any:
    """The bitwise or of 64-bit lanes."""
    name = f"llvm.vector.reduce.or.{vector.suffix}"
    return _lowered(types.int64(vector), lambda code, lanes: code.intrinsic(name, _INT64, lanes))


@intrinsic
def lane_numbers(typing: Any, kind: Any) -> Any:
    """0, 1, 2, ..."""
    vector = kind.instance_type
    return _lowered(vector(kind), lambda code, _: code.context.get_value_type(vector)(list(range(vector.count))))


# Memory


@intrinsic
def pointer(typing: Any, memory: Any, index: Any) -> Any:
    """The address of item `index` of a contiguous array, counted as if flat, or of a pointer."""
    item = memory.dtype
    return _lowered(
        types.CPointer(item)(memory, types.int64),
        lambda code, start, at: code.address(start, memory, at, code.context.get_data_type(item)),
    )


@intrinsic(prefer_literal=True)
def stack(typing: Any, kind: Any, length: Any) -> Any:
    """A pointer to a constant number of uninitialised vectors, which last until the calling function returns."""
    vector = kind.instance_type

    def emit(code: _Emitter, *_: Any) -> ir.Value:
        item = code.context.get_value_type(vector)
        with code.goto_entry_block():
            return code.bitcast(code.alloca(ir.ArrayType(item, length.literal_value)), item.as_pointer())

    return _lowered(types.CPointer(vector)(kind, length), emit) if isinstance(length, types.IntegerLiteral) else None


@intrinsic
def items(typing: Any, vectors: Any) -> Any:
    """A pointer to vectors, as a pointer to their separate lanes."""
    result = types.CPointer(vectors.dtype.dtype)
    return _lowered(result(vectors), lambda code, start: code.bitcast(start, code.context.get_value_type(result)))


@intrinsic
def load(typing: Any, kind: Any, memory: Any, index: Any) -> Any:
    """The vector that starts at item `index`."""
    vector = kind.instance_type

    def emit(code: _Emitter, _: Any, start: ir.Value, at: ir.Value) -> ir.Value:
        return code.load(code.address(start, memory, at, code.context.get_value_type(vector)), align=1)

    return _lowered(vector(kind, memory, types.int64), emit) if memory.dtype == vector.dtype else None


@intrinsic
def store(typing: Any, memory: Any, index: Any, vector: Vector) -> Any:
    def emit(code: _Emitter, start: ir.Value, at: ir.Value, lanes: ir.Value) -> None:
        code.store(lanes, code.address(start, memory, at, lanes.type), align=1)

    return _lowered(types.none(memory, types.int64, vector), emit) if memory.dtype == vector.dtype else None


@intrinsic
def prefetch(typing: Any, memory: Any, index: Any) -> Any:
    """Starts bringing an item into the processor's cache."""

    def emit(code: _Emitter, start: ir.Value, at: ir.Value) -> None:
        address = code.address(start, memory, at, ir.IntType(8))
        code.intrinsic("llvm.prefetch.p0", ir.VoidType(), address, _INT32(0), _INT32(3), _INT32(1))

    return _lowered(types.none(memory, types.int64), emit)


@intrinsic
def gather(typing: Any, memory: Any, indices: Vector) -> Any:
    """`memory[indices]`. Separate loads, because the gather instruction is slower on most processors."""
    vector = Vector(memory.dtype, indices.count)

    def emit(code: _Emitter, start: ir.Value, places: ir.Value) -> ir.Value:
        lanes = ir.Constant(code.context.get_value_type(vector), None)
        for lane in map(_INT32, range(vector.count)):
            at = code.zext(code.extract_element(places, lane), _INT64)
            lanes = code.insert_element(lanes, code.load(code.address(start, memory, at, lanes.type.element)), lane)
        return lanes

    return _lowered(vector(memory, indices), emit)


@intrinsic
def append(typing: Any, memory: Any, index: Any, vector: Vector, mask: Vector) -> Any:
    """Stores the 64-bit lanes of the mask side by side from `index` on. The rest of a vector's length is spoilt."""

    def emit(code: _Emitter, start: ir.Value, at: ir.Value, lanes: ir.Value, chosen: ir.Value) -> None:
        target, features = code.address(start, memory, at, _INT64), code.context.codegen().magic_tuple()[2].split(",")
        if "+avx512f" in features and vector.count == 8:  # compressing straight into memory is slower on AMD
            packed = code.intrinsic("llvm.x86.avx512.mask.compress.v8i64", lanes.type, lanes, lanes, chosen)
            code.store(packed, code.bitcast(target, lanes.type.as_pointer()), align=1)
        elif "+avx2" in features:
            _append_by_permuting(code, target, lanes, chosen)
        else:  # LLVM's own fallback branches on every lane
            for lane in map(_INT32, range(vector.count)):
                code.store(code.extract_element(lanes, lane), target)
                target = code.gep(target, [code.zext(code.extract_element(chosen, lane), _INT64)])

    fits = memory.dtype == vector.dtype and vector.bits == 64 and vector.count % 4 == 0
    return _lowered(types.none(memory, types.int64, vector, mask), emit) if fits else None


def _append_by_permuting(code: _Emitter, target: ir.Value, lanes: ir.Value, mask: ir.Value) -> None:
    """AVX2 cannot compress, but it can permute four lanes by a pattern that their mask looks up."""
    halves = ir.VectorType(_INT32, 8)
    patterns = [halves(sorted(range(8), key=lambda half: not bits >> half // 2 & 1)) for bits in range(16)]
    table = code.context.insert_unique_const(code.module, "lanes.patterns", ir.ArrayType(halves, 16)(patterns))
    for first in range(0, lanes.type.count, 4):
        bits = code.and_(code.lshr(code.mask_bits(mask), _INT64(first)), _INT64(15))
        four = code.bitcast(code.pick(lanes, lanes, range(first, first + 4)), halves)
        packed = code.intrinsic("llvm.x86.avx2.permd", halves, four, code.load(code.gep(table, [_INT32(0), bits])))
        code.store(packed, code.bitcast(target, halves.as_pointer()), align=1)
        target = code.gep(target, [code.ctpop(bits)])


@intrinsic(prefer_literal=True)
def load_columns(typing: Any, kind: Any, memory: Any, index: Any, width: Any) -> Any:
    """Transposes: from rows of `width` items that start at item `index`, one vector per column, a row to a lane."""
    vector = kind.instance_type
    if not isinstance(width, types.IntegerLiteral):
        return None
    result = types.UniTuple(vector, width.literal_value)
    side = 128 // vector.bits  # processors interleave cheaply only within 128 bits, so go by squares of that side

    def emit(code: _Emitter, _: Any, start: ir.Value, at: ir.Value, __: Any) -> ir.Value:
        piece = ir.VectorType(code.context.get_value_type(vector.dtype), side)
        pieces = code.address(start, memory, at, piece)
        across = result.count // side

        def join(rows: range, square: int) -> ir.Value:
            if len(rows) == 1:
                return code.load(code.gep(pieces, [_INT64(rows[0] * across + square)]), align=1)
            half = len(rows) // 2
            return code.pick(join(rows[:half], square), join(rows[half:], square), range(len(rows) * side))

        def interleave(first: ir.Value, second: ir.Value, offset: int) -> ir.Value:
            lanes = [lane // side * side + offset + lane % side // 2 for lane in range(vector.count)]
            return code.pick(first, second, [lane + k % 2 * vector.count for k, lane in enumerate(lanes)])

        columns = []
        for square in range(across):
            rows = [join(range(row, vector.count, side), square) for row in range(side)]
            for _ in range(side.bit_length() - 1):
                pairs = zip(rows[: side // 2], rows[side // 2 :], strict=True)
                rows = [interleave(*pair, offset) for pair in pairs for offset in (0, side // 2)]
            columns += rows
        return code.context.make_tuple(code.builder, result, columns)

    return _lowered(result(kind, memory, types.int64, width), emit)
