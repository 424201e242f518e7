"""Difference schemes: tables in which the differences of any two columns take every symbol equally often.

Symbols are numbered from 0. Where their count is a power of a prime they add digit by digit in that
base, as the elements of the finite field do.
"""

from functools import cache
from itertools import product

import numpy as np
lazy import pydoe

from turbostudy.arrays import Ints

_MOST_COLUMNS = 256
# The columns of a scheme of 12 rows and 4 symbols, which no formula gives. A clique search found them.
_TWELVE_BY_FOUR = (
    "000000000000 010103332212 020320121313 012330213102 033022311201 003131123220 "
    "022011330123 001223231130 013212100332 021132012033 032213023011 031301202321"
)


def prime_of(number: int) -> int:
    """Its smallest prime factor."""
    return next(factor for factor in range(2, number + 1) if number % factor == 0)


def _digits(number: int, prime: int) -> int:
    """The power of `prime` that `number` is, or 0 if it is none."""
    return next((power for power in range(1, number.bit_length() + 1) if prime**power == number), 0)


def add(a: Ints, b: Ints, symbols: int) -> Ints:
    prime = prime_of(symbols)
    if not (digits := _digits(symbols, prime)):
        return (a + b) % symbols
    return np.sum([(a // place + b // place) % prime * place for place in prime ** np.arange(digits)], axis=0)


@cache
def difference_scheme(rows: int, symbols: int) -> Ints:
    """The widest scheme known here, of at least one column."""
    found = [_direct(rows, symbols)]
    for first in range(symbols, rows // symbols + 1, symbols):
        if rows % (first * symbols) == 0 and found[-1].shape[1] < min(rows, _MOST_COLUMNS):
            a, b = difference_scheme(first, symbols), difference_scheme(rows // first, symbols)
            a = a[:, : _MOST_COLUMNS // b.shape[1] + 1]
            found.append(add(a[:, None, :, None], b[None, :, None, :], symbols).reshape(rows, -1))  # Kronecker sum
    for copies in (2, 3, 5, 7):
        if rows % (copies * symbols) == 0:
            found.append(np.tile(difference_scheme(rows // copies, symbols), (copies, 1)))
    return max(found, key=lambda scheme: scheme.shape[1])


def _direct(rows: int, symbols: int) -> Ints:

    prime = prime_of(symbols)
    if rows % symbols:
        return np.zeros((rows, 1), dtype=int)
    if _digits(symbols, prime) and _digits(rows, prime):
        return _field_products(prime, _digits(rows, prime)) % symbols
    if symbols == 2 and rows % 4 == 0 and rows <= 112:  # a Hadamard matrix
        return np.column_stack([np.zeros(rows), pydoe.pbdesign(rows - 1) > 0]).astype(int)
    if symbols == prime and rows == 2 * prime:
        return _doubled(prime)
    if (rows, symbols) == (12, 3):  # Seiden's scheme, which Taguchi's L36 develops
        table = np.asarray(pydoe.get_orthogonal_array("L36(2^11 3^12)"), dtype=int)
        return table[:, table.max(axis=0) == 2][::3]
    if (rows, symbols) == (12, 4):
        return np.array([list(map(int, column)) for column in _TWELVE_BY_FOUR.split()]).T
    return np.column_stack([np.zeros(rows, dtype=int), np.arange(rows) % symbols])


def _field_products(prime: int, digits: int) -> Ints:
    """The multiplication table of the field of prime**digits elements, its columns 0, 1, x, x², ..."""
    size = prime**digits
    for polynomial in product(range(1, prime), *[range(prime)] * (digits - 1)):
        powers = [(1,) + (0,) * (digits - 1)]
        while len(powers) == 1 or powers[-1] != powers[0]:
            *lower, top = powers[-1]
            powers.append(tuple((low + top * term) % prime for low, term in zip([0, *lower], polynomial, strict=True)))
        if len(powers) == size:  # x runs through every element but 0
            break
    elements = np.array(powers[:-1]) @ prime ** np.arange(digits)
    table = np.zeros((size, min(size, _MOST_COLUMNS)), dtype=int)
    table[elements, 1:] = elements[np.add.outer(np.arange(size - 1), np.arange(table.shape[1] - 1)) % (size - 1)]
    return table


def _doubled(prime: int) -> Ints:
    """Masuyama's scheme of twice an odd prime, in which squares and non-squares make up each other's gaps."""
    x, y = np.arange(prime)[:, None], np.arange(prime)
    other = next(value for value in range(prime) if value not in y**2 % prime)
    offset = (other - 1) * pow(4, -1, prime) * y**2
    top, bottom = [x * y, x * y + x**2], [x * y + pow(other, -1, prime) * offset, other * (x * y + x**2) + offset]
    return np.block([top, bottom]) % prime
