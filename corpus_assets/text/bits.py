"""Testing 64 bytes at once. Bit i of a mask speaks of byte `at + i`; bytes past the end read as 0."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

BLOCK = 64
_BYTE, _MASK = ir.IntType(8), ir.IntType(64)
_BYTES = ir.VectorType(_BYTE, BLOCK)


def _load(context: Any, builder: Any, signature: Any, arguments: Any, kind: Any, size: int) -> Any:
    """`size` bytes of the first argument from the second. Near the array's end they go through a copy."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    source, left = builder.gep(array.data, [arguments[1]]), builder.sub(array.nitems, arguments[1])
    with builder.goto_entry_block():
        padded = builder.alloca(kind)  # numba's own helper would clear it on every call
    whole, inside = builder.block, builder.bitcast(source, padded.type)
    with builder.if_then(builder.icmp_signed("<", left, _MASK(size)), likely=False):
        builder.store(kind(None), padded)
        count = builder.select(builder.icmp_signed(">", left, _MASK(0)), left, _MASK(0))
        cgutils.raw_memcpy(builder, builder.bitcast(padded, source.type), source, count, 1)
        short = builder.block
    address = builder.phi(padded.type)
    address.add_incoming(inside, whole)
    address.add_incoming(padded, short)
    return builder.load(address, align=1)


def _spread(builder: Any, byte: Any, count: int = BLOCK) -> Any:
    first = builder.insert_element(ir.VectorType(_BYTE, count)(None), byte, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), count)(None))


def _test(compare: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block = _load(context, builder, signature, arguments, _BYTES, BLOCK)
        operands = [_spread(builder, byte) for byte in arguments[2:]]
        return builder.bitcast(compare(builder, block, *operands), _MASK)

    return generate


@intrinsic
def bits_with(_: Any, array: Any, at: Any, flags: Any) -> Any:
    """The bytes that have any of these flags."""

    def compare(builder: Any, block: Any, flags: Any) -> Any:
        return builder.icmp_unsigned("!=", builder.and_(block, flags), _BYTES(None))

    return types.uint64(array, types.int64, types.uint8), _test(compare)


@intrinsic
def bits_between(_: Any, array: Any, at: Any, low: Any, high: Any, ignored: Any) -> Any:
    """The bytes from `low` to `high`, once the `ignored` bits are set in them."""

    def compare(builder: Any, block: Any, low: Any, high: Any, ignored: Any) -> Any:
        above_low = builder.sub(builder.or_(block, ignored), low)
        return builder.icmp_unsigned("<=", above_low, builder.sub(high, low))

    return types.uint64(array, types.int64, types.uint8, types.uint8, types.uint8), _test(compare)


@intrinsic
def eight_bytes(_: Any, array: Any, at: Any) -> Any:
    """The bytes from `at` as one number, the first lowest."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _load(context, builder, signature, arguments, _MASK, 8)

    return types.uint64(array, types.int64), generate


@intrinsic
def sixteen_bytes(_: Any, array: Any, start: Any, end: Any, lower_case: Any) -> Any:
    """A span's first bytes as two numbers, with zeros past its end, and A to Z in lower case if asked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        _, start, end, lower_case = arguments
        lanes = ir.VectorType(_BYTE, 16)
        block, size = _load(context, builder, signature, arguments, lanes, 16), builder.sub(end, start)
        size = builder.select(builder.icmp_signed("<", size, _MASK(16)), size, _MASK(16))
        inside = builder.icmp_signed("<", lanes(list(range(16))), _spread(builder, builder.trunc(size, _BYTE), 16))
        capitals = builder.icmp_unsigned("<", builder.sub(block, lanes(ord("A"))), lanes(26))
        lowered = builder.select(capitals, builder.add(block, lanes(0x20)), block)
        block = builder.select(inside, builder.select(lower_case, lowered, block), lanes(None))
        halves = builder.bitcast(block, ir.VectorType(_MASK, 2))
        numbers = [builder.extract_element(halves, _MASK(half)) for half in range(2)]
        return context.make_tuple(builder, signature.return_type, numbers)

    return types.UniTuple(types.uint64, 2)(array, types.int64, types.int64, types.boolean), generate


@intrinsic
def folded_product(_: Any, a: Any, b: Any) -> Any:
    """The two halves of a 128-bit product, XORed: the mixing step of wyhash, in one multiplication."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(factor, wide) for factor in arguments))
        return builder.trunc(builder.xor(product, builder.lshr(product, wide(64))), _MASK)

    return types.uint64(types.uint64, types.uint64), generate


@intrinsic
def add_row(_: Any, target: Any, to: Any, source: Any, row: Any) -> Any:
    """`target[to] += source[row]` for rows of 16 float32, as one instruction. LLVM would make it 16."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows = []
        for at in (0, 2):
            data = context.make_array(signature.args[at])(context, builder, arguments[at]).data
            data = builder.bitcast(data, ir.VectorType(ir.FloatType(), 16).as_pointer())
            rows.append(builder.gep(data, [arguments[at + 1]]))
        builder.store(builder.fadd(*(builder.load(row, align=4) for row in rows)), rows[0], align=4)

    return types.void(target, types.int64, source, types.int64), generate


@intrinsic
def first_bits(_: Any, count: Any) -> Any:
    """A mask of the first `count` bits: none if that is negative, all from 64 on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (count,) = arguments
        some = builder.not_(builder.shl(_MASK(-1), count))
        some = builder.select(builder.icmp_signed("<", count, _MASK(0)), _MASK(0), some)
        return builder.select(builder.icmp_signed("<", count, _MASK(BLOCK)), some, _MASK(-1))

    return types.uint64(types.int64), generate


@intrinsic
def count_bits(_: Any, mask: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, masks: builder.ctpop(masks[0])


@intrinsic
def take_bit(_: Any, mask: Any) -> Any:
    """The place of the lowest bit (64 if there is none), and the mask without it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (mask,) = arguments
        rest = builder.and_(mask, builder.sub(mask, _MASK(1)))
        return context.make_tuple(builder, signature.return_type, [builder.cttz(mask, cgutils.false_bit), rest])

    return types.Tuple([types.int64, types.uint64])(types.uint64), generate
