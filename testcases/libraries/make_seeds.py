#!/usr/bin/python3
"""Writes each program's seeds/ folder. They are committed, so that figures stay comparable."""
import io
import struct
import subprocess
import tempfile
from pathlib import Path

from PIL import Image

Seeds = dict[str, bytes]

JSON = {
    "object.json": b'{"name": "a\\n", "list": [1, -2.5, true, null], "inner": {}}',
    "array.json": b'[0, "b", false]',
}


def image(mode: str, kind: str) -> bytes:
    samples = bytes(32 * each for y in range(8) for x in range(8) for each in (x, y, x ^ y))
    picture = Image.frombytes("RGB", (8, 8), samples)
    out = io.BytesIO()
    (picture.quantize(4) if mode == "P" else picture.convert(mode)).save(out, kind)
    return out.getvalue()


def tpm_commands() -> Seeds:
    def command(code: int, body: bytes, handle: int | None = None) -> bytes:
        if handle is not None:  # Authorised by the empty password.
            body = struct.pack(">IIIHBH", handle, 9, 0x40000009, 0, 0, 0) + body
        return struct.pack(">HII", 0x8001 if handle is None else 0x8002, 10 + len(body),
                           code) + body

    sha256, text = struct.pack(">H", 0xb), struct.pack(">H4s", 4, b"text")
    first_object, no_hierarchy = 0x80000000, struct.pack(">I", 0x40000007)
    return {
        "GetRandom": command(0x17b, struct.pack(">H", 8)),
        "GetCapability": command(0x17a, struct.pack(">III", 6, 0x100, 1)),
        "PCR_Read": command(0x17e, struct.pack(">I", 1) + sha256 + b"\x03\x01\0\0"),
        "HashSequenceStart": command(0x186, b"\0\0" + sha256),
        "SequenceUpdate": command(0x15c, text, first_object),
        "SequenceComplete": command(0x13e, text + no_hierarchy, first_object),
    }


def mqtt_sessions() -> Seeds:
    def text(value: bytes) -> bytes:
        return struct.pack(">H", len(value)) + value

    def send(connection: int, kind: int, body: bytes = b"") -> bytes:
        return bytes([connection, len(body) + 2, kind, len(body)]) + body

    def connect(connection: int, version: int, flags: int, rest: bytes) -> bytes:
        return send(connection, 0x10, text(b"MQTT") + bytes([version, flags, 0, 60]) + rest)

    first, topic, no_properties = b"\0\1", text(b"a/b"), b"\0"
    clean, will, hang_up, wait = 0x02, 0x04, 8, 12
    return {
        "ping": connect(0, 4, clean, text(b"a")) + send(0, 0xc0) + send(0, 0xe0),
        "subscribe": (connect(0, 4, 0, text(b"a")) + send(0, 0x82, first + topic + b"\1") +
                      connect(1, 4, clean, text(b"b")) + send(1, 0x32, topic + first + b"x") +
                      send(0, 0x40, first)),
        "version5": (connect(0, 5, clean, no_properties + text(b"a")) +
                     send(0, 0x34, topic + first + no_properties + b"x") + send(0, 0x62, first)),
        "will": (connect(0, 4, clean | will, text(b"a") + topic + text(b"x")) +
                 bytes([hang_up, 0, wait, 10])),
    }


def elf_files() -> Seeds:
    def compiled(*flags: str) -> bytes:
        with tempfile.NamedTemporaryFile() as out:
            subprocess.run(["clang", "-Os", "-fno-ident", "-xc", "-", "-o", out.name, *flags],
                           input=b"extern int n; int f(int x) { return x + n; }", check=True)
            return Path(out.name).read_bytes()

    return {
        "object64": compiled("-c"),
        "object32": compiled("-c", "-m32"),
        "shared64": compiled("-shared", "-fPIC", "-nostdlib", "-fuse-ld=lld", "-s"),
    }


def main() -> None:
    pngs = {f"{mode.lower()}.png": image(mode, "PNG") for mode in ("RGB", "P", "LA")}
    others = {f"rgb.{kind.lower()}": image("RGB", kind) for kind in ("JPEG", "BMP", "TGA", "PPM")}
    everything = {
        "jsoncpp": {name: b"\0\0\0\0" + text for name, text in JSON.items()},  # Option bits first.
        "nlohmann_json": JSON,
        "libpng": pngs,
        "stb_image": {**pngs, **others, "p.gif": image("P", "GIF")},
        "libtpms": tpm_commands(),
        "mosquitto": mqtt_sessions(),
        "readelf": elf_files(),
    }
    for program, seeds in everything.items():
        folder = Path(__file__).parent / program / "seeds"
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in seeds.items():
            (folder / name).write_bytes(content)


if __name__ == "__main__":
    main()
