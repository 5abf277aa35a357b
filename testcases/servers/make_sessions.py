#!/usr/bin/python3
"""Writes each server's seeds/ folder: what one ordinary client sends, as sessions. They are
committed, so that figures stay comparable."""
import struct
from pathlib import Path

Seeds = dict[str, list[bytes]]


def lines(text: str) -> list[bytes]:
    return [f"{line}\r\n".encode() for line in text.split("|")]


def mqtt() -> Seeds:
    def text(value: bytes) -> bytes:
        return struct.pack(">H", len(value)) + value

    def packet(kind: int, body: bytes = b"") -> bytes:
        return bytes([kind, len(body)]) + body

    def connect(version: int, flags: int, rest: bytes) -> bytes:
        return packet(0x10, text(b"MQTT") + bytes([version, flags, 0, 60]) + rest)

    first, topic, no_properties, clean, will = b"\0\1", text(b"a/b"), b"\0", 0x02, 0x04
    return {
        "ping": [connect(4, clean, text(b"a")), packet(0xc0), packet(0xe0)],
        "subscribe": [connect(4, 0, text(b"a")), packet(0x82, first + topic + b"\1"),
                      packet(0x32, topic + first + b"x"), packet(0x40, first)],
        "version5": [connect(5, clean, no_properties + text(b"a")),
                     packet(0x34, topic + first + no_properties + b"x"), packet(0x62, first)],
        "will": [connect(4, clean | will, text(b"a") + topic + text(b"x"))],
    }


def http() -> Seeds:
    def frame(kind: int, flags: int, stream: int, body: bytes = b"") -> bytes:
        return struct.pack(">I", len(body))[1:] + struct.pack(">BBI", kind, flags, stream) + body

    headers, settings, get_root = 1, 4, b"\x82\x86\x84\x41\x09localhost"
    return {
        "get": [b"GET / HTTP/1.1\r\nHost: localhost\r\nAccept: */*\r\n\r\n",
                b"GET /docs/a.txt HTTP/1.1\r\nHost: localhost\r\nRange: bytes=2-5\r\n\r\n"],
        "post": [b"POST /docs/?a=b HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\n\r\nhi"],
        "http2": [b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", frame(settings, 0, 0, b"\0\3\0\0\0\x64"),
                  frame(headers, 5, 1, get_root), frame(settings, 1, 0)],
    }


def memcache() -> Seeds:
    def binary(code: int, key: bytes, extras: bytes = b"", value: bytes = b"") -> bytes:
        body = extras + key + value
        return struct.pack(">BBHBBHIIQ", 0x80, code, len(key), len(extras), 0, 0, len(body), 0,
                           0) + body

    return {
        "text": lines("set k 0 0 2\r\n12|get k|incr k 1|delete k|stats"),
        "meta": lines("ms k 2 T9\r\nhi|mg k v t"),
        "binary": [binary(1, b"k", bytes(8), b"hi"), binary(0, b"k")],
    }


def dns() -> Seeds:
    def query(name: str, kind: int, with_edns: bool = False) -> list[bytes]:
        labels = b"".join(bytes([len(x)]) + x.encode() for x in name.split("."))
        option = struct.pack(">BHHIH", 0, 41, 1232, 0, 0) if with_edns else b""
        return [struct.pack(">6H", 7, 0x100, 1, 0, 0, with_edns) + labels +
                struct.pack(">BHH", 0, kind, 1) + option]

    return {"address": query("a.example.test", 1), "text": query("text.test", 16, True),
            "reverse": query("8.0.0.127.in-addr.arpa", 12), "forward": query("other.invalid", 28)}


def ftp() -> Seeds:
    login = "USER demo|PASS secret|"
    return {
        "look": lines(login + "SYST|PWD|CWD docs|SIZE a.txt|QUIT"),
        "list": lines(login + "TYPE I|PASV|LIST|QUIT"),
        "change": lines(login + "MKD new|RNFR new|RNTO old|RMD old|QUIT"),
    }


def main() -> None:
    everything = {"mosquitto": mqtt(), "lighttpd": http(), "memcached": memcache(),
                  "dnsmasq": dns(), "proftpd": ftp()}
    for server, seeds in everything.items():
        folder = Path(__file__).parent / server / "seeds"
        folder.mkdir(parents=True, exist_ok=True)
        for name, messages in seeds.items():
            (folder / name).write_bytes(b"".join("\u241e0".encode() + x for x in messages))


if __name__ == "__main__":
    main()
