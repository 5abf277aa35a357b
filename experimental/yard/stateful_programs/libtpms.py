"""A TPM 2.0, under our harness. Its chip.c tells the meter of each command that succeeds."""
from dataclasses import replace

from ..programs import LIBTPMS, words
from ..stateful import Stateful

# The commands and what they act on, without marshalling, big numbers and ciphers.
LOGIC = words("*Commands *_spt CommandAudit CommandDispatcher DA Entity ExecCommand Hierarchy "
              "NVDynamic Object PCR Session SessionProcess Ticket")

STATEFUL = Stateful(
    replace(LIBTPMS, name="libtpms-metered",
            metered_files=tuple(f"src/tpm2/{x}.c" for x in LOGIC)),
    words("_COMMAND_.index _COMMAND_.code OBJECT_ATTRIBUTES.occupied s_freeSessionSlots"))
