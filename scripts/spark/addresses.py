"""The address of a token's Metaplex account, which SQL cannot work out."""

import hashlib

ALPHABET = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
TOKEN_METADATA = "metaqbxxUerdq28cj1RbAWkYQm3ybzjb6a8bt518x1s"
# Ed25519's prime, and the constant of its curve.
P = 2**255 - 19
D = -121665 * pow(121666, -1, P) % P


def from_base58(key: str) -> bytes:
    number = 0
    for digit in key:
        number = number * 58 + ALPHABET.index(digit)
    return number.to_bytes(32, "big")


def to_base58(data: bytes) -> str:
    number, text = int.from_bytes(data, "big"), ""
    while number:
        number, digit = divmod(number, 58)
        text = ALPHABET[digit] + text
    return "1" * (len(data) - len(data.lstrip(b"\0"))) + text


def is_on_curve(key: bytes) -> bool:
    """Whether some x goes with the y that `key` holds, by Euler's criterion."""
    y = int.from_bytes(key, "little") % 2**255
    return pow((y * y - 1) * (D * y * y + 1), (P - 1) // 2, P) != P - 1


def metadata_account(mint: str) -> str | None:
    program = from_base58(TOKEN_METADATA)
    seeds = b"metadata" + program + from_base58(mint)
    for bump in range(255, 0, -1):
        data = seeds + bytes([bump]) + program + b"ProgramDerivedAddress"
        if not is_on_curve(address := hashlib.sha256(data).digest()):
            return to_base58(address)
    return None
