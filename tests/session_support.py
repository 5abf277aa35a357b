"""Sessions and captures, written from the formats' descriptions and with none of our own code."""
import struct

from support import ROOT, run

REPLAY = ROOT / "afl-sp-replay"
MARK, ECHO = "\u241e".encode(), "\u241f".encode()
PORT = 7000
FIN, SYN, RST, PSH, ACK = 1, 2, 4, 8, 16

# By name: the link type's number, and the header for an EtherType.
LINKS = {
    "ethernet": (1, lambda kind: bytes(12) + kind),
    "vlan": (1, lambda kind: bytes(12) + b"\x88\xa8\0\1\x81\0\0\2" + kind),
    "cooked": (113, lambda kind: bytes(14) + kind),
    "cooked2": (276, lambda kind: kind + bytes(18)),
    "null": (0, lambda kind: b"\2\0\0\0"),
    "loop": (108, lambda kind: b"\0\0\0\2"),
    "raw": (101, lambda kind: b""),
}


def session(*events):
    """Each event is its code and then its body."""
    return b"".join(MARK + event for event in events)


def echo(anchor, source=b"*"):
    return ECHO + source + b"\0\0" + bytes([len(anchor)]) + anchor


def replayable(*messages):
    return b"".join(struct.pack("=I", len(message)) + message for message in messages)


class Peer:
    """One client of the server. Each method returns packets: (protocol, by_server, bytes)."""

    def __init__(self, port, server_port=PORT, first=1000):
        self.ports = (port, server_port)
        self.next = [first, 5000]

    def ends(self, by_server):
        return struct.pack("!HH", self.ports[by_server], self.ports[not by_server])

    def tcp(self, by_server, data, flags):
        header = struct.pack("!IIBBHI", self.next[by_server] % 2**32, 0, 5 << 4, flags, 999, 0)
        self.next[by_server] += len(data) + bool(flags & (SYN | FIN))
        return [(6, by_server, self.ends(by_server) + header + data)]

    def opens(self):
        return self.tcp(0, b"", SYN) + self.tcp(1, b"", SYN | ACK) + self.tcp(0, b"", ACK)

    def says(self, data, flags=PSH | ACK):
        return self.tcp(0, data, flags)

    def hears(self, data):
        return self.tcp(1, data, PSH | ACK)

    def closes(self):
        return self.tcp(0, b"", FIN | ACK) + self.tcp(1, b"", FIN | ACK)

    def udp(self, data, by_server=0):
        return [(17, by_server, self.ends(by_server) + struct.pack("!HH", 8 + len(data), 0) + data)]


def frame(packet, link, version):
    protocol, _, body = packet
    if version == 4:
        header = struct.pack("!BBHIBBH", 0x45, 0, 20 + len(body), 0, 64, protocol, 0)
        header += b"\x7f\0\0\1" * 2
    else:  # With one extension header.
        header = struct.pack("!IHBB", 6 << 28, 8 + len(body), 0, 64) + (bytes(15) + b"\1") * 2
        header += bytes([protocol]) + bytes(7)
    kind = b"\x08\0" if version == 4 else b"\x86\xdd"
    return (LINKS[link][1](kind) + header + body).ljust(60, b"\0")


def pcap(packets, link="ethernet", version=4, order="<", keep=65535):
    frames = [frame(packet, link, version) for packet in packets]
    return struct.pack(order + "IHHIIII", 0xa1b2c3d4, 2, 4, 0, 0, keep, LINKS[link][0]) + b"".join(
        struct.pack(order + "IIII", 0, 0, len(one[:keep]), len(one)) + one[:keep] for one in frames)


def pcapng(packets):
    def block(kind, body):
        body += bytes(-len(body) % 4)
        return struct.pack("<II", kind, len(body) + 12) + body + struct.pack("<I", len(body) + 12)
    frames = [frame(packet, "ethernet", 4) for packet in packets]
    return (block(0x0a0d0d0a, struct.pack("<IHHq", 0x1a2b3c4d, 1, 0, -1))
            + block(1, struct.pack("<HHI", 1, 0, 65535))
            + b"".join(block(6, struct.pack("<5I", 0, 0, 0, len(one), len(one)) + one)
                       for one in frames))


def ordinary_use():
    """Of targets/ticket_desk.c: one client uses its own token, while another is refused."""
    a, b = Peer(40001), Peer(40002)
    return (a.opens() + a.hears(b"HELLO\r\n") + a.says(b"LOGIN ann\r\n")
            + a.hears(b"OK token=73519024\r\n") + b.opens() + b.hears(b"HELLO\r\n")
            + a.says(b"USE 73519024\r\n") + a.hears(b"OK\r\n") + b.says(b"USE 1\r\n")
            + b.hears(b"NO\r\n") + b.closes() + a.closes())


def replay(folder, content, *arguments, status=0, wrapper=()):
    """Runs afl-sp-replay in `folder`, on a file with this content."""
    (folder / "input").write_bytes(content)
    return run(*wrapper, REPLAY, "-i", "input", *arguments, status=status, cwd=folder).stdout
