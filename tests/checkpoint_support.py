"""Reads checkpoints as docs/formats.md describes them, apart from the product's own reader."""
import io
import struct
import zlib

HEAD, LABELS, FEEDBACK, NEW_POOL, CELLS = range(1, 6)
HEADER_SIZE = 24


class Words(io.BytesIO):
    def word(self):
        return int.from_bytes(self.read(8), "little")

    def identity(self):
        """Also passes over the name and the prior."""
        identity = self.read(64)
        self.read(self.word() + 8)
        return identity

    def key(self):
        """Passes over the rest of the cell."""
        return self.read(40)[:8]

    def labels(self):
        return {self.word(): self.word() for _ in range(self.word())}


def sections(data):
    at = HEADER_SIZE
    while at < int.from_bytes(data[16:22], "little"):
        tag, size = struct.unpack_from("<II", data, at)
        at += 16 + size
        yield tag, data[at - size:at]


def read_format_1(data):
    words, pools = Words(zlib.decompress(data[13:])), {}
    words.word()
    words.read(32 * words.word())
    for _ in range(words.word()):
        keys = pools[words.identity()] = set()
        words.read(8 * 13)
        for _ in range(words.word()):
            words.read(words.word())
            keys.add(words.key())
    return pools, words.labels()


def read_format_2(data):
    identities, pools, labels = {}, {}, {}
    for tag, content in sections(data):
        words = Words(content)
        if tag == LABELS:
            labels = words.labels()
        elif tag == FEEDBACK:
            feedback = words.word()
            identities[feedback] = words.identity()
        elif tag == NEW_POOL:
            pools[identities[words.word()]] = set()
        elif tag == CELLS:
            keys = pools[identities[words.word()]]
            while words.read(words.word()):
                keys.update(words.key() for _ in range(words.word()))
    return pools, labels


def read(path):
    """The keys of each feedback's cells, by its identity, and the label of each variable."""
    data = path.read_bytes()
    return {1: read_format_1, 2: read_format_2}[data[12]](data)


def assert_keeps(later, earlier):
    """Labels may change with fresh traces, but no variable may lose its label."""
    (pools, labels), (earlier_pools, earlier_labels) = read(later), read(earlier)
    assert any(earlier_pools.values())
    assert all(keys <= pools[identity] for identity, keys in earlier_pools.items())
    assert earlier_labels.keys() <= labels.keys()
